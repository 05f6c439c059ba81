"""The training loops of the writer's networks."""

import random
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from writer_batches import Lesson, keyword_losses
from writer_data import Example
from writer_networks import Decoder, Encoder, SpanScorer
from writer_queries import query_lesson, related_groups
from writer_spans import SpanLesson, span_loss

from clickworth.writer.model import EncodedPage, Model
from clickworth.writer.spans import find_spans
from clickworth.writer.windows import WINDOW_TOKENS, body_lines, head_lines, windows
from clickworth.writer.words import (
    ANY_KEYWORD,
    CORE_KEYWORD,
    Vocabulary,
    page_words,
    typed_words,
    word_states,
)

PAGES_A_BATCH, GROUPS_A_BATCH = 8, 8
BATCHES_SORTED = 12
"""So many batches at a time are made of pages of like length, which saves padding."""
WARM_UP = 0.06
MASK = 103


def batched(items: Iterable, size: int) -> Iterator[list]:
    items = iter(items)
    while batch := list(islice(items, size)):
        yield batch


def shuffled(items: Sequence, epochs: int = 1) -> list:
    return [item for _ in range(epochs) for item in random.sample(items, len(items))]


def optimise(groups: list[dict], batches: Iterable, steps: int, loss_of: Callable[..., Tensor]) -> None:
    """Run AdamW at a rate that rises and then falls to nothing."""
    optimiser = torch.optim.AdamW(groups, weight_decay=0.05, betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (WARM_UP * steps), max(1 - step / steps, 0) / (1 - WARM_UP))
    )
    parameters, recent = [p for group in optimiser.param_groups for p in group["params"]], []
    for step, batch in enumerate(batches, 1):
        loss = loss_of(batch)
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(parameters, 1, foreach=True)
        optimiser.step()
        schedule.step()
        recent.append(loss.item())
        if step % 100 == 0:
            print(
                f"{step}/{steps} {time.process_time():.0f} s, loss {np.mean(recent[-100:]):.3f}", flush=True
            )


def fit_to_lines(
    encoder: Encoder, scorer: SpanScorer, examples: Sequence[Example], tokenizer: Tokenizer, epochs: int
) -> None:
    """Tune the encoder and the span scorer on ad lines. Each time, a page is cut a little differently."""

    def loss_of(example: Example) -> Tensor:
        hidden = {part: "" for part in ("url", "description", "site_name") if random.random() < 0.1}
        size = int(WINDOW_TOKENS * random.uniform(0.75, 1.05))
        window = next(windows(replace(example.page, **hidden), tokenizer, size))
        if not (spans := find_spans(window)).texts:
            return torch.zeros(())
        tokens = torch.from_numpy(window.tokens)
        tokens[0, torch.rand(tokens.shape[1]) < 0.05] = MASK
        states = encoder(tokens, torch.arange(tokens.shape[1]))
        return span_loss(scorer, SpanLesson.of(spans, example.lines, example.kept_lines), states)

    order = shuffled(examples, epochs)
    optimise(
        [
            {"params": [p for p in encoder.train().parameters() if p.requires_grad], "lr": 1.5e-4},
            {"params": scorer.train().parameters(), "lr": 1e-3},
        ],
        batched(order, PAGES_A_BATCH),
        len(order) // PAGES_A_BATCH,
        lambda batch: sum(map(loss_of, batch)) / len(batch),
    )


def span_lessons(examples: Iterable[Example], model: Model) -> Iterator[tuple[SpanLesson, Tensor]]:
    for example in examples:
        encoded = EncodedPage(example.page, model)
        if (spans := find_spans(encoded.windows[0])).texts:
            yield SpanLesson.of(spans, example.lines, example.kept_lines), torch.from_numpy(encoded.states(0))


def fit_to_spans(scorer: SpanScorer, lessons: Sequence[tuple[SpanLesson, Tensor]], epochs: int) -> None:
    """Train the span scorer alone, on the states of the 8-bit encoder."""
    optimise(
        [{"params": scorer.train().parameters(), "lr": 1.5e-3}],
        batched(shuffled(lessons, epochs), PAGES_A_BATCH // 2),
        len(lessons) * epochs // (PAGES_A_BATCH // 2),
        lambda batch: sum(span_loss(scorer, *lesson) for lesson in batch) / len(batch),
    )


def fit_to_queries(decoder: Decoder, queries: Sequence[list[str]], vocabulary: Vocabulary) -> None:
    """Teach the decoder how searches are worded, and which words go together."""
    groups = shuffled(list(related_groups(queries, vocabulary, decoder.embedding.weight.detach().numpy())))
    optimise(
        [{"params": decoder.train().parameters(), "lr": 2e-3}],
        batched((query_lesson(group, vocabulary) for group in groups), GROUPS_A_BATCH),
        len(groups) // GROUPS_A_BATCH,
        lambda batch: keyword_losses(decoder, batch).mean(),
    )


def page_lesson(example: Example, model: Model, vocabulary: Vocabulary) -> Lesson:
    """The encoder stays as the ad lines left it, so a page is encoded only once."""
    page, encoded = example.page, EncodedPage(example.page, model)
    words = page_words(encoded.windows[0], head_lines(page) + body_lines(page), vocabulary)
    wanted = [
        (marker, typed_words(keyword))
        for keywords in (example.keywords, example.page_keywords)
        for marker, chosen in ((CORE_KEYWORD, keywords[:1]), (ANY_KEYWORD, keywords))
        for keyword in chosen
    ]
    context = word_states(words, encoded.states(0)).astype(np.float16)
    return replace(Lesson.of(words, wanted, vocabulary), context=context)


def fit_to_keywords(decoder: Decoder, lessons: Sequence[Lesson], epochs: int, rate: float) -> None:
    batches = [
        batch
        for part in batched(shuffled(lessons, epochs), PAGES_A_BATCH * BATCHES_SORTED)
        for batch in shuffled(list(batched(sorted(part, key=lambda lesson: len(lesson.ids)), PAGES_A_BATCH)))
    ]
    groups = [{"params": decoder.train().parameters(), "lr": rate}]
    optimise(groups, batches, len(batches), lambda batch: keyword_losses(decoder, batch).mean())
