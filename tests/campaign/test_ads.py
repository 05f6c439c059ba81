import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickworth.campaign.ads.writer import AdWriter
from clickworth.pages import Heading
from clickworth.platforms.limits import width


@pytest.fixture(scope="module")
def write(make_offer):
    def ad(keywords, scorer=None, **page):
        return AdWriter(make_offer(keywords, **page), scorer).write(keywords[0], keywords)

    return ad


def said(ad):
    return " | ".join([*ad.headlines, *ad.descriptions]).lower()


def test_a_title_is_cut_only_between_whole_phrases_and_keeps_its_case(write):
    ad = write(["usb-c dock"], title="USB-C Dock for Two 4K Monitors, Free Delivery")
    assert {"USB-C Dock", "USB-C Dock for Two 4K Monitors", "Free Delivery"} <= set(ad.headlines)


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
    assert "free" not in said(write(["oak desks", "free shipping"], **{"title": "Oak Desks"} | page))


@pytest.mark.parametrize("sentences", [0, 5])
def test_a_promise_too_long_for_a_headline_reaches_a_description(write, sentences):
    makes = ["are oiled by hand", "come in five widths", "hide every cable", "fold flat", "seat two people"]
    text = "\n".join(f"Our oak desks {make} and last for years." for make in makes[:sentences])
    ad = write(["oak desks"], title="Oak Desks", text=f"{text}\nFree shipping on orders over $50")
    assert said(ad).count("free shipping") == said(ad).count("free shipping on orders over $50") == 1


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
    assert "Oak Desks for Home" in ad.headlines
    assert not any(mark in said(ad) for mark in ("early", "{", "555", "reviews", "!"))


def test_a_summary_that_was_cut_off_is_not_quoted(write):
    sentence = "Our oak desks are crafted from solid, sustainably sourced boards."
    ad = write(["oak desks"], description=sentence[:-9], text=sentence)
    assert [text for text in ad.descriptions if "crafted" in text] == [sentence]


def test_acronyms_stay_and_shouting_calms(write):
    ad = write(
        ["ship grants"], title="SHIP Grants for US Homes", text="FREE CONSULTATION\nApply to SHIP today."
    )
    assert {"SHIP Grants", "SHIP Grants for US Homes", "Free Consultation"} <= set(ad.headlines)


def test_the_users_model_reorders_headlines(write):
    keywords = ["desks", "oak desks", "walnut desks", "corner desks"]
    for liked in ("Walnut Desks", "Corner Desks"):
        ad = write(keywords, lambda texts, liked=liked: [t == liked for t in texts], text="\n".join(keywords))
        assert [headline for headline in ad.headlines if headline.lower() in keywords][1] == liked


@given(st.lists(st.text("oak desk USB机の桌,.!|-=*{}'%4\n", max_size=120), min_size=3, max_size=3))
def test_any_page_gives_an_ad_within_the_limits(write, texts):
    ad = write(["oak desk"], title=texts[0], description=texts[1], text=texts[2])
    assert 3 <= len({headline.lower() for headline in ad.headlines}) == len(ad.headlines) <= 15
    assert 2 <= len(set(ad.descriptions)) == len(ad.descriptions) <= 4
    for limit, lines in ((30, ad.headlines), (90, ad.descriptions), (15, ad.paths)):
        assert all(0 < width(line) <= limit and line[0].isalnum() for line in lines)
