"""The writer's shipped networks, and the encoding of a page that both of its heads share."""

from collections.abc import Mapping
from functools import cache, cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from clickworth.pages import Page
from clickworth.runtime import onnx_options, onnx_session
from clickworth.storage import Stored, load_model, save_model
from clickworth.writer.windows import Floats, Window, windows
from clickworth.writer.words import Vocabulary

WEIGHTS = Path(__file__).with_name("weights")
_KIND, _VERSION = "writer", 1
_MOST_WINDOWS = 3


class Model:
    """ONNX graphs and their tables.

    The encoder has `encode` and the `tokenizer`, the span scorer has `score`, and the keyword decoder has
    `remember`, `step` and the `vocabulary`.
    """

    def __init__(self, parts: Mapping[str, bytes]) -> None:
        self._parts = parts
        self._sessions: dict[str, Any] = {}

    def save(self, folder: Path) -> None:
        arrays = {name: np.frombuffer(part, np.uint8) for name, part in self._parts.items()}
        save_model(folder, _KIND, Stored(_VERSION, {}, arrays))

    @classmethod
    def load(cls, *folders: Path) -> "Model":
        stored = (load_model(folder, _KIND, _VERSION).arrays for folder in folders)
        return cls({name: array.tobytes() for arrays in stored for name, array in arrays.items()})

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer.from_buffer(self._parts["tokenizer"])

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self._parts["vocabulary"].decode().split("\n"))

    def run(self, graph: str, **inputs: NDArray[Any]) -> list[Floats]:
        """Run one graph on one thread.

        A call never mixes pages: 8-bit arithmetic scales by its whole input, so one would change another.
        """
        if graph not in self._sessions:
            options = onnx_options()
            options.enable_mem_pattern = False
            self._sessions[graph] = onnx_session(self._parts[graph], options)
        outputs: list[Floats] = self._sessions[graph].run(None, inputs)
        return outputs


@cache
def shipped_model() -> Model:
    return Model.load(WEIGHTS / "encoder", WEIGHTS / "scorer", WEIGHTS / "decoder")


class EncodedPage:
    """A page's first windows, each encoded when it is first asked for."""

    def __init__(self, page: Page, model: Model) -> None:
        self.page, self.model = page, model
        self.windows: list[Window] = list(islice(windows(page, model.tokenizer), _MOST_WINDOWS))
        self._states: dict[int, Floats] = {}

    def states(self, window: int) -> Floats:
        """Give the encoder's vector for each token of a window."""
        if window not in self._states:
            (self._states[window],) = self.model.run("encode", tokens=self.windows[window].tokens)
        return self._states[window]


@lru_cache(maxsize=4)
def encoded(page: Page) -> EncodedPage:
    """Give the shipped model's encoding. It is kept, so that a page's keywords and ad lines need only one."""
    return EncodedPage(page, shipped_model())
