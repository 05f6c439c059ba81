"""Fit the ranker's networks with torch, and hand them over as NumPy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from clickworth.keywords.landing.grammar import WIDTH, Grammar
from clickworth.keywords.landing.network import Network

NOISE_WORDS = 96


@dataclass(frozen=True)
class Recipe:
    hidden: tuple[int, ...]
    epochs: int
    batch: int
    rate: float = 0.004
    decay: float = 0.1
    input_dropout: float = 0.1
    members: int = 1
    """How many networks are trained and averaged."""
    features: int | None = None
    """How many of the leading features are used. All by default."""


@dataclass(frozen=True)
class Choices:
    """The steps of labelled phrases. The right choice comes first, then a sample of the others."""

    words: np.ndarray
    """Features of every word that is ever on offer."""
    offered: np.ndarray
    """By step and choice: a row of `words`."""
    beginnings: np.ndarray
    choices: np.ndarray
    log_shares: np.ndarray
    """By step and choice: the log of how many choices it stands for."""


def _scaling(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    sample = features.reshape(-1, features.shape[-1])
    sample = sample[:: max(1, len(sample) // 50_000)]
    # The floor keeps a rare flag from becoming a huge input.
    return sample.mean(0), np.maximum(sample.std(0), 0.15)


def _train(layers: nn.ModuleList, rows: int, recipe: Recipe, loss: Callable) -> None:
    optimiser = torch.optim.AdamW(layers.parameters(), recipe.rate, weight_decay=recipe.decay, fused=True)
    batches = max(1, rows // recipe.batch)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, recipe.rate, total_steps=recipe.epochs * batches, pct_start=0.15
    )
    for _ in range(recipe.epochs):
        for batch in torch.randperm(rows).tensor_split(batches):
            optimiser.zero_grad()
            loss(batch).backward()
            optimiser.step()
            schedule.step()


def _layers(*sizes: int) -> nn.ModuleList:
    return nn.ModuleList(nn.Linear(a, b) for a, b in pairwise(sizes))


def _finish(layers: nn.ModuleList, hidden: torch.Tensor) -> torch.Tensor:
    for layer in layers[1:]:
        hidden = layer(hidden.relu())
    return hidden


def _export(layers: nn.ModuleList, scaling: tuple[np.ndarray, np.ndarray] | None = None) -> Network:
    weights = [layer.weight.detach().numpy().T.copy() for layer in layers]
    biases = [layer.bias.detach().numpy().copy() for layer in layers]
    if scaling:
        mean, spread = scaling
        weights[0] /= spread[:, None]
        biases[0] -= mean @ weights[0]
    return Network(tuple(weights), tuple(biases))


def average(networks: Sequence[Network]) -> Network:
    """One wide network that gives the mean of these networks' outputs."""
    first, *middle, last = zip(*(network.weights for network in networks), strict=True)
    *inner, final = zip(*(network.biases for network in networks), strict=True)
    blocks = [torch.block_diag(*map(torch.from_numpy, layer)).numpy() for layer in middle]
    return Network(
        (np.hstack(first), *blocks, np.vstack(last) / np.float32(len(networks))),
        (*map(np.concatenate, inner), np.mean(final, axis=0)),
    )


def fit_classifier(features: np.ndarray, targets: np.ndarray, weights: np.ndarray, recipe: Recipe) -> Network:
    """A logit for each column of `targets`."""
    unused = features.shape[1] - features[:, : recipe.features].shape[1]
    features = features[:, : recipe.features]
    mean, spread = _scaling(features)
    x, y = torch.from_numpy((features - mean) / spread), torch.from_numpy(targets)
    w = torch.from_numpy(weights / weights.mean())[:, None]

    def member(seed: int) -> Network:
        torch.manual_seed(seed)
        layers = _layers(x.shape[1], *recipe.hidden, y.shape[1])
        layers[-1].bias.data = (y * w).mean(0).logit(1e-4)

        def loss(batch: torch.Tensor) -> torch.Tensor:
            logits = _finish(layers, layers[0](_dropped(x[batch], recipe.input_dropout)))
            return functional.binary_cross_entropy_with_logits(logits, y[batch], w[batch])

        _train(layers, len(x), recipe, loss)
        network = _export(layers, (mean, spread))
        first, *rest = network.weights
        return Network((np.pad(first, ((0, unused), (0, 0))), *rest), network.biases)

    return average([member(seed) for seed in range(recipe.members)])


def _dropped(inputs: torch.Tensor, share: float) -> torch.Tensor:
    """Dropout with one mask for all of a row's choices, which is several times cheaper to draw."""
    shape = (len(inputs), *[1] * (inputs.ndim - 2), inputs.shape[-1])
    return inputs * ((torch.rand(shape) >= share) / (1 - share))


def fit_chooser(steps: Choices, recipe: Recipe) -> Network:
    """A softmax over each step's choices."""
    parts = (steps.words, steps.beginnings, steps.choices)
    means, spreads = zip(*map(_scaling, parts), strict=True)
    words, beginnings, choices = (
        torch.from_numpy((part - mean) / spread)
        for part, mean, spread in zip(parts, means, spreads, strict=True)
    )
    offered, log_shares = torch.from_numpy(steps.offered), torch.from_numpy(steps.log_shares)
    widths = [part.shape[-1] for part in parts]

    def member(seed: int) -> Network:
        torch.manual_seed(seed)
        layers = _layers(sum(widths), *recipe.hidden, 1)

        def loss(batch: torch.Tensor) -> torch.Tensor:
            inputs = (words[offered[batch]], beginnings[batch, None], choices[batch])
            weights = layers[0].weight.split(widths, dim=1)
            sums = [_dropped(x, recipe.input_dropout) @ w.T for x, w in zip(inputs, weights, strict=True)]
            logits = _finish(layers, sums[0] + (sums[1] + layers[0].bias) + sums[2])[..., 0]
            return -(logits + log_shares[batch]).log_softmax(1)[:, 0].mean()

        _train(layers, len(offered), recipe, loss)
        return _export(layers, (np.concatenate(means), np.concatenate(spreads)))

    return average([member(seed) for seed in range(recipe.members)])


def fit_grammar(words: np.ndarray, searches: np.ndarray, recipe: Recipe) -> Grammar:
    """By telling each search's next word from words drawn at random, so that a logit is a log lift."""
    torch.manual_seed(0)
    inputs, rows = torch.from_numpy(words), torch.from_numpy(searches)
    word = _layers(inputs.shape[1], recipe.hidden[0], 2 * WIDTH)
    context = _layers(3 * WIDTH, recipe.hidden[1], WIDTH + 1)

    def loss(batch: torch.Tensor) -> torch.Tensor:
        filled = rows[batch] > 0
        distinct, tokens = rows[batch].unique(return_inverse=True)
        codes = _finish(word, word[0](inputs[distinct]))
        seen = functional.embedding(tokens, codes[:, :WIDTH])
        begun = torch.cat([seen, functional.pad(seen, (0, 0, 1, 0))[:, :-1], seen.cumsum(1)], -1)
        outputs = _finish(context, context[0](begun[filled]))
        goes_on = functional.pad(filled, (0, 1))[:, 1:][filled]
        wanted, as_next = outputs[goes_on, :WIDTH], codes[:, WIDTH:]
        real = functional.embedding(tokens.roll(-1, 1)[filled][goes_on], as_next)
        noise = functional.embedding(tokens[filled][torch.randint(len(goes_on), (NOISE_WORDS,))], as_next)
        return (
            functional.softplus(1 - (wanted * real).sum(1)).mean()
            + np.e * functional.softplus(wanted @ noise.T - 1).mean()
            + functional.binary_cross_entropy_with_logits(outputs[:, WIDTH], (~goes_on).float())
        )

    _train(nn.ModuleList([*word, *context]), len(rows), recipe, loss)
    return Grammar(_export(word), _export(context))
