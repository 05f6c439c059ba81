"""The columns of a table of tests, and the checks that every reader of one shares."""

import polars as pl

from clickworth.headlines.cleaning import MAX_CHARACTERS, clean
from clickworth.tables import Column, Table

HEADLINE = Column(
    "headline",
    ("headline text", "title", "asset", "asset text", "subject line", "subject", "text", "variant", "arm"),
)
PLACES = (
    Column("test_id", ("clickability_test_id", "test", "test name", "experiment id", "experiment")),
    Column("ad_group", ("ad group id",)),
    Column("campaign"),
    Column("asset_type", ("field type",)),
)
"""What `tests_in` and `without_other_assets` read."""
PAIR = (
    Column("winner", ("winning headline", "winner headline")),
    Column("loser", ("losing headline", "loser headline")),
)
IMAGE = Column("image_id", ("eyecatcher_id",))
IMPRESSIONS = Column("impressions", ("impr", "views", "visitors", "delivered", "sends", "sent"))
CLICKS = Column("clicks", ("link clicks", "unique clicks"))
_MOST_IMPRESSIONS = 1e13
_TOTAL = r"(?i)^(?:grand )?totals?(?::.*)?$"
_REPORT_TOTAL = r"(?i)^[^:]*:?$|\b(?:account|campaigns?|ad groups?|ads|assets|search|display)$"


def headlines_in(table: Table, name: str = "headline") -> pl.Series:
    """The column, cleaned. An empty or overlong cell stops the reading."""
    raw = table.text(name)
    problem = f"is longer than {MAX_CHARACTERS:,} characters. Shorten it, or name another column"
    table.reject(raw.str.len_chars() > MAX_CHARACTERS, name, problem)
    cleaned = pl.Series("headline", [clean(text or "") for text in raw], pl.String)
    table.reject(cleaned == "", name, "holds no headline. Fill it in, or delete the row")
    return cleaned


def counts_in(table: Table) -> pl.DataFrame:
    """`impressions` and `clicks`. Blanks stand only for an arm that has had no traffic."""
    impressions, clicks = (table.numbers(name, whole=True) for name in ("impressions", "clicks"))
    for name, values in (("impressions", impressions), ("clicks", clicks)):
        wrong = (values < 0) | (values > _MOST_IMPRESSIONS) | (values != values.round())
        table.reject(wrong | table.text(name).str.contains("%"), name, "is not a count. Give a whole number")
    table.reject(impressions.is_null() & (clicks > 0), "impressions", "stands beside clicks. Fill it in")
    table.reject(
        clicks.is_null() & (impressions > 0), "clicks", "stands beside impressions. Write 0 for none"
    )
    table.reject(clicks > impressions, "clicks", "is more clicks than impressions. Check both columns")
    return pl.DataFrame({"impressions": impressions, "clicks": clicks}).fill_null(0)


def tests_in(table: Table) -> pl.Series:
    """The test that each row belongs to; all null if the table names none."""
    tests = table.text("test_id")
    if tests.null_count() < len(tests):
        table.reject(tests.is_null(), "test_id", "names no test. Fill it in on every row")
    elif "ad_group" in table or "asset_type" in table:
        # Ad groups of different campaigns may share a name, and an asset may belong to a whole campaign.
        places = pl.DataFrame([table.text("campaign"), table.text("ad_group")])
        names = places.select(pl.concat_str(pl.all().replace("--", None), separator=" / ", ignore_nulls=True))
        if (names.to_series() != "").any():
            return names.to_series().replace("", "account").alias("test_id")
    return tests


def without_other_assets(table: Table) -> Table:
    """An asset report also lists descriptions, images and links."""
    if "asset_type" not in table:
        return table
    return table.filter(table.text("asset_type").str.contains("(?i)headline").fill_null(False))


def without_totals(table: Table) -> Table:
    """Without the closing rows of a report, such as "Total: Account". A headline "Total: 5 Tips" stays."""
    headline = table.text("headline")
    elsewhere = pl.col(pl.String).exclude("headline").str.contains(_TOTAL).fill_null(False)
    as_headline = (headline.str.contains(_TOTAL) & headline.str.contains(_REPORT_TOTAL)).fill_null(False)
    total = pl.any_horizontal(pl.lit(as_headline), elsewhere)
    return table.filter(~total.reverse().cum_min().reverse())
