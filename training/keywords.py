"""Train the landing-page ranker.

    python training/keywords.py DATA [--without DOMAINS.txt] [-o FOLDER]

DATA holds pages/landing_pages.parquet and pages/ad_keywords.jsonl. Run keywords_lexicon.py first.
Each stage learns from what the stage before it says of sites that it did not see.
"""

import argparse
import json
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from keywords_networks import Choices, Recipe, fit_chooser, fit_classifier

from clickworth.errors import ClickworthError
from clickworth.keywords.landing.composer import Step, compose, word_features
from clickworth.keywords.landing.lexicon import WEIGHTS, Lexicon, shipped_lexicon
from clickworth.keywords.landing.network import Network, columns
from clickworth.keywords.landing.phrases import Candidates, describe_phrases, merge_variants
from clickworth.keywords.landing.ranker import Ranker, Stages
from clickworth.keywords.landing.reading import Reading, Zone, read, split_words
from clickworth.keywords.landing.vocabulary import MAX_LENGTH, Vocabulary, choose_vocabulary
from clickworth.keywords.landing.words import Usage, describe_words
from clickworth.pages import Page, parse_html
from clickworth.text.phrases import close_variant, linking_words, stemmer

WORDS = Recipe(hidden=(48,), epochs=6, batch=512)
COMPOSER = Recipe(hidden=(48, 16), epochs=8, batch=128)
PHRASES = Recipe(hidden=(32,), epochs=4, batch=512, members=3)
INNER_FOLDS = 4
MIN_SITES = 2
DEEP_WORDS_KEPT = 0.2
SAMPLED_CHOICES = 24
stem = stemmer("en")


@dataclass(frozen=True)
class Example:
    page: Page
    domain: str
    good: list[str]
    bad: list[str]


def read_examples(data: Path) -> list[Example]:
    lines = (data / "pages/ad_keywords.jsonl").read_text("utf-8").splitlines()
    labels = {label["id"]: label for label in map(json.loads, lines)}
    examples = []
    for row in pl.read_parquet(data / "pages/landing_pages.parquet").iter_rows(named=True):
        try:
            page = parse_html(row["html"], row["id"], row["url"])
        except ClickworthError as error:
            print(f"Left out: {error}")
            continue
        examples.append(Example(page, row["domain"], labels[row["id"]]["good"], labels[row["id"]]["bad"]))
    return examples


def folds_of(domains: Sequence[str], folds: int) -> np.ndarray:
    shuffled = sorted(set(domains), key=lambda domain: zlib.crc32(domain.encode()))
    return np.array([shuffled.index(domain) % folds for domain in domains])


def label_words(phrase: str) -> list[str]:
    return split_words(phrase, "en")[1::2]


def word_roles(reading: Reading, good: list[str]) -> np.ndarray:
    """In the order of ROLES."""
    phrases = [list(map(stem, label_words(phrase))) for phrase in good]
    roles = [set().union(*phrases), set(phrases[0]), {p[0] for p in phrases}, {p[-1] for p in phrases}]
    return np.array([[stem(word) in role for role in roles] for word in reading.words], np.float32)


def near_top(reading: Reading) -> np.ndarray:
    return np.bincount(reading.tokens, reading.zones < Zone.BODY) > 0


def count_usage(
    examples: Sequence[Example], readings: Sequence[Reading], roles: Sequence[np.ndarray]
) -> tuple[Usage, dict[str, Usage]]:
    """Over all sites; and for each site, over the others, so that no page's features hold its labels."""
    sites: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
    for example, reading, role in zip(examples, readings, roles, strict=True):
        site = sites[example.domain]
        counts = columns(np.ones(len(role)), np.maximum(near_top(reading), role[:, 0]), role)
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


def spell(reading: Reading, vocabulary: Vocabulary, phrases: Iterable[str]) -> list[list[int]]:
    """Those phrases that the vocabulary can write, each with the edge after it."""
    words = [reading.words[word] for word in vocabulary.words]
    exact = {word.replace("'", ""): i for i, word in enumerate(words)}
    similar = {stem(word): vocabulary.stems[i] for i, word in enumerate(words)}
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
    random, features, rows = np.random.default_rng(len(phrases)), word_features(vocabulary), []
    for length in range(max(map(len, phrases), default=0)):
        written = np.array([phrase[: length + 1] for phrase in phrases if len(phrase) > length])
        step, each, right = Step.after(vocabulary, written[:, :-1]), np.arange(len(written)), written[:, -1]
        weights = (np.append(vocabulary.chances[:, 0] + 0.03, 9) + step.choices[..., 3] / 2) * step.allowed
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
    example: Example, reading: Reading, vocabulary: Vocabulary, candidates: Candidates
) -> tuple[np.ndarray, ...]:
    words = [*(reading.words[word] for word in vocabulary.words), ""]
    variants = [close_variant(" ".join(words[word] for word in phrase)) for phrase in candidates.words]
    good = list(map(close_variant, example.good))
    targets = np.array([[variant in good, variant == good[0]] for variant in variants], np.float32)
    return describe_phrases(vocabulary, candidates), targets, np.ones(len(targets), np.float32)


def fit_rows(recipe: Recipe, pages: Sequence[tuple[np.ndarray, ...]]) -> Network:
    return fit_classifier(*map(np.concatenate, zip(*pages, strict=True)), recipe)


def out_of_fold(fit: Callable[[Sequence], Network], pages: Sequence, folds: np.ndarray) -> list[Network]:
    """For each page, a network that did not see its site."""
    networks = [fit([pages[i] for i in np.flatnonzero(folds != fold)]) for fold in range(INNER_FOLDS)]
    return [networks[fold] for fold in folds]


def fit_stages(
    examples: Sequence[Example],
    readings: Sequence[Reading],
    roles: Sequence[np.ndarray],
    lexicon: Lexicon | None,
    usage: dict[str, Usage],
) -> Stages:
    folds = folds_of([example.domain for example in examples], INNER_FOLDS)
    words = [
        describe_words(reading, example.page.url, lexicon, usage[example.domain])
        for example, reading in zip(examples, readings, strict=True)
    ]
    by_word = list(map(word_rows, readings, (w.features for w in words), roles))
    fit_words = partial(fit_rows, WORDS)
    vocabularies = [
        choose_vocabulary(reading, described, network(described.features), lexicon)
        for reading, described, network in zip(
            readings, words, out_of_fold(fit_words, by_word, folds), strict=True
        )
    ]
    spelt = map(spell, readings, vocabularies, (example.good for example in examples))
    by_step = list(map(composer_rows, vocabularies, spelt))
    drafts = map(compose, vocabularies, out_of_fold(fit_composer, by_step, folds))
    candidates = map(merge_variants, vocabularies, drafts)
    by_phrase = list(map(phrase_rows, examples, readings, vocabularies, candidates))
    return Stages(fit_words(by_word), fit_composer(by_step), fit_rows(PHRASES, by_phrase))


def fit(examples: Sequence[Example]) -> Ranker:
    examples = [example for example in examples if example.page.language == "en"]
    readings = [read(example.page, "en") for example in examples]
    roles = list(map(word_roles, readings, (example.good for example in examples)))
    usage, by_site = count_usage(examples, readings, roles)
    english, neutral = (
        fit_stages(examples, readings, roles, lexicon, by_site) for lexicon in (shipped_lexicon(), None)
    )
    return Ranker(english, neutral, usage)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--without", type=Path, help="a file of domains to leave out, one a line")
    parser.add_argument("-o", "--output", type=Path, default=WEIGHTS / "ranker")
    arguments = parser.parse_args()
    left_out = arguments.without.read_text().split() if arguments.without else []
    fit([e for e in read_examples(arguments.data) if e.domain not in left_out]).save(arguments.output)


if __name__ == "__main__":
    main()
