"""Writing a set of files into a folder without destroying anything that clickworth did not write there."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from clickworth.errors import ClickworthError
from clickworth.storage import write_atomically

_RECORD = ".clickworth-files"
_RECORD_HEADING = "clickworth/files 1"


def check_folder(folder: Path, names: Iterable[str]) -> None:
    """Refuse if one of these files is there and is not, byte for byte, what clickworth wrote."""
    try:
        if folder.exists() and not folder.is_dir():
            raise ClickworthError(f"{folder} is a file. Name a folder for the plan.")
        written = _recorded(folder)
        foreign = [path for name in names if _is_foreign(path := folder / name, written)]
    except OSError as error:
        raise ClickworthError(f"Cannot use {folder}: {error.strerror}. Name another folder.") from error
    if foreign:
        raise ClickworthError(
            f"{foreign[0]} is not clickworth's, or has been edited since. Move it, or name another folder."
        )


def _is_foreign(path: Path, written: set[str]) -> bool:
    is_ours = path.is_file() and _digest(path.read_bytes()) in written
    return path.is_symlink() or (path.exists() and not is_ours)


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    check_folder(folder, files)
    digests = {_digest(content) for content in files.values()}
    # Both generations are on record while the files change, so an interrupted run can be repeated.
    _record(folder, digests | _recorded(folder))
    for name, content in files.items():
        write_atomically(folder / name, content)
    _record(folder, digests)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _recorded(folder: Path) -> set[str]:
    record = folder / _RECORD
    return set(record.read_text("ascii", errors="replace").splitlines()[1:]) if record.is_file() else set()


def _record(folder: Path, digests: set[str]) -> None:
    write_atomically(folder / _RECORD, "\n".join([_RECORD_HEADING, *sorted(digests), ""]).encode())
