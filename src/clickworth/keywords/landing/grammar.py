"""A small language model of searches. It judges word order and completeness where counts run out."""

from dataclasses import dataclass

import numpy as np

from clickworth.keywords.landing.network import Floats, Ints, Network, columns

WIDTH = 64
_SUREST = 6


@dataclass(frozen=True)
class Grammar:
    word: Network
    """From what is known of a word, to its code: WIDTH numbers for it as context, WIDTH as the next word."""
    context: Network
    """From the last word, the one before and the sum of all, to the next word's code and the ending."""

    def after(self, codes: Floats, begun: Ints) -> Floats:
        """By beginning: the log of how much likelier than usual each word is next, then of ending."""
        seen = codes[begun, :WIDTH]
        before = seen[:, -2] if begun.shape[1] > 1 else np.zeros_like(seen[:, -1])
        wanted = self.context(columns(seen[:, -1], before, seen.sum(1)))
        return columns(wanted[:, :WIDTH] @ codes[:, WIDTH:].T, wanted[:, WIDTH]).clip(-_SUREST, _SUREST)
