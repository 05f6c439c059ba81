import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickworth.text.languages import stop_words
from clickworth.text.tokens import clauses, lower_case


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


@pytest.mark.parametrize("word", [".NET", ".Net", "ASP.NET", ".com", ".308", "لپ\u200cتاپ", "ශ්\u200dරී"])
def test_dots_and_joiners_that_belong_to_a_word_stay(word):
    assert clauses(f"{word} one {word} two") == [[word, "one", word, "two"]]


def test_a_misplaced_full_stop_still_ends_the_sentence():
    assert clauses("oak desks .We deliver...fast") == [["oak", "desks"], ["We", "deliver"], ["fast"]]


def test_a_joiner_that_joins_nothing_is_dropped():
    assert clauses("Auf\u200clage \u200c\u200c لپ\u200c \u200cتاپ") == [["Auflage", "لپ", "تاپ"]]


@pytest.mark.parametrize(
    ("written", "lower"),
    [
        ("İZMİR HALI YIKAMA", "izmir halı yıkama"),
        ("IŞIK HALI", "ışık halı"),
        ("KOLTUK YIKAMA FİYATLARI", "koltuk yıkama fiyatları"),
        ("Isparta KAPISI", "ısparta kapısı"),
        ("IKEA IPHONE WIFI Instagram", "ikea iphone wifi instagram"),
        ("BILGISAYAR", "bilgisayar"),
    ],
)
def test_turkish_capitals_lower_as_they_were_meant(written, lower):
    assert lower_case(written, "tr") == lower
