"""Making and editing a plan in Chromium, as a marketer would."""

import json
import re

import pytest
from browsing import (
    MARKUP,
    add_files,
    downloaded,
    file,
    fits_and_is_labelled,
    job_id,
    open_tab,
    press,
    run,
    saved,
)
from playwright.sync_api import expect

from clickworth.web.recording import record


@pytest.fixture
def editor(page, plan_id):
    page.goto(f"/app/plan/{plan_id}")
    saved(page)
    return page


@pytest.fixture
def view(api):
    """The plan that a page shows, as the server has it."""
    return lambda page: api.client.get(f"/api/plans/{job_id(page)}").json()


def unticked(plan):
    return {k["text"] for group in plan["groups"] for k in group["keywords"] if k["left_out"]}


def addresses(plan):
    return {group["ad"]["final_url"] for group in plan["groups"]}


def without_address(path):
    return file(path.name, path.read_text("utf-8").replace("canonical", "other"))


def test_from_a_saved_page_to_an_import_file(page, inputs):
    page.goto("/")
    add_files(page, "Saved page", inputs.landing_page)
    add_files(page, "Price export", inputs.prices)
    page.locator("#budget").fill("40")
    expect(page.locator("#form .chips .link")).to_have_text([inputs.landing_page.name, inputs.prices.name])
    page.reload()
    expect(page.locator("#budget")).to_have_value("40")
    page.locator("#budget").press("Enter")
    saved(page)
    fits_and_is_labelled(page)

    press(page, "Likely price")
    prices = [float(text) for text in page.locator("#keywords td.cpc").all_inner_texts()]
    assert prices == sorted(prices, reverse=True) != sorted(prices)
    page.get_by_label("Filter the keywords").fill("oak")
    press(page, "Untick")
    page.get_by_label("Filter the keywords").fill("")
    page.get_by_role("button", name=re.compile(": move standing desk$")).click()
    page.get_by_label("Or to a new group").fill(MARKUP)
    page.keyboard.press("Enter")
    page.get_by_label("New keywords").fill("kneeling chair")
    press(page, "Price and add them")
    expect(page.locator("#add .added")).to_have_text("Added 1 keyword.")
    page.get_by_role("button", name=re.compile("bid on kneeling chair$")).click()
    page.keyboard.type("1.23\n")
    page.get_by_label("budget a day").fill("75")

    page.get_by_role("tab", name="Download").click()
    rows = downloaded(page, page.get_by_role("link", name="Google Ads").first)
    assert rows["Budget"].sum() == 75
    assert not rows["Keyword"].str.contains("oak").any()
    assert set(rows.filter(Keyword="standing desk")["Ad Group"]) == {MARKUP}
    assert set(rows.filter(Keyword="kneeling chair")["Max CPC"]) == {1.23}
    assert page.locator("main img").count() == 0


def test_an_ad_that_is_too_long_survives_a_reload_and_is_saved_once_it_fits(editor, api):
    editor.get_by_role("tab", name="Keywords").press("ArrowRight")
    headline = editor.get_by_label("Headline 1", exact=True)
    headline.fill("机" * 16)
    expect(headline).to_have_accessible_description("32/30")
    editor.reload()
    expect(headline).to_have_value("机" * 16)
    expect(editor.locator("#saving")).to_contain_text("Not saved: the ad of")
    fits_and_is_labelled(editor)
    headline.fill("<b>Desks</b> ")
    expect(editor.locator(".ad .headline")).to_contain_text("<b>Desks</b> | ")
    saved(editor)
    expect(headline).to_have_value("<b>Desks</b> ")
    assert '"<b>Desks</b>"' in api.client.get(f"/api/plans/{job_id(editor)}").text


def test_edits_that_cannot_be_sent_wait_through_a_reload(editor, api):
    editor.route("**/api/plans/*", lambda route: route.abort())
    tick = editor.get_by_role("checkbox").first
    tick.press("Space")
    expect(editor.locator("#saving")).to_contain_text("Your changes are kept")
    expect(tick).to_be_focused()
    for place in (1, 2, 1):
        editor.get_by_role("checkbox").nth(place).click()
    editor.goto("/app/bidder")
    editor.unroute_all()
    editor.go_back()
    expect(editor.locator("#keywords [type=checkbox]:not(:checked)")).to_have_count(2)
    saved(editor)
    assert api.client.get(f"/api/plans/{job_id(editor)}").text.count('"unticked"') == 2


def test_two_tabs_merge_and_a_clash_over_an_ad_is_the_users_to_settle(editor, context):
    other = context.new_page()
    other.goto(editor.url)
    other.get_by_role("checkbox").nth(0).uncheck()
    editor.get_by_role("checkbox").nth(1).uncheck()
    for tab in (editor, other):
        expect(tab.locator("#keywords [type=checkbox]:not(:checked)")).to_have_count(2)
        tab.get_by_role("tab", name="Ads").click()
    mine, theirs = (tab.get_by_label("Headline 1", exact=True) for tab in (editor, other))
    mine.fill("x" * 31)
    theirs.fill("Theirs")
    saved(other)
    mine.fill("Mine")
    press(editor, "Keep mine")
    expect(theirs).to_have_value("Mine")


def test_two_edits_of_an_ad_while_the_server_is_away_do_not_clash(editor, view):
    def answer_is_lost(route):
        route.fetch()
        route.abort()

    open_tab(editor, "Ads")
    editor.route("**/api/plans/*", answer_is_lost)
    headline = editor.get_by_label("Headline 1", exact=True)
    headline.fill("First Try")
    expect(editor.locator("#saving")).to_contain_text("Your changes are kept")
    headline.fill("Second Try")
    editor.goto("/app/bidder")
    editor.unroute_all(behavior="ignoreErrors")
    editor.go_back()
    saved(editor)
    assert view(editor)["groups"][0]["ad"]["headlines"][0] == "Second Try"


def test_no_click_is_lost_to_a_save(editor, view):
    editor.set_viewport_size({"width": 1200, "height": 1600})
    editor.get_by_label("budget a day").fill("55")
    for place in range(8):
        editor.locator("#keywords [type=checkbox]").nth(place).click(delay=150)
    saved(editor)
    assert (len(unticked(plan := view(editor))), plan["budget"]) == (8, 55)


def test_a_refused_budget_says_so_until_it_is_put_right(editor, view):
    editor.get_by_role("button", name=re.compile("change the bid")).first.click()
    editor.keyboard.type("3\n")
    budget = editor.get_by_label("budget a day")
    budget.fill("1")
    budget.press("Enter")
    budget.blur()
    expect(editor.locator("#budget-form")).to_contain_text("is above the day's Daily budget")
    editor.reload()
    expect(editor.locator("#saving")).to_have_text("Not saved: the budget")
    budget.fill("30")
    budget.press("Enter")
    saved(editor)
    assert view(editor)["budget"] == 30


def test_a_new_place_and_new_pages_keep_the_edits(editor, view, inputs):
    editor.locator("#keywords [type=checkbox]").nth(1).uncheck()
    editor.get_by_label("New keywords").fill("kneeling chair")
    press(editor, "Price and add them")
    editor.locator("#checks").get_by_role("button", name="Locations").click()
    editor.keyboard.type("Canada")
    editor.locator("#set-target_cpa").fill("25")
    editor.locator("#set-max_cpc").fill("2")
    editor.get_by_label("budget a day").fill("66")
    editor.keyboard.press("Enter")
    saved(editor)
    expect(editor.locator("#targeting")).to_contain_text("Canada · Maximise conversions, at about 25")
    fits_and_is_labelled(editor)
    before = view(editor)

    press(editor, "Change and run again")
    expect(editor.locator("#budget")).to_have_value("66")
    editor.locator("#max_cpc").fill("")
    add_files(editor, "Saved page", inputs.shop[1])
    add_files(editor, "Price export", inputs.prices)
    run(editor, "Plan the campaign")
    after = view(editor)
    assert (after["locations"], after["budget"], after["settings"]["target_cpa"]) == (["Canada"], 66, 25)
    assert "max_cpc" not in after["own_settings"]
    assert unticked(after) == unticked(before) != set()
    assert len(addresses(after)) == 2
    assert '"kneeling chair"' in json.dumps(after)


def test_phrases_that_are_taken_back_stay_so_in_the_next_plan(page, data, view, inputs):
    lists = {"exclude": ["oak", "walnut", "corner"], "include": ["desk lamp", "desk mat"]}
    page.goto(f"/app/plan/{record(data, 'plan', pages=[inputs.landing_page], **lists).id}")
    open_tab(page, "Negatives")
    press(page, "Remove walnut")
    press(page, "Change and run again")
    expect(page.locator("#exclude")).to_have_value("oak\ncorner")
    page.locator("#exclude").fill("corner")
    page.locator("#include").fill("desk mat")
    run(page, "Plan the campaign")
    plan = view(page)
    keywords = {k["text"] for group in plan["groups"] for k in group["keywords"]}
    assert {"oak", "walnut", "corner"} & {n["text"] for n in plan["negatives"]} == {"corner"}
    assert {"desk lamp", "desk mat"} & keywords == {"desk mat"}
    assert any("oak" in keyword for keyword in keywords)


def test_the_plans_own_guess_of_a_place_can_be_confirmed_and_added_to(editor):
    open_tab(editor, "Settings")
    expect(place := editor.locator("#set-location")).to_have_attribute("placeholder", "United States")
    for typed, state in (
        ("Xqzzyvw", "Not saved"),
        ("", "All changes"),
        (both := "United States\nCanada", "All"),
    ):
        place.fill(typed)
        place.blur()
        expect(editor.locator("#saving")).to_contain_text(state)
    press(editor, "Change and run again")
    expect(editor.locator("#location")).to_have_value(both)


def test_the_address_that_is_shown_is_the_one_that_counts(page, api, view, shop, inputs):
    page.goto("/")
    address = page.get_by_label("Landing page address")
    address.fill(f"{shop.url}/members")
    page.keyboard.press("Enter")
    expect(page.locator("#trouble")).to_contain_text("404")
    failed = job_id(page)
    add_files(page, "Saved page", inputs.landing_page)
    run(page, "Plan the campaign")
    assert addresses(view(page)) == {f"{shop.url}/members"}
    assert api.client.get(f"/api/jobs/{failed}").status_code == 404

    press(page, "Change and run again")
    expect(address).to_have_value(f"{shop.url}/members")
    press(page, f"Remove {inputs.landing_page.name}")
    add_files(page, "Saved page", inputs.shop[1])
    address.fill("shop.example/chairs")
    run(page, "Plan the campaign")
    assert addresses(view(page)) == {"https://shop.example/chairs"}


def test_saved_pages_without_addresses_are_planned_together(page, view, inputs):
    page.goto("/")
    add_files(page, "Saved page", list(map(without_address, inputs.shop[:2])))
    page.get_by_label("Address of standing-desks.html").fill("shop.example/desks")
    press(page, "Plan the campaign")
    expect(page.locator("#trouble")).to_contain_text("office-chairs.html does not say its own address")
    page.locator("#trouble").get_by_role("button", name="Saved page").click()
    expect(page.get_by_label("Saved page", exact=True)).to_be_focused()
    page.get_by_label("Address of office-chairs.html").fill("shop.example/chairs")
    fits_and_is_labelled(page)
    run(page, "Plan the campaign")
    assert addresses(view(page)) == {"https://shop.example/desks", "https://shop.example/chairs"}
    expect(page.locator("#checks")).not_to_contain_text(re.compile("--|`"))


def test_one_bad_line_does_not_refuse_a_pasted_list(editor):
    editor.get_by_label("New keywords").fill("standing desks\ndesk lamp\t900\n-free\ncable tray")
    press(editor, "Price and add them")
    expect(editor.locator("#add .added")).to_contain_text("Added 2 keywords. The plan had the rest")
    expect(editor.locator("#add .wrong")).to_contain_text("written as a negative")
    expect(editor.get_by_label("New keywords")).to_have_value("-free")


def test_groups_negatives_and_assets_are_edited(editor, view):
    first, second, *_ = (group["name"] for group in view(editor)["groups"])
    editor.get_by_label("Show ad group").select_option(second)
    press(editor, "Delete group")
    press(editor, "Delete it")
    open_tab(editor, "Ads")
    press(editor, "Rename group")
    editor.keyboard.type("Best sellers\n")
    expect(editor.locator("#ad-group")).to_have_value("Best sellers")

    open_tab(editor, "Negatives")
    removed = view(editor)["negatives"][0]["text"]
    press(editor, f"Remove {removed}")
    editor.get_by_label("New negatives").fill("ikea\n[kids desk]")
    press(editor, "Add the negatives")
    expect(editor.locator("#add-negatives .added")).to_contain_text("Added")
    fits_and_is_labelled(editor)

    open_tab(editor, "Assets")
    editor.get_by_label("Callouts").fill("A callout that is far too long to run")
    editor.keyboard.press("Tab")
    expect(editor.locator("#saving")).to_have_text("Not saved: Assets")
    editor.get_by_label("Callouts").fill("Made in Leeds")
    press(editor, "Add a sitelink")
    editor.keyboard.type("Our Story")
    editor.keyboard.press("Tab")
    editor.keyboard.type("https://shop.example/story\n")
    saved(editor)
    fits_and_is_labelled(editor)

    open_tab(editor, "Download")
    rows = downloaded(editor, editor.get_by_role("link", name="Google Ads").first)
    assert {first, second, "Best sellers"} & set(rows["Ad Group"]) == {"Best sellers"}
    assert {"ikea", "kids desk", removed} & set(rows["Keyword"]) == {"ikea", "kids desk"}
    assert all(text in rows.write_csv() for text in ("Made in Leeds", "https://shop.example/story"))
    expect(editor.get_by_role("link", name="Workbook")).to_be_visible()


def test_a_draft_is_shown_with_what_backs_it_and_what_was_dropped(page, inputs):
    page.goto("/")
    add_files(page, "Saved page", inputs.landing_page)
    page.get_by_text("More options").click()
    draft = {"headlines": ["Solid Wood Desk Tops", "90% Off Today"]}
    add_files(page, "Your draft", file("draft.json", json.dumps(draft)))
    run(page, "Plan the campaign")
    open_tab(page, "Ads")
    expect(page.locator("#dropped")).to_contain_text("90% Off Today")
    expect(page.locator("#ad-texts")).to_contain_text("The page says: “")
