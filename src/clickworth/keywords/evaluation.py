"""Found keywords against labelled ones."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from clickworth.keywords.keyword import zones
from clickworth.keywords.labels import Labels
from clickworth.pages import Page
from clickworth.text.languages import stop_words
from clickworth.text.tokens import clauses

_RESAMPLES = 2000


class Marks(NamedTuple):
    """Shares from 0 to 1, for one page."""

    precision: float
    recall: float
    f1: float
    core: float
    wasteful: float


def mark(found: Iterable[str], labels: Labels, top: int, key: Callable[[str], Hashable]) -> Marks:
    """Phrases match where their `key` is equal. Repeats go before the cut; a short list gains nothing."""
    chosen = set([match for match in dict.fromkeys(map(key, found)) if match][:top])
    good = set(map(key, labels.good))
    hits = len(chosen & good)
    wasted = len(chosen.intersection(map(key, labels.bad)))
    return Marks(
        hits / top,
        hits / len(good),
        2 * hits / (top + len(good)),
        key(labels.good[0]) in chosen,
        wasted / top,
    )


def summarise(marks: Sequence[Marks]) -> dict[str, float | None]:
    """Means over pages in percent. `low` and `high` bound F1 at 95%, by resampling the pages."""
    columns = dict(zip(Marks._fields, 100 * np.array(marks, float).T, strict=True))
    means: dict[str, float | None] = {name: float(column.mean()) for name, column in columns.items()}
    random = np.random.default_rng(0)
    samples = [random.choice(columns["f1"], len(marks)).mean() for _ in range(_RESAMPLES)]
    low, high = np.quantile(samples, [0.025, 0.975]).tolist() if len(marks) > 1 else (None, None)
    return {"f1": means.pop("f1"), "low": low, "high": high} | means


def frequent_phrases(page: Page, top: int) -> list[str]:
    """The trivial baseline: the page's commonest pairs of words, then words, without stop words."""
    parts, stops = zones(page), stop_words(page.language)
    text = "\n".join(parts[name] for name in ("title", "description", "body")).lower()
    words: Counter[str] = Counter()
    pairs: Counter[str] = Counter()
    for clause in clauses(text, page.language):
        words.update(word for word in clause if word not in stops)
        pairs.update(" ".join(pair) for pair in pairwise(clause) if stops.isdisjoint(pair))
    return [phrase for counts in (pairs, words) for phrase, _ in counts.most_common(top)][:top]
