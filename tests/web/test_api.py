"""The JSON API gives what the library gives."""

import json
import re

import polars as pl
import pytest

from clickworth import AudienceIndex, HeadlineModel, PriceModel, plan_campaign, read_out
from clickworth.campaign.export.folder import PLAN_FILES
from clickworth.web.recording import record


@pytest.fixture
def plan(data, inputs):
    id = record(data, "plan", pages=[inputs.landing_page], prices=[inputs.prices], budget=40).id
    return f"/api/plans/{id}"


def keywords_of(view):
    return {k["text"]: k | {"group": group["name"]} for group in view["groups"] for k in group["keywords"]}


def test_a_plan_is_the_librarys_and_names_no_folder_of_the_server(api, server, inputs, plan):
    expected = plan_campaign(inputs.landing_page, prices=inputs.prices, budget=40)
    for name in ("google-ads.csv", "microsoft-ads.csv"):
        assert api.client.get(f"{plan}/files/{name}").content == PLAN_FILES[name](expected)
    for name in api.client.get(plan).json()["files"]:
        assert server.folder.name not in api.client.get(f"{plan}/files/{name}").text


def test_edits_merge_and_reach_the_files(api, inputs, plan):
    first, second = list(keywords_of(api.client.get(plan).json()))[:2]
    edits = [{"untick": [first]}, {"move": {"Mine": [second]}}, {"add": {"Mine": ["Kneeling Chair"]}}]
    for edit in [*edits, *edits, {"budget": 75}]:
        view = api.client.patch(plan, json=edit).json()
    keywords = keywords_of(view)
    assert keywords[first]["left_out"] == "unticked"
    expected = PriceModel.fit(inputs.prices).predict("kneeling chair")["cpc"][0]
    assert keywords["kneeling chair"]["cpc"] == pytest.approx(expected, abs=0.005)
    rows = pl.read_csv(api.client.get(f"{plan}/files/google-ads.csv").content)
    assert first not in rows["Keyword"]
    assert set(rows.filter(pl.col("Ad Group") == "Mine")["Keyword"]) == {None, second, "kneeling chair"}
    assert rows["Budget"].sum() == 75


def test_a_refused_edit_changes_nothing_and_an_ad_is_not_overwritten_unseen(api, plan):
    before = api.client.get(plan).json()
    name, ad = before["groups"][0]["name"], before["groups"][0]["ad"]

    def retitle(headline, **more):
        edit = {"ad": ad | {"headlines": [headline, *ad["headlines"][1:]]}, "was": ad}
        return api.client.patch(plan, json={"ads": {name: edit}, **more})

    refused = retitle("x" * 31, budget=5)
    assert (refused.status_code, "Shorten it to 30" in refused.text) == (400, True)
    assert api.client.get(plan).json() == before
    assert [retitle(text).status_code for text in ("Mine", "Mine", "Theirs")] == [200, 200, 409]


def test_a_whole_site_is_planned(api, shop, inputs):
    id = api.run("plans", urls=[shop.landing], crawl=10, location="US")
    ads = {group["ad"]["final_url"] for group in api.client.get(f"/api/plans/{id}").json()["groups"]}
    assert ads == {f"{shop.url}/{page.name}" for page in inputs.shop}


def test_an_address_is_followed_through_its_redirects(api, shop):
    plan = api.client.get(f"/api/plans/{api.run('plans', urls=[f'{shop.url}/old'])}").json()
    assert {group["ad"]["final_url"] for group in plan["groups"]} == {shop.landing}


def test_prices_headlines_and_tests(api):
    phrases = ["standing desk", "=cmd() lawyer"]
    priced = api.run("prices", phrases=phrases)
    expected = PriceModel.shipped().predict(phrases).drop("nearest")
    assert api.result(priced)["tables"]["prices"]["rows"] == expected.to_dicts()
    assert "'=cmd() lawyer" in api.client.get(f"/api/jobs/{priced}/files/prices.csv").text

    drafts = ["She Quit Her Job to Plant a Forest", "Report Published"]
    ranked = api.result(api.run("headlines", headlines=drafts))["tables"]["headlines"]["rows"]
    expected = HeadlineModel.shipped(small=True).rank(drafts)
    assert [row["score"] for row in ranked] == pytest.approx(expected["score"].to_list())

    arms = [{"headline": h, "impressions": 9000, "clicks": n} for h, n in zip(drafts, (90, 300), strict=True)]
    read = api.result(api.run("readouts", arms=arms, prior=False))["tables"]["arms"]["rows"]
    assert read == read_out(arms, prior=False).arms.to_dicts()


def test_an_audience_from_an_index_that_the_command_built(api, server, inputs, tmp_path):
    index = AudienceIndex(server.folder / "clickworth-data" / "indexes" / "journals")
    index.add(inputs.articles, inputs.visits)
    assert "journals" in [index["id"] for index in api.client.get("/api/indexes").json()]
    # To the library this would name a file of words, which would block every page about desks.
    (words := tmp_path / "words.txt").write_text("desk\n")
    id = api.run(
        "audiences", index="journals", pages=api.files(inputs.landing_page), block_words=[str(words)]
    )
    found = [row["user_id"] for row in api.result(id)["tables"]["audience"]["rows"]]
    assert found == index.find(inputs.landing_page)["user_id"].to_list()


def test_a_plan_takes_an_account_and_an_audience_and_reopens_from_its_file(api, inputs, index):
    account = api.upload(
        "account.csv", b"Campaign,Ad group,Keyword,Match type\nA,B,oak standing desk,Phrase\n"
    )
    id = api.run("plans", pages=api.files(inputs.landing_page), existing=[account], audience=index.id)
    view = api.client.patch(f"/api/plans/{id}", json={"budget": 33}).json()
    assert keywords_of(view)["oak standing desk"]["is_in_account"]
    assert api.client.get(f"/api/plans/{id}/files/users.csv").text.count("synthetic-") > 100
    saved = api.upload("plan.json", api.client.get(f"/api/plans/{id}/files/plan.json").content)
    reopened = api.client.get(f"/api/plans/{api.run('plans', saved_plan=[saved])}").json()
    assert reopened["budget"] == 33
    assert keywords_of(reopened) == keywords_of(view)


def test_nothing_is_exported_while_no_keyword_is_ticked(api, plan):
    assert api.client.patch(plan, json={"untick": list(keywords_of(api.client.get(plan).json()))}).is_success
    assert "Tick or add" in api.client.get(f"{plan}/files/google-ads.csv").json()["detail"]
    assert api.client.get(f"{plan}/files/report.html").status_code == 200


def test_errors_name_the_field_and_the_users_own_file(api, inputs):
    page = api.upload("my page.html", inputs.landing_page.read_bytes().replace(b"canonical", b"other"))
    error = api.error("plans", pages=[page])
    assert error.startswith("my page.html ")
    assert "`final_url`" in error


def test_a_file_in_the_wrong_field_is_called_that(api, inputs):
    page, prices = api.files(inputs.landing_page), api.files(inputs.prices)
    gist = api.error("plans", pages=prices).split("\n\n")[0]
    assert gist.startswith(f"{inputs.prices.name} is in `pages`, but does not look like a saved web page")
    assert f"{inputs.landing_page.name} is in `prices`" in api.error("prices", phrases=["desk"], prices=page)


def test_a_report_names_no_options(api, data, inputs):
    id = record(data, "plan", pages=[inputs.landing_page]).id
    report = api.client.get(f"/api/plans/{id}/files/report.html").text
    assert "The budget is only assumed" in report
    assert not re.search(r"--[a-z]|`", re.sub(r"(?s)<[^>]*>", "", report.partition("</style>")[2]))


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("plans", {"urls": ["/etc/hostname"]}),
        ("plans", {"urls": ["file:///etc/hostname"]}),
        ("plans", {"pages": ["../token"]}),
        ("plans", {"headline_model": "/tmp"}),
        ("audiences", {"index": "../jobs"}),
        ("audiences", {"index": ".."}),
    ],
)
def test_no_field_takes_a_path(api, path, body):
    assert api.client.post(f"/api/{path}", json=body).status_code == 422


@pytest.mark.parametrize("text", ['{"budget": NaN}', '{"brand": "\\ud800"}', '{"crawl": 1e400}', "[" * 5000])
def test_odd_json_is_refused(api, text):
    answer = api.client.post("/api/plans", content=text, headers={"content-type": "application/json"})
    assert answer.status_code in (400, 422)


def test_an_upload_is_never_shown_as_a_page(api):
    id = api.upload("../../x<b>.HTML", b"<script>1</script>")
    answer = api.client.get(f"/uploads/{id}")
    assert answer.headers["content-type"] == "application/octet-stream"
    assert answer.headers["content-disposition"] == 'attachment; filename="_.._x_b_.HTML"'
    for name, content in [("json.py", b"1"), ("page.html", b"")]:
        assert api.client.post("/uploads", params={"name": name}, content=content).status_code == 400


def test_deleting_the_last_result_that_used_a_file_deletes_the_file(api, server):
    data, upload = server.folder / "clickworth-data", api.upload("mine.txt", b"very private phrase")
    jobs = [api.run("prices", table=[upload]) for _ in range(2)]
    assert api.client.delete(f"/uploads/{upload}").status_code == 409
    for id in jobs:
        assert api.client.get(f"/uploads/{upload}").status_code == 200
        assert api.client.delete(f"/api/jobs/{id}").status_code == 204
        assert api.client.get(f"/api/jobs/{id}").status_code == 404
    left = [path for path in data.rglob("*") if path.is_file() and b"very private" in path.read_bytes()]
    assert not left


def test_the_api_needs_the_token_and_other_sites_cannot_call_it(server):
    assert server.client.get("/api/jobs").status_code == 401
    assert server.client.post("/uploads?name=a.csv", content=b"a").status_code == 401
    body = json.dumps({"phrases": ["desk"]})
    for headers in ({"origin": "http://other.example"}, {"host": "other.example"}):
        assert server.admin.post("/api/prices", content=body, headers=headers).status_code == 403


def test_with_no_configuration_it_needs_no_token_and_fetches_nothing_private(serve, api_of, shop):
    api = api_of(serve(token=None).client)
    table = api.upload("pages.csv", f"url\n{shop.landing}\n".encode())
    for request in ({"urls": [shop.landing]}, {"urls": [shop.landing], "crawl": 5}, {"pages": [table]}):
        assert "allow_private_urls" in api.error("plans", **request)
    assert shop.asked == []
