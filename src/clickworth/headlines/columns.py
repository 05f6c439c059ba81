"""The columns of a table of tests, and the checks that every reader of one shares."""

import logging
from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from clickworth.headlines.cleaning import MAX_CHARACTERS, clean
from clickworth.tables import Column, Table
from clickworth.tables.numbers import bare_numbers, is_unknown, to_floats
from clickworth.tables.table import ROW

_log = logging.getLogger(__name__)

# An email tool's "Title" is the campaign's name in that tool, so a subject comes first.
HEADLINE = Column(
    "headline",
    (
        *("headline text", "subject line", "email subject", "email subject line", "subject", "betreff"),
        *("title", "asset", "asset text", "text", "variant", "arm"),
    ),
)
AD_HEADLINES = tuple(Column(f"headline_{number}") for number in range(1, 16))
"""An ad report gives each of an ad's headlines a column."""
PLACES = (
    Column("test_id", ("clickability_test_id", "test", "test name", "experiment id", "experiment")),
    Column(
        "ad_group",
        ("ad group name", "ad set name", "ad set", "ad group id", "ad set id", "anzeigengruppe"),
    ),
    Column("campaign", ("campaign name", "campaign id", "kampagne")),
    Column("asset_type", ("field type",)),
)
"""What `tests_in` and `without_other_assets` read."""
PAIR = (
    Column("winner", ("winning headline", "winner headline")),
    Column("loser", ("losing headline", "loser headline")),
)
IMAGE = Column("image_id", ("eyecatcher_id",))
IMPRESSIONS = Column(
    "impressions",
    (
        *("impr", "views", "visitors", "delivered", "successful deliveries", "sends", "sent", "emails sent"),
        *("total recipients", "recipients", "total impressions", "cumulative impressions", "impressionen"),
    ),
)
CLICKS = Column(
    "clicks",
    ("link clicks", "unique clicks", "unique link clicks", "total clicks", "cumulative clicks", "klicks"),
)
COUNTED_FORMS = (("headline", "impressions", "clicks"), ("headline_1", "impressions", "clicks"))
_MOST_IMPRESSIONS = 1e13
_TOTAL = r"(?i)^(?:grand )?totals?(?::.*)?$"
_REPORT_TOTAL = r"(?i)^[^:]*:?$|\b(?:account|campaigns?|ad groups?|ads|assets|search|display)$"
_NOTE_LABEL = r"(?i)^\W*(?:sources?|notes?|quelle|hinweis|fuente|nota|exported|generated|date range)\b"
_MEAN_LABEL = r"(?i)^(?:average|avg\.?|mean|durchschnitt|mittelwert|moyenne|promedio|media):?$"
_SUM_LABEL = (
    r"(?i)^(?:(?:grand |sub-?)?total[esi]?|totaal|gesamt|summe|sum|summary|overall|all(?: \w+)?"
    r"|(?:total )?results(?: from .*)?):?$"
)
_COUNTS = ("impressions", "clicks")
_NO_VALUE = "--"


def headlines_in(table: Table, name: str = "headline") -> pl.Series:
    """Give the column cleaned. An empty or overlong cell stops the reading."""
    raw = table.text(name)
    problem = f"is longer than {MAX_CHARACTERS:,} characters. Shorten it, or name another column"
    table.reject(raw.str.len_chars() > MAX_CHARACTERS, name, problem)
    cleaned = pl.Series("headline", [clean(text or "") for text in raw], pl.String)
    table.reject(cleaned == "", name, "holds no headline. Fill it in, or delete the row")
    return cleaned


def counts_in(table: Table) -> pl.DataFrame:
    """Give `impressions` and `clicks`. Blanks stand only for an arm that has had no traffic."""
    impressions, clicks = (table.numbers(name, whole=True) for name in _COUNTS)
    for name, values in (("impressions", impressions), ("clicks", clicks)):
        wrong = (values < 0) | (values > _MOST_IMPRESSIONS) | (values != values.round())
        table.reject(wrong | table.text(name).str.contains("%"), name, "is not a count. Give a whole number")
    table.reject(impressions.is_null() & (clicks > 0), "impressions", "stands beside clicks. Fill it in")
    table.reject(
        clicks.is_null() & (impressions > 0), "clicks", "stands beside impressions. Write 0 for none"
    )
    table.reject(clicks > impressions, "clicks", "is more clicks than impressions. Check both columns")
    return pl.DataFrame({"impressions": impressions, "clicks": clicks}).fill_null(0)


def tests_in(table: Table, *, pool_lone: bool = True) -> pl.Series:
    """Name each row's test: its `test_id`, else its campaign and ad group. All null if there are none.

    With `pool_lone`, a list of campaigns with one row each, as email tools export it, names no tests.
    """
    tests = table.text("test_id")
    if tests.null_count() < len(tests):
        table.reject(tests.is_null(), "test_id", "names no test. Fill it in on every row")
        return _spelled_alike(tests, tests.str.normalize("NFKC"))
    # Ad groups of different campaigns may share a name, and an asset may belong to a whole campaign.
    places = pl.DataFrame([table.text("campaign"), table.text("ad_group")])
    names = places.select(
        pl.concat_str(pl.all().replace(_NO_VALUE, None), separator=" / ", ignore_nulls=True)
    ).to_series()
    is_list = "ad_group" not in table and "asset_type" not in table and names.is_unique().all()
    if (names == "").all() or (pool_lone and is_list):
        return tests
    names = names.replace("", "account")
    return _spelled_alike(names, names.str.normalize("NFKC").str.to_lowercase())


def _spelled_alike(names: pl.Series, keys: pl.Series) -> pl.Series:
    """Give all names that share a key one of their spellings."""
    frame = pl.DataFrame({"test_id": names, "key": keys})
    return frame.select(pl.col("test_id").max().over("key")).to_series()


def arm_rows(table: Table, overrides: Mapping[str, str] | None) -> Table:
    """Keep the rows that are headlines with results: no totals, notes or other kinds of asset."""
    if "headline_1" in table and "headline" not in (overrides or {}):
        table = _with_whole_ads(table)
    return without_other_assets(_without_sums(_without_totals(_without_notes(table))))


def without_other_assets(table: Table) -> Table:
    """Drop the descriptions, images and links that an asset report also lists."""
    if "asset_type" not in table:
        return table
    return table.filter(table.text("asset_type").str.contains("(?i)headline").fill_null(False))


def ad_headlines(table: Table) -> pl.DataFrame:
    """Give an ad report's numbered headline columns, with null where an ad has no such headline."""
    cells = pl.DataFrame([table.text(column.name) for column in AD_HEADLINES if column.name in table])
    return cells.select(pl.when(pl.all().str.strip_chars() != _NO_VALUE).then(pl.all()))


def _with_whole_ads(table: Table) -> Table:
    """An ad's counts belong to all its headlines together, so these become one, as a search ad shows them."""
    joined = ad_headlines(table).select(pl.concat_str(pl.all(), separator=" | ", ignore_nulls=True))
    single = table.text("headline").replace(_NO_VALUE, None)
    return replace(
        table,
        frame=table.frame.with_columns(headline=joined.to_series().replace("", None).fill_null(single)),
        headers={**table.headers, "headline": table.headers["headline_1"]},
    )


def _without_notes(table: Table) -> Table:
    """Drop lines such as "Exported on 3 March": one cell of text, or text below the last counts."""
    if "impressions" not in table or "clicks" not in table:
        return table
    impressions, clicks = table.text("impressions"), table.text("clicks")
    has_counts = bare_numbers(impressions).is_not_null() | bare_numbers(clicks).is_not_null()
    if not has_counts.any():  # a test that has yet to start
        return table
    filled = table.frame.drop(ROW).select(pl.sum_horizontal(pl.all().is_not_null())).to_series()
    # A comma in a note spills its end into the next cell.
    spills = _is_trailing(~has_counts) & clicks.is_null() & ~is_unknown(impressions)
    is_labelled = table.text("headline").str.contains(_NOTE_LABEL).fill_null(False)
    is_note = ~has_counts & ((filled == 1) | spills | is_labelled)
    if is_note.any():
        _log.info(
            "%s: passed over row %s, with no counts. For a headline without traffic, write 0.",
            table.source,
            ", ".join(map(str, table.frame[ROW].filter(is_note).head(10))),
        )
    return table.filter(~is_note)


def _without_totals(table: Table) -> Table:
    """Drop the closing rows of a report, such as "Total: Account". A headline "Total: 5 Tips" stays."""
    headline = table.text("headline")
    elsewhere = pl.col(pl.String).exclude("headline").str.contains(_TOTAL).fill_null(False)
    as_headline = (headline.str.contains(_TOTAL) & headline.str.contains(_REPORT_TOTAL)).fill_null(False)
    is_mean = headline.str.contains(_MEAN_LABEL).fill_null(False)
    total = pl.any_horizontal(pl.lit(as_headline | is_mean), elsewhere)
    return table.filter(~total.reverse().cum_min().reverse())


def _without_sums(table: Table) -> Table:
    """Drop rows that have no headline, or one such as "Total", and whose counts sum up the others'."""
    headline = table.text("headline").replace(_NO_VALUE, None)
    unnamed = headline.str.contains(_SUM_LABEL).fill_null(True)
    if "impressions" not in table or not unnamed.any() or (~unnamed).sum() < 2:
        return table
    rows = pl.DataFrame(
        [table.text(name) for name in ("test_id", "campaign", "ad_group", "period")]
        + [to_floats(bare_numbers(table.text(name)), None).fill_null(0).alias(name) for name in _COUNTS]
    ).with_columns(unnamed=unnamed)
    of_others = {name: pl.col(name).filter(~pl.col("unnamed")).sum() for name in _COUNTS}
    is_sum = pl.all_horizontal(pl.col(name) == total for name, total in of_others.items())
    groups = ("test_id", "campaign", ["campaign", "ad_group"], "period")
    sums = unnamed & rows.select(pl.any_horizontal(is_sum, *map(is_sum.over, groups))).to_series()
    # A platform's totals also count ads that the report leaves out, and may take several rows.
    covers_all = rows.select(pl.col("impressions") >= of_others["impressions"]).to_series()
    for edge in (headline.is_null().cum_min(), _is_trailing(headline.is_null())):
        if (edge & covers_all).any():
            sums |= edge
    return table.filter(~sums)


def _is_trailing(marked: pl.Series) -> pl.Series:
    return marked.reverse().cum_min().reverse()
