"""Which currency an export is in."""

import re
from collections.abc import Sequence

from clickworth.errors import ClickworthError
from clickworth.tables import Table
from clickworth.tables.columns import header_key

ASSUMED = "USD"
_CODE = "[A-Z]{3}"
_SIGNS = {
    "€": "EUR", "£": "GBP", "₹": "INR", "₽": "RUB", "₩": "KRW", "₺": "TRY", "₴": "UAH", "₪": "ILS",
    "₫": "VND", "฿": "THB", "₱": "PHP", "zł": "PLN", "Kč": "CZK", "Ft": "HUF", "lei": "RON", "руб": "RUB",
    "US$": "USD", "CA$": "CAD", "C$": "CAD", "AU$": "AUD", "A$": "AUD", "NZ$": "NZD", "HK$": "HKD",
    "MX$": "MXN", "R$": "BRL",
}  # fmt: skip
# Signs that several currencies share. The first is assumed, but crowns have no likely owner.
_SHARED_SIGNS = {
    "$": ("USD", "CAD", "AUD", "NZD", "SGD", "HKD", "TWD", "MXN", "ARS", "CLP", "COP"),
    "¥": ("JPY", "CNY"),
    "kr": ("DKK", "NOK", "SEK", "ISK"),
}
_MARK = "({})".format("|".join([*map(re.escape, [*_SIGNS, *_SHARED_SIGNS]), rf"\b{_CODE}(?:\b|[0-9])"]))
_HEADER_UNIT = re.compile(r"[(\[]\s*(?:in\s+)?([^)\]\s]+)\s*[)\]]\s*$")
_AHREFS_HEADERS = {"cps", "parentkeyword", "currenturlinside", "trafficpotential"}


def currency_code(text: str) -> str:
    code = text.strip().upper()
    if not re.fullmatch(_CODE, code):
        raise ClickworthError(f"{text!r} is not a currency. Give a code of three letters, such as EUR.")
    return code


def currency_of(table: Table, money: Sequence[str], given: str | None) -> tuple[str, bool]:
    """The currency of the `money` columns, and whether it is more than assumed."""
    marks = _marks(table, money)
    codes = {_SIGNS.get(mark, mark) for mark in marks - _SHARED_SIGNS.keys()}
    if len(codes) > 1:
        raise ClickworthError(
            f"{table.source} mixes currencies ({', '.join(sorted(codes))}). Keep the rows of one."
        )
    code = codes.pop() if codes else given
    if given and code != given:
        raise ClickworthError(f"{table.source} is in {code}, not {given}. Its prices are not converted.")
    for sign in sorted(marks & _SHARED_SIGNS.keys()):
        owners = _SHARED_SIGNS[sign]
        if code is None and sign != "kr":
            return owners[0], False
        if code not in owners:
            raise ClickworthError(
                f"{table.source} has prices in {sign!r}, which is one of {', '.join(owners)}. "
                "Say which with --currency, and keep to one currency."
            )
    return code or ASSUMED, code is not None


def _marks(table: Table, money: Sequence[str]) -> set[str]:
    """Codes and signs in the currency column, and in the headers and cells that hold money."""
    if "cpc_dollars" in money:  # a currency column beside it describes the local price
        return {"USD"}
    marks = set()
    cells = table.text("currency").str.to_uppercase()
    marks |= set(cells.str.extract(_MARK).drop_nulls().unique())
    for name in money:
        marks |= set(
            table.text(name).str.extract(_MARK).str.strip_chars_end("0123456789").drop_nulls().unique()
        )
        if unit := _HEADER_UNIT.search(table.headers[name]):
            marks.update(re.findall(_MARK, unit[1]) or re.findall(f"^{_CODE}$", unit[1].upper()))
        else:
            marks.update(sign for sign in "€£$¥" if sign in table.headers[name])
    if not marks and _AHREFS_HEADERS & set(map(header_key, table.all_headers)):
        return {"USD"}  # whatever the country
    return marks - {"NAN", "AVG", "CPC"}
