"""Numbers as people and spreadsheets write them: 1,606,880 and 3.280 and 1 234,50 and DKK 9.91."""

import polars as pl

_UNIT = r"(?:[A-Z]{3}|[A-Z]{0,2}\p{Sc}|(?i:kr|fr|rs)\.?|zł|Kč|Ft|lei|руб\.?|[円元원])"
_NUMBER = rf"^[<>~]?{_UNIT}?([-+]?){_UNIT}?([0-9.,]*[0-9](?:[eE][-+]?[0-9]+)?)(?:{_UNIT}|%)?$"
# Also an accounting format's "$ -", and a formula's error in any language, which a workbook gives as blank.
_UNKNOWN = (
    rf"^(?:{_UNIT}?\s*[-–—]+\s*{_UNIT}?|#[\p{{Lu}}¡¿/0]+[!?]|#NV|#N/[BD]"
    r"|(?i:\?*|#?n/?a|n\.a\.|k\. ?a\.|nan|null|none|unknown))$"
)
_PLAIN_SIGNS = dict(zip("０１２３４５６７８９，．－−％", "0123456789,.--%", strict=True))
AMBIGUOUS = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
# As programs write numbers: no locale reads these in another way.
PLAIN = r"^-?[0-9]{1,15}(?:\.[0-9]{1,2}|\.[0-9]{4,})?$"
# Groups of two are India's lakhs.
_WRITTEN_WITH = {
    ".": r"^[-+]?(?:[0-9]*|[1-9][0-9]{0,2}(?:,[0-9]{2,3})*,[0-9]{3})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?$",
    ",": r"^[-+]?(?:[0-9]*|[1-9][0-9]{0,2}(?:\.[0-9]{3})+)(?:,[0-9]+)?(?:[eE][-+]?[0-9]+)?$",
}


def is_unknown(text: pl.Series) -> pl.Series:
    """Tell for each cell whether it is blank or a mark for an unknown value, such as `--` or `N/A`."""
    return text.str.contains(_UNKNOWN).fill_null(True)


def bare_numbers(text: pl.Series) -> pl.Series:
    """Sign, digits and marks alone; null for a cell that is no number."""
    compact = (
        text.str.replace_all(r"[\s'’\p{Cf}]", "")
        .str.replace_many(_PLAIN_SIGNS)
        .str.replace(r"^\((.+)\)$", "-${1}")
    )
    parts = compact.str.extract_groups(_NUMBER).struct
    return parts.field("1") + parts.field("2")


def is_ambiguous(cells: pl.Series) -> pl.Series:
    """Tell for each cell whether its mark could be a decimal one or a thousands separator, as in 1.234."""
    return cells.str.contains(AMBIGUOUS).fill_null(False)


def decimal_marks(cells: pl.Series) -> set[str]:
    """The decimal marks that some cell proves."""
    point, comma = (cells.str.contains(pattern) for pattern in _WRITTEN_WITH.values())
    return {mark for mark, proof in ((".", point & ~comma), (",", comma & ~point)) if proof.any()}


def to_floats(cells: pl.Series, mark: str | None) -> pl.Series:
    """Read each cell by its own spelling. In 1.234 the mark is decimal only if it is `mark`."""
    cell = pl.col("cell")
    with_point = cell.str.replace_all(",", "", literal=True)
    with_comma = cell.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True)
    ambiguous = {".": with_point, ",": with_comma, None: cell.str.replace("[.,]", "")}[mark]
    plain = (
        pl.when(cell.str.contains(AMBIGUOUS))
        .then(ambiguous)
        .when(cell.str.contains(_WRITTEN_WITH["."]))
        .then(with_point)
        .when(cell.str.contains(_WRITTEN_WITH[","]))
        .then(with_comma)
    )
    return cells.to_frame("cell").select(plain.cast(pl.Float64, strict=False)).to_series()
