"""Train the landing-page ranker.

    python training/keywords.py DATA [--without DOMAINS.txt] [-o FOLDER]

DATA holds pages/landing_pages.parquet and pages/ad_keywords.jsonl. Run keywords_lexicon.py first.
Each stage learns from what the stage before it says of sites that it did not see.
"""

import argparse
import json
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from keywords_networks import Choices, Recipe, average, fit_chooser, fit_classifier

from clickworth.errors import ClickworthError
from clickworth.keywords.landing.composer import Step, compose
from clickworth.keywords.landing.expansion import UNWANTED
from clickworth.keywords.landing.lexicon import WEIGHTS, Lexicon, shipped_lexicon
from clickworth.keywords.landing.network import Network, columns
from clickworth.keywords.landing.phrases import Candidates, describe_phrases, shortlist
from clickworth.keywords.landing.ranker import Ranker, Stages, rank_landing
from clickworth.keywords.landing.reading import Gap, Reading, Zone, read, split_words
from clickworth.keywords.landing.runs import MAX_LENGTH
from clickworth.keywords.landing.vocabulary import Vocabulary, choose_vocabulary
from clickworth.keywords.landing.words import Role, Usage, describe_words
from clickworth.pages import Page, parse_html
from clickworth.text.phrases import close_variant, linking_words, stemmer

WORDS = Recipe(hidden=(64,), epochs=8, batch=512, input_dropout=0.2, members=2)
COMPOSER = Recipe(hidden=(32, 12), epochs=8, batch=128, input_dropout=0.25, members=2)
PHRASES = Recipe(hidden=(64,), epochs=4, batch=512, input_dropout=0.4)
# A second opinion from the first features alone, those of the phrase as a whole, which overfit less.
WHOLE_PHRASES = Recipe(hidden=(32,), epochs=5, batch=512, input_dropout=0.15, features=86)
SOUNDNESS = Recipe(hidden=(64,), epochs=8, batch=128, input_dropout=0.4, members=2)
SLIPS = Path(__file__).with_name("keywords_slips.jsonl")
IRREGULAR_POSSESSIVES = ("men's", "children's")
OUTER_FOLDS = 5
INNER_FOLDS = 3
MIN_SITES = 2
DEEP_WORDS_KEPT = 0.2
SAMPLED_CHOICES = 24
stem = stemmer("en")


@dataclass(frozen=True)
class Example:
    page: Page
    domain: str
    good: list[str]
    sound: dict[str, bool]
    """Whether some phrases that are not `good` read as searches at all."""


def read_examples(data: Path) -> list[Example]:
    lines = (data / "pages/ad_keywords.jsonl").read_text("utf-8").splitlines()
    labels = {label["id"]: label for label in map(json.loads, lines)}
    sound = {
        judged["id"]: dict.fromkeys(judged["sound"], True) | dict.fromkeys(judged["slips"], False)
        for judged in map(json.loads, SLIPS.read_text("utf-8").splitlines())
    }
    examples = []
    for row in pl.read_parquet(data / "pages/landing_pages.parquet").iter_rows(named=True):
        try:
            page = parse_html(row["html"], row["id"], row["url"])
        except ClickworthError as error:
            print(f"Left out: {error}")
            continue
        examples.append(Example(page, row["domain"], labels[row["id"]]["good"], sound.get(row["id"], {})))
    return examples


def folds_of(domains: Sequence[str], folds: int) -> np.ndarray:
    shuffled = sorted(set(domains), key=lambda domain: zlib.crc32(domain.encode()))
    return np.array([shuffled.index(domain) % folds for domain in domains])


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
        site = sites[example.domain]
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


def phrase_rows(example: Example, vocabulary: Vocabulary, candidates: Candidates) -> tuple[tuple, tuple]:
    """For the phrase network, and for the soundness network."""
    words = [*vocabulary.words, ""]
    texts = [" ".join(words[word] for word in phrase).strip() for phrase in candidates.words]
    good = list(map(close_variant, example.good))
    targets = np.array([[v in good, v == good[0]] for v in map(close_variant, texts)], np.float32)
    features, weights = describe_phrases(vocabulary, candidates), np.ones(len(texts), np.float32)
    sound = dict.fromkeys(example.good, True) | example.sound
    judged = [i for i, text in enumerate(texts) if text in sound]
    soundness = np.array([sound[texts[i]] for i in judged], np.float32)[:, None]
    return (features, targets, weights), (features[judged], soundness, weights[judged])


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
        describe_words(example.page, reading, lexicon, usage[example.domain])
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
    spelt = map(spell, vocabularies, (example.good for example in examples))
    by_step = list(map(composer_rows, vocabularies, spelt))
    drafts = map(compose, vocabularies, out_of_fold(fit_composer, by_step, folds))
    candidates = map(shortlist, readings, vocabularies, drafts)
    by_phrase, by_judged = zip(*map(phrase_rows, examples, vocabularies, candidates), strict=True)
    phrases = average([fit_rows(PHRASES, by_phrase), fit_rows(WHOLE_PHRASES, by_phrase)])
    return Stages(
        fit_words(by_word),
        fit_composer(by_step),
        phrases,
        fit_rows(SOUNDNESS, by_judged) if lexicon else None,
    )


def everyday_words(examples: Sequence[Example], readings: Sequence[Reading]) -> tuple[str, ...]:
    """Words that several sites, and most of those that use them, write in lower case: not names."""
    lower, capital = defaultdict(set), defaultdict(set)
    for example, reading in zip(examples, readings, strict=True):
        inside = (
            (reading.gaps[:-1] == Gap.SPACE) & (reading.zones >= Zone.LEAD) & ~reading.is_stop[reading.tokens]
        )
        for sites, case in ((lower, reading.capitals == 0), (capital, reading.capitals > 0)):
            for word in np.unique(reading.tokens[inside & case]):
                sites[reading.words[word]].add(example.domain)
    brands = {reading.brand.lower() for reading in readings}
    known = shipped_lexicon().rows.keys() - UNWANTED - brands
    return tuple(
        word
        for word, sites in sorted(lower.items())
        if len(sites) >= max(MIN_SITES, len(capital[word]) / 2) and word.isalpha() and word in known
    )


def fit(examples: Sequence[Example], neutral: Stages | None = None) -> Ranker:
    """Both models learn from the English pages. A `neutral` one that is given is kept."""
    examples = [example for example in examples if example.page.language == "en"]
    readings = [read(example.page) for example in examples]
    roles = list(map(word_roles, readings, (example.good for example in examples)))
    usage, by_site = count_usage(examples, readings, roles)
    english = fit_stages(examples, readings, roles, shipped_lexicon(), by_site)
    neutral = neutral or fit_stages(examples, readings, roles, None, by_site)
    return Ranker(english, neutral, usage, everyday_words(examples, readings))


def held_out_rankers(examples: Sequence[Example]) -> Iterator[tuple[Ranker, list[Example]]]:
    """Rankers, each with the pages of the sites that none of its stages saw."""
    foreign = {example.domain for example in examples if example.page.language != "en"}
    folds = folds_of([example.domain for example in examples], OUTER_FOLDS)
    # The few sites in other languages all go to the first fold, so that one neutral model is enough.
    folds[[example.domain in foreign for example in examples]] = 0
    neutral = None
    for fold in range(OUTER_FOLDS):
        ranker = fit([examples[i] for i in np.flatnonzero(folds != fold)], neutral)
        neutral = ranker.neutral
        yield ranker, [examples[i] for i in np.flatnonzero(folds == fold)]


def held_out_keywords(data: Path, top: int = 20) -> dict[str, list[str]]:
    return {
        example.page.id: [keyword.text for keyword in rank_landing(example.page, top, ranker=ranker)]
        for ranker, unseen in held_out_rankers(read_examples(data))
        for example in unseen
    }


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
