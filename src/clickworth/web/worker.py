"""One job, from its record to its completion. The server runs this module as a process."""

import logging
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager, nullcontext
from importlib import import_module
from pathlib import Path

from clickworth.errors import ClickworthError, Message
from clickworth.runtime import send_notes_to, tune_process
from clickworth.storage import link_or_copy
from clickworth.web.forms import Form
from clickworth.web.jobs import Job
from clickworth.web.processes import ALLOW_PRIVATE_URLS, end_with_server
from clickworth.web.records import Completion, Record
from clickworth.web.store import JobStore
from clickworth.web.tasks.context import JobContext

_FAULT = "This is a fault in clickworth, not in your files. Please report it, with the server's log."
_TABLES = {
    "prices": "an export of keywords with their prices",
    "reports": "a report from an ad platform",
    "events": "a log with a visitor, a time and an event on each row",
    "visits": "a log with a person and a page's address on each row",
    "tests": "a table of headlines with their impressions and clicks",
    "customers": "a table with a header for email or phone",
}
_EXPECTED = _TABLES | {"pages": "a saved web page, or a table of pages"}
_OWN_HEADERS = {"table": "table_columns", "visits": "visit_columns", "customers": "customer_columns"}


def perform(store: JobStore, job: Job) -> None:
    """Run a job in this process, and record how it ended."""
    record = job.record()
    form, inputs = record.form(), dict[str, Path]()
    context = JobContext(store, job, form, inputs)
    try:
        with _among_inputs(store, job, record, inputs), _logging_to(context):
            import_module(f"clickworth.web.tasks.{record.kind}").run(form, context)
            context.save()
    except ClickworthError as error:
        job.end(Completion(state="failed", error=_explained(error, form, inputs, context)))
    except Exception:
        job.end(Completion(state="failed", error=_FAULT))
        raise
    else:
        job.end(Completion(state="done", title=None if form.title else context.title))


def _explained(error: ClickworthError, form: Form, inputs: Mapping[str, Path], context: JobContext) -> str:
    """A file that lacks the usual columns is more often in the wrong field than in need of new headers."""
    from clickworth.tables.columns import MissingColumns

    for upload, field in (form.uploads() | dict.fromkeys(form.contact_uploads(), "customers")).items():
        path = inputs.get(upload, Path())
        lacks_columns = isinstance(error, MissingColumns) and error.source == path.name
        if lacks_columns and _OWN_HEADERS.get(field) in type(form).model_fields:
            context.field_names["columns"] = _OWN_HEADERS[field]
        if field in _EXPECTED and (lacks_columns or (field in _TABLES and path.suffix.lower() == ".html")):
            template = (
                f"{{name}} is in {{@{field}}}, but does not look like {{expected}}. "
                "Add the right file there, or name its headers in {@columns}."
            )
            gist = context.worded(Message(template, name=path.name, expected=_EXPECTED[field]))
            return f"{gist}\n\n{context.worded(error)}"
    return context.worded(error)


@contextmanager
def _among_inputs(store: JobStore, job: Job, record: Record, inputs: dict[str, Path]) -> Iterator[None]:
    """Work in a folder that holds the uploads, so that messages and results call them by their own names."""
    job.inputs.mkdir(exist_ok=True)
    paths = {folder.name: next(folder.iterdir()) for folder in job.inputs.iterdir()}  # contact details
    try:
        paths |= {upload.id: store.uploads.path(upload.id) for upload in record.uploads}
        for number, (id, path) in enumerate(paths.items(), 1):
            inputs[id] = Path(f"#{number} {path.name}" if (job.inputs / path.name).exists() else path.name)
            link_or_copy(path, job.inputs / inputs[id])
        with chdir(job.inputs):
            yield
    finally:
        shutil.rmtree(job.inputs, ignore_errors=True)


@contextmanager
def _logging_to(context: JobContext) -> Iterator[None]:
    log = logging.getLogger("clickworth")
    before = log.handlers, log.propagate, log.level
    send_notes_to(context)
    try:
        yield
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
