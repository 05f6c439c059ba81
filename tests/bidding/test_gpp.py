"""Strings marked as the IAB's are test vectors of its reference library, iabgpp-es."""

from base64 import urlsafe_b64encode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickworth.bidding.openrtb.gpp import allows

# The IAB's string with every section at its defaults: 2, and 5 to 22.
HEADER, *SECTIONS = (
    "DBACOdM~CPSG_8APSG_8AAAAAAENAACAAAAAAAAAAAAAAAAAAAAA.QAAA.IAAA"
    "~BPSG_8APSG_8AAAAAAENAACAAAAAAAAAAAAAAAAAAA.YAAAAAAAAAA~1---~BAAAAAAAAABA.QA~BAAAAABA.QA~BAAAABA"
    "~BAAAAEA.QA~BAAAAAQA~BAAAAAEA.QA~BAAAAABA~BAAAAABA.QA~BAAAAAABAA.QA~BAAAAAQA.QA~BAAAAAABAA.QA"
    "~BAAAAAQA.QA~BAAAAAQA.QA~BAAAAABA.QA~BAAAAAAAQA.QA~BAAAAAQA.QA"
).split("~")
DEFAULTS = dict(zip([2, *range(5, 23)], SECTIONS, strict=True))
SALE_OPT_OUT = dict.fromkeys(range(8, 23), 3) | {7: 6, 11: 4, 18: 4}
ALPHABET = urlsafe_b64encode(int("".join(f"{n:06b}" for n in range(64)), 2).to_bytes(48)).decode()


def with_field(section, place, value):
    """The IAB's string, with one two-bit field of one section changed."""
    bits = "".join(f"{ALPHABET.index(char):06b}" for char in DEFAULTS[section].partition(".")[0])
    bits = f"{bits[: 6 + 2 * place]}{value:02b}{bits[8 + 2 * place :]}"
    core = "".join(ALPHABET[int(bits[start : start + 6], 2)] for start in range(0, len(bits), 6))
    return "~".join([HEADER, *(DEFAULTS | {section: core}).values()])


@pytest.mark.parametrize("section", SALE_OPT_OUT)
def test_each_section_has_its_opt_outs_and_its_last_field_where_the_iab_puts_them(section):
    sale = SALE_OPT_OUT[section]
    for place in (sale, sale + 1):
        assert [allows(with_field(section, place, n), [section]) for n in range(4)] == [
            True,
            False,
            True,
            False,
        ]
    # The one field that is set by default, MspaCoveredTransaction, comes two before service provider mode.
    bits = "".join(f"{ALPHABET.index(char):06b}" for char in DEFAULTS[section].partition(".")[0][1:])
    mode = bits.index("1") // 2 + 2
    assert [allows(with_field(section, mode, n), [section]) for n in (1, 2)] == [False, True]
    assert allows(with_field(section, sale, 1), [6])


@pytest.mark.parametrize(
    ("text", "sections", "expected"),
    [
        ("DBABLA~BVQqAAAAAgA.QA", [7], True),  # the IAB's, as are the next five
        ("DBABLA~BAAAAAAAAQA.QA", [], True),
        ("DBABLA~BAAAAAABEQA.QA", [7], False),  # a known child, in version 1's fields
        ("DBABLA~BAAAAAAAAQRA.QA", [7], False),  # and in version 2's
        ("DBABTA~1YYN", [6], False),
        ("DBAA", [], True),
        ("DBABTA~1YNN", [6], True),
        ("DBABLA~BVQqAAAAAgA.YA", [7], False),  # Global Privacy Control
        ("DBABLA~BVQqAAAAAgA.YA", [-1], True),
        ("DBABLA~BVQqAAAAAgA.YA", [0], False),
        ("DBABLA~BVQqAAAAAgA.QA", [8], False),
        ("DBABLA~BVQqAAAA", [7], False),
        ("DBABLA~DVQqAAAAAgA", [7], False),
        ("DBABLA", [7], False),
        ("~".join([HEADER, *SECTIONS]), [2], False),
        ("", [7], False),
        ("${GPP_STRING}", [], False),
    ],
)
def test_what_a_string_allows(text, sections, expected):
    assert allows(text, sections) is expected


@given(st.text("DBAL_-Qg~.é", max_size=40), st.sampled_from(["", "DBAB", "DBABLA~", "DB__"]))
def test_a_damaged_string_never_raises_or_allows_a_section_that_it_lacks(rest, start):
    assert not allows(start + rest, [99])
