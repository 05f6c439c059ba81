"""Choosing the blocks that make up a page's main text."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from itertools import compress
from pathlib import Path

import numpy as np

from clickworth.pages.html.features import About, Array, Vocabulary, describe
from clickworth.pages.html.furniture import is_furniture
from clickworth.pages.html.layout import Block, Layout
from clickworth.pages.html.network import log_odds
from clickworth.storage import Stored, load_model, save_model

WEIGHTS = Path(__file__).parent / "weights"
_KIND, _VERSION = "main-text", 1
# Networks are surer than they should be of sites that they never saw.
_TEMPERATURE = 2.0


@dataclass(frozen=True)
class MainTextModel:
    """Picks the main text from a page's blocks."""

    vocabulary: Vocabulary
    weights: Mapping[str, Array]

    def select(self, layout: Layout, about: About) -> list[Block]:
        """The main text in the page's order, each block once."""
        blocks, features = layout.blocks, describe(layout, about, self.vocabulary)
        odds = log_odds(self.weights, features, np).mean(axis=0)
        copies = Counter(block.text for block in blocks)
        sizes = features.weights.ravel() ** 2 / [copies[block.text] for block in blocks]
        keep = _likeliest_text((1 + np.tanh(odds / (2 * _TEMPERATURE))) / 2, sizes).tolist()
        chosen: dict[str, Block] = {}
        for block in compress(blocks, _with_headings(blocks, keep)):
            earlier = chosen.setdefault(block.text, block)
            if block.heading and not earlier.heading:  # a link came before the heading that it names
                del chosen[block.text]
                chosen[block.text] = block
        return [block for text, block in chosen.items() if not is_furniture(text)]

    def save(self, folder: Path) -> None:
        settings = {"words": " ".join(self.vocabulary.words), "names": " ".join(self.vocabulary.names)}
        arrays = {name: array.astype(np.float16) for name, array in self.weights.items()}
        save_model(folder, _KIND, Stored(_VERSION, settings, arrays))

    @classmethod
    def load(cls, folder: Path) -> "MainTextModel":
        stored = load_model(folder, _KIND, _VERSION)
        vocabulary = Vocabulary(stored.settings["words"].split(), stored.settings["names"].split())
        return cls(vocabulary, {name: array.astype(np.float32) for name, array in stored.arrays.items()})


@cache
def shipped_model() -> MainTextModel:
    """Load the main-text model that comes with the package."""
    return MainTextModel.load(WEIGHTS)


def _with_headings(blocks: list[Block], keep: list[bool]) -> list[bool]:
    """Kept text brings its own heading along, the sections' headings amid it, and the first top heading."""
    top = next((block for block in blocks if block.heading == 1), None)
    keep = [kept or block is top for block, kept in zip(blocks, keep, strict=True)]
    amid = range(keep.index(True), len(keep) - keep[::-1].index(True))
    return [
        kept or (block.heading > 0 and next_kept) or (block.heading == 2 and number in amid)
        for number, (block, kept, next_kept) in enumerate(zip(blocks, keep, [*keep[1:], False], strict=True))
    ]


def _likeliest_text(chances: Array, sizes: Array) -> Array:
    """The cut-off with the best expected word F1. It sinks on a page where nothing is sure."""
    order = np.argsort(-chances, kind="stable")
    found = (chances * sizes)[order].cumsum()
    expected = found / (sizes[order].cumsum() + found[-1])
    return np.asarray(chances >= chances[order[expected.argmax()]])
