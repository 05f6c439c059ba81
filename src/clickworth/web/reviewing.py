"""A kept review: its changes, the ticks and the import files. This runs in the background process."""

from dataclasses import dataclass, replace

import msgspec

from clickworth.errors import ClickworthError, check_version
from clickworth.review.changes import Change
from clickworth.review.files import change_files
from clickworth.review.result import Review
from clickworth.storage import write_atomically
from clickworth.web.errors import NotFound
from clickworth.web.jobs import Job
from clickworth.web.review_forms import ReviewEdit, ReviewView, ShownChange

_VERSION = 1


@dataclass(frozen=True)
class _Saved:
    changes: tuple[Change, ...]
    platforms: frozenset[str]
    currency: str | None
    ticked: frozenset[str]
    revision: int = 1
    version: int = _VERSION


def save(job: Job, review: Review) -> None:
    """Keep a new review, with its recommended changes ticked."""
    ticked = frozenset(change.id for change in review.chosen())
    _write(job, _Saved(review.changes, review.platforms, review.currency, ticked))


def view(job: Job) -> bytes:
    return _view(_load(job))


def edit(job: Job, change: ReviewEdit) -> bytes:
    with job.lock("edit"):
        saved = _load(job)
        if unknown := set(change.tick) - {each.id for each in saved.changes if not each.by_hand}:
            raise ClickworthError(f"This review has no change {min(unknown)[:40]!r} that a file can make.")
        ticked = saved.ticked.difference(change.untick).union(change.tick)
        _write(job, saved := replace(saved, ticked=ticked, revision=saved.revision + 1))
    return _view(saved)


def export(job: Job, name: str) -> bytes:
    if name not in (files := _files(_load(job))):
        raise NotFound(f"This review has no such file. It has: {', '.join(files)}.")
    return files[name]


def _files(saved: _Saved) -> dict[str, bytes]:
    return change_files([c for c in saved.changes if c.id in saved.ticked], saved.platforms, saved.currency)


def _write(job: Job, saved: _Saved) -> None:
    write_atomically(job.folder / "review.json", msgspec.json.encode(saved, enc_hook=lambda n: n.item()))


def _load(job: Job) -> _Saved:
    try:
        content = msgspec.json.decode((job.folder / "review.json").read_bytes())
    except FileNotFoundError as error:
        raise NotFound("There is no such review. It may have been deleted: make a new one.") from error
    check_version("This review", content["version"], _VERSION)
    return msgspec.convert(content, _Saved)


def _view(saved: _Saved) -> bytes:
    changes = [
        ShownChange.model_validate(
            vars(change)
            | {"id": change.id, "ticked": change.id in saved.ticked}
            | {"places": [str(place) for place in change.places if str(place)]}
        )
        for change in saved.changes
    ]
    shown = ReviewView(
        revision=saved.revision, currency=saved.currency, changes=changes, files=list(_files(saved))
    )
    return shown.model_dump_json().encode()
