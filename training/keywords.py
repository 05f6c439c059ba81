"""Train the landing-page ranker.

    python training/keywords.py PAGES [-o FOLDER]

PAGES is the folder of labelled pages. Run keywords_lexicon.py first.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import starmap
from pathlib import Path

import numpy as np
from keywords_networks import Choices, Recipe, fit_chooser, fit_classifier
from writer_data import Example, read_examples

from clickworth.keywords.landing.composer import Step, compose
from clickworth.keywords.landing.lexicon import WEIGHTS, Lexicon, shipped_lexicon
from clickworth.keywords.landing.network import Network, columns
from clickworth.keywords.landing.phrases import describe_phrases, shortlist
from clickworth.keywords.landing.ranker import Ranker, Stages
from clickworth.keywords.landing.reading import Reading, Zone, read, split_words
from clickworth.keywords.landing.runs import MAX_LENGTH
from clickworth.keywords.landing.vocabulary import Vocabulary, choose_vocabulary
from clickworth.keywords.landing.words import Role, Usage, Words, describe_words
from clickworth.text.phrases import close_variant, linking_words, stemmer

WORDS = Recipe(hidden=(96,), epochs=6, batch=512, input_dropout=0.1)
COMPOSER = Recipe(hidden=(48, 16), epochs=5, batch=256, input_dropout=0.1)
PHRASES = Recipe(hidden=(96,), epochs=4, batch=512, input_dropout=0.2)
SOUNDNESS = Recipe(hidden=(64,), epochs=8, batch=128, input_dropout=0.4, members=2)
WHOLE_PAGE_WEIGHT = 2
IRREGULAR_POSSESSIVES = ("men's", "children's")
MIN_SITES = 3
DEEP_WORDS_KEPT = 0.2
SAMPLED_CHOICES = 24
stem = stemmer("en")


def good_keywords(example: Example) -> list[str]:
    """Both labellings where there are two, the core offer first."""
    return list({close_variant(text): text for text in example.page_keywords + example.keywords}.values())


def label_words(phrase: str) -> list[str]:
    return split_words(phrase, "en")[1::2]


def word_roles(reading: Reading, good: list[str]) -> np.ndarray:
    """In the order of Role."""
    phrases = [list(map(stem, label_words(phrase))) for phrase in good]
    roles = [set().union(*phrases), set(phrases[0]), {p[0] for p in phrases}, {p[-1] for p in phrases}]
    parts = [
        Counter(s for p in phrases for s in set(p)),
        *(Counter(p[end] for p in phrases) for end in (0, -1)),
    ]
    return np.array(
        [
            [s in role for role in roles] + [part[s] / len(good) for part in parts]
            for s in map(stem, reading.words)
        ],
        np.float32,
    )


def near_top(reading: Reading) -> np.ndarray:
    return np.bincount(reading.tokens, reading.zones < Zone.BODY) > 0


def count_usage(
    examples: Sequence[Example], readings: Sequence[Reading], roles: Sequence[np.ndarray]
) -> tuple[Usage, dict[str, Usage]]:
    """Over all sites; and for each site, over the others, so that no page's features hold its labels."""
    sites: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
    for example, reading, role in zip(examples, readings, roles, strict=True):
        site = sites[example.site]
        counts = columns(
            np.ones(len(role)), np.maximum(near_top(reading), role[:, Role.USED]), role[:, : Role.SHARE]
        )
        for word, count in zip(reading.words, counts, strict=True):
            site[word] = np.maximum(site.get(word, count), count)
    total: dict[str, np.ndarray] = {}
    for site in sites.values():
        for word, count in site.items():
            total[word] = total.get(word, 0) + count

    def common(counts: Iterable[tuple[str, np.ndarray]]) -> Usage:
        return {word: count for word, count in counts if count[0] >= MIN_SITES}

    others = {name: common((w, total[w] - n) for w, n in site.items()) for name, site in sites.items()}
    return common(total.items()), others


def word_rows(reading: Reading, features: np.ndarray, roles: np.ndarray) -> tuple[np.ndarray, ...]:
    """Unused words from deep in the text are many and alike, so a sample stands for them."""
    sure = near_top(reading) | (roles[:, 0] > 0)
    kept = sure | (np.random.default_rng(len(sure)).random(len(sure)) < DEEP_WORDS_KEPT)
    return features[kept], roles[kept], np.where(sure, 1, 1 / DEEP_WORDS_KEPT).astype(np.float32)[kept]


def spell(vocabulary: Vocabulary, phrases: Iterable[str]) -> list[list[int]]:
    """Those phrases that the vocabulary can write, each with the edge after it."""
    words = vocabulary.words
    # Labels write "mens" for "men's", but "guitars" does not mean "guitar's".
    exact = {word.replace("'", ""): i for i, word in enumerate(words) if word.endswith(IRREGULAR_POSSESSIVES)}
    exact |= {word: i for i, word in enumerate(words)}
    similar = {stem(word): vocabulary.layout.stems[i] for i, word in enumerate(words)}
    spelt = (
        [
            exact.get(w, similar.get(stem(w)))
            for w in label_words(p)
            if w in exact or w not in linking_words("en")
        ]
        for p in phrases
    )
    return [[*p, len(words)] for p in spelt if None not in p and 0 < len(p) <= MAX_LENGTH]


def composer_rows(vocabulary: Vocabulary, phrases: list[list[int]]) -> list[Choices]:
    """Each step of each phrase, with a priority sample of the wrong choices that favours plausible ones."""
    random, features, rows = np.random.default_rng(len(phrases)), vocabulary.features, []
    for length in range(max(map(len, phrases), default=0)):
        written = np.array([phrase[: length + 1] for phrase in phrases if len(phrase) > length])
        step, each, right = Step.after(vocabulary, written[:, :-1]), np.arange(len(written)), written[:, -1]
        weights = (np.append(vocabulary.chances[:, 0] + 0.03, 9) + step.quoted / 2) * step.allowed
        weights[each, right] = 0
        weights = np.pad(weights, ((0, 0), (0, SAMPLED_CHOICES)))
        priorities = weights / random.random(weights.shape)
        wrong = np.argsort(-priorities, axis=1)[:, :SAMPLED_CHOICES]
        threshold, wrong = priorities[each, wrong[:, -1], None], wrong[:, :-1]
        weights = weights[each[:, None], wrong]
        log_shares = np.where(weights > 0, np.log(np.maximum(1, threshold / (weights + 1e-9))), -1e4)
        offered = np.column_stack([right, np.minimum(wrong, len(vocabulary.words))])
        parts = (
            offered,
            step.beginnings,
            step.choices[each[:, None], offered],
            columns(0 * each, log_shares),
        )
        rows.append(Choices(features, *(part[step.allowed[each, right]] for part in parts)))
    return rows


def fit_composer(pages: Sequence[list[Choices]]) -> Network:
    pages = [rows for rows in pages if rows]
    offsets = np.cumsum([0, *(len(rows[0].words) for rows in pages[:-1])])
    steps = [(offset, row) for offset, rows in zip(offsets, pages, strict=True) for row in rows]
    joined = Choices(
        np.concatenate([rows[0].words for rows in pages]),
        np.concatenate([row.offered + offset for offset, row in steps]),
        np.concatenate([row.beginnings for _, row in steps]),
        np.concatenate([row.choices for _, row in steps]),
        np.concatenate([row.log_shares for _, row in steps]),
    )
    return fit_chooser(joined, COMPOSER)


def phrase_rows(
    examples: Iterable[Example], stages: Stages, lexicon: Lexicon | None, usage: Callable[[Example], Usage]
) -> Iterator[tuple[Example, list[str], np.ndarray]]:
    """Each page's phrases as the first two stages compose them, and their features."""
    for example in examples:
        reading = read(example.page)
        own = describe_words(example.page, reading, lexicon, usage(example))
        vocabulary = choose_vocabulary(reading, own, stages.words(own.features), lexicon)
        candidates = shortlist(reading, vocabulary, compose(vocabulary, stages.composer))
        if len(candidates.words):
            words = [*vocabulary.words, ""]
            texts = [" ".join(words[word] for word in phrase).strip() for phrase in candidates.words]
            yield example, texts, describe_phrases(vocabulary, candidates)


def picked_rows(example: Example, texts: list[str], features: np.ndarray) -> tuple[np.ndarray, ...]:
    good = list(map(close_variant, good_keywords(example)))
    targets = np.array([[v in good, v == good[0]] for v in map(close_variant, texts)], np.float32)
    return (
        features,
        targets,
        np.full(len(texts), WHOLE_PAGE_WEIGHT if example.is_whole_page else 1, np.float32),
    )


def soundness_rows(example: Example, texts: list[str], features: np.ndarray) -> tuple[np.ndarray, ...]:
    sound = dict.fromkeys(good_keywords(example), True) | example.sound
    judged = [i for i, text in enumerate(texts) if text in sound]
    targets = np.array([sound[texts[i]] for i in judged], np.float32)[:, None]
    return features[judged], targets, np.ones(len(judged), np.float32)


def fit_rows(recipe: Recipe, pages: Sequence[tuple[np.ndarray, ...]]) -> Network:
    return fit_classifier(*map(np.concatenate, zip(*pages, strict=True)), recipe)


def fit_stages(
    examples: Sequence[Example],
    readings: Sequence[Reading],
    roles: Sequence[np.ndarray],
    lexicon: Lexicon | None,
    usage: dict[str, Usage],
) -> Stages:
    """Each stage learns from what the one before it makes of the pages."""

    def described() -> Iterator[Words]:
        for example, reading in zip(examples, readings, strict=True):
            yield describe_words(example.page, reading, lexicon, usage[example.site])

    def weighted(pages: Iterable) -> list:
        """Whole pages are the kind that users bring, and the fewest."""
        counts = (WHOLE_PAGE_WEIGHT if example.is_whole_page else 1 for example in examples)
        return [rows for rows, count in zip(pages, counts, strict=True) for _ in range(count)]

    words = fit_rows(WORDS, weighted(map(word_rows, readings, (w.features for w in described()), roles)))

    def vocabularies() -> Iterator[Vocabulary]:
        for reading, own in zip(readings, described(), strict=True):
            yield choose_vocabulary(reading, own, words(own.features), lexicon)

    def steps(example: Example, vocabulary: Vocabulary) -> list[Choices]:
        return composer_rows(vocabulary, spell(vocabulary, good_keywords(example)))

    composer = fit_composer(weighted(map(steps, examples, vocabularies())))
    stages = Stages(words, composer, composer, None)
    rows = phrase_rows(examples, stages, lexicon, lambda example: usage[example.site])
    return replace(stages, phrases=fit_rows(PHRASES, list(starmap(picked_rows, rows))))


def fit(examples: Sequence[Example], neutral: Stages) -> Ranker:
    """Fit the English stages. Those for other languages are given."""
    readings = [read(example.page) for example in examples]
    roles = list(map(word_roles, readings, map(good_keywords, examples)))
    usage, by_site = count_usage(examples, readings, roles)
    english = fit_stages(examples, readings, roles, shipped_lexicon(), by_site)
    if judged := [example for example in examples if example.sound]:
        rows = phrase_rows(judged, english, shipped_lexicon(), lambda example: by_site[example.site])
        english = replace(english, soundness=fit_rows(SOUNDNESS, list(starmap(soundness_rows, rows))))
    return Ranker(english, neutral, usage)


def fit_neutral(examples: Sequence[Example]) -> Stages:
    """Stages for all other languages. They learn from English pages, but see only where words stand."""
    readings = [read(example.page) for example in examples]
    roles = list(map(word_roles, readings, map(good_keywords, examples)))
    return fit_stages(examples, readings, roles, None, defaultdict(dict))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pages", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=WEIGHTS / "ranker")
    arguments = parser.parse_args()
    examples = [
        example for example in read_examples(arguments.pages) if example.is_usable and not example.is_test
    ]
    fit(examples, fit_neutral([example for example in examples if example.form == "benchmark"])).save(
        arguments.output
    )


if __name__ == "__main__":
    main()
