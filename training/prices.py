"""Train the shipped price network.

    python training/prices.py DATA

DATA holds prices/broad.parquet. Several teachers learn from the prices, and the shipped network learns from
the prices and the teachers' mean. Needs the `train` extra, 3 GB of memory and about 5 minutes of one core.
"""

import argparse
import zlib
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn
from torch.nn import functional

from clickworth.prices import network
from clickworth.storage import Stored, save_model
from clickworth.text.phrases import words

# Of every 50 queries, one is kept for the benchmark and one for setting the ranges.
PARTS, TEST, CALIBRATION = 50, 0, 1
# A term must occur in several queries, so the weights hold statistics and no list of queries.
MIN_TERM_COUNT = 4
MAX_TERMS = 2 * network.MAX_WORDS + 1
TERM_DIMENSIONS = 32
WIDTHS = (512, 256, 128)
MEANING_GAIN = 4.0
TERM_DROPOUT = 0.25
BATCH, TEACHERS, TEACHER_EPOCHS, EPOCHS = 2048, 5, 4, 8
QUANTILES = torch.tensor([0.1, 0.5, 0.9])
QUANTILE_WEIGHTS = torch.tensor([1.0, 2.0, 1.0])


def part_of(keywords: pl.Series) -> np.ndarray:
    return np.array([zlib.crc32(keyword.encode()) % PARTS for keyword in keywords])


@dataclass(frozen=True)
class Examples:
    meaning: Tensor
    terms: Tensor
    log_price: Tensor
    priced: Tensor
    vocabulary: np.ndarray


def examples(table: pl.DataFrame) -> Examples:
    phrases = [words(keyword) for keyword in table["keyword"]]
    hashes, counts = network.term_hashes(phrases)
    distinct, seen = np.unique(hashes, return_counts=True)
    vocabulary = distinct[seen >= MIN_TERM_COUNT]
    owner = np.repeat(np.arange(len(counts)), counts)
    place = np.arange(len(hashes)) - (counts.cumsum() - counts)[owner]
    kept = place < MAX_TERMS
    terms = np.zeros((len(counts), MAX_TERMS), np.int32)
    terms[owner[kept], place[kept]] = network.term_rows(vocabulary, hashes[kept])
    chunks = (network.meaning(phrases[start : start + 50_000]) for start in range(0, len(phrases), 50_000))
    meaning = torch.cat([torch.from_numpy(chunk * MEANING_GAIN).bfloat16() for chunk in chunks])
    cpc = torch.tensor(table["cpc"].to_numpy(), dtype=torch.float32)
    return Examples(
        meaning, torch.from_numpy(terms), cpc.clamp(min=0.01).log(), (cpc > 0).float(), vocabulary
    )


class Net(nn.Module):
    def __init__(self, data: Examples, dropout: float) -> None:
        super().__init__()
        self.dropout = dropout
        self.terms = nn.Parameter(torch.zeros(len(data.vocabulary) + 1, TERM_DIMENSIONS))
        widths = (data.meaning.shape[1] + TERM_DIMENSIONS, *WIDTHS)
        self.layers = nn.ModuleList(nn.Linear(*shape) for shape in pairwise(widths))
        self.output = nn.Linear(WIDTHS[-1], 4)

    def forward(self, data: Examples, rows: Tensor) -> Tensor:
        """Three percentiles of the log price, and the log odds of no bid."""
        ids = data.terms[rows]
        dropout = self.dropout if self.training else 0
        kept = (ids > 0) & (torch.rand(ids.shape) >= dropout)
        counts = kept.sum(1)
        terms = functional.embedding_bag(ids[kept].long(), self.terms, counts.cumsum(0) - counts, mode="sum")
        layer = torch.cat([data.meaning[rows], (terms / (1 - dropout)).bfloat16()], 1)
        with torch.autocast("cpu", torch.bfloat16):
            for linear in self.layers:
                layer = linear(layer).relu()
        below, middle, above, no_bid = self.output(layer.float()).unbind(1)
        low, high = middle - functional.softplus(below), middle + functional.softplus(above)
        return torch.stack([low, middle, high, no_bid], 1)


def price_loss(outputs: Tensor, data: Examples, rows: Tensor) -> Tensor:
    miss = data.log_price[rows, None] - outputs[:, :3]
    pinball = (torch.maximum(QUANTILES * miss, (QUANTILES - 1) * miss) * QUANTILE_WEIGHTS).sum(1)
    no_bid = functional.binary_cross_entropy_with_logits(outputs[:, 3], 1 - data.priced[rows])
    return (pinball * data.priced[rows]).mean() + 0.6 * no_bid


def train(data: Examples, epochs: int, lesson: Tensor | None = None) -> Net:
    """Learn from the prices, or mostly from `lesson`, the teachers' outputs for each row."""
    net, size = Net(data, TERM_DROPOUT if lesson is None else 0), len(data.priced)
    dense = [*net.layers.parameters(), *net.output.parameters()]
    groups = [
        {"params": [net.terms], "weight_decay": 0.1, "eps": 1e-5},
        {"params": dense, "weight_decay": 0.05},
    ]
    optimiser = torch.optim.AdamW(groups, fused=True)
    steps = epochs * (size // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, [1e-2, 3e-3], steps, pct_start=0.1, anneal_strategy="linear", cycle_momentum=False
    )
    for _ in range(epochs):
        for rows in torch.randperm(size).split(BATCH)[: size // BATCH]:
            outputs = net(data, rows)
            loss = price_loss(outputs, data, rows)
            if lesson is not None:
                loss = 0.1 * loss + functional.mse_loss(outputs, lesson[rows])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    return net.eval()


@torch.no_grad()
def outputs_of(net: Net, data: Examples) -> Tensor:
    return torch.cat([net(data, rows) for rows in torch.arange(len(data.priced)).split(BATCH)])


def export(net: Net, data: Examples) -> dict[str, np.ndarray]:
    """Terms become 8-bit integers. Their scale, and the inputs' gain, move into the first layer."""
    terms = net.terms.detach().numpy()
    step = np.quantile(np.abs(terms), 0.9999) / 127
    arrays = {"vocabulary": data.vocabulary, "terms": (terms / step).round().clip(-127, 127).astype(np.int8)}
    for depth, linear in enumerate(net.layers):
        arrays[f"layer{depth}"] = linear.weight.detach().numpy().T.copy()
        arrays[f"bias{depth}"] = linear.bias.detach().numpy()
    arrays["layer0"][:-TERM_DIMENSIONS] *= MEANING_GAIN
    arrays["layer0"][-TERM_DIMENSIONS:] *= step
    return arrays | {
        "output": net.output.weight.detach().numpy().T,
        "output_bias": net.output.bias.detach().numpy(),
    }


def calibrate(arrays: dict[str, np.ndarray], held_out: pl.DataFrame) -> dict[str, object]:
    """Stretch each side of the range until a tenth of the held-out prices lie beyond it."""
    settings = {"layers": len(WIDTHS), "range_scales": [1.0, 1.0]}
    low, middle, high = network.Network(arrays, settings).read(held_out["keyword"].to_list()).log_prices.T
    truth = np.log(held_out["cpc"].to_numpy())
    error = float(np.abs(truth - middle).mean())
    print(f"Log error on {len(truth):,} calibration rows: {error:.4f}")
    return settings | {
        "range_scales": [float(np.quantile((truth - middle) / (end - middle), 0.9)) for end in (low, high)],
        # Wider than 80%, because another language is also another market.
        "generic_log_prices": np.quantile(truth, [0.05, 0.5, 0.95]).tolist(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    table = pl.read_parquet(parser.parse_args().data / "prices" / "broad.parquet")
    torch.manual_seed(0)
    part = part_of(table["keyword"])
    data = examples(table.filter(~np.isin(part, (TEST, CALIBRATION))))
    lesson = sum(outputs_of(train(data, TEACHER_EPOCHS), data) for _ in range(TEACHERS)) / TEACHERS
    arrays = export(train(data, EPOCHS, lesson), data)
    settings = calibrate(arrays, table.filter(part == CALIBRATION).filter(pl.col("cpc") > 0))
    settings["queries"] = len(data.priced)
    save_model(network.WEIGHTS, network.KIND, Stored(network.VERSION, settings, arrays))


if __name__ == "__main__":
    main()
