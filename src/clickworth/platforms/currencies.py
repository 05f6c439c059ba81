"""Which currency an export is in."""

import re
from collections.abc import Sequence

import polars as pl

from clickworth.errors import ClickworthError, Message
from clickworth.tables import Table
from clickworth.tables.columns import header_key
from clickworth.tables.numbers import PLAIN, is_unknown

_ASSUMED = "USD"
_CODE = "[A-Z]{3}"
# In a header, three letters are a currency only if ad accounts are kept in it.
_USUAL_CODES = (
    "AED ARS AUD BDT BGN BOB BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP HKD HUF IDR ILS INR ISK JPY KES KRW "
    "KZT LKR MAD MXN MYR NGN NOK NZD PEN PHP PKR PLN QAR RON RSD RUB SAR SEK SGD THB TRY TWD UAH USD VND ZAR"
)
_SIGNS = {
    "€": "EUR", "£": "GBP", "₹": "INR", "₽": "RUB", "₩": "KRW", "₺": "TRY", "₴": "UAH", "₪": "ILS",
    "₫": "VND", "฿": "THB", "₱": "PHP", "zł": "PLN", "Kč": "CZK", "Ft": "HUF", "lei": "RON", "руб": "RUB",
    "US$": "USD", "CA$": "CAD", "C$": "CAD", "AU$": "AUD", "A$": "AUD", "NZ$": "NZD", "HK$": "HKD",
    "MX$": "MXN", "R$": "BRL", "S$": "SGD", "SG$": "SGD", "NT$": "TWD", "Fr": "CHF", "Euro": "EUR",
    "円": "JPY", "원": "KRW",
}  # fmt: skip
# Signs that several currencies share. The first is assumed, except for crowns, which have no likely owner.
_SHARED_SIGNS = {
    "$": ("USD", "CAD", "AUD", "NZD", "SGD", "HKD", "TWD", "MXN", "ARS", "CLP", "COP"),
    "¥": ("JPY", "CNY"),
    "元": ("CNY", "TWD", "HKD"),
    "rs": ("INR", "PKR", "LKR"),
    "kr": ("DKK", "NOK", "SEK", "ISK"),
}
_MEANINGS = (
    {code.lower(): code for code in _USUAL_CODES.split()}
    | {sign.lower(): code for sign, code in _SIGNS.items()}
    | {sign: sign for sign in _SHARED_SIGNS}
)
_UNIT = r"\p{L}*\p{Sc}|\p{L}+"
_EXPONENT = "e"
_AHREFS_HEADERS = {"cps", "parentkeyword", "currenturlinside", "trafficpotential", "paidtraffic"}


def currency_code(text: str) -> str:
    code = text.strip().upper()
    if not re.fullmatch(_CODE, code):
        raise ClickworthError(f"{text!r} is not a currency. Give a code of three letters, such as EUR.")
    return code


def currency_of(table: Table, money: Sequence[str], given: str | None) -> tuple[str, bool]:
    """Give the currency of the `money` columns, and whether it is more than assumed."""
    marks = _marks(table, money)
    codes = marks - _SHARED_SIGNS.keys()
    if len(codes) > 1:
        raise ClickworthError(
            f"{table.source} mixes currencies ({', '.join(sorted(codes))}). Keep the rows of one."
        )
    code = codes.pop() if codes else given
    if given and code != given:
        raise ClickworthError(f"{table.source} is in {code}, not {given}. Its prices are not converted.")
    stated = code is not None
    for sign in sorted(marks & _SHARED_SIGNS.keys()):
        owners = _SHARED_SIGNS[sign]
        if code is None and sign != "kr":
            code = owners[0]
        if code not in owners:
            raise ClickworthError(
                Message(
                    "{source} has prices in {sign!r}, which is one of {owners}. "
                    "Say which with {@currency}, and keep to one currency.",
                    source=table.source,
                    sign=sign,
                    owners=", ".join(owners),
                )
            )
    return code or _ASSUMED, stated


def shared_sign(table: Table, money: Sequence[str]) -> tuple[str, ...]:
    """List the currencies that a sign such as "$" in the `money` columns may stand for."""
    return next((_SHARED_SIGNS[sign] for sign in sorted(_marks(table, money) & _SHARED_SIGNS.keys())), ())


def _marks(table: Table, money: Sequence[str]) -> set[str]:
    """Collect codes and signs from the currency column, and the headers and cells that hold money."""
    if "cpc_dollars" in money:  # a currency column beside it describes the local price
        return {"USD"}
    marks = _cell_marks(table, "currency").union(*(_cell_marks(table, name) for name in money))
    for units in pl.Series([table.headers[name].lower() for name in money], dtype=pl.String).str.extract_all(
        _UNIT
    ):
        marks |= {_MEANINGS[unit] for unit in units.str.strip_prefix("cpc") if unit in _MEANINGS}
    if not marks and _AHREFS_HEADERS & set(map(header_key, table.all_headers)):
        return {"USD"}  # whatever the country
    return marks


def _cell_marks(table: Table, name: str) -> set[str]:
    text = table.text(name)
    table = table.filter(~text.str.contains(PLAIN).fill_null(True) & text.is_first_distinct())
    table = table.filter(~is_unknown(table.text(name)))
    units = table.text(name).str.normalize("NFKC").str.to_lowercase().str.extract(_UNIT, 0)
    marks = set()
    for unit in sorted(set(units.drop_nulls().unique()) - {_EXPONENT}):
        marks.add(mark := _MEANINGS.get(unit, unit.upper()))
        if unit not in _MEANINGS and not re.fullmatch(_CODE, mark):
            table.reject(units.eq_missing(unit), name, "names no currency. Use a code such as EUR")
    return marks
