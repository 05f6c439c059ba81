"""Writes that a crash or a full disk cannot leave half done."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from clickworth.errors import ClickworthError

PARTIAL = ".clickworth-*.partial"


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Name `path` and the cause if the system refuses a write."""
    try:
        yield
    except OSError as error:
        raise ClickworthError(f"Cannot write {path}: {error.strerror or error}.") from error


def partial_beside(path: Path) -> Path:
    """A new hidden name for work on `path`."""
    return path.parent / PARTIAL.replace("*", f"{digest(os.fsencode(path.name))}-{secrets.token_hex(6)}")


def remove_partials(path: Path) -> None:
    """Free the room that killed writers of `path` took. One that is still at work will fail."""
    for partial in path.parent.glob(PARTIAL.replace("*", f"{digest(os.fsencode(path.name))}-*")):
        with suppress(OSError):
            shutil.rmtree(partial) if partial.is_dir() else partial.unlink()


def digest(content: bytes) -> str:
    """Give a short hash, for use in a file's name."""
    return hashlib.sha256(content).hexdigest()[:16]


def write_atomically(path: Path, content: bytes | Iterable[bytes]) -> None:
    """Replace `path` in one step: a crash or a full disk leaves the old file as it was."""
    with staged(path, content) as partial, writing(path):
        partial.replace(path)


@contextmanager
def staged(path: Path, content: bytes | Iterable[bytes]) -> Iterator[Path]:
    """A hidden file beside `path`, whole and on disk, that is ready to take its place."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = partial_beside(path)
        file = partial.open("xb")
    try:
        with writing(path):
            if path.is_file():
                shutil.copymode(path, partial)
        for block in [content] if isinstance(content, bytes) else content:
            with writing(path):  # not around the loop: a fault in making the content is no fault of the disk
                file.write(block)
        with writing(path):
            file.flush()
            os.fsync(file.fileno())
            file.close()
        yield partial
    finally:
        with suppress(OSError):  # closing tries again to write what did not fit
            file.close()
        partial.unlink(missing_ok=True)


def link_or_copy(file: Path, link: Path) -> None:
    """Make a symbolic link, or a copy where the system allows none."""
    try:
        link.symlink_to(file)
    except OSError:  # Windows lets few users make links
        shutil.copyfile(file, link)
