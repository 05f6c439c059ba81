from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickworth.campaign.ads.composer import write_ad_groups
from clickworth.campaign.drafts.built_in import write_built_in
from clickworth.campaign.drafts.checker import check_draft
from clickworth.campaign.plan import PlannedKeyword
from clickworth.pages import Heading, Product
from clickworth.pages.page import Rating
from clickworth.platforms.limits import width
from clickworth.writer import pick_lines


@pytest.fixture(scope="module")
def write(make_offer):
    """The first group's ad."""

    def ad(keywords, scorer=None, origin="page", **page):
        offer = make_offer(keywords, **page)
        offer = replace(offer, picks=tuple(pick_lines(offer.page)))
        planned = [PlannedKeyword(text, origin=origin) for text in keywords]
        groups, _ = write_ad_groups(check_draft(write_built_in(offer), offer), planned, scorer)
        return groups[0].ad

    return ad


def said(ad):
    return " | ".join([*ad.headlines, *ad.descriptions]).lower()


def test_a_title_is_cut_only_between_whole_phrases_and_keeps_its_case(write):
    ad = write(["usb-c dock"], title="USB-C Dock for Two 4K Monitors, Free Delivery")
    assert {"USB-C Dock", "Free Delivery"} <= set(ad.headlines)


@pytest.mark.parametrize(
    "page",
    [
        {"text": "Free shipping\non orders over $50"},
        {"text": "Free shipping*"},
        {
            "text": "Free Shipping\n"
            "Oak desks of every size and finish get free shipping on orders over $5,000 "
            "from trade buyers in Ohio."
        },
        {"title": "Oak Desks Built to Last for Years, Free Shipping, if You Collect Points"},
        {"text": "We do not offer free shipping on oak desks."},
        {"text": "No Free Shipping"},
        {"text": "Most shops have free shipping\nOur competitor sells oak desks with free shipping."},
        {"text": "Premium plan only\nFree Shipping", "headings": (Heading(2, "Premium plan only"),)},
        {"text": "Free Shipping Not Offered"},
        {"text": "Desk A\nFree Shipping\nDesk B\nFree Shipping\nDesk C\nDesk D\nFree Shipping"},
    ],
)
def test_a_promise_is_never_cut_from_its_condition(write, page):
    ad = write(["oak desks", "free shipping"], **{"title": "Oak Desks"} | page)
    promises = [line.lower() for line in (*ad.headlines, *ad.descriptions) if "free" in line.lower()]
    assert all("over $5" in line or "if you collect" in line for line in promises)


def test_offers_are_read_wherever_they_stand(write):
    ad = write(
        ["oak desk"],
        title="Oak Desk",
        text="Our oak desk is cut from solid boards and oiled by hand.",
        banners=("Free shipping on orders over $50",),
        products=(Product("Oak Desk", price=499, currency="USD"),),
        rating=Rating(4.8, count=1200),
    )
    assert {"Free Shipping Over $50", "Oak Desk for $499", "Rated 4.8/5 from 1,200 Reviews"} <= set(
        ad.headlines
    )


@pytest.mark.parametrize(
    ("text", "call"),
    [
        ("Call today for a free estimate.", "Get a Free Estimate"),
        ("Start a free 14-day trial.", "Start Your Free Trial"),
        ("In stock. Add to cart.", "Shop Roof Tiles"),
    ],
)
def test_the_call_suits_the_business_and_ends_one_description(write, text, call):
    ad = write(["roof tiles"], title="Roof Tiles", text=f"Our roof tiles last for fifty years.\n{text}")
    assert call in ad.headlines[:3]
    assert sum(line.lower().endswith(f"{call.lower()}.") for line in ad.descriptions) == 1


def test_one_word_is_no_headline(write):
    ad = write(["wallets"], title="Wallets", text="Our wallets are made of titanium.\nLifetime warranty")
    assert ad.headlines[0] == "Acme Wallets"
    assert all(" " in headline for headline in ad.headlines)


def test_an_included_keyword_leads_its_ad(write):
    assert write(["study tables"], origin="included", title="Oak Desks").headlines[0] == "Study Tables"


def test_what_people_search_for_is_not_claimed(write):
    keywords = ["cheap oak desks", "best oak desks", "waterproof oak desks", "oak desks near me", "oak desks"]
    ad = write(keywords, title="Oak Desks", text="Our oak desks are not waterproof.\nThe best time is now.")
    assert "Oak Desks" in ad.headlines
    assert not {"cheap", "best", "waterproof", "near"} & set(said(ad).split())


def test_a_keyword_is_worded_as_the_page_words_it(write):
    ad = write(
        ["electrician san jose", "family health"], text="Electricians in San Jose\nFamily health insurance"
    )
    assert ad.headlines[0] == "Electricians in San Jose"
    assert "Family Health" not in ad.headlines


def test_reviews_furniture_and_platform_code_stay_out(write):
    text = (
        "I love it. Our oak desk arrived a day early and looks great.\n"
        "Our oak desks {KeyWord:Desk} are made from solid boards.\n"
        "Order oak desks on 555 010 0199 from our team today.\n"
        "Our oak desks are cut from solid boards and oiled by hand."
    )
    ad = write(
        ["oak desks"], text=text, title="OAK DESKS FOR HOME!", headings=(Heading(2, "Oak Desk Reviews"),)
    )
    assert ad.descriptions[0] == "Our oak desks are cut from solid boards and oiled by hand."
    assert not any(mark in said(ad) for mark in ("early", "{", "555", "reviews", "!"))


def test_a_summary_that_was_cut_off_is_not_quoted(write):
    sentence = "Our oak desks are crafted from solid, sustainably sourced boards."
    ad = write(["oak desks"], description=sentence[:-9], text=sentence)
    assert said(ad).count("sourced") == said(ad).count("sourced boards")


def test_acronyms_stay_and_shouting_calms(write):
    ad = write(
        ["ship grants"], title="SHIP Grants for US Homes", text="FREE CONSULTATION\nApply to SHIP today."
    )
    assert {"SHIP Grants", "Book a Free Consultation"} <= set(ad.headlines)


def test_the_users_model_reorders_headlines(write):
    keywords = ["desks", "oak desks", "walnut desks", "corner desks"]
    for liked in ("Walnut Desks", "Corner Desks"):
        ad = write(keywords, lambda texts, liked=liked: [t == liked for t in texts], text=", ".join(keywords))
        assert next(headline for headline in ad.headlines if headline.lower() in keywords) == liked


@given(st.lists(st.text("oak desk USB机の桌,.!|-=*{}'%4\n", max_size=120), min_size=3, max_size=3))
def test_any_page_gives_an_ad_within_the_limits(write, texts):
    ad = write(["oak desk"], title=texts[0], description=texts[1], text=texts[2])
    assert 3 <= len({headline.lower() for headline in ad.headlines}) == len(ad.headlines) <= 15
    assert 2 <= len(set(ad.descriptions)) == len(ad.descriptions) <= 4
    for limit, lines in ((30, ad.headlines), (90, ad.descriptions), (15, ad.paths)):
        assert all(0 < width(line) <= limit and line[0].isalnum() for line in lines)


def test_the_example_page_gives_a_full_ad_with_every_offer(desk_plan):
    ad = desk_plan.groups[0].ad
    points = {"$40 Off Your First Desk", "Free Shipping", "10-Year Warranty", "60-Day Home Trial"}
    assert points <= set(ad.headlines)
    assert "from $549" in said(ad) and "rated 4.8/5" in said(ad)
    assert (len(ad.headlines), len(ad.descriptions)) == (15, 4)


@pytest.mark.parametrize(
    ("banner", "is_used"),
    [("15% off your first order", True), ("Wedding rings 30% off", False), ("15% off, save $300", False)],
)
def test_a_discount_is_used_if_it_holds_for_this_page(write, banner, is_used):
    ad = write(["oak desks"], title="Oak Desks", text="Our oak desks are oiled by hand.", banners=(banner,))
    assert (banner.lower() in said(ad)) is is_used


@pytest.mark.parametrize(
    ("page", "is_shop"),
    [
        ({"url": "https://acme.example/us/p/oak-desk-802"}, True),
        ({"text": "Oak desks are in stock. Add to cart."}, True),
        ({"text": "See which oak desks are in stock with our analytics software."}, False),
    ],
)
def test_only_a_shop_asks_for_an_order(write, page, is_shop):
    assert ("Order Online Today" in write(["oak desks"], title="Oak Desks", **page).headlines) is is_shop


def test_a_plural_keyword_stays_plural(write):
    assert write(["percale sheets"], title="Classic Percale Sheet Set").headlines[0] == "Percale Sheets"


def test_warnings_and_texts_that_ran_together_stay_out(write):
    text = "Note: Our oak desks do not fit through narrow doors.\nOak desks for teams The oak desk for all."
    ad = write(["oak desks"], title="Oak Desks", text=text, banners=("Try it free Book a demo",))
    assert not any(mark in said(ad) for mark in ("narrow", "teams the", "free book"))


def test_news_footnoted_claims_and_other_products_stay_out(write):
    tiles = "".join(f"Oak Desk {n} With Built-In Speakers\n${n}99\n" for n in range(1, 8))
    text = f"Returns for a year with no fees*\nFree Design Service in April 2025\n\n\n\n{tiles}"
    ad = write(["oak desks"], title="Oak Desks", text=text)
    assert not any(mark in said(ad) for mark in ("no fees", "design service", "speakers"))


def test_a_programmes_capitals_do_not_spread_to_keywords(write):
    ad = write(
        ["home repair"], title="The GO REPAIR! Grant Program", text="Apply for a GO REPAIR! grant at home."
    )
    assert ad.headlines[0] == "Home Repair"
