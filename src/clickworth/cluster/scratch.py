"""The private folder in which a job keeps its finished parts. Its name says which job that is."""

import hashlib
import logging
import os
import re
import secrets
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from pickle import PicklingError

import polars as pl
from filelock import FileLock, Timeout

from clickworth.cluster.results import Stopped
from clickworth.errors import ClickworthError

_log = logging.getLogger(__name__)

VARIABLE = "CLICKWORTH_SCRATCH"
FOLDERS, FINISHED = ".clickworth-job-*", "*.part"
KEPT_DAYS = 7
_LOCK = "job.lock"
_IMPORTABLE = re.compile(r"(?:[\w-]+/)*\w+\.\w+")
_STOPS = (Stopped, KeyboardInterrupt, SystemExit, GeneratorExit)
"""After these, the same job may get further. The last means that its rows were no longer taken."""


@cache
def release() -> str:
    """Name the code that is running, by a digest: one version number can stand for many commits."""
    return f"clickworth build {_build(Path(__file__).parents[1])} with Polars {pl.__version__}"


def _build(package: Path) -> str:
    """Hash the package's source, alike for a wheel and a checkout whatever its line ends."""
    digest = hashlib.sha256(str(pl.Series(["rows are partitioned by this hash"]).hash()[0]).encode())
    files = (
        path.relative_to(package) for name in ("*.py", "*.toml", "model.json") for path in package.rglob(name)
    )
    for name in sorted(map(Path.as_posix, files)):
        if _IMPORTABLE.fullmatch(name):
            digest.update((package / name).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:8]


def job_key(files: Sequence[Path], settings: object) -> str:
    """Name a job after its code, its settings and the state of its input files."""
    import joblib

    stamps = [(str(file.resolve()), _stamp(file)) for file in files]
    try:
        return str(joblib.hash((release(), stamps, settings), "sha1"))[:20]
    except (PicklingError, TypeError, AttributeError):  # such as a lambda, which might do anything next time
        return secrets.token_hex(10)


def _stamp(file: Path) -> tuple[int, int, int]:
    facts = file.stat()
    return facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns


@contextmanager
def scratch(root: Path, key: str) -> Iterator[Path]:
    """Give the job's folder. It is deleted at the end, unless the job stopped with some parts finished."""
    with ExitStack() as locks:
        try:
            root.mkdir(parents=True, exist_ok=True)
            _clear_abandoned(root)
            # The same job may be running twice. The second then works alone.
            folder = _claim(root, key, locks) or _claim(root, secrets.token_hex(10), locks)
        except OSError as error:
            raise ClickworthError(
                f"Cannot keep the job's parts in {root}: {error.strerror}. Set {VARIABLE} to another folder."
            ) from error
        if folder is None:
            raise ClickworthError(
                f"{root} cannot hold a folder that is yours alone. Set {VARIABLE} to another folder."
            )
        is_kept = False
        try:
            yield folder
        except BaseException as error:
            is_kept = isinstance(error, _STOPS) and any(folder.glob(FINISHED))
            if is_kept:
                _log.info("The finished parts are kept in %s. Run the same command to go on.", folder)
            raise
        finally:
            if not is_kept:
                locks.close()
                _delete(folder)


def _claim(root: Path, key: str, locks: ExitStack) -> Path | None:
    folder = root / FOLDERS.replace("*", key)
    folder.mkdir(mode=0o700, exist_ok=True)
    if _is_private(folder):
        with suppress(Timeout):
            locks.enter_context(FileLock(folder / _LOCK, timeout=0, thread_local=False))
            return folder
    return None


def _is_private(folder: Path) -> bool:
    facts = folder.lstat()
    return os.name != "posix" or (facts.st_uid == os.getuid() and not facts.st_mode & 0o077)


def _clear_abandoned(root: Path) -> None:
    for folder in root.glob(FOLDERS):
        with suppress(OSError):  # another's, in use, or gone meanwhile
            if _is_private(folder) and time.time() - folder.stat().st_mtime > KEPT_DAYS * 86_400:
                with FileLock(folder / _LOCK, timeout=0):
                    pass
                _delete(folder)


def _delete(folder: Path) -> None:
    """Delete a folder, renaming it first so that busy workers cannot add to it."""
    with suppress(OSError):
        folder = folder.rename(folder.with_name(FOLDERS.replace("*", secrets.token_hex(10))))
    shutil.rmtree(folder, ignore_errors=True)
