import gzip
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickworth.storage.unpacking import Unpacker, unpacked


@given(st.binary(max_size=50), st.integers(0, 200), st.integers(1, 64), st.integers(1, 64))
def test_any_pieces_unpack_to_the_same_content_in_bounded_blocks(unit, times, piece, block):
    content, unpacker = unit * times, Unpacker(block)
    packed = gzip.compress(content)
    blocks = [b for at in range(0, len(packed), piece) for b in unpacker.blocks(packed[at : at + piece])]
    unpacker.finish()
    assert b"".join(blocks) == content
    assert all(len(b) <= block for b in blocks)


def test_unpacking_stops_just_past_the_limit():
    assert len(unpacked(gzip.compress(bytes(5_000_000)), limit=1000)) == 1001


def test_a_stream_that_ends_early_is_an_error():
    with pytest.raises(zlib.error):
        unpacked(gzip.compress(b"standing desks")[:-4], limit=1000)
