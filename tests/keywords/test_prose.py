import pytest

from clickworth.keywords import extract_keywords
from clickworth.pages import parse_text

ARTICLE = """Heat pumps in old houses
A heat pump moves warmth from the outside air. We describe a number of different insulation materials, and
show that heat pumps cut carbon emissions in New England. The results are good. The COP rises over time."""


def texts(text, top=20):
    return [keyword.text for keyword in extract_keywords(parse_text(text), top=top)]


def test_the_subject_leads_and_its_forms_count_as_one():
    found = texts(ARTICLE)
    assert found[0] == "heat pumps"
    assert "heat pump" not in found


def test_terms_come_before_everyday_nouns():
    found = texts(ARTICLE)
    terms, everyday = ["carbon emissions", "insulation materials", "cop"], ["number", "results", "time"]
    assert max(map(found.index, terms)) < min(map(found.index, everyday))


def test_a_vague_adjective_goes_unless_it_starts_a_name():
    assert {"insulation materials", "new england"} <= set(texts(ARTICLE))


def test_a_role_and_a_name_are_two_phrases():
    assert set(texts("We met the film producer Ada Stone.")) == {"film producer", "ada stone"}


@pytest.mark.parametrize(
    ("text", "best"),
    [
        ("Los clientes quieren comprar el aceite de oliva en la tienda de la esquina.", "aceite de oliva"),
        ("Il faut choisir un contrat d'assurance pour la maison et les enfants.", "contrat d'assurance"),
        ("Você pode pedir um cartão de crédito com os documentos da sua casa.", "cartão de crédito"),
        ("Die Kunden kaufen jetzt eine Hausratversicherung für das Jahr.", "hausratversicherung"),
    ],
)
def test_other_languages_keep_their_compounds(text, best):
    assert texts(text, top=1) == [best]


def test_a_number_stays_in_a_name_or_a_size_but_not_in_a_date():
    found = texts("We tested the iPhone 15 Pro with a 27 inch monitor on March 3 and for 12 days.")
    assert set(found) == {"iphone 15 pro", "27 inch monitor", "march", "days"}


def test_a_book_is_sampled_from_start_to_end():
    filler = "It is what we do here, and it is all there for you as it has always been.\n"
    ending = (filler * 5 + "Try the espresso grinder.\n") * 100
    assert set(texts(ARTICLE + filler * 10_000 + ending, top=2)) == {"heat pumps", "espresso grinder"}
