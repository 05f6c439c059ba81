import polars as pl
import pytest
from polars.testing import assert_frame_equal

from clickworth import AudienceIndex, ClickworthError
from clickworth.pages import Page


def topics(found):
    return set(found["user_id"].str.extract("^([a-z]+)"))


def test_interest_beats_activity(built, landing, visits):
    found = built.find(landing, size=25)
    assert topics(found) == {"tractors"}
    assert found["score"].is_sorted(descending=True)
    for user, visited in found.select("user_id", "visited").iter_rows():
        assert visited and set(visited) <= set(visits.filter(user_id=user)["url"])


def test_the_score_is_a_multiple_of_the_average_user(built, landing):
    everyone = built.find(landing, size="100%")
    assert everyone.height == 105
    assert everyone["score"].mean() == pytest.approx(1, abs=1e-3)
    assert_frame_equal(built.find(landing), everyone.head(6))


def test_a_page_gets_the_same_audience_in_any_batch(built, landing):
    both = built.find([Page("cafe", "espresso and a grinder"), landing])
    assert_frame_equal(both.filter(page=str(landing)), built.find(landing))
    assert topics(both.filter(page="cafe")) <= {"coffee", "busy"}


def test_seeds_steer_the_audience_and_stay_out_of_it(built):
    vague = [Page(name, "A guide with notes") for name in ("a", "b")]
    seeds = [
        {"page": p, "user_id": f"{t}-0{n}"} for p, t in (("a", "coffee"), ("b", "tractors")) for n in range(6)
    ]
    found = built.find(vague, size=10, seeds=seeds)
    assert topics(found.filter(page="a")) <= {"coffee", "busy"}
    assert topics(found.filter(page="b")) == {"tractors"}
    assert set(found["user_id"]).isdisjoint(seed["user_id"] for seed in seeds)


def test_customers_stay_out_whichever_campaign_brought_them(built, landing):
    best = built.find(landing, size=2)["user_id"].to_list()
    seeds = [{"user_id": best[0], "campaign": "spring sale"}, {"user_id": best[1], "campaign": None}]
    assert set(best).isdisjoint(built.find(landing, size="100%", seeds=seeds)["user_id"])


def test_seeds_for_another_page_are_refused(built, landing):
    with pytest.raises(ClickworthError, match="name none of the pages, but 'other'"):
        built.find(landing, seeds=[{"page": "other", "user_id": "busy-0"}])


def test_a_blocked_site_is_no_evidence_at_all(built, landing):
    sites = ["tractors0.example", "tractors1.example"]
    assert "tractors" not in topics(built.find(landing, size="100%", block_sites=sites))
    half = built.find(landing, size="100%", block_sites=sites[0])
    assert not half["visited"].explode().str.contains("tractors0").any()
    assert built.similar(landing, by_site=True, block_sites=sites[0])["site"].to_list() == sites[1:]


def test_blocked_words_cover_plurals_and_phrases_keep_their_order(tmp_path):
    texts = ["desk, FREE shipping", "free desk with shipping", "desk casinos", "desk occasional", "赌场 desk"]
    index = AudienceIndex(tmp_path)
    index.add([{"url": f"a.com/{number}", "text": text} for number, text in enumerate(texts)])
    left = index.similar(Page("p", "desk"), block_words=["free shipping", "Casino", "赌场"])
    assert sorted(left["url"]) == ["a.com/1", "a.com/3"]


def test_a_blocked_word_counts_in_an_address(tmp_path):
    urls = ["best-casinos.com/a", "a.com/Free_Shipping", "a.com/occasino"]
    index = AudienceIndex(tmp_path)
    visits = [{"user_id": "u", "url": url} for url in [*urls, "unindexed.com/casino"]]
    index.add([{"url": url, "text": "desk"} for url in urls], visits)
    for text in ("desk", "zebra"):
        found = index.find(Page("p", text), block_words=["casino", "free shipping"])
        assert found["visited"].to_list() == [["a.com/occasino"]]


def test_similar_pages_name_the_terms_that_matched(built, pages, visits):
    found = built.similar(Page("p", "Tractors, mowers and zebras"), top=50)
    holding = pages.filter(pl.col("text").str.contains("tractor|mower"))
    assert sorted(found["url"]) == sorted(holding["url"])
    assert found["score"][0] == 1
    for row in found.join(holding, "url").iter_rows(named=True):
        assert set(row["terms"]) == {f"{word}s" for word in ("tractor", "mower") if word in row["text"]}
        assert row["visitors"] == visits.filter(url=row["url"]).height


def test_a_page_is_not_similar_to_itself(built, pages):
    own = pages.row(0, named=True)
    found = built.similar(Page("p", own["text"], url=own["url"].replace("https://", "http://www.")))
    assert found.height and own["url"] not in found["url"]


def test_chinese_pages_match(tmp_path):
    index = AudienceIndex(tmp_path)
    index.add([{"id": "desk", "text": "电动升降桌免费送货"}, {"id": "tea", "text": "龙井绿茶新上市"}])
    assert index.similar(Page("p", "升降桌推荐", "zh"))["url"].to_list() == ["desk"]


def test_the_classic_search_takes_the_visitors_of_the_hits(built, landing, pages, visits):
    found = built.find(landing, size="100%", keywords=lambda page: ["espresso"])
    hits = pages.filter(pl.col("text").str.contains("espresso"))
    assert set(found["user_id"]) == set(visits.join(hits, "url")["user_id"])
    with pytest.raises(ClickworthError, match="Nobody qualifies"):
        built.find(landing, keywords=lambda page: ["zebra"])


@pytest.mark.parametrize("size", [70, 360], ids=["fixed weights", "learnt weights"])
def test_a_page_like_no_other_gets_the_most_active_users(pages, visits, tmp_path, caplog, size):
    index = AudienceIndex(tmp_path)
    index.add(pages, [visits.tail(size), [{"user_id": "a-idler", "url": pages["url"][0]}]])
    assert topics(index.find(Page("zoo", "zebra"), size=5)) == {"busy"}
    assert "zoo: no visited page shares a word" in caplog.text


def test_where_few_users_have_a_signal_the_most_active_fill_the_audience(index):
    index.add([{"id": "zoo", "text": "zebra"}], [{"user_id": "keeper", "url": "zoo"}])
    assert topics(index.find(Page("p", "zebra"), size=6)) == {"keeper", "busy"}
