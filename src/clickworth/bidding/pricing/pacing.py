"""Spreading a budget over a day by scaling every bid alike.

Bidding the same share of every impression's value buys the most value for the money. The pacer looks for
the share that spends the budget just as the day ends. It watches only the money and the traffic left,
so it needs no prices of lost auctions, and workers that read one ledger steer alike.
"""

from math import exp, isclose, log

# The window is the gap between planned and real spend that moves the multiplier by a factor of e, as a share
# of the money left. It starts narrow, to find the market's level quickly. It widens with each unit spent,
# so that the multiplier holds steady through chance and through the day's busy and quiet hours.
_FIRST_WINDOW, _WIDEST_WINDOW = 0.001, 0.15
_WIDENING = 0.5
# In factors of e, from one request to the next. A long wait for a request says little about prices.
_LONGEST_RISE = 0.25
# When this share of the money left should have been spent and none was, the multiplier rises twice as fast.
_LONG_DROUGHT = 0.05
# Bounds on the multiplier, as a factor of where it started. They keep a long stall quick to undo.
_LOWEST, _HIGHEST = 1e-4, 1e9
# Spend is heard of late, and heavy traffic could use up the day's money before that. So at first, unanswered
# bids may stake only a small share more of the money left, and each `_BRAKE` beyond it divides bids by e.
# The share grows with time, because an exchange that tells no losses needs much at stake to spend anything.
_FIRST_STAKE, _STAKE_GROWTH, _BRAKE = 0.05, 10, 0.02


class Pacer:
    """One campaign's multiplier for one day. It starts at `start`, and never passes `ceiling`.

    A `trusted` start, one measured on earlier auctions, is left slowly.
    """

    def __init__(self, start: float = 1.0, ceiling: float = 1.0, *, trusted: bool = False) -> None:
        self.multiplier = min(start, ceiling)
        self._lowest, self._highest = start * _LOWEST, min(ceiling, start * _HIGHEST)
        self._first_window = _WIDEST_WINDOW if trusted else _FIRST_WINDOW
        self._first_day_left = self._first_stake = 0.0
        self._day_left = self._money_left = self._window = self._drought = 0.0

    def pace(self, money_left: float, day_left: float, at_stake: float = 0.0) -> float:
        """Give the multiplier for a bid now. `day_left` is the share of the day's traffic still to come.

        `money_left` is not known to be spent, and `at_stake` is the part of it that unanswered bids may cost.
        The more is at stake, the more slowly the last of the money can be spent, so spend runs ahead.
        """
        if money_left <= 0:
            return 0.0
        if not self._window:
            self._window, self._first_day_left = money_left * self._first_window, day_left
            self._first_stake = _FIRST_STAKE + at_stake / money_left
        else:
            stake = min(at_stake / money_left, 1)
            self._steer(money_left, day_left, 1 + stake + 2 * stake**2)
        self._money_left, self._day_left = money_left, day_left
        return self.multiplier * self._brake(at_stake / money_left) if at_stake else self.multiplier

    def _steer(self, money_left: float, day_left: float, haste: float) -> None:
        planned = self._money_left * _passed(self._day_left, day_left) * haste
        spent = self._money_left - money_left
        if spent > 0:
            self._drought = 0.0
            step = (planned - spent) / self._widen(spent, money_left)
        else:
            self._drought += planned / money_left
            step = (planned - spent) / self._window * (1 + (self._drought / _LONG_DROUGHT) ** 2)
        multiplier = self.multiplier * exp(step if step < _LONGEST_RISE else _LONGEST_RISE)
        self.multiplier = self._highest if multiplier > self._highest else max(multiplier, self._lowest)

    def _widen(self, spent: float, money_left: float) -> float:
        """The window over this spend: a logarithmic mean, so that one long step equals many short ones."""
        before = self._window
        after = self._window = min(before + _WIDENING * spent, _WIDEST_WINDOW * money_left)
        return after if isclose(before, after) else (after - before) / log(after / before)

    def _brake(self, share_at_stake: float) -> float:
        allowed = self._first_stake + _STAKE_GROWTH * _passed(self._first_day_left, self._day_left)
        excess = min(share_at_stake, 1.0) - allowed
        return exp(-excess / _BRAKE) if excess > 0 else 1.0


def _passed(day_left_before: float, day_left: float) -> float:
    """The share of the time then left that has gone since: none, if the clock was set back."""
    return 1 - day_left / day_left_before if day_left < day_left_before else 0.0
