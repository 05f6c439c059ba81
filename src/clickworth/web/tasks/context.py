"""What a running job reads its files from, and leaves its notes and results with."""

import json
import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from clickworth.errors import ClickworthError, Message, worded
from clickworth.storage import write_atomically
from clickworth.web.forms import Form
from clickworth.web.jobs import Job
from clickworth.web.limits import MOST_NOTES, SHOWN_ROWS
from clickworth.web.records import Level, Note, Result, Rows
from clickworth.web.store import JobStore

if TYPE_CHECKING:
    import polars as pl

_NOTE_LENGTH = 2000
_NOTED_SHARE = 0.01


class JobContext(logging.Handler):
    """As a log handler, it turns what the library says into the job's notes."""

    def __init__(self, store: JobStore, job: Job, form: Form, inputs: dict[str, Path]) -> None:
        super().__init__()
        self.store, self.job, self.title = store, job, form.title
        self._inputs, self._result = inputs, Result()
        self._notes, self._share = Counter[Level](), 0.0
        self.field_names: dict[str, str] = {}
        """The form's field for each of the library's that has another name."""
        job.notes_path.touch()

    def paths(self, uploads: Sequence[str]) -> list[Path]:
        return [self._inputs[upload] for upload in uploads]

    def worded(self, said: object) -> str:
        """Write out a message, with its fields in backticks. The page shows those by their labels."""
        text = worded(said, lambda field: f"`{self.field_names.get(field, field)}`")
        return text.replace(f"{self.job.data}{os.sep}", "")

    def emit(self, record: logging.LogRecord) -> None:
        # A note that names a field asks for a decision, so it stands above the result with the warnings.
        is_advice = isinstance(record.msg, Message) and record.msg.fields
        level: Level = "warning" if is_advice or record.levelno >= logging.WARNING else "info"
        self._notes[level] += 1
        if self._notes[level] <= MOST_NOTES:
            self._note(level, self.worded(record))

    def step(self, text: str) -> None:
        self._note("step", text)

    def pages_read(self, done: int, total: int) -> None:
        if (share := min(done / max(total, 1), 1)) >= self._share + _NOTED_SHARE:
            self._share = share
            self._note("progress", f"{done:,} of up to {total:,} pages", share)

    def _note(self, level: Level, text: str, share: float | None = None) -> None:
        note = Note(level=level, text=text[:_NOTE_LENGTH], share=share)
        with self.job.notes_path.open("a", encoding="ascii") as file:
            file.write(json.dumps(note.model_dump()) + "\n")

    @contextmanager
    def checking(self) -> Iterator[None]:
        """A result that cannot be checked is still a result, which says why."""
        try:
            yield
        except ClickworthError as error:
            self.facts(unchecked=self.worded(error))

    def facts(self, **facts: object) -> None:
        self._result.facts.update(facts)

    def table(self, name: str, frame: "pl.DataFrame") -> None:
        """Keep a table's first rows in the result, and all of them as a CSV file."""
        from clickworth.tables import csv_bytes

        self._result.tables[name] = Rows(total=frame.height, rows=frame.head(SHOWN_ROWS).to_dicts())
        write_atomically(self.file(f"{name}.csv"), csv_bytes(frame, bom=True))

    def file(self, name: str) -> Path:
        """Say where to write a file that the user can download."""
        return self.job.files / name

    def save(self) -> None:
        self._result.files = sorted(path.name for path in self.job.files.glob("*"))
        write_atomically(self.job.result_path, self._result.model_dump_json().encode())
