"""The page's likeliest words, and all that is known of them in ones and twos."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from clickworth.keywords.landing.lexicon import Lexicon
from clickworth.keywords.landing.network import Flags, Floats, Ints, columns, sigmoid
from clickworth.keywords.landing.pairs import PagePairs, page_pairs, search_pairs, searched_together
from clickworth.keywords.landing.reading import LONGEST_WORD, Reading, Zone
from clickworth.keywords.landing.runs import Layout
from clickworth.keywords.landing.words import Role, Words
from clickworth.text.vectors import unit

SIZE = 32
_LINKS = 12
_ENGLISH_LINKS = frozenset(["for", "with", "in", "and", "of", "to", "on"])
_STOP_WORDS_IN_SEARCHES = frozenset(["near", "me", "under", "without", "vs"])
_LINE_WEIGHTS = np.array([2, 1, 1, 0.3], np.float32)


@dataclass(frozen=True)
class Vocabulary:
    """Arrays have a row for each chosen word. The number `edge` stands for either end of a phrase."""

    words: list[str]
    chosen: Ints
    """Their numbers in the Reading."""
    layout: Layout
    is_link: Flags
    is_name: Flags
    """Whether the text never has it in lower case."""
    is_place: Flags
    in_zone: Flags
    """By word and Zone: whether the stem stands there."""
    chances: Floats
    """Of each Role."""
    features: Floats
    """With a last row for the edge."""
    kinds: Floats
    vectors: Floats
    on_page: PagePairs
    pairs: Floats
    """Features of a word that comes right after another."""
    company: Floats
    """Features of two words in one phrase, wherever they stand."""
    fluency: Callable[[Ints], Floats] | None
    """`Grammar.after` for these words. None outside English."""

    @property
    def edge(self) -> int:
        return len(self.words)

    @property
    def in_brand(self) -> Flags:
        return self.in_zone[:, Zone.BRAND]


def choose_vocabulary(reading: Reading, words: Words, logits: Floats, lexicon: Lexicon | None) -> Vocabulary:
    chosen = _likeliest(reading, words, logits[:, Role.USED])
    layout = Layout.of(reading, chosen)
    chances, vectors, is_link = sigmoid(logits[chosen]), words.vectors[chosen], reading.is_link[chosen]
    # Each word is also described by its ties to the likely core, the likely words, and the likely last word.
    once = (layout.stems == np.arange(len(chosen))) & ~is_link
    roles = (chances[:, [Role.CORE, Role.SHARE, Role.LAST_SHARE]] + 1e-6) * once[:, None]
    roles /= roles.sum(0)

    page = page_pairs(reading, chosen, layout)
    shared = layout.lines.T @ (layout.lines * (layout.line_bands @ _LINE_WEIGHTS)[:, None])
    alone = np.diag(shared) + 1
    pairs, company = [*page], [np.log1p(shared), shared / alone[:, None], shared / alone]
    ties = [page.prominence, page.reverse, page.soon_after, page.soon_before, page.listed, *company[:2]]
    own = [
        page.first_torn[:-1, -1],
        page.second_torn[-1, :-1],
        page.listed[:-1, :-1] @ (chances[:, 0] * once),
    ]
    is_name = np.bincount(reading.tokens, (reading.capitals == 0) & (reading.zones >= Zone.LEAD))[chosen] == 0
    fluency, is_place = None, np.zeros(len(chosen), bool)
    if lexicon is not None:
        rows = words.rows[chosen]
        searched, together = search_pairs(lexicon, rows, page), searched_together(lexicon, rows)
        fluency = partial(lexicon.grammar.after, lexicon.grammar.word(lexicon.grammar_inputs(rows, vectors)))
        follows = fluency(np.arange(len(chosen))[:, None])
        # Names that people search "in", and the names that mostly come right after those: "San Diego".
        is_place = lexicon.is_place(rows) & is_name
        is_place |= is_name & (is_place @ page.share_of_second[:-1, :-1] > 0.6)
        pairs += searched
        company += [*together, vectors @ vectors.T]
        ties += [searched.searches, searched.reverse, searched.guess, *together, follows, follows.T]
        own += [follows[:, -1], vectors @ unit(roles.T @ vectors).T]
    features = columns(
        words.features[chosen],
        logits[chosen],
        chances,
        np.log1p(np.arange(len(chosen))),
        *own,
        *(square[: len(chosen), : len(chosen)] @ roles for square in ties),
    )
    in_zone = np.zeros((len(chosen) + 1, len(Zone)), bool)
    in_zone[layout.tokens, reading.zones] = True
    return Vocabulary(
        [reading.words[word] for word in chosen],
        chosen,
        layout,
        is_link,
        is_name,
        is_place,
        in_zone[layout.stems],
        chances,
        columns(np.vstack([features, features.mean(0)]), np.arange(len(chosen) + 1) == len(chosen)),
        words.kinds[chosen],
        vectors,
        page,
        np.stack(pairs, axis=-1, dtype=np.float32),
        np.stack(company, axis=-1, dtype=np.float32),
        fluency,
    )


def usable_words(reading: Reading, words: Words) -> Flags:
    """Not stop words, unless they are names or part of a compound, nor the codes in an address."""
    counts = words.by_zone.sum(1)
    # Capitals among other words make an acronym, as in "IT support", unless the whole line is shouted.
    shouted = reading.capitals == 2
    acronym = np.bincount(reading.tokens, shouted & ~np.roll(shouted, 1) & ~np.roll(shouted, -1)) > 0
    named = (words.by_zone[:, Zone.BRAND] > 0) | acronym
    kept = named | reading.is_compound | np.array([word in _STOP_WORDS_IN_SEARCHES for word in reading.words])
    code = (words.by_zone[:, Zone.URL] == counts) & (words.rows == 0)
    code |= np.fromiter(map(len, reading.words), np.intp) > LONGEST_WORD
    usable: Flags = (kept | ~reading.is_stop) & ~reading.is_link & ~code
    return usable


def _likeliest(reading: Reading, words: Words, logits: Floats) -> Ints:
    order = np.argsort(-logits, kind="stable")
    content = order[usable_words(reading, words)[order]]
    links = np.flatnonzero(reading.is_link)
    if reading.language == "en":
        links = links[[reading.words[link] in _ENGLISH_LINKS for link in links]]
    commonest = np.argsort(-words.by_zone[links].sum(1), kind="stable")
    return np.concatenate([content[:SIZE], links[commonest[:_LINKS]]])
