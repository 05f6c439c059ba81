"""The training loops of the writer's networks."""

import random
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from writer_batches import Lesson, keyword_losses
from writer_data import Example
from writer_queries import query_lesson, related_groups
from writer_spans import SpanLesson, span_losses

from clickworth.writer.spans import find_spans
from clickworth.writer.windows import WINDOW_TOKENS, body_lines, head_lines, windows
from clickworth.writer.words import ANY_KEYWORD, CORE_KEYWORD, Vocabulary, page_words, typed_words

PAGES_A_BATCH, GROUPS_A_BATCH = 8, 16
WARM_UP = 0.06


@dataclass(frozen=True)
class PageLesson:
    tokens: Tensor
    keywords: Lesson | None
    spans: SpanLesson | None

    @classmethod
    def of(cls, example: Example, tokenizer: Tokenizer, vocabulary: Vocabulary, size: int) -> "PageLesson":
        page = example.page
        window = next(windows(page, tokenizer, size))
        words = page_words(window, head_lines(page) + body_lines(page), vocabulary)
        wanted = [
            (marker, typed_words(keyword))
            for keywords in (example.keywords, example.page_keywords)
            for marker, chosen in ((CORE_KEYWORD, keywords[:1]), (ANY_KEYWORD, keywords))
            for keyword in chosen
        ]
        spans = find_spans(window) if example.lines else None
        return cls(
            torch.from_numpy(window.tokens),
            Lesson.of(words, wanted, vocabulary) if wanted and words.words else None,
            SpanLesson.of(spans, example.lines) if spans and spans.texts else None,
        )


def batched(items: Iterable, size: int) -> Iterator[list]:
    items = iter(items)
    while batch := list(islice(items, size)):
        yield batch


def optimise(
    groups: list[dict], batches: Iterable, steps: int, losses: Callable[..., dict[str, Tensor]]
) -> None:
    """Run AdamW on the sum of the losses, at a rate that rises and then falls to nothing."""
    optimiser = torch.optim.AdamW(groups, weight_decay=0.05, betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (WARM_UP * steps), max(1 - step / steps, 0) / (1 - WARM_UP))
    )
    parameters, recent = [p for group in optimiser.param_groups for p in group["params"]], []
    for step, batch in enumerate(batches, 1):
        with torch.autocast("cpu", torch.bfloat16):
            parts = losses(batch)
        optimiser.zero_grad()
        sum(parts.values()).backward()
        nn.utils.clip_grad_norm_(parameters, 1, foreach=True)
        optimiser.step()
        schedule.step()
        recent.append({name: loss.item() for name, loss in parts.items()})
        if step % 100 == 0:
            means = {name: round(float(np.mean([row[name] for row in recent])), 3) for name in parts}
            print(f"{step}/{steps} {time.process_time():.0f} s {means}")
            recent.clear()


def fit_to_queries(
    decoder: nn.Module, queries: Sequence[list[str]], vocabulary: Vocabulary, epochs: int
) -> None:
    """Teach the decoder how searches are worded, and which words go together."""
    vectors = decoder.embedding.weight.detach().numpy()
    groups = list(related_groups(queries, vocabulary, vectors))
    order = [
        random.sample(group, len(group))
        for _ in range(epochs)
        for group in random.sample(groups, len(groups))
    ]
    lessons = (query_lesson(group, vocabulary) for group in order)
    optimise(
        [{"params": decoder.train().parameters(), "lr": 2e-3}],
        batched(lessons, GROUPS_A_BATCH),
        len(order) // GROUPS_A_BATCH,
        lambda batch: {"queries": keyword_losses(decoder, batch, None).mean()},
    )


def page_losses(networks: nn.ModuleDict, batch: Sequence[PageLesson]) -> dict[str, Tensor]:
    lengths = [lesson.tokens.shape[1] for lesson in batch]
    tokens = torch.cat([lesson.tokens for lesson in batch], 1)
    if networks.training:
        tokens[0, torch.rand(tokens.shape[1]) < 0.05] = 103  # [MASK]
    positions = torch.cat([torch.arange(length) for length in lengths])
    states = networks["encoder"](tokens, positions, lengths).float().split(lengths)
    losses = dict.fromkeys(("keywords", "points", "wording"), torch.zeros(()))
    if written := [
        (lesson.keywords, state) for lesson, state in zip(batch, states, strict=True) if lesson.keywords
    ]:
        losses["keywords"] = keyword_losses(networks["decoder"], *zip(*written, strict=True)).mean()
    for lesson, state in zip(batch, states, strict=True):
        if lesson.spans:
            points, wording = span_losses(networks["scorer"], lesson.spans, state)
            losses["points"] = losses["points"] + points / (60 * PAGES_A_BATCH)
            losses["wording"] = losses["wording"] + wording / (12 * PAGES_A_BATCH)
    return losses


def fit_to_pages(
    networks: nn.ModuleDict,
    order: Sequence[Example],
    tokenizer: Tokenizer,
    vocabulary: Vocabulary,
    rate: float,
) -> None:
    """Train all three networks on the pages in this order. Each time, a page is cut a little differently."""

    def varied(example: Example) -> PageLesson:
        hidden = {part: "" for part in ("url", "description", "site_name") if random.random() < 0.1}
        size = int(WINDOW_TOKENS * random.uniform(0.75, 1.05))
        return PageLesson.of(
            replace(example, page=replace(example.page, **hidden)), tokenizer, vocabulary, size
        )

    rates = {"encoder": 1.5e-4, "scorer": 1e-3, "decoder": 6e-4}
    groups = [
        {"params": [p for p in networks[name].parameters() if p.requires_grad], "lr": own * rate}
        for name, own in rates.items()
    ]
    networks.train()
    batches = batched(map(varied, order), PAGES_A_BATCH)
    optimise(groups, batches, len(order) // PAGES_A_BATCH, lambda batch: page_losses(networks, batch))
