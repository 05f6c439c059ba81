"""Train the built-in writer. Needs the `train` extra.

    python training/writer.py DATA [encoder] [scorer] [keywords]

DATA holds pages/landing_pages.parquet and pages/more_pages.parquet, which writer_tables.py builds, and
prices/broad.parquet. Run keywords.py first. The scorer and the keywords build on the shipped encoder. All
three parts are trained by default, which takes about an hour on one core.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import torch
from keywords import fit as fit_ranker
from tokenizers import Tokenizer
from writer_data import Example, read_examples
from writer_export import export_decoder, export_encoder, export_scorer
from writer_fitting import (
    fit_to_keywords,
    fit_to_lines,
    fit_to_queries,
    fit_to_spans,
    page_lesson,
    span_lessons,
)
from writer_judge import JudgedPage, everyday_words, fit_judge
from writer_networks import BASE_MODEL, Decoder, Encoder, SpanScorer
from writer_queries import choose_vocabulary, meanings, read_queries
from writer_synthetic import synthetic_examples

from clickworth.keywords.landing.ranker import shipped_ranker
from clickworth.keywords.writing import judge
from clickworth.writer.model import WEIGHTS, Model
from clickworth.writer.words import typed_words

LINE_EPOCHS, SPAN_EPOCHS, KEYWORD_EPOCHS = 2, 5, 4
KEYWORD_RATE, LAST_RATE = 1e-3, 4e-4
SYNTHETIC_ROUNDS = 3


def with_lines(examples: Sequence[Example]) -> list[Example]:
    """A third of the benchmark's sites is left to measure ads on."""
    return [e for e in examples if e.lines and (e.form != "benchmark" or e.fold(3))]


def train_encoder(data: Path, examples: Sequence[Example]) -> None:
    tokenizer = Tokenizer.from_pretrained(BASE_MODEL)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    encoder = Encoder()
    fit_to_lines(encoder, SpanScorer(), with_lines(examples), tokenizer, LINE_EPOCHS)
    export_encoder(encoder, tokenizer).save(WEIGHTS / "encoder")


def train_scorer(data: Path, examples: Sequence[Example]) -> None:
    scorer = SpanScorer()
    fit_to_spans(
        scorer, list(span_lessons(with_lines(examples), Model.load(WEIGHTS / "encoder"))), SPAN_EPOCHS
    )
    export_scorer(scorer).save(WEIGHTS / "scorer")


def train_keywords(data: Path, examples: Sequence[Example]) -> None:
    """The judge learns on the held-out pages, and only then does the decoder learn from those too."""
    encoder, queries = Model.load(WEIGHTS / "encoder"), read_queries(data)
    taught = [example for example in examples if not example.is_held_out]
    held_out = [example for example in examples if example.is_held_out and not example.is_test]
    synthetic = [example for _ in range(SYNTHETIC_ROUNDS) for example in synthetic_examples()]
    by_site = defaultdict(set)
    for example in taught:
        by_site[example.site].update(typed_words(" ".join(example.keywords)))
    needed = {word for example in synthetic for word in typed_words(" ".join(example.keywords))}
    vocabulary = choose_vocabulary(queries, list(by_site.values()), needed)
    decoder = Decoder(meanings(vocabulary, Encoder().eval(), encoder.tokenizer))
    fit_to_queries(decoder, queries, vocabulary)
    lessons = [page_lesson(example, encoder, vocabulary) for example in taught + synthetic]
    fit_to_keywords(decoder, lessons, KEYWORD_EPOCHS, KEYWORD_RATE)
    export_decoder(decoder, vocabulary).save(WEIGHTS / "decoder")

    model = Model.load(WEIGHTS / "encoder", WEIGHTS / "decoder")
    ranker, new_words = fit_ranker(taught, shipped_ranker().neutral), everyday_words(taught)
    pages = [JudgedPage.of(example, model, ranker, new_words) for example in held_out]
    fit_judge(pages, new_words).save(judge.WEIGHTS / "judge")

    more = [page_lesson(example, encoder, vocabulary) for example in held_out]
    fit_to_keywords(decoder, 2 * more + random.sample(lessons, 3 * len(more)), 1, LAST_RATE)
    export_decoder(decoder, vocabulary).save(WEIGHTS / "decoder")


PARTS = {"encoder": train_encoder, "scorer": train_scorer, "keywords": train_keywords}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=f"of: {' '.join(PARTS)}")
    arguments = parser.parse_args()
    examples = [example for example in read_examples(arguments.data / "pages") if example.is_usable]
    for part in arguments.parts:
        random.seed(0)
        torch.manual_seed(0)
        PARTS[part](arguments.data, examples)


if __name__ == "__main__":
    main()
