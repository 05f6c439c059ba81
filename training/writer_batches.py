"""Labelled keywords as tensors, and the decoder's loss on them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from writer_networks import NEVER, STEP_FEATURES, WIDTH, Decoder

from clickworth.writer.words import END, UNKNOWN, PageWords, Vocabulary, step_features

LONGEST_KEYWORD = 7
COMMON_WORDS, RARE_SHARE = 700, 0.1
"""In training, the softmax has the commonest words, those of the batch, and this share of the rest."""


@dataclass(frozen=True)
class Lesson:
    """A page's words and its keywords. A step is one word of one keyword, or its end."""

    ids: np.ndarray
    features: np.ndarray
    inputs: np.ndarray
    """For each step: the word before it, numbered as the outputs are, and its place in the keyword."""
    targets: np.ndarray
    pairs: np.ndarray
    context: np.ndarray | None = None
    """The encoder's state for each word, and last for the whole page. A lesson from searches has none."""

    @classmethod
    def of(
        cls, page: PageWords, keywords: Sequence[tuple[int, list[str]]], vocabulary: Vocabulary
    ) -> "Lesson":
        """Each keyword is the marker that it starts from, and its words."""
        size = len(vocabulary.words)
        copied = {word: size + number for number, word in enumerate(page.words)}
        inputs, targets, prefixes = [], [], []
        for marker, words in keywords:
            written = [
                copied.get(word) or vocabulary.ids.get(word, UNKNOWN) for word in words[:LONGEST_KEYWORD]
            ]
            inputs += [(word, place) for place, word in enumerate([marker, *written])]
            targets += [*written, END]
            stems = [page.stems[word - size] if word >= size else -1 for word in written]
            prefixes += [
                [-2] * (LONGEST_KEYWORD + 1 - place) + stems[:place] for place in range(len(written) + 1)
            ]
        pairs = step_features(page, np.array(prefixes)).astype(np.float16)
        return cls(page.ids, page.features, np.array(inputs), np.array(targets), pairs)


def padded(arrays: Sequence[np.ndarray | Tensor], value: float = 0) -> Tensor:
    return pad_sequence([torch.as_tensor(array) for array in arrays], batch_first=True, padding_value=value)


def keyword_losses(decoder: Decoder, lessons: Sequence[Lesson]) -> Tensor:
    """The negative log-likelihood of each step."""
    size = len(decoder.bias)
    ids = padded([lesson.ids for lesson in lessons], -1)
    is_word, ids = ids >= 0, ids.masked_fill(ids < 0, UNKNOWN)
    context = page = None
    if lessons[0].context is not None:
        context = padded([lesson.context[:-1] for lesson in lessons]).float()
        page = padded([lesson.context[-1] for lesson in lessons]).float()
    # Hiding some words' identities teaches it to copy names that it has never seen.
    seen = ids.masked_fill(torch.rand(ids.shape) < 0.08 * decoder.training, UNKNOWN)
    memory = decoder.remember(
        seen, padded([lesson.features for lesson in lessons]), context, page, is_word.float()
    )

    inputs, targets = (
        padded([lesson.inputs for lesson in lessons], -1),
        padded([lesson.targets for lesson in lessons], -1),
    )
    pairs = torch.zeros(*targets.shape, ids.shape[1], STEP_FEATURES)
    for row, lesson in zip(pairs, lessons, strict=True):
        row[: len(lesson.pairs), : len(lesson.ids)] = torch.from_numpy(lesson.pairs)
    pages, steps = (targets >= 0).nonzero(as_tuple=True)
    last, places = inputs[pages, steps].T
    is_copied, copied = (last >= size)[:, None], (last - size).clamp(min=0)
    from_page = memory.vectors.flatten(0, 1).index_select(0, pages * ids.shape[1] + copied)
    word = torch.where(is_copied, from_page, decoder.embed(last.clamp(max=size - 1)))
    pair = pairs[pages, (steps - 1).clamp(min=0), copied] * is_copied

    state, outputs, order = torch.zeros(int((places == 0).sum()), WIDTH), [], []
    for place in range(int(places.max()) + 1):
        rows = (places == place).nonzero()[:, 0]
        if place:
            state = state[torch.searchsorted(order[-1], rows - 1)]
        state, output = decoder.advance(state, word[rows], pair[rows])
        outputs.append(output)
        order.append(rows)
    rows = torch.cat(order)
    x = torch.zeros(*targets.shape, WIDTH).index_put((pages[rows], steps[rows]), torch.cat(outputs).float())

    logits, query, _ = decoder.predict(x, memory, pairs, is_word[:, None, None])
    on_page = torch.zeros(len(lessons), size).scatter(1, ids, NEVER)
    on_page[:, UNKNOWN] = 0
    wanted = targets[pages, steps]
    is_sure = torch.arange(size + ids.shape[1]) < (COMMON_WORDS if decoder.training else size)
    is_sure[size:] = is_sure[wanted] = True
    is_offered = is_sure | (torch.rand(len(is_sure)) < RARE_SHARE)
    offered = is_offered[:size].nonzero()[:, 0]
    written = decoder.write(query[pages, steps], offered) + on_page[:, offered][pages]
    written = written - ~is_sure[offered] * math.log(RARE_SHARE)
    logits = logits.masked_fill(~is_word[:, None], NEVER)[pages, steps]
    return cross_entropy(torch.cat([written, logits], 1), is_offered.cumsum(0)[wanted] - 1, reduction="none")
