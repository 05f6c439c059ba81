from dataclasses import replace
from unittest.mock import patch

import pytest

from clickworth import plan_campaign
from clickworth.campaign.budget.account import Account
from clickworth.campaign.drafts.draft import CheckedDraft
from clickworth.campaign.notes import notes_on_pages
from clickworth.campaign.offers.brand import brand_spellings, distinct_brand
from clickworth.campaign.options import KeywordSettings
from clickworth.campaign.targeting.intent import intent_of
from clickworth.campaign.targeting.selection import select
from clickworth.errors import ClickworthError
from clickworth.pages import Page


def chosen(offers, volumes=None, **settings):
    return select(offers, KeywordSettings(**settings), Account(volumes or {}))


def planned(*offers, **options):
    offers = [replace(offer, page=replace(offer.page, id=str(n))) for n, offer in enumerate(offers)]
    with patch("clickworth.campaign.pipeline.find_offers", return_value=(offers, [])):
        return plan_campaign([], **options)


def test_one_of_each_close_variant_and_none_that_platforms_refuse(make_offer):
    offer = make_offer(["e-bike hire", "hire of e bikes", "ebike hire", "100% bike", "bike tours"])
    assert [candidate.text for candidate in chosen([offer])] == ["e-bike hire", "bike tours"]


def test_include_exclude_and_the_most_keywords(make_offer):
    offer = make_offer(["desks with free shipping", "oak desks", "shipping desks", "pine desks"])
    kept = chosen([offer], include=['"Trestle Table"'], exclude=["free shipping"], max_keywords=3)
    assert [candidate.text for candidate in kept] == ["trestle table", "oak desks", "shipping desks"]
    with pytest.raises(ClickworthError, match="ruled out by"):
        chosen([offer], include=["oak desk"], exclude=["oak"])


def test_an_exports_keywords_join_only_if_they_fit(make_offer):
    offer = make_offer(
        ["wool hiking socks", "hiking socks"], "Wool hiking socks for men. Care for your boots."
    )
    volumes = {
        "hiking socks for men": 900,
        "hiking sock": 50,
        "nike hiking socks": 9000,
        "socks": 1e5,
        "boots": 1e5,
    }
    assert {(c.text, c.volume) for c in chosen([offer], volumes)} == {
        ("wool hiking socks", None),
        ("hiking socks for men", 900),
        ("hiking sock", 50),
    }


@pytest.mark.parametrize(
    ("brand", "phrase", "intent"),
    [
        ("Hire A Helper, Inc.", "hireahelper movers", "brand"),
        ("Nörd Republic", "nord sandals", "brand"),
        ("Austin Plumbing", "plumber austin", "buy"),
        ("Best Buy", "best tv to buy", "compare"),
        ("Acme", "how to fix a tap", "learn"),
        ("Acme", "tap prices", "buy"),
        ("", "acme taps", "buy"),
    ],
)
def test_intent(make_offer, brand, phrase, intent):
    assert intent_of(phrase, make_offer([], "We work in Austin.", brand=brand)) == intent


def test_a_page_with_no_brand_and_no_address_has_no_spellings(make_offer):
    assert brand_spellings("", "", make_offer([], "We sell desks.").page) == frozenset()


def test_groups_follow_themes_and_the_brand_has_its_own(make_offer):
    oak = ["oak desks", "solid oak desks", "oak writing desks"]
    gaming = ["gaming desks", "led gaming desks", "pc gaming desks"]
    keywords = [*oak, "acme desks", *gaming, "acme oak desks"]
    groups = planned(make_offer(keywords, "\n".join(keywords))).groups
    assert {group.name: [k.text for k in group.keywords] for group in groups} == {
        "Oak Desks": oak,
        "Gaming Desks": gaming,
        "Brand": ["acme desks", "acme oak desks"],
    }


def test_a_group_is_not_named_after_a_few_of_its_keywords(make_offer):
    keywords = [f"{kind} standing desk" for kind in ("bamboo", "small", "corner")]
    assert [group.name for group in planned(make_offer(keywords, "\n".join(keywords))).groups] == [
        "Standing Desk"
    ]


@pytest.mark.parametrize(("keyword", "name"), [("sake brand", "Acme - Sake Brand"), ("acme sake", "Acme")])
def test_the_campaign_is_named_after_its_first_group_unless_that_is_the_brands(make_offer, keyword, name):
    assert planned(make_offer([keyword], keyword)).name == f"{name} (Search, USD)"


def test_pages_do_not_compete_for_a_keyword(make_offer):
    desks = make_offer(["oak desks", "acme desks", "oak chairs"], "Oak desks", "https://acme.example/desks")
    chairs = make_offer(
        ["oak chairs", "acme chairs", "oak desks"], "Oak chairs", "https://acme.example/chairs"
    )
    plan = planned(desks, chairs)
    assert [(group.name, group.ad.final_url.split("/")[-1]) for group in plan.groups] == [
        ("Oak Desks", "desks"),
        ("Brand", "desks"),
        ("Oak Chairs", "chairs"),
        ("Brand (2)", "chairs"),
    ]


def test_negatives_spare_our_keywords_and_the_pages_own_subject(make_offer):
    def negatives(offer, **settings):
        return {negative.text for negative in planned(offer, **settings).negatives}

    desks = make_offer(["oak desks"], "Oak desks")
    assert {"free", "jobs", "pine"} <= negatives(desks, exclude=["pine"])
    assert "free" not in negatives(desks, include=["free standing desks"])
    assert "free" not in negatives(make_offer(["oak desks"], "Oak desks with free shipping"))
    assert not {"jobs", "salary"} & negatives(make_offer(["temp agency"], "Temp agency", title="Staffing"))


def test_an_export_keyword_joins_if_the_page_announces_it_or_it_has_converted(make_offer):
    offer = make_offer(["cpr classes dallas"], "CPR training for nurses", title="CPR and BLS certification")
    account = Account(dict.fromkeys(["cpr certification", "cpr training", "cpr nurses"]), {"cpr training": 9})
    texts = [candidate.text for candidate in select([offer], KeywordSettings(), account)]
    assert texts == ["cpr training", "cpr classes dallas", "cpr certification"]


def test_free_seekers_and_a_rival_named_like_a_page_word_stay_out(make_offer):
    offer = make_offer(["language app"], "The language app for speaking. Start a free trial.")
    volumes = dict.fromkeys(["free language app", "speakly language app", "language speaking app"], 500)
    assert [c.text for c in chosen([offer], volumes)] == ["language app", "language speaking app"]


def test_what_the_page_says_it_does_not_sell_is_not_bid_on(make_offer):
    text = "Wool socks\nWe do not sell compression socks, diabetic socks or kids socks."
    offer = make_offer(["wool socks", "diabetic socks"], text, title="Wool Socks")
    assert [candidate.text for candidate in chosen([offer], {"kids wool socks": 900})] == ["wool socks"]


def test_an_included_variant_keeps_its_wording_and_takes_the_volume(make_offer):
    (first, *_) = chosen([make_offer(["oak desk"], "Oak desks")], {"oak desk": 900}, include=["oak desks"])
    assert (first.text, first.volume) == ("oak desks", 900)


def test_a_page_that_gives_no_ad_does_not_stop_the_others(make_offer):
    mute = make_offer(["zinc gutters"], url="https://acme.example/z", brand="")
    plan = planned(make_offer(["oak desks", "oak desk tops"], "Solid oak desks.", title="Oak Desks"), mute)
    assert "zinc gutters" not in [keyword.text for keyword in plan.keywords]
    assert [page.url for page in plan.pages.without_group] == ["https://acme.example/z"]


@pytest.mark.parametrize(("pages", "ending"), [(1, "care."), (2, "1 other page."), (3, "2 other pages.")])
def test_every_thin_page_is_counted_in_the_note(make_offer, pages, ending):
    (note,) = notes_on_pages([CheckedDraft(make_offer(["oak desk"], "Oak desks."))] * pages)
    assert note.endswith(ending)


def test_kinds_that_the_page_names_together_share_a_group(desk_plan):
    group_of = {keyword.text: group.name for group in desk_plan.groups for keyword in group.keywords}
    assert group_of["oak standing desk"] == group_of["walnut standing desk"] != group_of["standing desk"]
    assert not any("example" in keyword for keyword in group_of)


@pytest.mark.parametrize(("uses", "brand"), [(3, "Headphones.com"), (0, "Headphones")])
def test_a_shop_named_for_what_it_sells_goes_by_its_domain(uses, brand):
    page = Page("page", "We love headphones. " * uses)
    assert distinct_brand("Headphones", "www.headphones.com", page) == brand


def test_the_word_in_a_brand_like_hotels_com_is_no_brand_search(make_offer):
    offer = make_offer(["cheap hotels"], url="https://www.hotels.com/", brand="Hotels.com")
    assert offer.names_brand("hotels.com deals") and not offer.names_brand("cheap hotels")


def test_a_european_shop_is_not_aimed_at_its_templates_country():
    page = Page("page", "We sell oak desks.", url="https://acme.eu/desks", title="Oak Desks", region="US")
    with pytest.raises(ClickworthError, match="which country"):
        plan_campaign(page)
