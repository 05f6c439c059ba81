import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickworth.text.stopwords import stop_words
from clickworth.text.tokens import clauses


@pytest.mark.parametrize(
    "word", ["USB-C", "4K", "2.5", "10,000", "AT&T", "men's", "C++", "C#", "Node.js", "1/2", "größe", "बीमा"]
)
def test_a_word_stays_whole(word):
    assert clauses(f"one {word} two") == [["one", word, "two"]]


def test_punctuation_and_lines_end_a_clause():
    assert clauses("oak desks, pine beds - sale\nnew (in)") == [
        ["oak", "desks"],
        ["pine", "beds"],
        ["sale"],
        ["new"],
        ["in"],
    ]


def test_typography_makes_no_difference():
    assert clauses("Acme™ men’s\xa0ﬁt\xadted cafe\u0301 USB‑C") == [
        ["Acme", "men's", "fitted", "café", "USB-C"]
    ]


def test_addresses_are_left_out():
    assert clauses("mail me@example.com or see (https://example.com/a-b) today") == [
        ["mail"],
        ["or", "see"],
        ["today"],
    ]


def test_encoded_data_is_left_out():
    assert clauses(f"oak {'QUJD' * 50} desk") == [["oak"], ["desk"]]


def test_an_elided_article_is_a_word_of_its_own():
    assert clauses("l'hôtel d’Anne", "fr") == [["l", "hôtel", "d", "Anne"]]


@given(st.text())
def test_words_are_never_empty_and_hold_no_space(text):
    assert all(word.split() == [word] for clause in clauses(text) for word in clause)


def test_shopping_words_are_not_stop_words():
    assert stop_words("en").isdisjoint(["best", "free", "new", "home", "system", "buy", "online", "top"])


@pytest.mark.parametrize(
    ("language", "word"),
    [("de", "und"), ("es", "para"), ("fr", "avec"), ("pt", "não"), ("pl", "oraz"), ("no", "og")],
)
def test_each_language_has_its_own_stop_words(language, word):
    assert word in stop_words(language) - stop_words("en")


def test_an_unknown_language_has_no_stop_words():
    assert stop_words("xx") == frozenset()
