"""From an account's reports to its review: read, value, test, advise."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import polars as pl

from clickworth.errors import ClickworthError
from clickworth.options import with_keywords_of
from clickworth.pages import Page, read_pages
from clickworth.platforms.account import Account, read_account
from clickworth.review.backtest import Backtest, valued
from clickworth.review.bids import bid_changes
from clickworth.review.changes import Change
from clickworth.review.goal import Evidence, Goal
from clickworth.review.keywords import additions, conflicts, duplicates
from clickworth.review.negatives import as_changes, explained, find_waste
from clickworth.review.offer import SHORT_LIST, Offer, off_offer, page_headings
from clickworth.review.options import ReviewOptions
from clickworth.review.overview import Overview, overview_of
from clickworth.review.result import Review
from clickworth.review.structure import KEYWORD, Structure
from clickworth.review.terms import terms_table
from clickworth.review.traffic import CONVERSION_LAG, Traffic
from clickworth.review.wording import Ids
from clickworth.runtime import one_blas_thread
from clickworth.stats import Floats
from clickworth.tables import TableSource
from clickworth.text.language import detect_language

_LANGUAGE_SAMPLE = 300


@with_keywords_of(ReviewOptions)
@one_blas_thread()
def review_account(reports: TableSource | Sequence[TableSource], options: ReviewOptions) -> Review:
    """Review a running account from its search-term, keyword and negative reports, or Editor exports.

    The keyword arguments are the fields of `ReviewOptions`. `write_review` saves the result.

    >>> report = [
    ...     {"Search term": "oak desk", "Clicks": 900, "Cost": 900, "Conversions": 60},
    ...     {"Search term": "desk plans", "Clicks": 400, "Cost": 400, "Conversions": 0},
    ... ]
    >>> review_account(report, target_cpa=20).terms["term", "action"].rows()
    [('oak desk', 'add'), ('desk plans', 'exclude')]
    """
    account = read_account(reports, currency=options.currency, columns=options.columns)
    if account.terms.is_empty() and account.keywords.is_empty() and account.negatives.is_empty():
        raise ClickworthError(f"There are no search terms or keywords in {', '.join(account.sources)}.")
    pages = read_pages(options.page) if options.page else []
    structure = Structure(account, _language(account, pages))
    lag = CONVERSION_LAG if options.conversion_lag is None else options.conversion_lag
    searches = Traffic.of(account.terms, ["term"], structure.language, lag)
    keywords = Traffic.of(structure.keyword_results, KEYWORD, structure.language, lag)
    # A keyword report has the hidden searches' results too, so each is held to its own average.
    goal, keywords_goal = (
        Goal.of(part, options.target_cpa, options.target_roas) for part in (searches, keywords)
    )
    protected = [*structure.keyword_texts, *structure.group_names, *_headings(pages)]
    # The backtest must not know what converts in the part that it holds out.
    spared = [*protected, *account.converting]

    evidence, tested = valued(searches, goal, protected)
    advice = [] if evidence is None else _advice(evidence, tested, structure, spared)
    relevance, doubtful = _off_offer(searches, structure, pages, spared, advice)
    advice += doubtful or []
    terms = terms_table(searches, evidence, relevance, advice)

    of_keywords, bids_tested = valued(keywords, keywords_goal)
    trusted = bool(bids_tested and bids_tested.beats_chance)
    bids = [] if of_keywords is None else bid_changes(of_keywords, structure, trusted)

    changes = [*(change for change, _ in advice), *bids, *conflicts(structure), *duplicates(structure)]
    overview = overview_of(account)
    return Review(
        terms=terms,
        changes=tuple(sorted(changes, key=lambda change: -change.stake)),
        overview=overview,
        goal=goal or keywords_goal,
        bid_goal=keywords_goal,
        backtest=tested,
        bid_backtest=bids_tested,
        currency=account.currency,
        platforms=frozenset().union(
            *(rows["platform"].unique() for rows in (account.terms, account.keywords))
        ),
        sources=account.sources,
        notes=tuple(_notes(structure, overview, knows_offer=doubtful is not None)),
    )


def _language(account: Account, pages: Sequence[Page]) -> str:
    texts = pl.concat(
        [account.terms["term"].head(_LANGUAGE_SAMPLE), account.keywords["keyword"].head(_LANGUAGE_SAMPLE)]
    )
    return detect_language(" ".join(texts), pages[0].language if pages else "")


def _headings(pages: Sequence[Page]) -> list[str]:
    return [line for page in pages for line in page_headings(page)]


def _advice(
    evidence: Evidence, tested: Backtest | None, structure: Structure, protected: Sequence[str]
) -> list[tuple[Change, Ids]]:
    """Negatives that the backtest does not support are only put up to be checked."""
    blocks = [
        explained(block, evidence, structure.account.currency) for block in find_waste(evidence, protected)
    ]
    if tested and tested.supports_negatives:
        negatives = as_changes("exclude", blocks, evidence.traffic, structure)
    else:
        unproven = [replace(block, reason=f"{block.reason} That may be bad luck.") for block in blocks]
        negatives = as_changes("check", unproven, evidence.traffic, structure)[:SHORT_LIST]
    return negatives + additions(evidence, structure)


def _off_offer(
    searches: Traffic,
    structure: Structure,
    pages: Sequence[Page],
    protected: Sequence[str],
    advice: Sequence[tuple[Change, Ids]],
) -> tuple[Floats, list[tuple[Change, Ids]] | None]:
    """Give the searches' relevance, and those to check, or None if too little shows what is sold."""
    converting = searches.items.filter(pl.col("conversions") > 0, ~pl.col("is_product"))["text"].to_list()
    offer = Offer([*converting, *structure.keyword_texts], pages, structure.language)
    if not (offer.is_known and searches.items.height):
        return np.zeros(0), None
    relevance, foreign = offer.compare(searches)
    for _, items in advice:
        for item in items[items < len(foreign)]:
            foreign[item] = []
    blocks = off_offer(searches, relevance, foreign, protected, not (pages or structure.keyword_texts))
    if blocks is None:
        return relevance, None
    return relevance, as_changes("check", blocks, searches, structure)[:SHORT_LIST]


def _notes(structure: Structure, overview: Overview, knows_offer: bool) -> Iterator[str]:
    account, terms = structure.account, structure.account.terms
    for source in overview.cut_short:
        yield f"The rows of {PurePath(source).name} match none of the report's totals. Some may be missing."
    if overview.listed.cost and overview.listed.conversions is None:
        yield "The reports have no conversions to judge by. Download them with the column Conversions."
    if terms.is_empty():
        yield "No file lists search terms. Add a search-term report to get negatives and new keywords."
    elif not terms["clicks"].count() or not terms["cost"].count():
        yield "The search terms lack their clicks or their cost, so their results are not judged."
    elif not knows_offer:
        yield "Too little shows what you sell to find searches that are off the offer. Add a landing page."
    if structure.keywords.is_empty():
        yield (
            "No file lists the keywords, so negatives and new keywords were checked only against what the "
            "search terms show. Add a keyword report or an Editor export."
        )
    if terms.height and not terms["campaign"].count():
        yield "The search terms name no campaign, so choose one for the negatives when you import them."
    if "amazon" in terms["platform"] or "amazon" in account.keywords["platform"]:
        yield "Amazon cannot import Ads Editor's files. Make their changes in its console."
    if automatic := list(dict.fromkeys(account.places.filter("automatic")["campaign"].drop_nulls())):
        more = f" and {len(automatic) - 3} more" if len(automatic) > 3 else ""
        yield f"Campaigns on automatic bidding get no bid changes: {', '.join(automatic[:3])}{more}."
    for name in account.unread_lists:
        yield f"No file holds the negatives of the shared list “{name}”, so they were not checked."
