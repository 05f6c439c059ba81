"""Amounts in the steps that an account can bid."""

import math
from typing import NamedTuple

_WHOLE_UNITS = frozenset("CLP COP HUF IDR ISK JPY KRW PYG TWD UGX VND XAF XOF".split())
# The least bid and daily budget, from Microsoft Advertising's page "Currencies".
_MICROSOFT_MINIMUMS = {
    "BRL": (0.01, 0.1), "CLP": (5.1, 5.1), "COP": (18.05, 18.05), "DKK": (0.06, 0.06), "HKD": (1, 1),
    "IDR": (35, 480), "INR": (0.5, 0.82), "MXN": (0.14, 0.14), "MYR": (0.01, 0.15), "NOK": (0.06, 0.06),
    "NZD": (0.01, 0.05), "PEN": (0.03, 0.03), "PHP": (0.2, 2), "PLN": (0.01, 0.05), "SEK": (0.07, 0.07),
    "SGD": (0.01, 0.11), "THB": (0.14, 2), "TRY": (0.01, 0.05), "TWD": (3, 100), "ZAR": (0.01, 0.1),
}  # fmt: skip
_USUAL_MINIMUMS = (0.05, 0.05)


class Minimums(NamedTuple):
    bid: float
    budget: float


def decimals(currency: str) -> int:
    return 0 if currency in _WHOLE_UNITS else 2


def smallest(currency: str) -> float:
    return 10.0 ** -decimals(currency)


def rounded(amount: float, currency: str) -> float:
    """Round to the nearest step, and never to nothing."""
    return max(round(float(amount), decimals(currency)), smallest(currency))


def rounded_down(amount: float, currency: str) -> float:
    """Round a limit, which must not rise."""
    return round(math.floor(amount / smallest(currency) + 1e-6) * smallest(currency), decimals(currency))


def written(amount: float, currency: str) -> str:
    return f"{amount:,.{decimals(currency)}f}"


def plain(amount: float, currency: str) -> str:
    """Write an amount for an import file, without thousands separators."""
    return f"{amount:.{decimals(currency)}f}"


def microsoft_minimums(currency: str) -> Minimums:
    """Give the least bid and daily budget that Microsoft Advertising accepts, in whole steps.

    >>> microsoft_minimums("USD"), microsoft_minimums("CLP").bid
    (Minimums(bid=0.05, budget=0.05), 6.0)
    """
    return Minimums(
        *(-rounded_down(-a, currency) for a in _MICROSOFT_MINIMUMS.get(currency, _USUAL_MINIMUMS))
    )
