"""Everything that the web page keeps in the data folder: jobs with their results, and their uploads."""

import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from filelock import FileLock
from pydantic import BaseModel

from clickworth.errors import ClickworthError, Message
from clickworth.web.errors import Busy, Conflict, NotFound
from clickworth.web.forms import ID_PATTERN, INDEX_PATTERN, Form
from clickworth.web.jobs import Job, is_held
from clickworth.web.limits import MOST_UNFINISHED_JOBS
from clickworth.web.records import Record, Summary
from clickworth.web.uploads import Upload, Uploads, new_id

T = TypeVar("T")
_TITLE_LENGTH = 120


class Choice(BaseModel):
    """An index or a model that another job can use."""

    id: str
    title: str
    created: datetime | None = None


class JobStore:
    def __init__(self, data: Path, in_use: Iterable[Path] = ()) -> None:
        """`in_use` are the models and indexes that the server's configuration names."""
        self._in_use = [path.resolve() for path in in_use]
        self.data = data.absolute()
        self.uploads = Uploads(self.data / "uploads")

    def prepare(self) -> None:
        """Uploads and results hold personal data, so they are their owner's alone."""
        try:
            for name in ("jobs", "uploads", "locks"):
                (self.data / name).mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise ClickworthError(
                f"Cannot keep files in {self.data}: {error.strerror}. Set `data` to another folder."
            ) from error

    def job(self, id: str) -> Job:
        return Job(self.data, id)

    def lock(self, name: str) -> FileLock:
        return FileLock(self.data / "locks" / name, thread_local=False)

    @contextmanager
    def new_job(self, form: Form) -> Iterator[Job]:
        """A job that counts as alive until the block ends."""
        self.prepare()
        job = self.job(new_id())
        with job.lock():
            with self.lock("store"):
                if len(self._unfinished()) >= MOST_UNFINISHED_JOBS:
                    raise Busy(f"{MOST_UNFINISHED_JOBS} jobs are unfinished. Wait for one, or cancel one.")
                uploads = [self.uploads.get(id) for id in form.uploads()]
                contacts = [self.uploads.path(id) for id in form.contact_uploads()]
                request = form.model_dump(exclude_unset=True)
                title = form.title or _title(form, uploads)
                job.begin(
                    Record(
                        kind=form.kind,
                        title=title,
                        created=datetime.now(UTC),
                        request=request,
                        uploads=uploads,
                    )
                )
                self._hand_over(contacts, job)
            yield job

    def _hand_over(self, contacts: list[Path], job: Job) -> None:
        """Move files of contact details from the uploads to the job's inputs, which go when it ends."""
        for path in contacts:
            (job.inputs / path.parent.name).mkdir(parents=True)
            shutil.copyfile(path, job.inputs / path.parent.name / path.name)
            if path.parent.name not in self._used_uploads():
                self.uploads.delete(path.parent.name)

    def is_next(self, job: Job) -> bool:
        """Whether no job of its length has waited longer."""
        with suppress(NotFound):
            own, waiting = (
                job.record(),
                (other for other in self._unfinished() if not other.notes_path.exists()),
            )
            rivals = (record for record in map(Job.record, waiting) if record.created < own.created)
            return all(rival.form().is_long() != own.form().is_long() for rival in rivals)
        return False

    def summaries(self, kind: str | None = None) -> list[Summary]:
        """The newest first."""
        found = [summary for summary in self._each(Job.summary) if kind in (None, summary.kind)]
        return sorted(found, key=lambda summary: summary.created, reverse=True)

    def delete(self, job: Job) -> None:
        """With the uploads that no other job uses. If it is running, its runner notices and stops it."""
        with self.lock("store"):
            if not job.exists():
                raise NotFound("This result is not here. It may have been deleted already.")
            if any(path.is_relative_to(job.folder.resolve()) for path in self._in_use):
                raise Conflict(
                    "The server's configuration uses this, and the server could not start without it. "
                    "Ask whoever runs it to change that first."
                )
            before = self._used_uploads()
            (job.folder / "job.json").unlink()
            for id in before - self._used_uploads():
                self.uploads.delete(id)
        self.clear(job)

    def clear(self, job: Job) -> None:
        shutil.rmtree(job.folder, ignore_errors=True)
        for lock in (self.data / "locks").glob(f"{job.id}.*"):
            with suppress(OSError):  # gone, or on Windows still held
                lock.unlink()

    def delete_upload(self, id: str) -> None:
        with self.lock("store"):
            self.uploads.path(id)
            if id in self._used_uploads():
                raise Conflict("A result was made from this file. Delete that, and the file goes too.")
            self.uploads.delete(id)

    def sweep(self) -> None:
        """Delete what interrupted jobs and deletions left, and old uploads that surely no job uses."""
        with self.lock("store"), suppress(FileNotFoundError, NotFound):
            for job in self.jobs():
                if not job.exists():
                    self.clear(job)
                elif not is_held(job.lock()):
                    job.clean_up()
            self.uploads.sweep({upload.id for job in self.jobs() for upload in job.record().uploads})

    def indexes(self) -> list[Choice]:
        """Those built on the page, and those that someone with a terminal put under `indexes`."""
        built = [_choice(job) for job in self.summaries("index") if job.state == "done"]
        placed = [path.name for path in sorted((self.data / "indexes").glob("*")) if path.is_dir()]
        return built + [Choice(id=name, title=name) for name in placed if re.fullmatch(INDEX_PATTERN, name)]

    def models(self, kind: str) -> list[Choice]:
        """List the finished jobs of a kind that made a model."""
        done = (job for job in self.summaries(kind) if job.state == "done")
        return [_choice(job) for job in done if (self.job(job.id).folder / "model").is_dir()]

    def index_folder(self, id: str, field: str) -> Path:
        for folder in (self.job(id).folder / "index", self.data / "indexes" / id):
            if folder.is_dir():
                return folder
        raise NotFound(Message(f"The index has been deleted. Choose another in {{@{field}}}, or build one."))

    def model_folder(self, id: str, field: str = "model") -> Path:
        if not (folder := self.job(id).folder / "model").is_dir():
            raise NotFound(Message(f"The model has been deleted. Choose another in {{@{field}}}."))
        return folder

    def jobs(self) -> list[Job]:
        """All that have a folder, in no order."""
        folders = (self.data / "jobs").glob("*")
        return [self.job(folder.name) for folder in folders if re.fullmatch(ID_PATTERN, folder.name)]

    def _unfinished(self) -> list[Job]:
        return [job for job in self.jobs() if job.is_alive()]

    def _each(self, read: Callable[[Job], T]) -> Iterator[T]:
        for job in self.jobs():
            with suppress(NotFound):
                yield read(job)

    def _used_uploads(self) -> set[str]:
        return {upload.id for record in self._each(Job.record) for upload in record.uploads}


def _choice(job: Summary) -> Choice:
    return Choice(id=job.id, title=job.title, created=job.created)


def _title(form: Form, uploads: list[Upload]) -> str:
    """After the first things that the user gave."""
    typed = [text for name in ("urls", "phrases", "headlines") for text in getattr(form, name, [])]
    typed += [arm.headline for arm in getattr(form, "arms", [])]
    names: list[str] = typed or [upload.name for upload in uploads] or ["Untitled"]
    names = list(dict.fromkeys(name.partition("\t")[0] for name in names))
    return names[0][:_TITLE_LENGTH] + (f" and {len(names) - 1:,} more" if names[1:] else "")
