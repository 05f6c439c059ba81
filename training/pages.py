"""Train the networks that choose a page's main text. Needs the `train` extra.

usage: python training/pages.py DATA
DATA/pages/landing_pages.parquet has the columns id, domain, html and main_text.
"""

import argparse
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from clickworth.pages.html.features import (
    Array,
    Bags,
    Features,
    Vocabulary,
    block_words,
    describe,
    name_tokens,
)
from clickworth.pages.html.main_text import WEIGHTS, MainTextModel
from clickworth.pages.html.markup import Document
from clickworth.pages.html.network import ROUNDS, log_odds

NETWORKS = 4
EPOCHS, PAGES_PER_STEP = 12, 4
LEARNING_RATE, WEIGHT_DECAY = 4e-3, 0.05
TOKEN_WIDTH, STATE_WIDTH, MESSAGE_WIDTH = 6, 24, 6
# A token must occur on this many sites, so that none names one site.
WORD_DOMAINS, NAME_DOMAINS = 6, 4
TOKEN_DROPOUT, MEASURE_DROPOUT = 0.5, 0.1
# Pages in other languages, or with generated class names, have no known tokens at all.
TABLE_DROPOUT = 0.15
F1_WEIGHT = 2.0
LONG_BLOCK = 5


@dataclass(frozen=True)
class Example:
    domain: str
    document: Document
    main_text: str


def load_examples(data: Path) -> list[Example]:
    rows = pl.read_parquet(data / "pages" / "landing_pages.parquet").iter_rows(named=True)
    return [Example(row["domain"], Document.parse(row["html"], row["id"]), row["main_text"]) for row in rows]


def fit(examples: Sequence[Example]) -> MainTextModel:
    torch.set_num_threads(1)
    vocabulary = _vocabulary(examples)
    pages_of = Counter(example.domain for example in examples)
    lessons = [_lesson(example, vocabulary, pages_of[example.domain] ** -0.5) for example in examples]
    return MainTextModel(vocabulary, _train(lessons, vocabulary))


def _vocabulary(examples: Sequence[Example]) -> Vocabulary:
    words, names = defaultdict(set), defaultdict(set)
    for example in examples:
        layout = example.document.layout
        words[example.domain].update(*(block_words(block.text) for block in layout.blocks))
        groups = [box.names for box in layout.boxes] + [block.inline for block in layout.blocks]
        names[example.domain].update(*name_tokens(set().union(*groups)))
    return Vocabulary(_common(words.values(), WORD_DOMAINS), _common(names.values(), NAME_DOMAINS))


def _common(sets: Iterable[set[str]], least: int) -> list[str]:
    counts = Counter(token for tokens in sets for token in tokens)
    return sorted(token for token, count in counts.items() if count >= least)


def _labels(texts: Iterable[str], main_text: str) -> dict[str, float]:
    """The share of each block that is main text. The best matches claim the main text's words first."""
    wanted = block_words(main_text)
    lines = {" ".join(block_words(line)) for line in main_text.split("\n")}
    running, triples = f" {' '.join(wanted)} ", set(_triples(wanted))

    def match(words: list[str]) -> float:
        if len(words) < LONG_BLOCK:
            phrase = " ".join(words)
            return 1.0 if phrase in lines else 0.7 if f" {phrase} " in running else 0.0
        starts = [start for start, triple in enumerate(_triples(words)) if triple in triples]
        return len({start + step for start in starts for step in range(3)}) / len(words)

    blocks = [(text, words, match(words)) for text in texts for words in [block_words(text)]]
    unclaimed, labels = Counter(wanted), {}
    for text, words, share in sorted(blocks, key=lambda block: -block[2] * min(len(block[1]), LONG_BLOCK)):
        claimed = Counter(words) & unclaimed if share > 0.3 else Counter()
        labels[text] = min(share if len(words) >= LONG_BLOCK else 1, claimed.total() / len(words))
        if labels[text] > 0.5:
            unclaimed.subtract(claimed)
    return labels


def _triples(words: list[str]) -> Iterable[tuple[str, ...]]:
    return zip(words, words[1:], words[2:], strict=False)


@dataclass(frozen=True)
class _Lesson:
    features: Features
    labels: torch.Tensor
    sizes: torch.Tensor
    copies: torch.Tensor
    wanted_words: int
    weight: float

    def loss(self, odds: torch.Tensor) -> torch.Tensor:
        """Cross-entropy by the block, less a smooth word F1 of the page."""
        weights = self.sizes**0.75 / self.copies
        entropy = binary_cross_entropy_with_logits(odds, self.labels.expand_as(odds), reduction="none")
        kept = odds.sigmoid() * self.sizes / self.copies
        f1 = 2 * (kept @ self.labels) / (kept.sum(1) + self.wanted_words)
        return self.weight * (entropy @ weights / weights.sum() - F1_WEIGHT * f1).sum()


def _lesson(example: Example, vocabulary: Vocabulary, weight: float) -> _Lesson:
    document = example.document
    arrays = describe(document.layout, document.about, vocabulary)
    features = Features(
        *(Bags(*map(torch.tensor, a)) if isinstance(a, Bags) else torch.tensor(a) for a in arrays)
    )
    texts = [block.text for block in document.layout.blocks]
    copies = Counter(texts)
    labels = _labels(copies, example.main_text)
    return _Lesson(
        features,
        torch.tensor([float(labels[text]) for text in texts]),
        features.weights.ravel() ** 2,
        torch.tensor([copies[text] for text in texts]),
        len(block_words(example.main_text)),
        weight,
    )


def _initial_weights(page: Features, vocabulary: Vocabulary) -> dict[str, torch.Tensor]:
    heard = (page.range_starts.shape[1] + page.headers.shape[1]) * MESSAGE_WIDTH
    matrices = {
        "measures": (page.measures.shape[1], STATE_WIDTH),
        "tokens": (5 * TOKEN_WIDTH, STATE_WIDTH),
        "verdict": (STATE_WIDTH, 1),
    }
    weights = {
        "words": 0.02 * torch.randn(len(vocabulary.words), NETWORKS, TOKEN_WIDTH),
        "names": 0.02 * torch.randn(len(vocabulary.names), NETWORKS, TOKEN_WIDTH),
        "bias": torch.zeros(NETWORKS, 1, STATE_WIDTH),
        "verdict_bias": torch.zeros(NETWORKS, 1, 1),
    }
    for turn in range(ROUNDS):
        matrices[f"send{turn}"] = STATE_WIDTH, MESSAGE_WIDTH
        matrices[f"hear{turn}"] = heard, STATE_WIDTH
        matrices[f"keep{turn}"] = STATE_WIDTH, STATE_WIDTH
        weights[f"bias{turn}"] = torch.zeros(NETWORKS, 1, STATE_WIDTH)
    weights |= {
        name: torch.randn(NETWORKS, *shape) / (2 * shape[0]) ** 0.5 for name, shape in matrices.items()
    }
    return {name: values.requires_grad_() for name, values in weights.items()}


def _noisy_odds(weights: dict[str, torch.Tensor], page: Features) -> torch.Tensor:
    """A token or a measure is dropped for the whole page, as it would be missing from another site."""
    weights = dict(weights)
    for table in ("words", "names"):
        kept = torch.rand(len(weights[table]), NETWORKS, 1) > TOKEN_DROPOUT
        weights[table] = weights[table] * (
            kept * (torch.rand(NETWORKS, 1) > TABLE_DROPOUT) / (1 - TOKEN_DROPOUT)
        )
    kept = torch.rand(NETWORKS, page.measures.shape[1], 1) > MEASURE_DROPOUT
    return log_odds(weights | {"measures": weights["measures"] * kept}, page, torch)


def _train(lessons: list[_Lesson], vocabulary: Vocabulary) -> dict[str, Array]:
    torch.manual_seed(0)
    shuffle = random.Random(0).sample
    order = [lesson for _ in range(EPOCHS) for lesson in shuffle(lessons, len(lessons))]
    steps = range(0, len(order), PAGES_PER_STEP)
    weights = _initial_weights(lessons[0].features, vocabulary)
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, len(steps), pct_start=0.15)
    for start in steps:
        optimiser.zero_grad()
        for lesson in order[start : start + PAGES_PER_STEP]:
            lesson.loss(_noisy_odds(weights, lesson.features)).backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 2.0 * NETWORKS**0.5)
        optimiser.step()
        schedule.step()
    return {name: np.array(values.detach().numpy()) for name, values in weights.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    fit(load_examples(parser.parse_args().data)).save(WEIGHTS)
