"""Writing a set of files into a folder without destroying anything that clickworth did not write there."""

import hashlib
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

from filelock import FileLock

from clickworth.errors import ClickworthError
from clickworth.storage import remove_partials, staged, write_atomically, writing

_RECORD, _LOCK = ".clickworth-files", ".clickworth-lock"
_RECORD_HEADING = "clickworth/files 1"


def check_folder(folder: Path, names: Iterable[str], absorbed: Iterable[Path] = ()) -> None:
    """Refuse if one of these files is there and is not, byte for byte, what clickworth wrote.

    The `absorbed` files have been read into what replaces them, so their edits are not lost.
    """
    try:
        if folder.exists() and not folder.is_dir():
            raise ClickworthError(f"{folder} is a file. Name a folder.")
        written = _recorded(folder) | _digests(p for p in absorbed if p.parent.resolve() == folder.resolve())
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


def write_folder(
    folder: Path, files: Mapping[str, bytes], absorbed: Iterable[Path] = (), kept: Iterable[Path] = ()
) -> None:
    """Old and new files never lie side by side. A .json file, the source of the others, is never absent.

    The `kept` files, if they are clickworth's, stay on record as such. Simultaneous writers take turns.
    """
    absorbed = list(absorbed)
    check_folder(folder, ())
    if not (folder / _LOCK).exists():  # a folder that is refused gets no lock
        check_folder(folder, files, absorbed)
    with writing(folder), FileLock(folder / _LOCK):
        check_folder(folder, files, absorbed)
        _replace_files(folder, files, kept)


def _replace_files(folder: Path, files: Mapping[str, bytes], kept: Iterable[Path]) -> None:
    digests = {_digest(content) for content in files.values()} | (_digests(kept) & _recorded(folder))
    paths = [folder / name for name in sorted(files, key=lambda name: not name.endswith(".json"))]
    for path in (*paths, folder / _RECORD):
        remove_partials(path)
    with ExitStack() as stack:
        # All that needs room on the disk comes first.
        ready = {path: stack.enter_context(staged(path, files[path.name])) for path in paths}
        ready[folder / _RECORD] = stack.enter_context(staged(folder / _RECORD, _record(digests)))
        # Both generations are on record while the files change, so an interrupted run can be repeated.
        write_atomically(folder / _RECORD, _record(digests | _recorded(folder)))
        _check_unlocked(paths)
        for path in paths[1:]:
            path.unlink(missing_ok=True)
        for path, partial in ready.items():
            partial.replace(path)


def _check_unlocked(paths: Iterable[Path]) -> None:
    """Windows will not replace a file that is open in a spreadsheet, nor let it be opened for writing."""
    for path in filter(Path.exists, paths):
        with writing(path):
            path.open("ab").close()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _digests(paths: Iterable[Path]) -> set[str]:
    return {_digest(path.read_bytes()) for path in paths if path.is_file()}


def _recorded(folder: Path) -> set[str]:
    record = folder / _RECORD
    return set(record.read_text("ascii", errors="replace").splitlines()[1:]) if record.is_file() else set()


def _record(digests: set[str]) -> bytes:
    return "\n".join([_RECORD_HEADING, *sorted(digests), ""]).encode()
