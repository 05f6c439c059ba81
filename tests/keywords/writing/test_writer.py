"""The shipped writer on synthetic pages."""

import logging
import tomllib
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clickworth.keywords import extract_keywords
from clickworth.keywords.evaluation import mark, summarise
from clickworth.keywords.labels import Labels
from clickworth.keywords.writing import write_keywords
from clickworth.keywords.writing.judge import Judge, shipped_judge
from clickworth.pages import Heading, Page, Product
from clickworth.text.phrases import close_variant, words

ROWS = tomllib.loads(Path(__file__).with_name("pages.toml").read_text("utf-8"))["page"]


def page_of(row):
    first, *rest = row["text"].splitlines()
    headings = (Heading(1, first), *(Heading(2, line) for line in rest if line.istitle()))
    return Page(
        row["url"], row["text"], "en", row["url"], row["title"], row["description"], headings=headings
    )


PAGES = PEST, MOUSE, DIVORCE, SOFTWARE, SOCKS, ROOFS = list(map(page_of, ROWS))


def texts(page, top=100, **options):
    return [keyword.text for keyword in extract_keywords(page, top=top, method="writer", **options)]


def test_accuracy_stays_above_its_floor():
    marks = [mark(texts(page_of(row)), Labels(row["good"], row["bad"]), 10, close_variant) for row in ROWS]
    figures = summarise(marks)
    assert figures["f1"] >= 48
    assert figures["core"] == 100
    assert figures["wasteful"] == 0


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["good"][0])
def test_fragments_and_broad_words_are_not_likely_to_be_kept(row):
    likely = [keyword.text for keyword in write_keywords(page_of(row)) if keyword.keep_chance >= 0.7]
    assert len(likely) >= 10
    assert set(likely).isdisjoint(row["bad"])


@pytest.mark.parametrize(
    ("page", "name"), [(PEST, "exterminator"), (MOUSE, "ergonomic"), (DIVORCE, "lawyer"), (ROOFS, "roofer")]
)
def test_everyday_names_that_the_page_lacks_appear_and_are_marked(page, name):
    assert name not in page.text.lower()
    found = [keyword for keyword in write_keywords(page)[:30] if name in keyword.text]
    assert found
    assert all(keyword.expanded for keyword in found)


def test_expand_favours_words_that_the_page_lacks():
    plain, expanded = (
        fmean(keyword.expanded for page in PAGES for keyword in write_keywords(page, expand=expand)[:10])
        for expand in (False, True)
    )
    assert expanded > plain + 0.1


def test_no_brand_or_adult_term_can_be_added():
    unwanted = {"ikea", "amazon", "nike", "google", "walmart", "iphone", "sexy", "adult", "jobs", "free"}
    assert shipped_judge().new_words.isdisjoint(unwanted)
    for page in PAGES:
        own = close_variant(f"{page.title} {page.description} {page.text} {page.url}")
        added = close_variant(" ".join(texts(page))) - own
        assert added <= close_variant(" ".join(shipped_judge().new_words))


def test_nothing_is_called_free_that_is_not():
    assert all("inspection" in text for text in texts(PEST) + texts(ROOFS) if "free" in words(text))


@pytest.mark.parametrize("method", ["writer", "landing"])
@pytest.mark.parametrize(
    ("title", "text", "offer", "glued"),
    [
        (
            "Hire a skip to clear rubble",
            "We deliver a skip to remove waste from gardens. Book a trailer to haul timber.",
            "skip",
            ["hire clear", "hire rubble", "skip clear", "timber gardens", "timber book", "software"],
        ),
        (
            "Rent a digger to level lawns",
            "We bring a digger to lift stumps. Order a ladder to paint gutters.",
            "digger",
            ["rent level", "rent lawns", "gutters order", "stumps ladder", "digger gutters"],
        ),
    ],
)
def test_no_phrase_is_glued_across_dropped_words(method, title, text, offer, glued):
    page = Page("page", f"{title}\n{text}", title=title, headings=(Heading(1, title),))
    found = [keyword.text for keyword in extract_keywords(page, top=20, method=method)]
    assert any(offer in text for text in found[:3])
    assert [text for text in found if any(phrase in text for phrase in glued)] == []


@pytest.mark.parametrize(
    ("title", "text", "wanted"),
    [
        ("Made to measure blinds", "Roller, Roman and Venetian styles. Kitchen ranges.", "roman blinds"),
        ("Ready to assemble sheds", "Wooden and metal kits. Garden storage in a week.", "wooden sheds"),
    ],
)
def test_a_name_with_to_in_it_is_no_purpose(title, text, wanted):
    assert wanted in texts(Page("page", f"{title}\n{text}", title=title, headings=(Heading(1, title),)), 15)


def test_a_town_in_the_title_goes_with_a_purpose():
    heading = "Book an engineer to repair boilers"
    text = f"{heading}\nGas Safe engineers in Leeds, with same day emergency call-outs."
    page = Page("page", text, title="Hartley Heating, Leeds", headings=(Heading(1, heading),))
    assert "boiler repair leeds" in texts(page, 5)


def test_a_product_of_a_feed_gets_the_writers_keywords_by_default():
    name = "Cedar barrel sauna"
    page = Page(
        "feed", f"{name}\nSeats four, with an electric heater.", title=name, products=(Product(name),)
    )
    assert [keyword.text for keyword in extract_keywords(page, top=100)] == texts(page)
    assert texts(page)[0] in {"cedar barrel sauna", "barrel sauna"}


def test_another_language_gets_the_quick_ranker_and_a_note_on_expand(caplog):
    page = Page("seite", "Wir liefern Wärmepumpen.", "de")
    with caplog.at_level(logging.WARNING):
        assert texts(page, expand=True) == [k.text for k in extract_keywords(page, method="landing")]
    assert "only English" in caplog.text


def test_a_saved_judge_is_the_same(tmp_path):
    shipped_judge().save(tmp_path / "judge")
    loaded = Judge.load(tmp_path / "judge")
    assert loaded.new_words == shipped_judge().new_words
    assert (loaded.kept.weights[0] == shipped_judge().kept.weights[0]).all()


PIECES = [*SOCKS.text.split()[:25], *"\n | - & . , 4K 2.5 l' #1 free İ ½ \0 men's .NET C++ 桌".split(" ")]


@settings(max_examples=30)
@pytest.mark.filterwarnings("error")
@given(*(st.lists(st.sampled_from(PIECES), max_size=size).map(" ".join) for size in (25, 4)))
def test_any_page_gives_distinct_keywords_in_order(text, title):
    keywords = write_keywords(Page("page", text, title=title))
    assert len({close_variant(keyword.text) for keyword in keywords}) == len(keywords)
    assert all(1 >= first.score >= second.score >= 0 for first, second in pairwise(keywords))


def test_a_written_keyword_keeps_its_words_leading_dot():
    title = ".NET training courses"
    page = page_of(
        {
            "url": "https://school.example/",
            "title": title,
            "description": "",
            "text": f"{title}\nOur .NET training covers ASP.NET and runs online.",
        }
    )
    found = [word for keyword in extract_keywords(page, method="writer") for word in keyword.text.split()]
    assert ".net" in found
    assert "net" not in found
