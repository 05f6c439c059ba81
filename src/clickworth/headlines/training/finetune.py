"""Fine-tuning the network on the differences within each test. Needs the `train` extra."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from clickworth.headlines.history import History, Mask, Scores
from clickworth.headlines.linear import Linear
from clickworth.headlines.training import network as networks
from clickworth.headlines.training.export import export
from clickworth.headlines.training.network import Network
from clickworth.headlines.training.pairwise import PairwiseLearner

_log = logging.getLogger(__name__)
CONTESTS_PER_STEP = 12
_EPOCHS = 2
_RATE = 1e-4
_HEAD_RATE = 2e-3
_WARM_UP = 0.08
_NETWORK_SHARE = 0.65
_RANGE_SAMPLE = 1024
_REPORTS = 10


@dataclass(frozen=True)
class Contest:
    """Headlines, and for each comparison of two of them: both positions, the belief and the weight."""

    headlines: list[str]
    pairs: list[tuple[int, int, float, float]]


def contests_of(history: History) -> list[Contest]:
    """Give each contest's headlines, with the pairs that it compares."""
    contests = []
    for pairs in history.comparisons.partition_by("contest"):
        better, worse = ([history.headlines[row] for row in pairs[side]] for side in ("better", "worse"))
        texts = list(dict.fromkeys(better + worse))
        places = (map(texts.index, side) for side in (better, worse))
        contests.append(Contest(texts, list(zip(*places, pairs["belief"], pairs["weight"], strict=True))))
    return contests


def shuffled_batches(contests: Sequence[Contest], epochs: int) -> list[Contest]:
    """Each batch is several contests joined into one."""
    random, batches = np.random.default_rng(0), []
    for _ in range(epochs):
        order = random.permutation(len(contests))
        for start in range(0, len(order), CONTESTS_PER_STEP):
            batch = Contest([], [])
            for contest in (contests[number] for number in order[start : start + CONTESTS_PER_STEP]):
                first = len(batch.headlines)
                batch.pairs.extend((first + a, first + b, *evidence) for a, b, *evidence in contest.pairs)
                batch.headlines.extend(contest.headlines)
            batches.append(batch)
    return batches


def pair_loss(scores: Tensor, batch: Contest) -> Tensor:
    """Give the weighted logistic loss of the pairs' differences in score."""
    better, worse, belief, weight = torch.tensor(batch.pairs, device=scores.device).T
    gaps = scores[better.long()] - scores[worse.long()]
    total = functional.binary_cross_entropy_with_logits(gaps, belief, weight, reduction="sum")
    return total / (2.3 * CONTESTS_PER_STEP)  # a contest's usual weight


def descend(network: Network, rate: float, steps: int, loss_at: Callable[[int], Tensor]) -> None:
    """AdamW, with a rate that rises briefly and then falls to zero."""
    groups: Iterable[dict[str, object]] = [
        {"params": network.blocks.parameters(), "lr": rate},
        {"params": [network.head], "lr": _HEAD_RATE},
    ]
    optimiser = torch.optim.AdamW(groups, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / _WARM_UP, (steps - step) / (1 - _WARM_UP), steps) / steps
    )
    for step in range(steps):
        optimiser.zero_grad()
        torch.autograd.backward(loss_at(step))
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        if (step + 1) % max(steps // _REPORTS, 1) == 0:
            _log.info(
                "Fine-tuning on the %s: step %d of %d.", network.head.device.type.upper(), step + 1, steps
            )


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


class FinetuneLearner:
    """The network does not see capitals or rare spellings, so it is blended with a model of those."""

    def __init__(self, history: History) -> None:
        self._history, self._surface = history, PairwiseLearner(history, None)

    def fit(self, train: Mask) -> Linear:
        network = networks.pretrained().to(best_device())
        batches = shuffled_batches(contests_of(self._history.where(train)), _EPOCHS)
        if batches:
            descend(
                network, _RATE, len(batches), lambda n: pair_loss(network(batches[n].headlines), batches[n])
            )
        headlines = self._history.headlines
        encoder = export(network, headlines[:: max(len(headlines) // _RANGE_SAMPLE, 1)])
        return self._surface.fit(train).plus_network(encoder, network.head.detach().numpy(), _NETWORK_SHARE)

    def predict(self, train: Mask, held: Mask) -> Scores:
        return self.fit(train).score(self._history.where(held).headlines)
