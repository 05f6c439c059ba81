from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickworth.platforms.matching import MATCH_TYPES, NegativeIndex, blocks

phrases = st.lists(st.sampled_from(["desk", "desks", "free", "for", "oak", "Oak,"]), max_size=4).map(" ".join)


@pytest.mark.parametrize(
    ("search", "blocked_by"),
    [
        ("Running  Shoes", "Exact Phrase Broad"),
        ("running-shoes", "Exact Phrase Broad"),
        ("blue running shoes", "Phrase Broad"),
        ("shoes running", "Broad"),
        ("running blue shoes", "Broad"),
        ("running shoe", ""),
        ("running shoestring", ""),
    ],
)
def test_each_match_type_blocks_what_the_platforms_block(search, blocked_by):
    assert [match for match in MATCH_TYPES if blocks("running shoes", match, search)] == blocked_by.split()


@given(phrases, st.sampled_from(MATCH_TYPES), phrases)
def test_close_variants_only_ever_block_more(negative, match, search):
    assert blocks(negative, match, search) <= blocks(negative, match, search, variants="en")


@given(st.sets(st.tuples(phrases, st.sampled_from(MATCH_TYPES))), phrases, st.sampled_from([None, "en"]))
def test_the_index_finds_what_trying_every_negative_finds(pairs, search, variants):
    index = NegativeIndex(
        [SimpleNamespace(text=text, match=match) for text, match in pairs], variants=variants
    )
    found = sorted((negative.text, negative.match) for negative in index.blocking(search))
    assert found == sorted(pair for pair in pairs if blocks(*pair, search, variants=variants))
