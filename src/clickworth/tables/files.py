"""A user's file as bytes or text: whole, within a size limit, or a block at a time."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from clickworth.errors import ClickworthError
from clickworth.storage.unpacking import is_packed

PART_BYTES = 16_000_000
MAX_TABLE_BYTES = 2_000_000_000
MAX_TABLE_ROWS = 25_000_000
MAX_ROW_CHARACTERS = 50_000_000
# Logs shrink to a fiftieth at best. Only a file of one repeated line comes near this.
MAX_PACKING, _ANY_PACKING_BYTES = 250, 30_000_000
_BLOCK_LINES = 500_000
# What spreadsheets and ad platforms write. Rarer code pages would win ties on short files.
_CODE_PAGES = "cp1252 cp1250 cp1251 cp1254 mac-roman cp932 gb18030"
_ENCODINGS = f"ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 {_CODE_PAGES}".split()


def suffix_of(path: Path) -> str:
    """The lower-case suffix, looking through `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def too_large(source: object, limit: int) -> ClickworthError:
    """Make the error for an input past its limit."""
    return ClickworthError(f"{source} is larger than the limit of {limit // 10**6:,} MB.")


def byte_blocks(path: Path) -> Iterator[bytes]:
    """The file's content, unpacked if it is gzip. Browsers unpack downloads without renaming them."""
    try:
        with path.open("rb") as file:
            packed = is_packed(file.peek(2))
            content = gzip.GzipFile(fileobj=file) if packed else file
            while block := content.read(PART_BYTES):
                if (
                    packed
                    and file.seekable()
                    and content.tell() > max(MAX_PACKING * file.tell(), _ANY_PACKING_BYTES)
                ):
                    raise ClickworthError(
                        f"{path} unpacks to over {MAX_PACKING} times its size. Unpack it first."
                    )
                yield block
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ClickworthError(f"{path} is not a whole gzip file. Download or pack it again.") from error
    except OSError as error:
        raise ClickworthError(f"Cannot read {path}: {error.strerror}.") from error


def joined(blocks: Iterable[bytes], source: str, limit: int = MAX_TABLE_BYTES) -> bytes:
    """Join blocks of bytes, and stop at the limit."""
    content = io.BytesIO()
    for block in blocks:
        if content.tell() + len(block) > limit:
            raise too_large(source, limit)
        content.write(block)
    return content.getvalue()


def read_bytes(path: Path, limit: int = MAX_TABLE_BYTES) -> bytes:
    """Read a whole file, unpacked if it is gzip, within a limit."""
    return joined(byte_blocks(path), str(path), limit)


def _encoding(content: bytes) -> str:
    # Not charset-normalizer, which takes some short UTF-8 files for another encoding.
    from chardet import detect

    return detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)["encoding"] or "utf-8"


def decode(content: bytes, source: str) -> str:
    """Turn bytes into text, in whichever usual encoding they are."""
    return "".join(text_blocks([content], source))


def text_blocks(blocks: Iterable[bytes], source: str) -> Iterator[str]:
    """Text in which every line ends in "\\n". The first block that is not all ASCII shows the encoding."""
    encoding, line_ends = "", io.IncrementalNewlineDecoder(None, translate=True)
    decoder = codecs.getincrementaldecoder("ascii")()
    try:
        for block in blocks:
            if not encoding or (encoding == "ascii" and not block.isascii()):
                encoding = _encoding(block)
                decoder = codecs.getincrementaldecoder(encoding)()
            text = line_ends.decode(decoder.decode(block))
            yield text.lstrip("\ufeff").replace("\n\ufeff", "\n")  # joined files have several marks
        yield line_ends.decode(decoder.decode(b"", final=True), final=True)
    except UnicodeError as error:
        raise ClickworthError(f"{source} is not text in a usual encoding. Save it as UTF-8.") from error


def line_blocks(blocks: Iterable[str], source: str) -> Iterator[str]:
    """The same text, cut only after a line's end. A short file is one block."""
    text = ""
    for block in chain.from_iterable(map(_of_bounded_lines, blocks)):
        if end := text.rfind("\n") + 1:
            lines, text = text[:end], text[end:]
            yield lines
        check_row_length(text, source)
        text += block
    if text := text.rstrip("\x1a"):  # the end-of-file mark of old Windows programs
        yield text if text.endswith("\n") else f"{text}\n"


def _of_bounded_lines(text: str) -> Iterator[str]:
    """Cut a text into stretches of a bounded number of lines, as even a short row takes memory."""
    step = len(text) // (text.count("\n") // _BLOCK_LINES + 1) + 1
    return (text[start : start + step] for start in range(0, len(text), step))


def check_row_length(text: str, source: str) -> None:
    """Refuse a row that is longer than the limit."""
    if len(text) > MAX_ROW_CHARACTERS:
        raise ClickworthError(
            f"{source} has a row longer than the limit of {MAX_ROW_CHARACTERS // 10**6} million characters."
        )
