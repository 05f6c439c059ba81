"""The checker, and drafts from a file."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickworth import ClickworthError, plan_campaign
from clickworth.campaign.drafts.checker import Checker

INSURER = """Get a free auto insurance quote in 5 minutes.
Save up to 20% when you bundle home and auto.
Plans start at $29 a month.
Rated 4.8 out of 5 by 12,400 drivers.
We are one of the largest insurers in Ohio, licensed since 1987.
We do not sell motorcycle insurance.
Our car insurance comes with extra wide roadside cover. Extra wide roadside cover is for every car.
Acme vs Globex: drivers switch from Globex every day.
Make a claim online."""


@pytest.fixture(scope="module")
def checker(make_offer):
    return Checker(make_offer(["car insurance"], INSURER, title="Car Insurance in Ohio | Acme"))


@pytest.mark.parametrize(
    "line",
    [
        "Free Auto Insurance Quote",
        "Get a Quote in 5 Minutes",
        "Bundle and Save Up to 20%",
        "Plans From $29 a Month",
        "Over 12,000 Drivers",
        "Licensed Since 1987",
        "Ohio Car Insurance Options",
    ],
)
def test_what_the_page_says_may_be_reworded(checker, line):
    assert checker.problem(line, "headline") is None


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("Free Auto Insurance", "does not offer auto insurance free"),
        ("Save 20% on Car Insurance", "leaves out a condition"),
        ("Plans From $29", "leaves out a condition"),
        ("Plans From $19 a Month", "does not give $19"),
        ("Over 50,000 Drivers", "does not give 50,000"),
        ("Ohio's Largest Insurer", '"largest"'),
        ("Award-Winning Insurance", '"award"'),
        ("Motorcycle Insurance", "denies it"),
        ("No Deductible", "does not rule out"),
        ("Pet Dental Cover", "does not say"),
        ("Explore Globex", "another brand"),
        ("Car INSURANCE", "capitals"),
        ("Get a Quote!", "exclamation"),
        ("Call 555-010-0199", "phone number"),
        ("-20% When You Bundle", "formula"),
        ("Get a Free Auto Insurance Quote", "at most 30"),
    ],
)
def test_a_line_is_dropped_with_its_reason(checker, line, reason):
    assert reason in checker.problem(line, "headline")


@pytest.mark.parametrize(
    "keyword", ["globex", "car insurance claim", "cover", "motorcycle insurance", "yoga mats"]
)
def test_a_keyword_that_would_waste_money_is_dropped(checker, keyword):
    assert checker.problem(keyword, "keyword")


@pytest.mark.parametrize(
    "keyword",
    ["free auto insurance", "best car insurance cost", "car insurance for rent", "insurance insurance"],
)
def test_a_search_that_no_buyer_of_this_would_type_is_dropped(checker, keyword):
    assert checker.problem(keyword, "keyword")


@pytest.mark.parametrize(
    "keyword",
    ["cheap car insurance", "free auto insurance quote", "auto insurance quotes", "globex alternative"],
)
def test_a_buyers_search_is_kept(checker, keyword):
    assert checker.problem(keyword, "keyword") is None


def test_a_line_shows_the_text_that_backs_it(checker):
    assert checker.line("Plans From $29 a Month", "file").backing == ("Plans start at $29 a month.",)


@given(st.integers(30, 999))
def test_no_other_price_passes(checker, price):
    assert checker.problem(f"Plans From ${price} a Month", "headline")


def test_a_draft_is_checked_and_the_built_in_writer_fills_the_rest(desks, tmp_path):
    draft = {"Keywords": ["Oak Standing Desk"], "headlines": ["Desks Built to Order", "Half Price This Week"]}
    (tmp_path / "draft.json").write_text(f"Here you are:\n```json\n{json.dumps(draft)}\n```", "utf-16")
    plan = plan_campaign(desks, draft=tmp_path / "draft.json")
    [group] = plan.groups
    assert [keyword.text for keyword in group.keywords] == ["oak standing desk"]
    assert "Desks Built to Order" in group.ad.headlines
    assert len(group.ad.headlines) >= 10
    assert len(group.ad.descriptions) >= 3
    assert [each.text for each in plan.pages.dropped if each.writer == "file"] == ["Half Price This Week"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"headlines": ["a",', "not JSON"),
        ('{"headlines": "Oak Desks"}', "must be a list"),
        ('{"titles": ["Oak Desks"]}', "holds no draft"),
        ('[{"page": "other.html", "headlines": ["Oak Desks"]}]', "not a page of this plan"),
        ("[" * 100_000, "not JSON"),
    ],
    ids=["cut off", "no list", "no known list", "another page", "nested"],
)
def test_a_broken_draft_names_its_fault(desks, tmp_path, content, message):
    (tmp_path / "draft.json").write_text(content)
    with pytest.raises(ClickworthError, match=message):
        plan_campaign(desks, draft=tmp_path / "draft.json")


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("Free shipping for Collectors!", "Free Shipping"),
        ("Free mug available. Order in the next 5 minutes to get a free mug.", "Free Mug"),
        ("Acme vs. traditional in-office therapy", "In-Office Therapy"),
        ("Walk in on most Saturdays.", "Walk In Every Saturday"),
    ],
)
def test_what_holds_for_some_or_for_others_is_not_promised(make_offer, text, line):
    assert Checker(make_offer(["therapy"], text, title="Therapy")).problem(line, "headline")
