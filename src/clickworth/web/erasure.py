"""Erasing people from the live store, and from all that the web page keeps."""

import logging
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from clickworth.live import VisitorStore
from clickworth.storage import write_atomically
from clickworth.tables import Column, csv_bytes, read_table
from clickworth.visitors.events.parts import mentioned
from clickworth.web.errors import NotFound
from clickworth.web.jobs import Job
from clickworth.web.records import CUSTOMER_LIST, Result
from clickworth.web.store import JobStore

log = logging.getLogger(__name__)

_WITHOUT_IDS = ("index", "customers", "conversions")


def erase_everywhere(visitors: VisitorStore, data: Path, ids: Sequence[str]) -> list[str]:
    """Erase people from the store, and from the results in `data`. Returns the ids that went."""
    erased = visitors.erase(*ids)
    return sorted({*erased, *erase_from_results(JobStore(data), {*ids, *erased})})


def erase_from_results(store: JobStore, ids: Collection[str]) -> set[str]:
    """Take people's rows out of stored tables, and return the ids that were found.

    An upload that names one of them is deleted. So is an unfinished job that rests on it, and a result in
    which their rows cannot be told by id: an index, a customer list or offline conversions.
    """
    records, found, named_in = {}, set[str](), set[str]()
    for job in store.jobs():
        with suppress(NotFound):
            records[job] = job.record()
    columns = {
        upload.id: record.request.get("columns", {})
        for record in records.values()
        for upload in record.uploads
    }
    for path in store.uploads.folder.glob("*/[!.]*"):
        if named := mentioned(path, ids, columns.get(path.parent.name, {})):
            found |= named
            named_in.add(path.parent.name)
    for job, record in records.items():
        rests_on_them = any(upload.id in named_in for upload in record.uploads)
        with suppress(NotFound, FileNotFoundError):  # deleted meanwhile
            if rests_on_them and (record.kind in _WITHOUT_IDS or not job.is_over()):
                store.delete(job)
                log.warning(
                    "Deleted %r, which was made from an erased visitor's events. Make it again.", record.title
                )
            else:
                found |= _erase_rows(job, ids)
    for upload in named_in:  # last, so that after a failure they still lead to their jobs
        store.uploads.delete(upload)
    return found


def _erase_rows(job: Job, ids: Collection[str]) -> set[str]:
    found, totals = set[str](), {}
    for path in [*job.files.glob("*.csv"), *job.folder.glob("*.csv")]:
        if (table := _table_of_people(path)) is None or not (
            is_theirs := table["user_id"].is_in(list(ids))
        ).any():
            continue
        found.update(table["user_id"].filter(is_theirs))
        write_atomically(path, csv_bytes(table.filter(~is_theirs), bom=path.read_bytes().startswith(b"\xef")))
        totals[path.stem] = table.height - int(is_theirs.sum())
    if totals and job.result_path.exists():
        result = Result.model_validate_json(job.result_path.read_bytes())
        (job.files / CUSTOMER_LIST).unlink(missing_ok=True)
        result.files = [name for name in result.files if name != CUSTOMER_LIST]
        for name, shown in result.tables.items():
            shown.rows = [row for row in shown.rows if row.get("user_id") not in ids]
            shown.total = totals.get(name, shown.total)
        write_atomically(job.result_path, result.model_dump_json().encode())
    return found


def _table_of_people(path: Path) -> pl.DataFrame | None:
    """One of our own CSV files, as text, if it has a column of visitors."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        headers = file.readline().rstrip().split(",")
    return (
        read_table(path, list(map(Column, headers))).frame.select(headers) if "user_id" in headers else None
    )
