"""A review as files: the report, the terms, and import files that hold only the changes."""

import logging
import os
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from clickworth.errors import ClickworthError
from clickworth.platforms.import_csv import import_csv
from clickworth.platforms.money import decimals
from clickworth.review.changes import Change, Place
from clickworth.review.report import review_report
from clickworth.review.result import Review
from clickworth.storage.folders import check_folder, write_folder
from clickworth.tables import csv_bytes

_log = logging.getLogger(__name__)

_IMPORT_FILES = ("negatives.csv", "changes.csv")
_FILES = ("report.html", "terms.csv", *_IMPORT_FILES)
_PLATFORMS = ("google", "microsoft", "amazon")
_HEADERS = ("Campaign", "Ad Group", "Keyword", "Criterion Type", "Max CPC", "Status")
_STATUSES = {"pause": "Paused", "duplicate": "Paused", "conflict": "Removed"}
_Row = tuple[str | None, ...]


def import_files(review: Review, ids: Collection[str] | None = None) -> dict[str, bytes]:
    """Write the changes with these ids, or else the recommended ones, for Ads Editor.

    `negatives.csv` has the new negatives and `changes.csv` the rest. A second platform gets files of its own,
    such as `microsoft-changes.csv`. An empty cell changes nothing.

    >>> from clickworth import review_account
    >>> export = [
    ...     {"Campaign": "Desks", "Ad group": "Oak", "Keyword": "oak desk", "Criterion Type": "Exact"},
    ...     {"Campaign": "Desks", "Keyword": "oak", "Criterion Type": "Campaign Negative Broad"},
    ... ]
    >>> review = review_account(export)
    >>> import_files(review, [review.changes[0].id])["changes.csv"].decode().splitlines()[1]
    'Desks,,oak,Campaign Negative Broad,,Removed'
    """
    return change_files(review.chosen(ids), review.platforms, review.currency)


def change_files(
    chosen: Sequence[Change], platforms: Collection[str], currency: str | None
) -> dict[str, bytes]:
    """Write `import_files` from changes that were stored, with their review's platforms and currency."""
    paused = {_keyword(change) for change in chosen if change.kind == "duplicate"}
    chosen = [change for change in chosen if change.kind == "duplicate" or _keyword(change) not in paused]
    files = {}
    for number, platform in enumerate(sorted(platforms or ["google"], key=_PLATFORMS.index)):
        negatives: list[_Row] = []
        others: list[_Row] = []
        for change in chosen:
            rows = negatives if change.kind in ("exclude", "check") else others
            rows += (_row(change, place, currency) for place in change.places if place.platform == platform)
        prefix = f"{platform}-" if number else ""
        files[f"{prefix}negatives.csv"] = _csv(negatives, _HEADERS[:4])
        files[f"{prefix}changes.csv"] = _csv(others, _HEADERS)
    return files


def _keyword(change: Change) -> tuple[object, ...]:
    return change.text, change.match, change.places, change.kind == "conflict"


def _row(change: Change, place: Place, currency: str | None) -> _Row:
    kind = change.match
    if change.kind in ("exclude", "check", "conflict"):
        kind = f"Negative {kind}" if place.ad_group else f"Campaign Negative {kind}"
    bid = change.new_bid and f"{change.new_bid:.{decimals(currency or '')}f}"
    return place.campaign, place.ad_group, change.text, kind, bid or None, _STATUSES.get(change.kind)


def _csv(rows: Sequence[_Row], headers: Sequence[str]) -> bytes:
    return import_csv((dict(zip(headers, row, strict=False)) for row in rows), headers)


def check_review_folder(folder: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse before the work what `write_review` would after it, and the loss of a file that is an input."""
    for path in inputs:
        if path.name in _FILES and path.resolve().parent == folder.resolve():
            raise ClickworthError(f"{path} would be replaced by the review's. Name another folder.")
    check_folder(folder, _FILES)


def write_review(review: Review, folder: str | os.PathLike[str], ids: Collection[str] | None = None) -> None:
    """Write `report.html`, `terms.csv` and the `import_files`.

    >>> from tempfile import TemporaryDirectory
    >>> from clickworth import review_account
    >>> with TemporaryDirectory() as folder:
    ...     write_review(review_account([{"Search term": "oak desk", "Clicks": 9, "Cost": 12}]), folder)
    ...     sorted(path.name for path in Path(folder).glob("[!.]*"))
    ['changes.csv', 'negatives.csv', 'report.html', 'terms.csv']
    """
    files = {"report.html": review_report(review).encode(), "terms.csv": csv_bytes(review.terms, bom=True)}
    files |= import_files(review, ids)
    names = (f"{platform}-{name}" for platform in _PLATFORMS for name in _IMPORT_FILES)
    others = [Path(folder) / name for name in names if name not in files]
    write_folder(Path(folder), files, kept=others)
    if earlier := [path.name for path in others if path.exists()]:
        _log.warning("Not of this review, and left as they were: %s.", ", ".join(earlier))
