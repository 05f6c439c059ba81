"""A trained network, run from its ONNX graphs."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from clickworth.errors import ClickworthError
from clickworth.runtime import onnx_options, onnx_session
from clickworth.visitors.network.vocabulary import Array

UNITS = 32
_LONGEST_RUN = 4096
_EVENTS_PER_CALL = 16_384  # small enough to stay in the processor's cache


class Runtime:
    """`graphs` holds the methods of `network.Network`, exported under their names."""

    def __init__(self, graphs: Mapping[str, bytes]) -> None:
        self.graphs = graphs

    def read(self, labels: Array, numbers: Array, lengths: Array, cells: Array, output: Array) -> list[Array]:
        """The cells and output of each visitor after their next `lengths` events.

        A history is read in runs whose lengths are powers of two, so visitors share calls without padding.
        """
        if len(labels) == len(lengths):
            return self._run("read", labels[None], numbers[None], cells, output)
        cells, output, left, place = cells.copy(), output.copy(), lengths.copy(), lengths.cumsum() - lengths
        numbers = np.ascontiguousarray(numbers)  # or `take` would copy it each time
        while longest := int(left.max()):
            run = min(1 << longest.bit_length() - 1, _LONGEST_RUN)
            due, together = np.flatnonzero(left >= run), _EVENTS_PER_CALL // run
            for start in range(0, len(due), together):
                rows = due[start : start + together]
                events = place[rows] + np.arange(run)[:, None]
                inputs = labels.take(events, axis=0), numbers.take(events, axis=0)
                cells[rows], output[rows] = self._run("read", *inputs, cells[rows], output[rows])
            left[due] -= run
            place[due] += run
        return [cells, output]

    def answer(self, output: Array) -> list[Array]:
        """The logits of the six answers, and of the next event's coming in each span of time."""
        return self._run("answer", output)

    def imagine(self, output: Array, page: Array, span: Array, kind: Array) -> list[Array]:
        """Logits of the next event's kind given its span, and of its item and page given its kind too."""
        return self._run("imagine", output, *(label.astype(np.int64) for label in (page, span, kind)))

    def _run(self, graph: str, *inputs: Array) -> list[Array]:
        session, names = self._sessions[graph]
        results: list[Array] = session.run(
            None, {name: np.ascontiguousarray(inputs[int(name[-1])]) for name in names}
        )
        return results

    @cached_property
    def _sessions(self) -> dict[str, tuple[Any, list[str]]]:
        options = onnx_options()
        options.log_severity_level = 3
        sessions = {}
        for name, graph in self.graphs.items():
            try:
                session = onnx_session(graph, options)
            except Exception as error:  # its errors share no narrower class
                raise ClickworthError(
                    "The model's network is damaged. Restore it or fit it again."
                ) from error
            # An input that a graph does not use, such as the classic model's labels, is not among these.
            sessions[name] = session, [found.name for found in session.get_inputs()]
        return sessions
