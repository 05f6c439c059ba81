"""The writer's networks in torch: the shared encoder, the span scorer and the keyword decoder."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from clickworth.writer import spans, words
from clickworth.writer.windows import Zone

BASE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
ENCODER_WIDTH, ENCODER_HEADS = 384, 12
_HEAD_WIDTH = ENCODER_WIDTH // ENCODER_HEADS
WIDTH, HEADS = 256, 4
STEP_FEATURES = words.PAIR_FEATURES + 3
"""Pair features with the last word, the one before and all so far, and whether the stem is used."""
NEVER = -1e4


class Encoder(nn.Module):
    """MiniLM, with embeddings added for a token's zone and case. Its word embeddings stay as they are."""

    def __init__(self) -> None:
        from transformers import AutoModel

        super().__init__()
        base = AutoModel.from_pretrained(BASE_MODEL)
        self.embeddings, self.layers = base.embeddings, base.encoder.layer
        self.embeddings.word_embeddings.requires_grad_(False)
        self.zones, self.cases = nn.Embedding(len(Zone), ENCODER_WIDTH), nn.Embedding(3, ENCODER_WIDTH)
        nn.init.zeros_(self.zones.weight)
        nn.init.zeros_(self.cases.weight)

    def forward(self, tokens: Tensor, positions: Tensor, lengths: list[int] | None = None) -> Tensor:
        """Several windows may stand end to end, without padding: `lengths` keeps their attention apart."""
        base = self.embeddings
        x = base.word_embeddings(tokens[0]) + base.position_embeddings(positions)
        x = x + base.token_type_embeddings.weight[0] + self.zones(tokens[1]) + self.cases(tokens[2])
        x = base.LayerNorm(x)
        for layer in self.layers:
            own, joined, output = layer.attention.self, layer.attention.output, layer.output
            parts = [
                part.view(-1, ENCODER_HEADS, _HEAD_WIDTH).transpose(0, 1)
                for part in (own.query(x) / _HEAD_WIDTH**0.5, own.key(x), own.value(x))
            ]
            each = zip(*(part.split(lengths, 1) for part in parts), strict=True) if lengths else [parts]
            attended = [(query @ key.transpose(1, 2)).softmax(2) @ value for query, key, value in each]
            x = joined.LayerNorm(x + joined.dense(torch.cat(attended, 1).transpose(0, 1).flatten(1)))
            x = output.LayerNorm(x + output.dense(functional.gelu(layer.intermediate.dense(x))))
        return x


class SpanScorer(nn.Module):
    """Scores a span from its first and last tokens, its neighbours and its mean."""

    def __init__(self) -> None:
        super().__init__()
        self.dropout = nn.Dropout(0.1)
        self.tokens = nn.Linear(ENCODER_WIDTH, 5 * WIDTH)
        self.features = nn.Linear(spans.FEATURES, WIDTH)
        self.output = nn.Sequential(
            nn.GELU(), nn.Linear(WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, len(spans.Output))
        )
        nn.init.constant_(self.output[-1].bias, -2.5)

    def forward(self, states: Tensor, bounds: Tensor, features: Tensor) -> Tensor:
        padded = functional.pad(self.dropout(states), (0, 0, 0, 1))
        opening, closing, before, after, inside = self.tokens(padded).split(WIDTH, 1)
        first, last, sums = bounds[:, 0], bounds[:, 1], inside.cumsum(0)
        pick = torch.index_select
        mean = (pick(sums, 0, last) - pick(sums, 0, first - 1)) / (last - first + 1)[:, None]
        ends = pick(opening, 0, first) + pick(closing, 0, last)
        neighbours = pick(before, 0, first - 1) + pick(after, 0, last + 1)
        return self.output(ends + neighbours + mean + self.features(features))


@dataclass
class Memory:
    """What the decoder has made of the words of a batch of pages. Shapes are (page, word, ...)."""

    vectors: Tensor
    keys: Tensor
    attention: Tensor
    """The keys and values of every attention block, side by side."""
    topic: Tensor
    """One vector for each page."""


class Block(nn.Module):
    """Attention to the page's words, then a feed-forward layer."""

    def __init__(self) -> None:
        super().__init__()
        self.query = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH))
        self.joined = nn.Linear(WIDTH, WIDTH)
        self.feed = feed_forward(3 * WIDTH)
        self.dropout = nn.Dropout(0.25)

    def forward(self, x: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None) -> Tensor:
        heads = [
            part.unflatten(2, (HEADS, WIDTH // HEADS)).transpose(1, 2)
            for part in (self.query(x), keys, values)
        ]
        attended = functional.scaled_dot_product_attention(*heads, attn_mask=mask).transpose(1, 2).flatten(2)
        x = x + self.dropout(self.joined(attended))
        return x + self.dropout(self.feed(x))


def feed_forward(inner: int) -> nn.Module:
    return nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, inner), nn.GELU(), nn.Linear(inner, WIDTH))


class Decoder(nn.Module):
    """Writes a keyword word by word, copying from the page or choosing from its vocabulary."""

    def __init__(self, meanings: Tensor) -> None:
        """`meanings` has MiniLM's vector for each word of the vocabulary."""
        super().__init__()
        centred = meanings - meanings.mean(0)
        axes = torch.linalg.svd(centred, full_matrices=False).Vh[:WIDTH]
        self.embedding = nn.Embedding.from_pretrained(
            functional.normalize(centred @ axes.T) * 1.5, freeze=False
        )
        self.bias = nn.Parameter(-torch.arange(10.0, len(meanings) + 10).log() * 0.7)
        self.context = nn.Linear(ENCODER_WIDTH, WIDTH, bias=False)
        self.page = nn.Linear(ENCODER_WIDTH, WIDTH, bias=False)
        with torch.no_grad():
            self.context.weight.copy_(axes * 0.4)
            self.page.weight.copy_(axes * 0.5)
        self.features = nn.Linear(words.FEATURES, WIDTH)
        self.mix = feed_forward(WIDTH)
        self.norm = nn.LayerNorm(WIDTH)
        self.blocks = nn.ModuleList(Block() for _ in range(2))
        self.attention = nn.Linear(WIDTH, 2 * WIDTH * len(self.blocks))
        self.keys = nn.Linear(WIDTH, WIDTH)
        self.salience = nn.Linear(WIDTH, 1)
        self.pair = nn.Linear(STEP_FEATURES, WIDTH)
        self.cell = nn.GRUCell(WIDTH, WIDTH)
        self.final = nn.LayerNorm(WIDTH)
        self.queries = nn.Linear(WIDTH, 2 * WIDTH + STEP_FEATURES)
        self.dropout = nn.Dropout(0.25)

    def embed(self, ids: Tensor) -> Tensor:
        return self.embedding(ids) * 8

    def remember(
        self, ids: Tensor, features: Tensor, context: Tensor | None, page: Tensor | None, mask: Tensor
    ) -> Memory:
        """`context` is the encoder's mean state for each word, and `page` its mean over the window."""
        known = self.embed(ids)
        x = known + self.features(features)
        if context is not None:
            x = x + self.context(self.dropout(context))
        vectors = self.norm(x + self.mix(x))
        weights = (self.salience(vectors) + (1 - mask[:, :, None]) * NEVER).softmax(1)
        topic = (weights * known).sum(1)
        if page is not None:
            topic = topic + self.page(self.dropout(page))
        return Memory(vectors, self.keys(vectors), self.attention(vectors), topic)

    def advance(self, state: Tensor, word: Tensor, pair: Tensor) -> tuple[Tensor, Tensor]:
        """The recurrent state after one more word, and what the attention blocks start from."""
        x = self.dropout(word + self.pair(pair))
        state = self.cell(x, state)
        return state, state * 2 + x * 0.5

    def predict(
        self, x: Tensor, memory: Memory, pairs: Tensor, mask: Tensor | None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The logits of the page's words, the query for the vocabulary's, and the last hidden state."""
        x = x + memory.topic[:, None]
        parts = memory.attention.split(WIDTH, 2)
        for number, block in enumerate(self.blocks):
            x = block(x, parts[2 * number], parts[2 * number + 1], mask)
        x = self.final(x)
        copy, write, gains = self.queries(x).split([WIDTH, WIDTH, STEP_FEATURES], 2)
        logits = (copy @ memory.keys.transpose(1, 2)) / 8 + (pairs * gains[:, :, None]).sum(3)
        return logits, write + memory.topic[:, None] * 0.5, x

    def write(self, query: Tensor, among: Tensor | None = None) -> Tensor:
        """The logits of the vocabulary's words, or of some of them."""
        if among is None:
            return query @ self.embedding.weight.T + self.bias
        return query @ self.embedding(among).T + self.bias[among]
