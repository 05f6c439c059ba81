"""Negatives against searches that waste money."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl

from clickworth.platforms.limits import keyword_problem, negative_text
from clickworth.platforms.matching import EXACT, PHRASE
from clickworth.platforms.reports import PLACE
from clickworth.review.changes import SEARCHES_SHOWN, Change, Kind, Place, amount, money
from clickworth.review.goal import Evidence
from clickworth.review.structure import Structure, harmless
from clickworth.review.traffic import Traffic
from clickworth.review.wording import Ids
from clickworth.stats import Floats
from clickworth.text.languages import stop_words, word_list

_CERTAINTY = 0.9
# Searches are wasteful if they are expected to bring at most this share of the conversions that are due.
_POOR = 0.6
# The conversions that must be due. A phrase needs more: it blocks searches that were never seen, and there
# are many phrases to be unlucky with. They must not all be due from its one largest search.
_DUE_OF_A_TERM, _DUE_OF_A_PHRASE, _DUE_BESIDE_THE_LARGEST = 3.0, 4.0, 2.0
# At the usual rate per click. A few dear clicks call for a lower bid, not for a negative.
_FEWEST_MISSING = 1.5
_FEWEST_SEARCHES = 3
_MOST_CANDIDATES = 2000


@dataclass(frozen=True)
class Block:
    """A negative that could be added, and the items of the traffic that it blocks."""

    text: str
    match: str
    items: Ids
    reason: str = ""


def find_waste(evidence: Evidence, keywords: Sequence[str]) -> list[Block]:
    """Find phrases, and then single searches, that never converted and very probably do not pay.

    None blocks one of `keywords`, or a search that has converted.
    """
    traffic, due = evidence.traffic, evidence.lenient_due()
    protected = [*keywords, *traffic.items["text"].filter(evidence.sums.conversions > 0)]
    is_open, expected = np.ones(len(due), bool), evidence.expected
    usual = evidence.sums.clicks * evidence.usual_rate
    found = []
    for block in harmless(_phrases(evidence, due), protected, traffic.language):
        items = block.items[is_open[block.items] & (due[block.items] > 0)]
        owed = due[items].sum()
        if (
            len(items) >= _FEWEST_SEARCHES
            and owed >= max(_DUE_OF_A_PHRASE, due[items].max() + _DUE_BESIDE_THE_LARGEST)
            and usual[items].sum() >= _FEWEST_MISSING
            and expected[items].sum() <= _POOR * owed
        ):
            found.append(block)
            is_open[block.items] = False
    is_waste = (due >= _DUE_OF_A_TERM) & (expected <= _POOR * due) & (evidence.sums.conversions == 0)
    is_waste &= is_open & (usual >= _FEWEST_MISSING) & (evidence.chance_short_of(due) >= _CERTAINTY)
    terms = exact_blocks(traffic, np.flatnonzero(is_waste)[:_MOST_CANDIDATES])
    return found + harmless(terms, protected, traffic.language)


def exact_blocks(traffic: Traffic, items: Ids) -> list[Block]:
    """Give an exact negative for each of these searches that can have one."""
    found: dict[str, list[int]] = {}
    for item, text in traffic.items[items].filter(~pl.col("is_product")).select("item", "text").iter_rows():
        found.setdefault(negative_text(text), []).append(item)
    return [Block(text, EXACT, np.array(same)) for text, same in found.items() if not keyword_problem(text)]


def _phrases(evidence: Evidence, due: Floats) -> list[Block]:
    """List the words and pairs that have no conversion and owe many, those that owe most first."""
    traffic = evidence.traffic
    matrix, word_ids = traffic.phrases
    owed = (due * ~traffic.items["is_product"].to_numpy()) @ matrix
    is_poor = (owed >= _DUE_OF_A_PHRASE) & (evidence.expected @ matrix <= _POOR * owed)
    columns = np.flatnonzero(is_poor & (evidence.sums.conversions @ matrix == 0))
    found, general = [], stop_words(traffic.language) | word_list("colours_and_sizes", traffic.language)
    for column in columns[np.argsort(-owed[columns].round(6), kind="stable")[:_MOST_CANDIDATES]]:
        parts = [traffic.wording.vocabulary[word] for word in word_ids[column] if word >= 0]
        is_telling = len(parts) > 1 or (parts[0] not in general and len(parts[0]) > 1 and parts[0].isalpha())
        if is_telling and not keyword_problem(text := " ".join(parts)):
            found.append(
                Block(text, PHRASE, matrix.indices[matrix.indptr[column] : matrix.indptr[column + 1]])
            )
    return found


def explained(block: Block, evidence: Evidence, currency: str | None) -> Block:
    """Give a block of wasteful searches its reason."""
    clicks, cost = (evidence.traffic.column(name)[block.items].sum() for name in ("clicks", "cost"))
    spent = f"{money(cost, currency)} on {amount(clicks, 'click')} and no conversion"
    if block.match != EXACT:
        spent = f"{len(block.items):,} searches with “{block.text}” took {spent}"
    due = amount(evidence.due[block.items].sum())
    return Block(block.text, block.match, block.items, f"{spent}, where the goal calls for {due}.")


def as_changes(
    kind: Kind, blocks: Sequence[Block], traffic: Traffic, structure: Structure
) -> list[tuple[Change, Ids]]:
    """Put each negative in the running campaigns that its searches still reach, and keep those that have any.

    In an ad group, it would only move the searches to the campaign's next group.
    """
    links = pl.DataFrame(
        {
            "block": np.repeat(np.arange(len(blocks)), [len(block.items) for block in blocks]),
            "item": pl.Series(np.fromiter(chain.from_iterable(b.items for b in blocks), np.uint32)),
        }
    )
    rows = links.join(traffic.rows.filter(~pl.col("excluded")).select("item", *PLACE), "item")
    places: list[dict[Place, None]] = [{} for _ in blocks]
    for number, *names in rows.select("block", *PLACE).unique().sort(pl.all()).iter_rows():
        block, place = blocks[number], Place(*names)
        if structure.runs(place) and not structure.negatives_on(block.text, place, block.match):
            places[number][place._replace(ad_group=None) if place.campaign else place] = None
    clicks, cost = traffic.column("clicks"), traffic.column("cost")
    return [
        (
            Change(
                kind=kind,
                text=block.text,
                match=block.match,
                places=tuple(where),
                reason=block.reason,
                recommended=kind == "exclude",
                clicks=float(clicks[block.items].sum()),
                cost=float(cost[block.items].sum()),
                stake=float(cost[block.items].sum()),
                searches=tuple(traffic.items["text"].gather(block.items[:SEARCHES_SHOWN])),
                search_count=len(block.items),
            ),
            block.items,
        )
        for block, where in zip(blocks, places, strict=True)
        if where
    ]
