"""What the judge is told of a search."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations, compress, pairwise

import numpy as np

from clickworth.keywords.landing.lexicon import DIMENSIONS, STEPS, shipped_lexicon
from clickworth.keywords.landing.network import Floats, columns
from clickworth.keywords.landing.reading import Gap, Zone
from clickworth.keywords.writing.proposals import PageSearches, Proposal, stems_of
from clickworth.text.languages import word_list
from clickworth.text.phrases import stemmer
from clickworth.text.tagging import ADJECTIVE, GERUND, NOUN, NUMBER, VERB, is_english_word, word_tag
from clickworth.text.vectors import embed, unit
from clickworth.writer.words import fold, typed_words

_LOWEST = -20.0
_FAINT = 1e-4
_TAGS = np.array([NOUN, ADJECTIVE, VERB, GERUND, NUMBER])
_stem = stemmer("en")


def describe_searches(page: PageSearches) -> Floats:
    """Give a row for each of the page's proposals. The decoder's state comes last."""
    searches = page.proposals
    return columns(
        np.array([_decoded(search) for search in searches]),
        _ranked(page),
        _among_proposals(searches),
        _on_page(page),
        _word_uses(page),
        _subjects(page),
        _torn_and_doubled(page),
        _wording(searches),
        np.array([search.decoded.state for search in searches]),
    )


def _decoded(search: Proposal) -> list[float]:
    steps = search.decoded.steps
    logs = [search.log_chance, search.core_log_chance, sum(steps), min(steps), steps[0], steps[-1], steps[-2]]
    means = [sum(steps) / len(steps), min(steps[1:])]
    return [max(log, _LOWEST) for log in logs + means] + [np.exp(log / 2) for log in logs[:2]]


def _ranked(page: PageSearches) -> Floats:
    """The ranker's verdicts, and whether it words the search alike."""
    features = np.zeros((len(page.proposals), 4), np.float32)
    for own, search in zip(features, page.proposals, strict=True):
        if page.ranked and (row := page.ranked_rows.get(search.stems)) is not None:
            own[:] = *page.ranked.verdicts[row], page.ranked.texts[row] == search.text, 1
    return columns(features, np.log(features[:, :2] + 30 * _FAINT))


def _among_proposals(searches: Sequence[Proposal]) -> Floats:
    """How much of the decoder's belief lies in searches that are longer, shorter or alike."""
    chances = np.exp([search.log_chance for search in searches]) + 1e-9
    shares = chances / chances.sum()
    stems = sorted(frozenset().union(*(search.stems for search in searches)))
    holds = np.array([[stem in search.stems for stem in stems] for search in searches], np.float32)
    shared, sizes, uses = holds @ holds.T, holds.sum(1), shares @ holds
    inside, around = shared == sizes[:, None], shared == sizes
    going_on: Counter[tuple[str, ...]] = Counter()
    for search, share in zip(searches, shares, strict=True):
        going_on.update({search.words[:end]: share for end in range(1, len(search.words))})
    vectors = embed([" ".join(search.words) for search in searches], DIMENSIONS)
    beliefs = columns(
        (inside & ~around) @ shares,
        (around & ~inside) @ shares,
        np.array([going_on[search.words] for search in searches]),
        np.where(holds, uses, 1).min(1),
        (holds * uses).max(1),
        holds @ uses,
    )
    return columns(
        np.log(beliefs + _FAINT),
        shared / (sizes[:, None] + sizes - shared) @ shares,
        vectors @ unit((shares @ vectors).astype(np.float32)),
        np.log1p((chances > chances[:, None]).sum(1)),
        np.tile([np.log(chances.max()), chances.sum()], (len(searches), 1)),
    )


def _on_page(page: PageSearches) -> Floats:
    """Which parts of the page have the search's words, and whether they stand together there."""
    brand, title, description = page.brand, page.title, stems_of(typed_words(page.page.description))
    rows = []
    for search in page.proposals:
        stems, new = search.stems, search.stems - page.stems
        quoted = [pair in page.pairs for pair in pairwise(map(_stem, search.words))] or [True]
        is_local = search.words[-2:] == ("near", "me")
        shares = [len(stems & part) / len(stems) for part in (brand, title, description, page.stems)]
        news = [len(new - {"near", "me"}), is_local, *(_stem(search.words[end]) in new for end in (0, -1))]
        branded = [stems <= brand, bool(brand) and brand <= stems, len(stems & title) / (len(title) + 1)]
        together = [all(quoted), sum(quoted) / len(quoted), quoted[0], quoted[-1]]
        rows.append([*shares, *news, *branded, *together, is_local and bool(page.page.places)])
    return np.array(rows, np.float32)


def _word_uses(page: PageSearches) -> Floats:
    """How often the page has the first and last words, as names, and at the start and end of a phrase."""
    reading = page.reading
    stop, apart = reading.is_stop[reading.tokens], reading.gaps > Gap.SPACE
    inner = ~apart[:-1] & (reading.zones >= Zone.LEAD)
    signs = (
        reading.zones != Zone.URL,
        apart[:-1] | np.roll(stop, 1),
        apart[1:] | np.roll(stop, -1),
        inner & (reading.capitals > 0),
        inner & (reading.capitals == 0),
    )
    counts = columns(*(np.bincount(reading.tokens, sign, len(reading.words) + 1) for sign in signs))
    uses = columns(np.log1p(counts[:, 0]), counts[:, 1:] / (counts[:, :1] + 0.5))
    rows = {fold(word): row for row, word in enumerate(reading.words)}
    each = (uses[[rows.get(word, -1) for word in search.words]] for search in page.proposals)
    return np.array([np.concatenate([own[0], own[-1], own.min(0), own.max(0)]) for own in each])


def _subjects(page: PageSearches) -> Floats:
    """Describe each search less its brand, place and buyer's words: its chance, and likeness to the title."""
    searches = page.proposals
    added = stems_of([*word_list("search_words", "en"), "me", *typed_words(" ".join(page.page.places))])
    by_stems = {search.stems: search for search in searches}
    subjects = [by_stems.get(s.stems - added) or by_stems.get(s.stems - added - page.brand) for s in searches]
    distinct = list({word: None for search in searches for word in search.words})
    vectors = embed([*distinct, page.page.title.lower(), " ".join(searches[0].words)], DIMENSIONS)
    likeness = dict(zip(distinct, (vectors[:-2] @ vectors[-2:].T).max(1).tolist(), strict=True))
    rows = []
    for search, subject in zip(searches, subjects, strict=True):
        named = [likeness[word] for word in search.words if _stem(word) not in added] or [0.0]
        chances = (
            [subject.log_chance, subject.core_log_chance, subject.decoded.steps[-1]] if subject else [-12] * 3
        )
        counts = [len(search.stems & added), len(search.stems - added - page.brand), subject is None]
        rows.append([*(max(log, _LOWEST) for log in chances), *counts, min(named), max(named), named[-1]])
    return np.array(rows, np.float32)


def _torn_and_doubled(page: PageSearches) -> Floats:
    """Whether a word has lost its usual neighbour ("rouge lawyer"), or two say the same ("sofa couch")."""
    reading = page.reading
    stems = [_stem(fold(word)) for word in reading.words]
    content = ~reading.is_stop[reading.tokens] & (reading.zones != Zone.URL)
    joined = content[:-1] & content[1:] & (reading.gaps[1:-1] <= Gap.SPACE)
    used = [stems[token] for token in reading.tokens.tolist()]
    totals = Counter(compress(used, content))
    before: dict[str, tuple[str, float]] = {}
    after: dict[str, tuple[str, float]] = {}
    for (left, right), count in Counter(compress(pairwise(used), joined)).most_common():
        before.setdefault(right, (left, count / (totals[right] + 1)))
        after.setdefault(left, (right, count / (totals[left] + 1)))
    distinct = list({word: None for search in page.proposals for word in search.words})
    vectors, places = embed(distinct, DIMENSIONS), {word: place for place, word in enumerate(distinct)}
    alike = (vectors @ vectors.T).tolist()

    def losses(own: list[str], usual: dict[str, tuple[str, float]]) -> list[float]:
        return [usual[stem][1] if stem in usual and usual[stem][0] not in own else 0 for stem in own]

    rows = []
    for search in page.proposals:
        own = list(map(_stem, search.words))
        lefts, rights = losses(own, before), losses(own, after)
        doubled = [
            alike[places[one]][places[other]]
            for one, other in combinations(search.words, 2)
            if (_stem(one), _stem(other)) not in page.pairs
        ]
        half_a_brand = bool(search.stems & page.brand) and not page.brand <= search.stems
        rows.append([max(lefts), max(rights), lefts[0], rights[-1], max(doubled, default=0), half_a_brand])
    return np.array(rows, np.float32)


def _wording(searches: Sequence[Proposal]) -> Floats:
    """The search's length, its kinds of word, and how real searches use its words."""
    lexicon, lengths = shipped_lexicon(), np.array([len(search.words) for search in searches])
    words = [word for search in searches for word in search.words]
    found, last = lexicon.find(words), lengths.cumsum() - 1
    first = last - lengths + 1
    neighbours = lexicon.adjacent.get(np.roll(found, 1), found)
    neighbours[first] = 0
    bonds = neighbours[:, 0].copy()
    bonds[first[lengths > 1]] = np.inf
    frequencies, tags = lexicon.frequency(found), np.array([word_tag(word) for word in words])
    sums = np.add.reduceat(
        columns(np.array(list(map(is_english_word, words))), frequencies, neighbours), first
    )
    return columns(
        np.minimum(lengths, 5)[:, None] == np.arange(1, 6),
        *(tags[end, None] == _TAGS for end in (first, last)),
        sums / lengths[:, None],
        np.minimum.reduceat(columns(frequencies, bonds), first),
        neighbours[last],
        lexicon.traits[found[last]] / STEPS,
    )
