import pytest

from clickworth.campaign.targeting.locations import choose_location
from clickworth.errors import ClickworthError


@pytest.mark.parametrize(
    ("url", "page", "country"),
    [
        ("https://acme.co.uk/", {"region": "US"}, "GB"),
        ("https://acme.io/", {}, "US"),
        ("https://uk.acme.com/", {}, "GB"),
        ("https://acme.com/en-au/desks", {}, "AU"),
        ("https://acme.com/it/services", {}, "US"),
        ("https://acme.com/ca/san-francisco/", {}, "US"),
        ("https://acme.com/", {"language": "de", "region": "AT"}, "AT"),
        ("https://acme.com/", {"language": "sv"}, "SE"),
    ],
)
def test_the_country_is_read_from_the_page(make_offer, url, page, country):
    assert choose_location([make_offer([], url=url, **page)], None, None).country == country


def test_a_named_country_has_both_platforms_numbers(make_offer):
    location = choose_location([make_offer([])], "usa", None)
    assert (location.name, location.google_id, location.microsoft_id) == ("United States", 2840, 190)


def test_a_town_never_takes_its_countrys_numbers(make_offer):
    location = choose_location([make_offer([])], "Austin,Texas, US", None)
    assert (location.name, location.google_id, location.microsoft_id) == (
        "Austin, Texas, United States",
        None,
        None,
    )


@pytest.mark.parametrize("given", ["Los Angeles, CA", "Atlanta, Georgia", "Narnia", ""])
def test_an_unclear_place_is_refused(make_offer, given):
    with pytest.raises(ClickworthError, match="names no country"):
        choose_location([make_offer([])], given, None)


def test_markets_are_not_merged(make_offer):
    offers = [make_offer([], url="https://acme.co.uk/"), make_offer([], url="https://acme.de/")]
    with pytest.raises(ClickworthError, match="both United Kingdom and Germany"):
        choose_location(offers, None, None)
    with pytest.raises(ClickworthError, match="several countries"):
        choose_location(offers, "Germany, Austria", None)
