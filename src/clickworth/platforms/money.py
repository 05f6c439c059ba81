"""Amounts in the steps that an account can bid."""

import math

_WHOLE_UNITS = frozenset("CLP COP HUF IDR ISK JPY KRW PYG TWD UGX VND XAF XOF".split())


def decimals(currency: str) -> int:
    return 0 if currency in _WHOLE_UNITS else 2


def smallest(currency: str) -> float:
    return 10.0 ** -decimals(currency)


def rounded(amount: float, currency: str) -> float:
    """To the nearest step, and never to nothing."""
    return max(round(float(amount), decimals(currency)), smallest(currency))


def rounded_down(amount: float, currency: str) -> float:
    """For a limit, which rounding must not raise."""
    return round(math.floor(amount / smallest(currency) + 1e-6) * smallest(currency), decimals(currency))


def written(amount: float, currency: str) -> str:
    return f"{amount:,.{decimals(currency)}f}"
