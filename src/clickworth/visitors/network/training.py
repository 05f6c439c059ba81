"""Training the network with torch, on batches of histories of like length."""

import copy
import logging
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils import parameters_to_vector

from clickworth.visitors.events.stages import Stage
from clickworth.visitors.network.inputs import context_of, network_inputs
from clickworth.visitors.network.lstm import FullNetwork, Network, export
from clickworth.visitors.network.questions import MASKED, QUESTIONS, SPAN_ENDS, time_of_next, true_answers
from clickworth.visitors.network.runtime import Runtime
from clickworth.visitors.network.vocabulary import SAME, Array, Histories
from clickworth.visitors.state import Tracker, ranges

log = logging.getLogger(__name__)

_WINDOW = 512  # longer histories are cut into pieces
_WINDOWS_PER_VISITOR = 8
_EPOCH_EVENTS = 750_000
_CHECK_EVENTS = 80_000
_HELD_OUT = 10  # one visitor in this many decides when to stop
_BUYER_BOOST = 5
_STEPS_PER_EPOCH, _BATCH_EVENTS = 100, (512, 3072)
_LEARNING_RATE, _WEIGHT_DECAY = 0.01, 0.02
_LARGEST_GRADIENT = 3.0
_MAX_EPOCHS, _MIN_GAIN, _SLOWDOWNS = 22, 0.001, 2
_IMAGINED_EVERY = 4  # the heads for the whole next event are the dearest, and need the fewest examples


@dataclass(frozen=True)
class Lessons:
    """Every event's inputs and targets, and the windows of events that are trained on."""

    labels: Tensor
    numbers: Tensor
    answers: Tensor
    upcoming: Tensor
    """The next event's span, the number of spans that the log can show, and its kind, item and page."""
    starts: Array
    lengths: Array
    owners: Array
    buys: Array

    @classmethod
    def of(cls, tracker: Tracker, histories: Histories, end: int) -> "Lessons":
        steps, owner = histories.steps, histories.owner
        context = context_of(tracker.blank(len(histories.lengths)), steps, histories.lengths)
        labels, numbers = network_inputs(steps, context, tracker.order_value, tracker.classic)
        upcoming = (
            np.searchsorted(SPAN_ENDS, time_of_next(histories) - steps["time"]),
            np.searchsorted(SPAN_ENDS, end - steps["time"], side="right"),
            np.roll(steps["kind"], -1),
            np.roll(np.where(context.same_item, SAME, steps["item"]), -1),
            np.roll(np.where(context.same_page, SAME, steps["page"]), -1),
        )
        windows = np.minimum(-(-histories.lengths // _WINDOW), _WINDOWS_PER_VISITOR)
        owners = np.arange(len(windows)).repeat(windows)
        skipped = ranges(np.zeros_like(windows), windows) * _WINDOW
        buys = np.bincount(owner, steps["stage"] == Stage.conversion) > 0
        return cls(
            torch.from_numpy(labels),
            torch.from_numpy(np.ascontiguousarray(numbers)),
            torch.from_numpy(true_answers(histories, tracker.horizon, end)),
            torch.from_numpy(np.stack(upcoming, axis=1).astype(np.int16)),
            starts=histories.starts[owners] + skipped,
            lengths=np.minimum(histories.lengths[owners] - skipped, _WINDOW),
            owners=owners,
            buys=buys[owners],
        )

    def sample(self, windows: Array, events: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Windows with about this many events, favouring buyers, and weights that undo the favour."""
        favour = np.where(self.buys[windows], _BUYER_BOOST, 1)
        chance = np.minimum(favour * events / (favour * self.lengths[windows]).sum(), 1)
        if self.lengths[windows].sum() <= events:
            chance[:] = 1
        chosen = rng.random(len(windows)) < chance
        return windows[chosen], chance.min() / chance[chosen]

    def batches(
        self, windows: Array, weights: Array, events: int, rng: np.random.Generator
    ) -> Iterator["Batch"]:
        """Like lengths need almost no padding, which lets torch use its fused LSTM and no packing."""
        order = np.lexsort((rng.random(len(windows)), self.lengths[windows]))
        filled = np.cumsum(self.lengths[windows[order]]) // events
        groups = np.split(order, np.flatnonzero(np.diff(filled)) + 1)
        for number in rng.permutation(len(groups)):
            group = groups[number]
            yield Batch.of(self.starts[windows[group]], self.lengths[windows[group]], weights[group])


@dataclass(frozen=True)
class Batch:
    """Windows of events that are trained on together."""

    events: Tensor
    """Places in the lessons, by time and window. A short window repeats its last event, with no weight."""
    weights: Tensor

    @classmethod
    def of(cls, starts: Array, lengths: Array, weights: Array) -> "Batch":
        time = np.arange(lengths.max())[:, None]
        events, weights = starts + np.minimum(time, lengths - 1), (time < lengths) * weights
        return cls(torch.from_numpy(events), torch.from_numpy(weights.astype(np.float32).ravel()))


def summed_loss(
    network: Network, outputs: Tensor, lessons: Lessons, events: Tensor, weights: Tensor
) -> Tensor:
    """The loss of the network's `outputs` at these events, a row each."""
    logits = network.answer(outputs)
    truth = lessons.answers.index_select(0, events).to(outputs.device).long()
    # Options along the first axis: torch's softmax is slow over a short last one.
    options = torch.split(logits[0].T.contiguous(), [len(options) for options in QUESTIONS.values()])
    losses = [
        functional.cross_entropy(answer[None], true[None], ignore_index=MASKED, reduction="none")
        for answer, true in zip(options, truth.T, strict=True)
    ]
    loss = torch.cat(losses).sum(0) @ weights
    if isinstance(network, FullNetwork):
        span, shown, *content = lessons.upcoming.index_select(0, events).to(outputs.device).long().T
        loss += _span_loss(logits[1], span, shown, weights)
        rows = torch.nonzero(span < len(SPAN_ENDS))[:, 0]
        rows = rows[torch.randperm(len(rows))[: len(rows) // _IMAGINED_EVERY + 1]]
        page = lessons.labels[events, -1].to(outputs.device)
        guesses = network.imagine(outputs.index_select(0, rows), page[rows], span[rows], content[0][rows])
        for guess, true, share in zip(guesses, content, (_IMAGINED_EVERY, 1, _IMAGINED_EVERY), strict=True):
            loss += share * functional.cross_entropy(guess, true[rows], reduction="none") @ weights[rows]
    return loss


def _span_loss(logits: Tensor, span: Tensor, shown: Tensor, weights: Tensor) -> Tensor:
    """The loss of the spans that each wait reached. Most end within seconds, so few logits count."""
    reached = torch.minimum(span + 1, shown).clamp(max=len(SPAN_ENDS))
    rows = torch.repeat_interleave(reached)
    spans = torch.arange(len(rows), device=rows.device) - (reached.cumsum(0) - reached).index_select(0, rows)
    return functional.binary_cross_entropy_with_logits(
        logits.flatten().index_select(0, rows * len(SPAN_ENDS) + spans),
        (spans == span.index_select(0, rows)).float(),
        weights.index_select(0, rows),
        reduction="sum",
    )


class Trainer:
    """Keeps the network from its first round, before the validation period, to that on the whole log."""

    def __init__(self, tracker: Tracker) -> None:
        self.tracker = tracker
        self.rng = np.random.default_rng(0)
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        with torch.random.fork_rng():
            torch.manual_seed(0)
            self.network = Network() if tracker.classic else FullNetwork(tracker.vocabulary)
        self.rate = _LEARNING_RATE

    def train(self, histories: Histories, end: int) -> Runtime:
        """Train until the loss on held-out visitors stops falling, and return the best network."""
        lessons = Lessons.of(self.tracker, histories, end)
        if isinstance(self.network, FullNetwork):
            length = end - histories.steps["time"].min()
            self.network.limit_spans(int(np.searchsorted(SPAN_ENDS, 0.6 * length, side="right")))
        threads = torch.get_num_threads()
        torch.set_num_threads(1)  # the matrices are too small to share, and sums keep their order
        try:
            with torch.random.fork_rng():
                torch.manual_seed(0)
                self._epochs(lessons)
        finally:
            torch.set_num_threads(threads)
        self.rate = _LEARNING_RATE / 2
        return export(self.network.cpu())

    def epoch(self, lessons: Lessons, windows: Array, optimiser: torch.optim.Optimizer) -> int:
        """One pass over a sample of the windows. Returns the number of events trained on.

        It ends on the mean of the weights over its second half: a batch holds only brief visitors or only
        busy ones, so the very last weights lean towards whichever came last.
        """
        windows, weights = lessons.sample(windows, _EPOCH_EVENTS, self.rng)
        events = int(lessons.lengths[windows].sum())
        size = int(np.clip(events // _STEPS_PER_EPOCH, *_BATCH_EVENTS))
        parameters, late = list(self.network.parameters()), []
        for step, batch in enumerate(lessons.batches(windows, weights, size, self.rng)):
            optimiser.zero_grad()
            torch.autograd.backward(self._loss(lessons, batch) / size)
            torch.nn.utils.clip_grad_norm_(parameters, _LARGEST_GRADIENT, foreach=True)
            optimiser.step()
            if step * size >= events / 2:
                late.append(parameters_to_vector(parameters).detach())
        if late:
            with torch.no_grad():
                means = torch.split(
                    torch.stack(late).mean(0), [parameter.numel() for parameter in parameters]
                )
                for parameter, mean in zip(parameters, means, strict=True):
                    parameter.copy_(mean.view_as(parameter))
        return events

    def optimiser(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.network.parameters(), self.rate, weight_decay=_WEIGHT_DECAY, fused=True)

    def _epochs(self, lessons: Lessons) -> None:
        self.network.to(self.device)
        optimiser, held_out = self.optimiser(), lessons.owners % _HELD_OUT == 0
        taught = np.flatnonzero(~held_out | held_out.all())
        checked = lessons.sample(np.flatnonzero(held_out), _CHECK_EVENTS, self.rng)
        best, best_weights, slowdowns = np.inf, copy.deepcopy(self.network.state_dict()), 0
        for epoch in range(1, _MAX_EPOCHS + 1):
            self.epoch(lessons, taught, optimiser)
            loss = self._check(lessons, *checked)
            log.debug("  epoch %d: loss %.4f on held-out visitors", epoch, loss)
            # The last epochs are slow ones in any case, to let the weights settle.
            if loss > best * (1 - _MIN_GAIN) or epoch >= _MAX_EPOCHS - _SLOWDOWNS:
                slowdowns += 1
                optimiser.param_groups[0]["lr"] /= 3
            if loss < best:
                best, best_weights = loss, copy.deepcopy(self.network.state_dict())
            if slowdowns > _SLOWDOWNS:
                break
        self.network.load_state_dict(best_weights)

    def _check(self, lessons: Lessons, windows: Array, weights: Array) -> float:
        torch.manual_seed(0)  # the same events for the imagined heads every time
        with torch.no_grad():
            batches = lessons.batches(windows, weights, _BATCH_EVENTS[1], np.random.default_rng(0))
            total = sum(float(self._loss(lessons, batch)) for batch in batches)
        return total / float(lessons.lengths[windows] @ weights)

    def _loss(self, lessons: Lessons, batch: Batch) -> Tensor:
        events, shape = batch.events.ravel(), (*batch.events.shape, -1)
        inputs = (
            array.index_select(0, events).view(shape).to(self.device)
            for array in (lessons.labels, lessons.numbers)
        )
        outputs = self.network.outputs(*inputs).flatten(0, 1)
        return summed_loss(self.network, outputs, lessons, events, batch.weights.to(self.device))
