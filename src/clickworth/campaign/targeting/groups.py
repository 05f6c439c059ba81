"""Keywords that one ad can answer, and a name for them."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from clickworth.campaign.offers.offer import Offer
from clickworth.campaign.plan import PlannedKeyword
from clickworth.keywords.landing.lexicon import shipped_lexicon
from clickworth.text.languages import entries
from clickworth.text.vectors import Vectors, embed, unit

_MAX_GROUP = 15
_READ_CHARACTERS = 10_000
# The share of a group, by score, that must have a word for it to be part of the theme.
_MOST = 0.6
_SHARED = 0.7
_THEME = 0.33
_TIGHT = 0.5
# A keyword left on its own joins a looser match: a group of one gathers data too slowly to be managed.
_LOOSE = 0.25


def group_keywords(keywords: Sequence[PlannedKeyword], offer: Offer) -> list[list[PlannedKeyword]]:
    """Best group first, and the brand's last. Searches to learn never share an ad with searches to buy."""
    brand = [k for k in keywords if k.intent == "brand"]
    learning = [k for k in keywords if k.intent == "learn"]
    buying = [k for k in keywords if k.intent in ("buy", "compare")]
    return [group for group in (*_themes(buying, offer), *_themes(learning, offer), brand) if group]


def theme(group: Sequence[PlannedKeyword], offer: Offer, others: Sequence[PlannedKeyword] = ()) -> str:
    """The phrase that speaks for the group: what most of its keywords share, else the most typical one.

    It is never one of the `others`, which another group answers.
    """
    variants = [offer.variant(keyword.text) for keyword in group]
    counts = Counter(stem for variant in variants for stem in variant)
    weights = np.array([keyword.score for keyword in group]) + 0.01
    shared = {
        s for s in counts if np.average([s in variant for variant in variants], weights=weights) > _MOST
    }
    texts = [keyword.text for keyword in group]
    is_free = len(shared) > 1 and all(offer.variant(other.text) != shared for other in others)
    for phrase in (*texts, *(run for text in texts for run in _runs(text) if is_free)):
        if offer.variant(phrase) == shared:
            return phrase

    def fitness(place: int) -> float:
        # Words that most of the group has count for it; words of its own count against it.
        return sum(counts[stem] / len(group) - 0.45 for stem in variants[place]) + 0.5 * group[place].score

    return texts[max(range(len(group)), key=fitness)]


def _runs(text: str) -> list[str]:
    """Shortest first, so that none starts or ends with a linking word."""
    parts = text.split()
    return [" ".join(parts[i : i + n]) for n in range(2, len(parts)) for i in range(len(parts) - n + 1)]


def _themes(keywords: Sequence[PlannedKeyword], offer: Offer) -> list[list[PlannedKeyword]]:
    if not keywords:
        return []
    # A site's pages are its themes: one product's few keywords are not worth several ads.
    uses = Counter(stem for keyword in keywords for stem in offer.variant(keyword.text))
    is_one_thing = max(uses.values(), default=0) > _MOST * len(keywords)
    if offer.ad_page and is_one_thing and len(keywords) <= _MAX_GROUP:
        return [sorted(keywords, key=lambda k: -k.score)]
    distinctive, plain = _likenesses([_subject(keyword.text, offer) for keyword in keywords], offer)
    themed = _merged([[i] for i in range(len(keywords))], distinctive, _THEME)
    # Keywords without a theme of their own gather around the page's subject, or join the nearest theme.
    general = _merged([cluster for cluster in themed if len(cluster) == 1], plain, _TIGHT)
    clusters = _merged([*(c for c in themed if len(c) > 1), *general], plain, _LOOSE, lone_only=True)
    by_theme: defaultdict[frozenset[str], list[PlannedKeyword]] = defaultdict(list)
    has_theme = {i for cluster in themed if len(cluster) > 1 for i in cluster}
    for cluster in clusters:
        members = [keywords[i] for i in cluster]
        others = () if has_theme.isdisjoint(cluster) else keywords
        by_theme[offer.variant(theme(members, offer, others))] += members
    groups = [sorted(members, key=lambda k: -k.score) for members in by_theme.values()]
    return sorted(groups, key=lambda group: -group[0].score)


def _subject(phrase: str, offer: Offer) -> str:
    """What a search asks for, without the buyer's words and the place, which make no theme."""
    language, parts = offer.page.language, phrase.split()
    added = offer.variant(
        " ".join([*entries("search_words", language), *entries("near_me", language), *offer.page.places])
    )
    lexicon = shipped_lexicon()
    is_place = lexicon.is_place(lexicon.find(parts)) & (language == "en")
    # Walnut is a town, but not on a page that writes "a walnut desk".
    is_place &= [f" {part} " not in offer.page.text for part in parts]
    named = [
        part
        for part, place in zip(parts, is_place, strict=True)
        if not (place or offer.variant(part) <= added)
    ]
    return " ".join(named) or phrase


def _likenesses(phrases: Sequence[str], offer: Offer) -> tuple[Vectors, Vectors]:
    """Give the likeness of what sets phrases apart from the rest, and their likeness as they are.

    Both count shared words and meaning. The first also counts the lines of the page that hold the words:
    "oak" and "walnut" are alike if the page names them together.
    """
    variants = [offer.variant(phrase) for phrase in phrases]
    stems = sorted(frozenset().union(*variants))
    holds = np.array([[stem in variant for stem in stems] for variant in variants], np.float32)
    lines = map(offer.variant, offer.page.text[:_READ_CHARACTERS].splitlines() or [""])
    places = unit(np.array([[stem in line for stem in stems] for line in lines], np.float32).T)
    meanings = embed(phrases)

    def likeness(*aspects: Vectors) -> Vectors:
        joined = unit(np.hstack([unit(aspect) for aspect in aspects]))
        return np.asarray(joined @ joined.T, np.float32)

    rare = holds * np.log((len(phrases) + 2) / holds.sum(axis=0))
    own = holds * (2 * holds.sum(axis=0) < len(phrases))
    apart = likeness(rare, meanings - _SHARED * meanings.mean(axis=0), own @ places)
    return apart, likeness(holds, meanings)


def _merged(
    clusters: list[list[int]], likeness: Vectors, needed: float, lone_only: bool = False
) -> list[list[int]]:
    """Average linkage: join the two most alike clusters for as long as they are alike enough."""
    sizes = np.array([len(cluster) for cluster in clusters])
    shares = np.zeros((len(clusters), len(likeness)))
    for row, cluster in zip(shares, clusters, strict=True):
        row[cluster] = 1 / len(cluster)
    between = shares @ likeness @ shares.T
    np.fill_diagonal(between, -np.inf)
    while clusters:
        allowed = (sizes[:, None] + sizes <= _MAX_GROUP) & ((sizes == 1) | (not lone_only))
        a, b = divmod(int(np.where(allowed, between, -np.inf).argmax()), len(sizes))
        if not allowed[a, b] or between[a, b] < needed:
            break
        between[a] = between[:, a] = (sizes[a] * between[a] + sizes[b] * between[b]) / (sizes[a] + sizes[b])
        between[b] = between[:, b] = -np.inf
        clusters[a], clusters[b] = clusters[a] + clusters[b], []
        sizes[a] += sizes[b]
    return [cluster for cluster in clusters if cluster]
