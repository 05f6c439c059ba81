import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clickworth import Edit, edit_plan, plan_campaign, read_plan, revise_plan
from clickworth.campaign.targeting.place_names import resolve_location
from clickworth.campaign.targeting.places import location_problem
from clickworth.errors import ClickworthError


@pytest.fixture
def planned(tmp_path):
    def plan(title, text, **options):
        page = tmp_path / "page.html"
        page.write_text(
            f'<html lang="en"><title>{title}</title><h1>{title}</h1><p>{text}</p></html>', "utf-8"
        )
        return plan_campaign(page, final_url="https://example.com/page", **options)

    return plan


def places(plan):
    return [location.name for location in plan.area.locations]


def test_a_local_business_runs_around_its_town_with_local_searches(local_plan):
    assert places(local_plan) == ["15 miles around Springfield, Oregon, United States"]
    assert local_plan.location.circles[0].holds(44.05, -123.09)  # Eugene
    enabled = {keyword.text for keyword in local_plan.keywords if not keyword.paused}
    assert {"ac repair near me", "ac repair springfield"} <= enabled


def test_neighbouring_towns_settle_a_common_name(planned):
    plan = planned(
        "Landscaping in Monroe | Greenhollow",
        "Lawn care, patios and tree planting for homeowners in Monroe, Goshen, Chester and Harriman. "
        "Call (845) 555-0142 for a free estimate.",
    )
    assert places(plan) == ["15 miles around Monroe, New York, United States"]


def test_a_brand_that_is_named_like_a_town_is_no_place(planned):
    plan = planned(
        "Osprey Hiking Backpacks | Osprey",
        "Osprey backpacks for day hikes and long trails. Free shipping on all orders. Add to cart.",
    )
    assert places(plan) == ["United States"]
    assert not any(keyword.paused for keyword in plan.keywords)


def test_prices_in_pounds_are_for_the_united_kingdom(planned):
    plan = planned("Merino Wool Socks", "Warm merino wool socks for £12 a pair. Free shipping. Add to cart.")
    assert places(plan) == ["United Kingdom"]


def test_a_hotel_runs_in_all_of_its_own_country(planned):
    plan = planned(
        "Boutique Hotel in Adelaide, South Australia",
        "Quiet hotel rooms in Adelaide, with breakfast. Call us on +61 8 5550 1234 to book your stay.",
    )
    assert places(plan) == ["Australia"]


def test_nothing_runs_nationwide_while_the_place_is_unsettled(planned):
    plan = planned(
        "Emergency Plumber Near You | Drainwell",
        "Your local family-owned plumber for blocked drains and leaks. Licensed and insured. "
        "Call now for a free estimate.",
    )
    plan = edit_plan(plan, Edit(add={"Heaters": ["water heater repair"]}))
    assert "water heater repair" in [keyword.text for keyword in plan.keywords]
    assert all(keyword.paused for keyword in plan.keywords)
    assert not any(keyword.paused for keyword in edit_plan(plan, Edit(location="Norman, OK")).keywords)


def test_locations_repeat_and_each_is_exported(cli, desks, rows, tmp_path):
    typed = ["Romulus, MI", "15 miles around Norman, Oklahoma", "85250", "Ontario, Canada"]
    assert cli("plan", desks, *(f"--location={place}" for place in typed), "-o", tmp_path).code == 0
    exported = rows((tmp_path / "google-ads.csv").read_bytes())
    name = read_plan(tmp_path).name
    assert [row["Location"] for row in exported if "Location" in row and row["Campaign"] == name] == [
        "Romulus, Michigan, United States",
        "(15mi:35.223000:-97.439000)",
        "85250, Arizona, United States",
        "Ontario, Canada",
    ]


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("st louis mo", "St. Louis, Missouri, United States"),
        ("TEXAS", "Texas, United States"),
        ("uk", "United Kingdom"),
        ("München", "Munich, Bavaria, Germany"),
        ("Leeds, UK + 20 km", "20 km around Leeds, England, United Kingdom"),
    ],
)
def test_places_as_people_type_them(typed, name):
    assert resolve_location(typed, "US").name == name


@pytest.mark.parametrize(
    ("typed", "candidate"),
    [
        ("Springfield", "Springfield, Missouri, United States"),
        ("Romulus, Region, United States", "Romulus, Michigan, United States"),
        ("Albuquerqe", "Albuquerque, New Mexico, United States"),
        ("Georgia", "Georgia, United States"),
    ],
)
def test_an_unknown_or_ambiguous_place_is_refused_with_candidates(typed, candidate):
    with pytest.raises(ClickworthError, match=candidate):
        resolve_location(typed, "US")


@settings(max_examples=40, deadline=None)
@given(
    st.lists(
        st.sampled_from(["15 miles", "around", "Paris", ",", "TX", "0", "km", "("]) | st.text(max_size=6)
    )
)
def test_any_text_is_a_place_that_can_be_targeted_or_a_message(parts):
    try:
        location = resolve_location(" ".join(parts), "US")
    except ClickworthError as error:
        assert error.message.fields == ("location",)
    else:
        assert not location_problem(location)


@pytest.mark.parametrize("change", ["location", "prices", "pages"])
def test_a_new_place_prices_or_page_keeps_the_edits(desk_plan, desks, desk_prices, change):
    first, second, *_ = (keyword.text for keyword in desk_plan.keywords)
    edit = Edit(bids={first: 1.23}, untick=[second], add={"Mats": ["desk mat"]}, add_negatives=["ikea"])
    options = {change: {"location": "Leeds, UK", "prices": desk_prices, "pages": desks}[change]}
    plan = revise_plan(edit_plan(desk_plan, edit).to_json().encode(), **options)
    bids = {keyword.text: keyword.bid for keyword in plan.keywords}
    assert (bids[first], second in bids, "desk mat" in bids) == (1.23, False, True)
    assert "ikea" in [negative.text for negative in plan.negatives]


def test_a_chain_with_branches_all_over_is_national(planned):
    towns = "Akron OH|Boulder CO|Albany NY|Amarillo TX|Tacoma WA|Tampa FL|Omaha NE|Boise ID|Reno NV|Tulsa OK"
    branches = "</p><p>".join(f"12 Oak St, {town} 55501" for town in towns.split("|"))
    plan = planned("Emergency Plumber | Drainwell", f"Call now for a local plumber.</p><p>{branches}")
    assert places(plan) == ["United States"]
    assert not any(keyword.paused for keyword in plan.keywords)


@pytest.mark.parametrize(("price", "country"), [("549 GBP", "United Kingdom"), ("549 USD", "United States")])
def test_a_feeds_currency_shows_its_country(price, country):
    text = "A solid oak standing desk with two quiet motors. Free delivery on every standing desk."
    row = {
        "title": "Oak standing desk",
        "description": text,
        "link": "https://example.com/oak",
        "price": price,
    }
    assert places(plan_campaign([row])) == [country]
