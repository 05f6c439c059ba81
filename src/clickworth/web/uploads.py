"""Users' files, each in a folder of its own under a name that cannot lead anywhere else."""

import re
import secrets
import shutil
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from pydantic import BaseModel

from clickworth.errors import ClickworthError
from clickworth.web.errors import NotFound
from clickworth.web.limits import UNUSED_UPLOAD_HOURS

SUFFIXES = (
    "html htm xhtml mhtml mht webarchive warc txt md markdown "
    "csv tsv xlsx xlsm xls ods parquet json jsonl ndjson"
).split()
_NAME = re.compile(rf"(?is)(.*)(\.(?:{'|'.join(SUFFIXES)})(?:\.gz)?)")
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\w|lpt\w) *(\.|$)")  # no file's name on Windows
_STEM_LENGTH = 50
_ARRIVING = ".arriving"


class Upload(BaseModel):
    id: str
    name: str
    size: int


def new_id() -> str:
    return secrets.token_hex(8)


def safe_name(name: str) -> str:
    """Jobs run among their files, so no name may be a path, or that of something that Python would import."""
    if not (match := _NAME.fullmatch(name.strip())):
        raise ClickworthError(
            f"{name[:80]!r} is not a kind of file that clickworth reads. Save a page as .html "
            "(in your browser: Save Page As), and a table as .csv or .xlsx."
        )
    stem = re.sub(r"[^\w .,()+&-]", "_", match[1])[-_STEM_LENGTH:].strip(" .")
    return f"{'_' if _DEVICE.match(stem) else ''}{stem or 'file'}{match[2]}"


@dataclass(frozen=True)
class Uploads:
    folder: Path

    @contextmanager
    def receiving(self, id: str, name: str) -> Iterator[BinaryIO]:
        """A file to write, which takes its name only once it is whole."""
        target = self.folder / id / safe_name(name)
        target.parent.mkdir()
        try:
            with target.with_name(_ARRIVING).open("xb") as file:
                yield file
            target.with_name(_ARRIVING).rename(target)
        except BaseException:
            self.delete(id)
            raise

    def copy(self, path: Path) -> Upload:
        id = new_id()
        with path.open("rb") as source, self.receiving(id, path.name) as file:
            shutil.copyfileobj(source, file)
        return self.get(id)

    def path(self, id: str) -> Path:
        for path in (self.folder / id).glob("[!.]*"):
            return path
        raise NotFound("One of the files is no longer here. Remove it from the form, and add it again.")

    def get(self, id: str) -> Upload:
        path = self.path(id)
        return Upload(id=id, name=path.name, size=path.stat().st_size)

    def delete(self, id: str) -> None:
        shutil.rmtree(self.folder / id, ignore_errors=True)

    def sweep(self, used: Collection[str]) -> None:
        """Delete what was uploaded a while ago and never used."""
        oldest = time.time() - UNUSED_UPLOAD_HOURS * 3600
        for folder in self.folder.iterdir():
            if folder.name not in used and folder.stat().st_mtime < oldest:
                self.delete(folder.name)
