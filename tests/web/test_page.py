"""The page's forms, results and sessions in Chromium, used as a marketer would."""

import hashlib
import shutil
from datetime import date, timedelta
from pathlib import Path

import polars as pl
import pytest
from browsing import MARKUP, add_files, downloaded, file, fits_and_is_labelled, job_id, press, run, saved
from playwright.sync_api import expect
from servers import TOKEN, wait_for

from clickworth.web.recording import record


def test_work_is_shown_and_can_be_cancelled_and_deleted(page, shop, data):
    page.goto("/")
    page.get_by_label("Landing page address").fill(f"{shop.url}/slow")
    page.keyboard.press("Enter")
    expect(page.locator("#progress")).to_contain_text("Finding keywords")
    (made := data / "jobs" / job_id(page) / "files").mkdir()
    (made / "visitors.csv").write_text("user_id\nann\n")
    press(page, "Cancel")
    expect(page.locator("#trouble")).to_contain_text("What it had made is deleted")
    assert wait_for(lambda: not made.exists())
    expect(page.get_by_label("Landing page address")).to_have_value(f"{shop.url}/slow")
    page.get_by_role("link", name="Your plans").click()
    press(page, f"Delete {shop.url}/slow")
    press(page, "Delete it")
    expect(page.locator("#history")).not_to_contain_text("/slow")


@pytest.mark.parametrize(
    ("screen", "shown", "reported"),
    [
        ("Prices", "rough estimate", None),
        ("Headlines", "likely best", None),
        ("Tests", "Stop the test and use", "winner"),
        ("Audience", "Pages like yours", "Converters captured"),
    ],
)
def test_an_example_gives_a_result_and_leaves_what_was_typed(page, screen, shown, reported):
    page.get_by_role("navigation").get_by_role("link", name=screen).click()
    (typed := page.locator("#form :is(textarea, input:not([type])):enabled").first).fill(
        "https://mine.example"
    )
    fits_and_is_labelled(page)
    run(page, "Try an example")
    expect(page.locator("h1")).to_have_text("Example (synthetic)")
    expect(page.locator("#result")).to_contain_text(shown)
    assert "come from your own" not in page.locator("#result").inner_text()
    if reported:
        expect(page.frame_locator(".report").locator("main")).to_contain_text(reported)
    fits_and_is_labelled(page)
    page.go_back()
    expect(typed).to_have_value("https://mine.example")


def test_a_long_table_is_sorted_filtered_and_downloaded_whole(page, data, inputs):
    phrases = [*(f"desk model {number}" for number in range(1100)), "accident lawyer"]
    page.goto(f"/app/prices/{record(data, 'prices', phrases=phrases).id}")
    press(page, "Likely price, USD")
    expect(page.locator("tbody td").first).to_have_text("accident lawyer")
    page.get_by_label("Filter: Prices").fill("MODEL 109")
    expect(page.locator(".pager")).to_contain_text("1–10 of 11")
    shown = page.locator("tbody td:first-child").all_inner_texts()
    source = page.locator("tbody td.source").first.inner_text()
    rows = downloaded(page, page.get_by_role("button", name="Download CSV"))
    assert (rows.height, rows["Phrase"].head(10).to_list(), rows["Source"][0]) == (11, shown, source)


def test_prices_show_what_the_export_gained_and_take_headers_for_each_file(page, inputs):
    page.goto("/app/prices")
    page.get_by_label("Phrases", exact=True).fill("Keyword\tVolume\noak desk\t1,200")
    add_files(page, "Price export", inputs.prices)
    page.get_by_text("More options").click()
    add_files(page, "File of phrases", file("ideas.csv", "Nr,Idee\n1,desk lamp"))
    press(page, "Price them")
    page.locator("#trouble").get_by_role("button", name="Headers in the file of phrases").click()
    page.keyboard.type("Idee")
    run(page, "Price them")
    expect(page.locator("tbody td:first-child")).to_have_text(["oak desk", "desk lamp"])
    expect(page.locator("#result")).to_contain_text("Without your export, they were off by")


def test_a_test_is_read_out_period_by_period(page):
    def fill(first_row, *rows):
        for place, row in enumerate(rows, first_row):
            for label, value in zip(("Impressions", "Clicks"), row, strict=True):
                page.locator(".row").nth(place).get_by_label(label).fill(value)

    page.goto("/app/readout")
    for place, headline in enumerate([f"{MARKUP} Desks", "Plain words"]):
        page.locator(".row").nth(place).get_by_label("Headline").fill(headline)
    fill(0, ("10.000", "230"), ("10.000", "190"))
    run(page, "Read it out")
    expect(page.locator(".summary")).to_contain_text("Keep the test running")
    press(page, "Add the next period's counts")
    fill(2, ("800,000", "18400"), ("200,000", "3800"))
    fits_and_is_labelled(page)
    run(page, "Read it out")
    expect(page.locator(".summary")).to_contain_text("Stop the test and use")
    expect(page.frame_locator(".report").locator(".leader")).to_contain_text("18,630 of 810,000 clicked")
    expect(page.locator("h1")).to_contain_text(MARKUP)
    assert page.locator("main img").count() == page.frame_locator(".report").locator("img").count() == 0


def test_a_prior_that_overrules_the_counts_is_said_beside_the_advice(page, data):
    counts = {"She Opened The Door And Couldn't Believe It": 20, "Committee Publishes Annual Report": 21}
    arms = [{"headline": text, "impressions": 1000, "clicks": clicks} for text, clicks in counts.items()]
    page.goto(f"/app/readout/{record(data, 'readout', arms=arms).id}")
    expect(page.locator(".summary")).to_contain_text("The counts alone favour “Committee")
    expect(page.locator("#warnings")).to_contain_text("knows viral news")


def test_a_model_that_is_no_better_than_a_coin_says_so(page, data, tmp_path):
    rows = [
        {"test_id": test, "headline": f"{word} offer {test}", "impressions": 5000, "clicks": clicks}
        for test in range(24)
        for word, clicks in zip(("Red", "Tan"), (150, 50) if test % 2 else (50, 150), strict=True)
    ]
    pl.DataFrame(rows).write_csv(tests := tmp_path / "tests.csv")
    job = record(data, "headlines", headlines=["Red offer", "Tan offer"], tests=[tests])
    page.goto(f"/app/headlines/{job.id}")
    expect(page.get_by_text("not clearly better than a coin")).to_be_visible()


def test_only_the_ticked_changes_of_a_review_are_downloaded(page):
    page.goto("/app/review")
    run(page, "Try an example")
    expect(page.locator(".summary")).to_contain_text("beats chance")
    fits_and_is_labelled(page)
    press(page, "Untick these")
    expect(page.locator("#changes :checked[type=checkbox]")).to_have_count(0)
    page.get_by_label("Show kind").select_option("exclude")
    page.locator("#changes [type=checkbox]").first.check()
    chosen = page.locator("#changes label").first.inner_text().splitlines()[0].strip('[]"')
    saved(page)
    page.reload()
    assert set(downloaded(page, page.get_by_role("link", name="Ticked negatives"))["Keyword"]) == {chosen}
    assert downloaded(page, page.get_by_role("link", name="Other ticked changes")).is_empty()


def test_scores_become_a_customer_list_and_no_contact_is_left(page, data, server, inputs, tmp_path):
    page.goto("/app/visitors")
    run(page, "Try an example")
    expect(page.frame_locator(".report").locator("main")).to_contain_text("Calibration")
    fits_and_is_labelled(page)
    scores = job_id(page)
    erased, *ids = page.locator("[data-table=visitors] td:first-child").all_inner_texts()
    assert server.admin.post("/events", json={"user_id": erased, "event": "ads_opt_out"}).is_success

    page.get_by_role("link", name="Customer list").click()
    table = "id,email,consent\n" + "".join(f"{id},{id}@mail.example,yes\n" for id in [erased, *ids])
    add_files(page, "Customer table", file("customers.csv", table))
    page.get_by_text("More options").click()
    page.get_by_label("Control group").fill("0")
    fits_and_is_labelled(page)
    assert not list(data.glob("uploads/*/customers.csv"))
    run(page, "Make the list")
    rows = downloaded(page, page.locator("[data-file='customer-list.csv']"))
    assert set(rows["Email"]) == {hashlib.sha256(f"{id}@mail.example".encode()).hexdigest() for id in ids}
    assert not [path for path in data.rglob("*") if path.is_file() and b"@mail.example" in path.read_bytes()]
    assert page.locator("#result").inner_text().count("The list for Google has") == 1
    expect(page.get_by_role("link", name="Measure its lift")).to_be_hidden()

    (customers := tmp_path / "customers.csv").write_text(table)
    choice = {"model": scores, "holdout": "20%", "top": "50%"}
    listed = record(data, "customers", events=[inputs.events], customers=[customers], **choice)
    page.goto(f"/app/customers/{listed.id}")
    page.get_by_role("link", name="Measure its lift").click()
    for label, value in {"Visitor scores": scores, "Control group": "20%", "Most valuable": "50%"}.items():
        expect(page.get_by_label(label)).to_have_value(value)
    add_files(page, "Events", inputs.events)
    page.get_by_label("Ads began").fill(str(date.today() - timedelta(14)))
    run(page, "Measure the lift")
    expect(page.locator(".summary")).to_contain_text("were in the control group")


def test_an_audience_keeps_its_address_its_seeds_and_its_index(page, api, data, inputs):
    index = record(data, "index", title="Soon gone", pages=[inputs.articles], visits=[inputs.visits])
    first = record(data, "audience", index=index.id, pages=[inputs.landing_page])
    known = api.result(first.id)["tables"]["audience"]["rows"][:3]
    article = api.result(first.id)["tables"]["pages"]["rows"][0]
    own_site = article["url"].split("/")[2]
    seeds = "user_id,campaign\n" + "".join(
        f"{row['user_id']},{c}\n" for row, c in zip(known, ("", "A", "B"), strict=True)
    )

    page.goto(f"/app/audience/{first.id}")
    expect(page.locator("[data-table=pages]")).to_contain_text(article["title"])
    expect(page.locator("[data-table=audience] tbody")).not_to_contain_text(".example")
    assert own_site in downloaded(page, page.get_by_role("link", name="Placements")).write_csv()
    press(page, "Change and run again")
    page.get_by_label("Landing page address").fill(f"https://{own_site}/desks")
    page.get_by_text("More options").click()
    add_files(page, "Known customers", file("customers.csv", seeds))
    run(page, "Find the audience")
    assert own_site not in downloaded(page, page.get_by_role("link", name="Placements")).write_csv()
    found = {row["user_id"] for row in api.result(job_id(page))["tables"]["audience"]["rows"]}
    assert not found & {row["user_id"] for row in known}

    api.client.delete(f"/api/jobs/{index.id}")
    page.reload()
    press(page, "Change and run again")
    expect(page.locator("#index option:checked")).to_have_text("One that has been deleted")
    press(page, "Find the audience")
    expect(page.locator("#trouble")).to_contain_text("The index has been deleted. Choose another in Index")


def test_results_are_renamed_and_searched_and_their_list_outlasts_a_restart(page, data):
    jobs = [record(data, "prices", phrases=[f"lamp {n}"], currency="USD") for n in range(4)]
    page.goto(f"/app/prices/{jobs[0].id}")
    press(page, "Rename")
    page.keyboard.type("Spring sale\n")
    expect(page.locator("h1")).to_have_text("Spring sale")
    page.route("**/api/jobs?*", lambda route: route.abort())
    page.goto("/app/prices")
    expect(page.locator("#history")).to_contain_text("not answering")
    page.unroute_all()
    page.get_by_label("Search the results").fill("spring")
    expect(page.locator("#history li")).to_contain_text(["Spring salePhrases lamp 0 · Currency USD"])


def test_signing_in_and_out(context, server, inputs):
    def sign_in(token):
        page.get_by_label("Token").fill(token)
        press(page, "Sign in")

    (page := context.new_page()).goto("/")
    sign_in("wrong")
    expect(page.locator("#sign-in")).to_contain_text("not this server's token")
    page.route("**/session", lambda route: route.abort())
    sign_in(TOKEN)
    expect(page.locator("#sign-in")).to_contain_text("not answering")
    page.unroute_all()
    sign_in(TOKEN)
    expect(page.locator("#sign-in")).to_be_hidden()

    expect(page.get_by_label("Price export")).to_be_enabled()
    context.clear_cookies()
    add_files(page, "Price export", inputs.prices)
    sign_in(TOKEN)
    expect(page.locator("#form .chips .link")).to_have_text(inputs.prices.name)

    cookie = {"cookie": "{name}={value}".format(**context.cookies()[0])}
    assert server.client.get("/api/jobs", headers=cookie).status_code == 200
    press(page, "Sign out")
    expect(page.locator("#sign-in")).to_be_visible()
    assert server.client.get("/api/jobs", headers=cookie).status_code == 401


def test_mistakes_are_told_in_words(page):
    for address in ("/nothing", "/app/plann", "/app/plan/123"):
        page.goto(address)
        expect(page.locator("h1")).to_have_text("There is nothing at this address")
    page.get_by_role("link", name="Go to the start page").click()
    page.get_by_label("Daily budget").fill("0")
    press(page, "Plan the campaign")
    expect(page.locator("#trouble p")).to_have_text("Daily budget must be above 0.")


def test_every_result_that_0_2_0_stored_opens(page, api, data, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("data-format-1.zip"), tmp_path)
    shutil.copytree(tmp_path / "uploads", data / "uploads", dirs_exist_ok=True)
    shutil.copytree(tmp_path / "jobs", data / "jobs", dirs_exist_ok=True)
    jobs = [api.client.get(f"/api/jobs/{path.name}").json() for path in (tmp_path / "jobs").iterdir()]
    shown = {
        "prices": "=cmd() desk", "headlines": "likely best", "readout": "Figures", "index": "is ready",
        "audience": "Why: they read", "visitors": "top 1%", "plan": "kneeling chair",
    }  # fmt: skip
    for kind, text in shown.items():
        page.goto(f"/app/{kind}/{next(job['id'] for job in jobs if job['kind'] == kind)}")
        expect(page.locator("#result:visible, #trouble:visible")).to_contain_text(text)
    expect(page.get_by_label("budget a day")).to_have_value("55")
    expect(page.get_by_role("checkbox", name="standing desk", exact=True)).not_to_be_checked()
    press(page, "Change and run again")
    expect(page.get_by_label("Landing page address")).to_have_value("https://old.example/desks")
    run(page, "Plan the campaign")
    expect(page.locator("#keywords")).to_contain_text("kneeling chair")
    expect(page.locator("#targeting")).to_contain_text("Canada")
