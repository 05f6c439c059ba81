"""An advertising account, put together from any mix of its reports and exports."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

import polars as pl

from clickworth.errors import ClickworthError, Message
from clickworth.platforms.currencies import currency_code
from clickworth.platforms.layouts import as_list, says
from clickworth.platforms.reports import PLACE, RESULTS, Report, read_report
from clickworth.tables import TableSource
from clickworth.text.counts import counted

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Account:
    """What the files show of an account. Whatever they do not say is null.

    `terms`, `keywords`, `negatives` and `places` have `platform, campaign, ad_group`. The results are
    `impressions, clicks, cost, conversions, value`, for the days from `start` to `end`. A `match` is "Exact",
    "Phrase" or "Broad", and a `status` is "enabled", "paused" or "removed".
    """

    terms: pl.DataFrame
    """The search-term reports' rows: `term`, the `keyword` and `match` that it met, its results, and whether
    it is `added`, `excluded` or an Amazon product (`is_product`)."""
    keywords: pl.DataFrame
    """The rows that list a keyword: `keyword, match, status, bid, id, final_url`, any results, and whether
    it was written with the plus signs of modified broad match (`is_modified`)."""
    negatives: pl.DataFrame
    """`text, match, list_name, removed`. One without a campaign is in a shared list or the whole account."""
    places: pl.DataFrame
    """Campaigns and ad groups that are not removed: `status`, the default `bid`, and `automatic` bidding."""
    lists: pl.DataFrame
    """Shared negative lists: `list_name`, a `campaign` that uses it, and its stated `size`."""
    totals: pl.DataFrame
    """The reports' own Total rows: `source, is_search_terms, label, start, end`, the results, and the cost
    that the report's other rows have `listed`."""
    converting: tuple[str, ...]
    """The searches that converted in any report, even on days that are not counted for an overlap."""
    locations: tuple[str, ...]
    """The places that the campaigns target, as the export writes them: "Toronto, Ontario, Canada"."""
    currency: str | None
    """None unless a file or the user states it."""
    sources: tuple[str, ...]
    lists_keywords: bool
    """False if there are only search-term reports, which show a part of an account's keywords at best."""

    @property
    def unread_lists(self) -> dict[str, int | None]:
        """The shared negative lists whose keywords are in none of the files, each with its size if stated."""
        missing = self.lists.join(self.negatives, "list_name", "anti")
        sizes = missing.group_by("list_name", maintain_order=True).agg(pl.max("size"))
        return {name: size for name, size in sizes.iter_rows() if size != 0}

    def protected(self) -> list[str]:
        """List what no new negative may block: the keywords that are not removed, and converting searches."""
        listed = self.keywords.filter(pl.col("status") != "removed")["keyword"]
        proven = pl.concat([self.terms.filter("added")["term"], pl.Series(self.converting, dtype=pl.String)])
        met = self.terms["keyword"].drop_nulls().unique(maintain_order=True)
        texts = pl.concat([listed, proven, met]).unique(maintain_order=True).to_frame("text")
        return texts.filter(~says("text", "automatic_target"))["text"].to_list()


def read_account(
    sources: TableSource | Sequence[TableSource],
    *,
    currency: str | None = None,
    columns: Mapping[str, str] | None = None,
) -> Account:
    """Read an account from its search-term, keyword and negative reports, Editor exports or bulk files.

    `currency` is that of files which state none. Results in two currencies are refused, and results that two
    files both hold count once.

    >>> rows = [{"Campaign": "Desks", "Keyword": "jobs", "Criterion Type": "Campaign Negative Broad"}]
    >>> read_account(rows).negatives["text", "match", "campaign"].rows()
    [('jobs', 'Broad', 'Desks')]
    """
    given = None if currency is None else currency_code(currency)
    reports = [read_report(source, columns or {}, given) for source in as_list(sources)]
    if not reports:
        raise ClickworthError("Name at least one report of the account.")
    code = _one_currency(reports)
    for report in reports:
        _describe(report)
    converting = pl.concat(report.terms.filter(pl.col("conversions") > 0)["term"] for report in reports)
    reports = _without_overlaps(_with_platforms(reports))
    account = Account(
        terms=pl.concat(report.terms for report in reports),
        keywords=pl.concat(report.keywords for report in reports),
        negatives=pl.concat(report.negatives for report in reports).unique(maintain_order=True),
        places=_places(reports),
        lists=pl.concat(report.lists for report in reports).unique(maintain_order=True),
        totals=pl.concat(map(_totals, reports)),
        converting=tuple(converting.unique(maintain_order=True)),
        locations=tuple(dict.fromkeys(place for report in reports for place in report.locations)),
        currency=code,
        sources=tuple(report.source for report in reports),
        lists_keywords=not all(report.is_search_terms for report in reports),
    )
    for name, size in account.unread_lists.items():
        _log.warning(
            "The shared list %r has %s that none of the files holds. Download the list and give it too.",
            name,
            counted(size, "negative") if size else "negatives",
        )
    return account


def _one_currency(reports: Sequence[Report]) -> str | None:
    """A bare "$" is left open, since many currencies write it."""
    shown = {report.currencies: report.source for report in reports if report.currencies}
    possible = [code for code in next(iter(shown), ()) if all(code in codes for codes in shown)]
    if shown and not possible:
        found = "; ".join(
            f"{source} is in {codes[0]}{' or the like' if codes[1:] else ''}"
            for codes, source in shown.items()
        )
        raise ClickworthError(
            f"Reports in different currencies cannot be added up: {found}. Give those of one."
        )
    return possible[0] if len(possible) == 1 else None


def _with_platforms(reports: Sequence[Report]) -> list[Report]:
    """A file that does not show its platform is taken to be from that of the others, or else Google's."""
    shown = {report.platform for report in reports if report.platform}
    usual = pl.col("platform").fill_null(shown.pop() if len(shown) == 1 else "google")
    return [
        replace(
            report,
            terms=report.terms.with_columns(usual),
            keywords=report.keywords.with_columns(usual),
            negatives=report.negatives.with_columns(usual),
            places=report.places.with_columns(usual),
        )
        for report in reports
    ]


def _results_of(report: Report) -> pl.DataFrame:
    """Give a report's rows that have results, with the term or keyword as `text`."""
    rows, name = (report.terms, "term") if report.is_search_terms else (report.keywords, "keyword")
    has_results = pl.coalesce("clicks", "cost").is_not_null()
    return (
        rows.with_row_index().filter(has_results).select("index", *PLACE, "start", "end", *RESULTS, text=name)
    )


def _without_overlaps(reports: Sequence[Report]) -> list[Report]:
    """Where reports cover the same days, keep the one that ends last, whose conversions are most complete."""

    def recency(report: Report) -> tuple[date, int]:
        start, end = _results_of(report).select(pl.min("start"), pl.max("end")).row(0)
        return (end, (end - start).days) if start and end else (date.min, 0)

    if len(reports) == 1:
        return list(reports)
    kept: list[Report] = []
    for report in sorted(reports, key=recency, reverse=True):
        rest = report
        for other in kept:
            if other.is_search_terms == rest.is_search_terms:
                rest = _without_days_of(rest, other)
        kept.append(rest)
    return kept[::-1]


def _without_days_of(report: Report, other: Report) -> Report:
    mine, theirs = _results_of(report), _results_of(other)
    keys = [name for name in ("text", *PLACE) if mine[name].count() and theirs[name].count()]
    if "text" not in keys or mine.join(theirs, keys, "semi", nulls_equal=True).is_empty():
        return report  # other campaigns, or the same report with another filter
    if mine["start"].count() and theirs["start"].count():
        start, end = theirs.select(pl.min("start"), pl.max("end")).row(0)
        shared = mine.filter(pl.col("start") <= end, pl.col("end") >= start)
        if "campaign" in keys:
            shared = shared.join(theirs, "campaign", "semi")
    elif mine.select("text", *RESULTS).sort(pl.all()).equals(theirs.select("text", *RESULTS).sort(pl.all())):
        shared = mine
    else:
        raise ClickworthError(
            Message(
                "{one} and {other} list some of the same {what}, and do not both say which days they cover, "
                "so adding them up might count clicks twice. Keep the dates above the header, add a Day "
                "column, or give one of them.",
                one=report.source,
                other=other.source,
                what="searches" if report.is_search_terms else "keywords",
            )
        )
    if shared.is_empty():
        return report
    _log.warning(
        "%s overlaps %s, so its results are not counted in %s.",
        report.source,
        other.source,
        "any row" if shared.height == mine.height else counted(shared.height, "row"),
    )
    is_shared = pl.int_range(pl.len()).is_in(shared["index"].implode())
    if report.is_search_terms:
        return replace(report, terms=report.terms.filter(~is_shared), totals=report.totals.clear())
    keywords = report.keywords.with_columns(pl.when(~is_shared).then(pl.col(RESULTS)))
    return replace(report, keywords=keywords, totals=report.totals.clear())


def _describe(report: Report) -> None:
    if report.is_search_terms:
        _log.info("%s has %s.", report.source, counted(report.terms["term"].n_unique(), "search term"))
        return
    keywords = report.keywords.filter(pl.col("status") != "removed")["keyword"].n_unique()
    negatives = report.negatives.filter(~pl.col("removed"))["text"].n_unique()
    if report.keywords.is_empty() and report.negatives.is_empty():
        _log.warning("%s lists no keywords. Check that it is the whole account's export.", report.source)
    _log.info(
        "%s has %s and %s.", report.source, counted(keywords, "keyword"), counted(negatives, "negative")
    )


def _places(reports: Sequence[Report]) -> pl.DataFrame:
    """A campaign that bids automatically does so in all of its groups."""
    return (
        pl.concat(report.places for report in reports)
        .group_by(PLACE, maintain_order=True)
        .agg(pl.col("status", "bid").drop_nulls().last(), pl.max("automatic"))
        .with_columns(pl.max("automatic").over("platform", "campaign"), pl.col("status").fill_null("enabled"))
        .filter(pl.col("status") != "removed")
    )


def _totals(report: Report) -> pl.DataFrame:
    rows = _results_of(report)
    return report.totals.with_columns(
        source=pl.lit(report.source),
        is_search_terms=report.is_search_terms,
        listed=pl.lit(rows["cost"].sum(), pl.Float64),
        start=pl.lit(rows["start"].min(), pl.Date),
        end=pl.lit(rows["end"].max(), pl.Date),
    )
