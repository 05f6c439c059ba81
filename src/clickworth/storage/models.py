"""The one format for saved models.

A model is a folder. `model.json` holds its kind, format version and settings, and names the file of arrays
that belongs to it. That file is named after its content and written first, so replacing `model.json`
switches a reader from one whole model to the next. Checksums in both files show any damage.
"""

import io
import json
import os
import time
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib.format import read_array
from numpy.typing import NDArray

from clickworth.errors import ClickworthError, check_version
from clickworth.storage.writes import PARTIAL, digest, staged, write_atomically, writing

MAX_MODEL_BYTES = 4_000_000_000
MAX_MANIFEST_BYTES = 100_000_000
_MANIFEST = "model.json"
_ARRAYS = "arrays-*.npz"
_REMEDY = "Restore it or fit the model again."
_ABANDONED_SECONDS = 3600
# What a damaged archive, or a damaged header of an array in it, can raise.
_DAMAGE = (
    OSError,
    ValueError,
    EOFError,
    RuntimeError,
    SyntaxError,
    TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


@dataclass(frozen=True)
class Stored:
    """A model as it lies on disk. Text and other blobs travel as `uint8` arrays."""

    version: int
    settings: dict[str, Any]
    arrays: Mapping[str, NDArray[Any]]


def _is_model(path: str | Path) -> bool:
    return (Path(path) / _MANIFEST).is_file()


def check_model_target(folder: str | Path, kind: str) -> None:
    """Refuse a place that holds anything but a model of this kind. Call it before a long fit, too."""
    folder = Path(folder)
    if _is_model(folder):
        _manifest(folder, kind)
    elif folder.is_file() or any(not (p.match(_ARRAYS) or p.match(PARTIAL)) for p in folder.glob("*")):
        raise ClickworthError(f"{folder} exists and is not a clickworth model. Name a new or empty folder.")


def save_model(folder: str | Path, kind: str, model: Stored, *, compress: bool = False) -> None:
    """Save a model into a new folder, or over an older model of its kind, in one step."""
    folder = Path(folder)
    check_model_target(folder, kind)
    _check_size(sum(array.nbytes for array in model.arrays.values()), folder)
    previous = _manifest(folder, kind)["arrays"] if _is_model(folder) else None
    buffer = io.BytesIO()
    (np.savez_compressed if compress else np.savez)(buffer, allow_pickle=False, **model.arrays)
    content = buffer.getvalue()
    name = _ARRAYS.replace("*", digest(content))
    manifest = {"format": f"clickworth/{kind}", "version": model.version, "arrays": name}
    manifest |= {"checksum": _checksum(name, model.settings), "settings": model.settings}
    text = json.dumps(manifest, indent=1, allow_nan=False)
    with staged(folder / _MANIFEST, f"{text}\n".encode()) as partial, writing(folder):
        write_atomically(folder / name, content)
        partial.replace(folder / _MANIFEST)
    for path in (*folder.glob(_ARRAYS), *folder.glob(PARTIAL)):
        with suppress(OSError):  # a fresh file may be another process's, which is saving too
            is_stale = path.name == previous or time.time() - path.stat().st_mtime > _ABANDONED_SECONDS
            if is_stale and path.name != name:
                path.unlink()


def _checksum(arrays: str, settings: dict[str, Any]) -> str:
    """Hash the manifest's values, whatever the layout of its file."""
    values = json.loads(json.dumps([arrays, settings]), parse_int=float)
    return digest(json.dumps(values, sort_keys=True).encode())


def _check_size(size: int, folder: Path) -> None:
    if size > MAX_MODEL_BYTES:
        raise ClickworthError(
            f"{folder} is larger than the limit of {MAX_MODEL_BYTES // 10**6:,} MB for a model."
        )


def load_model(folder: str | Path, kind: str, newest_version: int) -> Stored:
    """Read a saved model, and refuse one that is damaged, of another kind or from a later release."""
    folder = Path(folder)
    manifest = _manifest(folder, kind)
    check_version(folder, manifest["version"], newest_version)
    if manifest.get("checksum") not in (None, _checksum(manifest["arrays"], manifest["settings"])):
        raise ClickworthError(f"{folder} is damaged: {_MANIFEST} has been changed. {_REMEDY}")
    try:
        return Stored(manifest["version"], manifest["settings"], _arrays(folder / manifest["arrays"]))
    except (*_DAMAGE, MemoryError) as error:
        if _manifest(folder, kind) != manifest:  # replaced while it was being read
            return load_model(folder, kind, newest_version)
        fault = "does not fit in memory" if isinstance(error, MemoryError) else "cannot be read"
        raise ClickworthError(f"{folder} is damaged: {manifest['arrays']} {fault}. {_REMEDY}") from error


def _arrays(path: Path) -> dict[str, NDArray[Any]]:
    arrays = {}
    with zipfile.ZipFile(path) as archive:
        _check_size(sum(entry.file_size for entry in archive.infolist()), path.parent)
        for entry in archive.infolist():
            with archive.open(entry) as file:
                arrays[entry.filename.removesuffix(".npy")] = read_array(file, allow_pickle=False)
                if file.read(1):  # the archive checks an entry only when it has been read to its end
                    raise ValueError("an array is longer than its header says")
    return arrays


def _manifest(folder: Path, kind: str) -> dict[str, Any]:
    try:
        with (folder / _MANIFEST).open("rb") as file:
            manifest = json.loads(file.read(min(os.fstat(file.fileno()).st_size, MAX_MANIFEST_BYTES)))
    except (OSError, ValueError, RecursionError) as error:
        raise ClickworthError(f"{folder} is not a saved model: it has no readable {_MANIFEST}.") from error
    match manifest:
        case {"format": str(found), "version": int(), "arrays": str(name), "settings": dict()} if Path(
            name
        ).name == name and Path(name).match(_ARRAYS):
            if found != f"clickworth/{kind}":
                raise ClickworthError(f"{folder} holds a {found} model, not a {kind} model.")
            return dict(manifest)
    raise ClickworthError(f"{folder / _MANIFEST} was not written by clickworth.")
