"""A user's file as bytes or text, within a size limit."""

import gzip
import zlib
from pathlib import Path

from clickworth.errors import ClickworthError

MAX_TABLE_BYTES = 2_000_000_000
# What spreadsheets and ad platforms write. Rarer code pages would win ties on short files.
_ENCODINGS = (
    "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252 cp1250 cp1251 cp1254 cp932 gb18030".split()
)


def suffix_of(path: Path) -> str:
    """The lower-case suffix, looking through `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_bytes(path: Path, limit: int = MAX_TABLE_BYTES) -> bytes:
    """The file's content, unpacked if its name ends in `.gz`."""
    too_large = ClickworthError(f"{path} is larger than the limit of {limit // 10**6:,} MB.")
    content = bytearray()
    try:
        if path.stat().st_size > limit:
            raise too_large
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            while chunk := file.read(1 << 20):
                content += chunk
                if len(content) > limit:
                    raise too_large
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ClickworthError(f"{path} is not a whole gzip file. Download or pack it again.") from error
    except OSError as error:
        raise ClickworthError(f"Cannot read {path}: {error.strerror}.") from error
    return bytes(content)


def decode(content: bytes, source: str) -> str:
    # Not charset-normalizer, which takes some short UTF-8 files for another encoding.
    from chardet import detect

    encoding = detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)["encoding"]
    try:
        return content.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        raise ClickworthError(f"{source} is not text in a usual encoding. Save it as UTF-8.") from error
