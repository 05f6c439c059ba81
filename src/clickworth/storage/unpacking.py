"""Unpacking gzip that others have packed, without letting a small input fill the memory."""

import zlib
from collections.abc import Iterator

_GZIP_MAGIC = b"\x1f\x8b"
_EITHER_HEADER = zlib.MAX_WBITS | 32


def is_packed(content: bytes) -> bool:
    """Tell whether the content starts as gzip does."""
    return content.startswith(_GZIP_MAGIC)


class Unpacker:
    """Unpacks a gzip or zlib stream as it arrives, in bounded blocks, so a caller can stop at its limit.

    Broken data raises `zlib.error`.

    >>> import gzip
    >>> unpacker = Unpacker(block=4)
    >>> list(unpacker.blocks(gzip.compress(b"clickworth")))
    [b'clic', b'kwor', b'th']
    >>> unpacker.finish()
    """

    def __init__(self, block: int = 1 << 18) -> None:
        self._block, self._stream = block, zlib.decompressobj(_EITHER_HEADER)

    def blocks(self, packed: bytes) -> Iterator[bytes]:
        """Unpack the next piece of the data."""
        while block := self._stream.decompress(packed, self._block):
            yield block
            packed = self._stream.unconsumed_tail

    @property
    def has_leftovers(self) -> bool:
        """Whether more data followed the end of the stream."""
        return bool(self._stream.unused_data)

    def finish(self) -> None:
        """Raise `zlib.error` if the data has ended in the middle of the stream."""
        if not self._stream.eof:
            raise zlib.error("the stream ends early")


def unpacked(packed: bytes, limit: int) -> bytes:
    """Unpack whole data, but stop just past `limit` bytes: a longer result means that there was more."""
    unpacker, content = Unpacker(), bytearray()
    for block in unpacker.blocks(packed):
        content += block
        if len(content) > limit:
            return bytes(content[: limit + 1])
    unpacker.finish()
    return bytes(content)
