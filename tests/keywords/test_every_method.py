"""What holds whichever method is chosen."""

import subprocess
import sys
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clickworth.errors import ClickworthError
from clickworth.keywords import Keyword, excluder, extract_keywords
from clickworth.keywords.extract import CLASSIC_METHODS, METHODS
from clickworth.keywords.keyword import locate
from clickworth.pages import Heading, Page, Product, parse_text
from clickworth.text.phrases import words

every_method = pytest.mark.parametrize("method", METHODS)
SHOP = """Oak standing desks with free shipping
Our oak standing desks have quiet motors and a steel frame. Free shipping on every standing desk.
Add a monitor arm, a cable tray or an office chair. Shipping boxes are recycled. Free shipping returns."""


def texts(text, method, top=50, **options):
    return [keyword.text for keyword in extract_keywords(parse_text(text), method=method, top=top, **options)]


@every_method
def test_digits_and_hyphens_survive(method):
    found = {text.removesuffix("s") for text in texts("Shop 4K monitors and USB-C docks", method)}
    assert {"4k monitor", "usb-c dock"} <= found


@every_method
def test_no_phrase_is_glued_across_a_dropped_word(method):
    found = texts("We rent a van to move furniture", method)
    assert any("furniture" in text or "van" in text for text in found)
    assert not any("van move " in f"{text} " for text in found)


@every_method
def test_real_words_come_out(method):
    text = "Insurance policies for moving companies"
    found = [k.text for k in extract_keywords(parse_text(text), method=method) if not k.expanded]
    assert "insurance policies" in found and any("moving companies" in text for text in found)
    assert set(words(" ".join(found))).isdisjoint(["insur", "polici", "compani"])


@every_method
def test_an_exclusion_of_several_words_still_leaves_enough(method):
    assert any("free shipping" in text for text in texts(SHOP, method, top=200))
    found = texts(SHOP, method, top=5, exclude=["free shipping", "desk"])
    assert len(found) == 5
    assert not any({"free", "shipping"} <= set(words(text)) or "desk" in words(text) for text in found)


@pytest.mark.parametrize("method", ["prose", *CLASSIC_METHODS])
def test_a_product_named_after_3000_words_is_found(method):
    filler = "It is what we do here, and it is all there for you as it has always been.\n" * 200
    assert "espresso grinder" in texts(filler + "Try the espresso grinder. " * 3, method, top=20)


@every_method
@pytest.mark.parametrize(
    ("text", "name"), [("我们出售升降桌和办公椅。", "Chinese"), ("昇降デスクを売っています。", "Japanese")]
)
def test_a_language_without_spaces_is_named(method, text, name):
    with pytest.raises(ClickworthError, match=name):
        texts(text, method)


@every_method
def test_no_keywords_is_an_error(method):
    with pytest.raises(ClickworthError, match="gives no keywords"):
        texts("It is what it is.", method)


@every_method
def test_german_text_gets_german_keywords(method):
    text = "Die Wärmepumpe für das Haus. Wir liefern die Wärmepumpen und eine Solaranlage mit der Montage."
    found = texts(text, method, top=10)
    assert any("wärmepumpe" in text for text in found)
    assert {"die", "das", "und", "wir"}.isdisjoint(found)


@every_method
@settings(max_examples=15)
@given(
    st.lists(st.sampled_from([*SHOP.split(), "\n", "4K", "½", "İ", "x", "-"]), max_size=40), st.integers(1, 9)
)
def test_keywords_are_distinct_sorted_and_repeatable(method, parts, top):
    page = Page("page", "Oak desks. " + " ".join(parts))
    found = extract_keywords(page, method=method, top=top)
    assert 0 < len({keyword.text for keyword in found}) == len(found) <= top
    assert all(first.score >= second.score >= 0 for first, second in pairwise(found))
    assert extract_keywords(page, method=method, top=top) == found


@pytest.mark.parametrize(
    ("phrase", "excluded"),
    [
        ("desks with Free Shipping", True),
        ("ships free", True),
        ("shipping boxes", False),
        ("freezer shipping", False),
    ],
)
def test_an_exclusion_needs_all_its_words(phrase, excluded):
    assert excluder("free shipping")(phrase) is excluded


def test_keywords_say_where_their_words_are():
    page = Page(
        "page",
        "Solid oak. Quiet motors.",
        url="https://example.com/standing-desks",
        title="Standing desk",
        headings=(Heading(2, "Motors"),),
        products=(Product("Lift 2", brand="Acme"),),
    )
    found = locate([Keyword(text, 1) for text in ("standing desks", "quiet motor", "acme oak", "sofa")], page)
    assert [keyword.found_in for keyword in found] == [("title", "url"), ("body",), ("product", "body"), ()]


def test_importing_the_package_loads_no_methods_libraries():
    code = (
        "import sys, clickworth.keywords; print(*{'sklearn', 'gensim', 'wordfreq', 'nltk'} & {*sys.modules})"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""
