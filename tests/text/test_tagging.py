import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickworth.text.tagging import is_english_word, lemma, tag
from clickworth.text.tokens import clauses


@pytest.mark.parametrize(
    ("language", "word", "base"),
    [
        ("en", "Policies", "policy"),
        ("de", "Häuser", "haus"),
        ("fr", "chevaux", "cheval"),
        ("xx", "Abc", "abc"),
    ],
)
def test_lemma(language, word, base):
    assert lemma(word, language) == base


@pytest.mark.parametrize(
    ("language", "text", "tags"),
    [
        ("en", "We rent a van to move furniture", "FVFNFVN"),
        ("en", "the rent of a van", "FNFFN"),
        ("en", "Shop 4K monitors", "VNN"),
        ("en", "a coffee shop", "FNN"),
        ("en", "machine learning for IT teams", "NNFNN"),
        ("en", "a heated blanket", "FAN"),
        ("en", "the blanket was heated", "FNFD"),
        ("de", "die Kosten einer modernen Heizung sinken", "FNFANV"),
        ("es", "comprar rápidamente muebles para hogar", "VRNFN"),
        ("fr", "choisir une machine à laver", "VFNFN"),
    ],
)
def test_neighbours_settle_the_part_of_speech(language, text, tags):
    assert tag(text.split(), language) == tags


def test_names_are_not_ordinary_words():
    assert is_english_word("desk")
    assert not is_english_word("geico")


@given(st.text(), st.sampled_from(["en", "de", "fr", "xx"]))
def test_every_word_gets_one_tag(text, language):
    assert all(len(tag(clause, language)) == len(clause) for clause in clauses(text, language))
