"""A job as it lies on disk, where every server worker and the job's own process see the same thing.

`job.json` is written once, at the start, and `outcome.json` at the end. In between, whoever looks after the
job holds its lock, so a job with neither an outcome nor a held lock was cut off.
"""

import json
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from filelock import BaseFileLock, FileLock, Timeout

from clickworth.storage import write_atomically
from clickworth.web.errors import Conflict, NotFound
from clickworth.web.records import (
    VERSION,
    Completion,
    Note,
    Record,
    Status,
    Summary,
    Versioned,
)

S = TypeVar("S", bound=Versioned)
_RECORDS = ("job.json", "outcome.json", "notes.jsonl", "title.txt")
INTERRUPTED = "The server stopped before this was finished. Run it again."


def is_held(lock: BaseFileLock) -> bool:
    try:
        with lock.acquire(blocking=False):
            return False
    except Timeout:
        return True


@dataclass(frozen=True)
class Job:
    data: Path
    id: str

    @property
    def folder(self) -> Path:
        return self.data / "jobs" / self.id

    @property
    def notes_path(self) -> Path:
        """It exists once the job has its turn."""
        return self.folder / "notes.jsonl"

    @property
    def result_path(self) -> Path:
        return self.folder / "result.json"

    @property
    def files(self) -> Path:
        return self.folder / "files"

    @property
    def inputs(self) -> Path:
        """It holds the job's files while that runs."""
        return self.folder / "inputs"

    def lock(self, purpose: str = "alive") -> BaseFileLock:
        return FileLock(self.data / "locks" / f"{self.id}.{purpose}", thread_local=False)

    def exists(self) -> bool:
        return (self.folder / "job.json").exists()

    def is_over(self) -> bool:
        return (self.folder / "outcome.json").exists() or not self.exists()

    def is_alive(self) -> bool:
        return not self.is_over() and is_held(self.lock())

    def begin(self, record: Record) -> None:
        write_atomically(self.folder / "job.json", record.model_dump_json().encode())

    def end(self, completion: Completion) -> None:
        """Record how the job ended, unless it has ended already."""
        if not self.is_over():
            write_atomically(self.folder / "outcome.json", completion.model_dump_json().encode())

    def rename(self, title: str) -> None:
        self.record()
        write_atomically(self.folder / "title.txt", title.encode())

    def clean_up(self) -> None:
        """Once its process has ended, delete the inputs, and whatever a job that did not finish had made."""
        with suppress(NotFound, FileNotFoundError):
            if (completion := self.completion()) is None:
                return
            for path in self.folder.iterdir():
                if path == self.inputs or not (completion.state == "done" or path.name in _RECORDS):
                    shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink(missing_ok=True)

    def record(self) -> Record:
        return self._read("job.json", Record)

    def completion(self) -> Completion | None:
        if not self.is_alive():
            self.end(Completion(state="interrupted", error=INTERRUPTED))
        return self._read("outcome.json", Completion) if self.is_over() else None

    def finished(self) -> "Job":
        if (state := self.summary().state) != "done":
            raise Conflict(f"This job has no result: its state is {state}. /api/jobs/{self.id} says more.")
        return self

    def summary(self) -> Summary:
        return Summary(**self._status())

    def status(self) -> Status:
        return Status(**self._status(), notes=self._notes())

    def _status(self) -> dict[str, Any]:
        record, completion, renamed = self.record(), self.completion(), self.folder / "title.txt"
        title = (completion and completion.title) or record.title
        unfinished = "running" if self.notes_path.exists() else "waiting"
        return dict(record) | {
            "id": self.id,
            "title": renamed.read_text("utf-8") if renamed.exists() else title,
            "about": record.about(),
            "state": completion.state if completion else unfinished,
            "error": completion and completion.error,
        }

    def _notes(self) -> list[Note]:
        try:
            *whole_lines, _ = self.notes_path.read_bytes().split(b"\n")
        except FileNotFoundError:
            return []
        return [Note.model_validate_json(line) for line in whole_lines]

    def _read(self, name: str, shape: type[S]) -> S:
        try:
            stored = json.loads((self.folder / name).read_bytes())
            if stored["version"] > VERSION:
                raise NotFound("This result was saved by a newer clickworth. Upgrade to open it.")
            return shape.model_validate(stored)
        except FileNotFoundError as error:
            raise NotFound("This result is not here. It may have been deleted: make a new one.") from error
        except (ValueError, KeyError, TypeError) as error:
            raise NotFound("This result is damaged. Delete it, and make a new one.") from error
