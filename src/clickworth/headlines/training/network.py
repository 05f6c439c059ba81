"""A BERT-style network in torch, for training. `export` turns it into the form that runs without torch."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from clickworth.text.downloads import fetch

HEADS = 12
MAX_TOKENS = 128
# Token counts are rounded up to this, as the CPU's matrix kernels are compiled once for each shape.
_SHAPE_STEP = 64
_MINILM = ("sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41")


def _affine(weights: Mapping[str, Tensor], *names: str) -> nn.Linear:
    """The named layers, stacked into one."""
    layer = nn.Linear(1, 1)
    layer.weight = nn.Parameter(torch.cat([weights[f"{name}.weight"] for name in names]))
    layer.bias = nn.Parameter(torch.cat([weights[f"{name}.bias"] for name in names]))
    return layer


def _norm(weights: Mapping[str, Tensor], name: str) -> nn.LayerNorm:
    layer = nn.LayerNorm(len(weights[f"{name}.bias"]))
    layer.load_state_dict({part: weights[f"{name}.{part}"] for part in ("weight", "bias")})
    return layer


class Block(nn.Module):
    """One transformer layer: self-attention, then a feed-forward network."""

    def __init__(self, weights: Mapping[str, Tensor], name: str) -> None:
        super().__init__()
        self.qkv = _affine(weights, *(f"{name}.attention.self.{part}" for part in ("query", "key", "value")))
        self.projection = _affine(weights, f"{name}.attention.output.dense")
        self.attention_norm = _norm(weights, f"{name}.attention.output.LayerNorm")
        self.up = _affine(weights, f"{name}.intermediate.dense")
        self.down = _affine(weights, f"{name}.output.dense")
        self.down_norm = _norm(weights, f"{name}.output.LayerNorm")

    def forward(self, tokens: Tensor, to_grid: Tensor, from_grid: Tensor, bias: Tensor) -> Tensor:
        """`tokens` lie end to end. Only attention needs them in a padded grid."""
        projected = self.qkv(tokens).index_select(0, to_grid.flatten()).view(*to_grid.shape, 3, HEADS, -1)
        query, key, value = projected.permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value, bias.to(query.dtype))
        attended = attended.transpose(1, 2).reshape(-1, tokens.shape[1]).index_select(0, from_grid)
        tokens = self.attention_norm(tokens + self.projection(attended))
        result: Tensor = self.down_norm(tokens + self.down(functional.gelu(self.up(tokens))))
        return result


class Network(nn.Module):
    """Scores a headline from the mean of its tokens in the last block. The word table is not trained."""

    def __init__(self, weights: Mapping[str, Tensor], tokenizer: Path, depth: int) -> None:
        super().__init__()
        self.tokenizer = Tokenizer.from_file(str(tokenizer))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MAX_TOKENS)
        self.words = nn.Buffer(weights["embeddings.word_embeddings.weight"], persistent=False)
        places = weights["embeddings.position_embeddings.weight"][:MAX_TOKENS]
        self.places = nn.Buffer(
            places + weights["embeddings.token_type_embeddings.weight"][0], persistent=False
        )
        self.word_norm = _norm(weights, "embeddings.LayerNorm").requires_grad_(False)
        self.blocks = nn.ModuleList(Block(weights, f"encoder.layer.{number}") for number in range(depth))
        self.head = nn.Parameter(torch.zeros(self.words.shape[1]))

    def embed(self, headlines: Sequence[str]) -> list[Tensor]:
        ids = [encoding.ids for encoding in self.tokenizer.encode_batch_fast(list(headlines))]
        return [self.word_norm(self.words[row] + self.places[: len(row)]) for row in ids]

    def attention_bias(self, real: Tensor) -> Tensor:
        return torch.where(real, 0.0, -1e4)[:, None, None, :]

    def run(self, states: Sequence[Tensor], blocks: Iterable[Callable[..., Tensor]]) -> list[Tensor]:
        """Each headline's tokens after these blocks."""
        lengths = [len(state) for state in states]
        device, total = self.head.device, sum(lengths)
        real = torch.arange(max(lengths), device=device) < torch.tensor(lengths, device=device)[:, None]
        spare = -total % _SHAPE_STEP
        to_grid = (real.flatten().cumsum(0) - 1).view(real.shape)
        from_grid = functional.pad(real.flatten().nonzero()[:, 0], (0, spare))
        tokens = functional.pad(torch.cat(list(states)).float(), (0, 0, 0, spare))
        bias = self.attention_bias(real)
        with torch.autocast(device.type, torch.bfloat16, enabled=_has_fast_bfloat16(device)):
            for block in blocks:
                tokens = block(tokens, to_grid, from_grid, bias)
        return list(torch.split(tokens[:total].float(), lengths))

    def score_states(self, states: Sequence[Tensor], first_block: int) -> Tensor:
        last = self.run(states, list(self.blocks)[first_block:])
        return torch.stack([tokens.mean(0) for tokens in last]) @ self.head

    def forward(self, headlines: Sequence[str]) -> Tensor:
        return self.score_states(self.embed(headlines), 0)


def _has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def pretrained() -> Network:
    """Fetch all-MiniLM-L6-v2, from which fine-tuning starts."""
    weights = load_file(fetch(*_MINILM, "model.safetensors"))
    return Network(weights, fetch(*_MINILM, "tokenizer.json"), depth=6)
