"""How far below its value to bid in a first-price auction, learned from wins alone."""

from math import frexp
from random import Random

# A bid is the floor plus one of these shares of the room between floor and value.
_SHARES = (0.2, 0.35, 0.5, 0.6, 0.7, 0.8, 0.9)
_FIRST = _SHARES.index(0.6)
# Values within a factor of two share a band. The middle band holds a value of 1.
_BANDS = 32
# A band keeps its first share until it has this many wins or bids, then draws a share for each run of bids.
_FIRST_WINS, _FIRST_BIDS, _RUN = 10, 2000, 32
# At this many wins or bids a band halves its counts, so that it follows the market.
_MOST_WINS, _MOST_BIDS = 5000, 500_000


class _Band:
    __slots__ = ("bids", "run_left", "share", "wins")

    def __init__(self) -> None:
        self.bids, self.wins = [0.0] * len(_SHARES), [0.0] * len(_SHARES)
        self.share, self.run_left = _FIRST, _RUN

    def choose(self, random: Random) -> None:
        """Thompson sampling: the share that keeps most of the value, at win rates drawn from the counts."""
        self.run_left = _RUN
        bids, wins = sum(self.bids), sum(self.wins)
        if wins < _FIRST_WINS and bids < _FIRST_BIDS:
            return
        bids_per_win = (bids + 1) / (wins + 1)
        kept = [
            (1 - share) * random.gammavariate(won + 1, 1) / (made + bids_per_win)
            for share, won, made in zip(_SHARES, self.wins, self.bids, strict=True)
        ]
        self.share = kept.index(max(kept))
        if wins > _MOST_WINS or bids > _MOST_BIDS:
            self.bids, self.wins = [n / 2 for n in self.bids], [n / 2 for n in self.wins]


class Shader:
    """One market's shading. Only ratios of win rates matter, so a worker may hear any sample of the wins."""

    def __init__(self, seed: int = 0) -> None:
        self._bands = [_Band() for _ in range(_BANDS)]
        self._random = Random(seed)

    def shade(self, value: float, floor: float = 0.0) -> tuple[float, int]:
        """A bid between `floor` and `value`, which must not be under it, and the choice that made it."""
        place = min(max(frexp(value)[1] + _BANDS // 2, 0), _BANDS - 1)
        share = self._bands[place].share
        return floor + _SHARES[share] * (value - floor), place * len(_SHARES) + share

    def sent(self, choice: int) -> None:
        """A bid made by this choice went to an auction."""
        band = self._bands[choice // len(_SHARES)]
        band.bids[choice % len(_SHARES)] += 1
        band.run_left -= 1
        if not band.run_left:
            band.choose(self._random)

    def won(self, choice: int) -> None:
        """A bid made by this choice won, whichever worker sent it."""
        self._bands[choice // len(_SHARES)].wins[choice % len(_SHARES)] += 1
