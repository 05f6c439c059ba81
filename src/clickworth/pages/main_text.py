"""Choosing the blocks that make up a page's main text."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from clickworth.pages.features import About, Array, Vocabulary, describe
from clickworth.pages.furniture import is_furniture
from clickworth.pages.layout import Block, Layout
from clickworth.pages.network import log_odds
from clickworth.storage import Stored, load_model, save_model

WEIGHTS = Path(__file__).parent / "weights"
_KIND, _VERSION = "main-text", 1
# Networks are surer than they should be of sites that they never saw.
_TEMPERATURE = 2.0


@dataclass(frozen=True)
class MainTextModel:
    vocabulary: Vocabulary
    networks: Sequence[Mapping[str, Array]]

    def select(self, layout: Layout, about: About) -> list[Block]:
        """The main text in the page's order, each block once, always with the first top heading."""
        blocks, features = layout.blocks, describe(layout, about, self.vocabulary)
        odds = np.mean([log_odds(network, features, np) for network in self.networks], axis=0)
        copies = Counter(block.text for block in blocks)
        sizes = features.weights[:, 0] ** 2 / [copies[block.text] for block in blocks]
        keep = _likeliest_text((1 + np.tanh(odds / (2 * _TEMPERATURE))) / 2, sizes).tolist()
        top = next((block for block in blocks if block.heading == 1), None)
        chosen: dict[str, Block] = {}
        for block, kept in zip(blocks, keep, strict=True):
            # Of a heading and the link that repeats it, the heading stays.
            if (kept or block is top) and (
                block.text not in chosen or block.heading > 0 == chosen[block.text].heading
            ):
                chosen.pop(block.text, None)
                chosen[block.text] = block
        return [block for text, block in chosen.items() if not is_furniture(text)]

    def save(self, folder: Path) -> None:
        settings = {"words": " ".join(self.vocabulary.words), "names": " ".join(self.vocabulary.names)}
        arrays = {
            key: np.stack([net[key] for net in self.networks], dtype=np.float16) for key in self.networks[0]
        }
        save_model(folder, _KIND, Stored(_VERSION, settings, arrays))

    @classmethod
    def load(cls, folder: Path) -> "MainTextModel":
        stored = load_model(folder, _KIND, _VERSION)
        members = zip(*(array.astype(np.float32) for array in stored.arrays.values()), strict=True)
        networks = [dict(zip(stored.arrays, member, strict=True)) for member in members]
        return cls(Vocabulary(stored.settings["words"].split(), stored.settings["names"].split()), networks)


@cache
def shipped_model() -> MainTextModel:
    return MainTextModel.load(WEIGHTS)


def _likeliest_text(chances: Array, sizes: Array) -> Array:
    """The cut-off with the best expected word F1. It sinks on a page where nothing is sure."""
    order = np.argsort(-chances, kind="stable")
    found = (chances * sizes)[order].cumsum()
    expected = found / (sizes[order].cumsum() + found[-1])
    return np.asarray(chances >= chances[order[expected.argmax()]])
