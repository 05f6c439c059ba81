"""A table that lies in many files, as Spark, Hive and warehouses write it."""

from pathlib import Path
from urllib.parse import unquote

from clickworth.errors import ClickworthError
from clickworth.tables.read import is_table

_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


def is_writers_own(file: Path, folder: Path) -> bool:
    """Tell whether a file is the writing program's own, such as `_SUCCESS` or a copy in `_temporary`."""
    return any(name[0] in "._" for name in file.relative_to(folder).parts)


def table_files(path: Path, what: str) -> list[Path]:
    """The file itself, or the tables in and below a folder. Hive and Athena give theirs no suffix."""
    if not path.is_dir():
        return [path]
    found = (file for file in path.rglob("*") if file.is_file() and not is_writers_own(file, path))
    if files := sorted(file for file in found if is_table(file) or file.suffix in ("", ".gz")):
        return files
    raise ClickworthError(f"{path} holds no {what} (CSV, Excel, JSON Lines or Parquet).")


def partition_values(file: Path) -> dict[str, str | None]:
    """What the folders above a file, such as `event=purchase`, say of all its rows."""
    pairs = (name.partition("=") for name in file.absolute().parent.parts)
    return {key: None if value == _HIVE_NULL else unquote(value) for key, sign, value in pairs if sign}
