"""One job, from its record to its outcome. The server runs this module as a process."""

import logging
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager, nullcontext
from importlib import import_module
from pathlib import Path

from clickworth.errors import ClickworthError
from clickworth.runtime import send_notes_to, tune_process
from clickworth.storage import link_or_copy
from clickworth.web.forms import Form
from clickworth.web.jobs import Job
from clickworth.web.processes import ALLOW_PRIVATE_URLS, end_with_server
from clickworth.web.records import (
    Outcome,
    Record,
)
from clickworth.web.store import JobStore
from clickworth.web.tasks.work import Work
from clickworth.web.wording import in_fields, with_likely_cause

_FAULT = "This is a fault in clickworth, not in your files. Please report it, with the server's log."


def perform(store: JobStore, job: Job) -> None:
    record = job.record()
    form, inputs = record.form(), dict[str, Path]()
    try:
        with _among_inputs(store, job, record) as inputs, _noting(Work(store, job, form, inputs)) as work:
            import_module(f"clickworth.web.tasks.{record.kind}").run(form, work)
            work.save()
    except ClickworthError as error:
        job.end(Outcome(state="failed", error=with_likely_cause(_worded(error, job, form), form, inputs)))
    except Exception:
        job.end(Outcome(state="failed", error=_FAULT))
        raise
    else:
        job.end(Outcome(state="done", title=None if form.title else work.title))


def _worded(error: ClickworthError, job: Job, form: Form) -> str:
    return in_fields(str(error).replace(f"{job.data}{os.sep}", ""), type(form))


@contextmanager
def _among_inputs(store: JobStore, job: Job, record: Record) -> Iterator[dict[str, Path]]:
    """Work in a folder that holds the uploads, so that messages and results call them by their own names."""
    folder, inputs = job.folder / "inputs", dict[str, Path]()
    folder.mkdir()
    for number, upload in enumerate(record.uploads, 1):
        name = f"#{number} {upload.name}" if (folder / upload.name).exists() else upload.name
        link_or_copy(store.uploads.path(upload.id), folder / name)
        inputs[upload.id] = Path(name)
    try:
        with chdir(folder):
            yield inputs
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _noting(work: Work) -> Iterator[Work]:
    log = logging.getLogger("clickworth")
    before = log.handlers, log.propagate, log.level
    send_notes_to(work)
    try:
        yield work
    finally:
        log.handlers, log.propagate = before[:2]
        log.setLevel(before[2])


def main(data: str, id: str, server: str, *options: str) -> None:
    tune_process()
    from clickworth.pages.guard import public_only

    end_with_server(int(server))
    store = JobStore(Path(data))
    with nullcontext() if ALLOW_PRIVATE_URLS in options else public_only():
        perform(store, store.job(id))


if __name__ == "__main__":
    main(*sys.argv[1:])
