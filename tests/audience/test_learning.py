import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickworth import AudienceIndex
from clickworth.audience.visits import NO_TIME, Visits
from clickworth.pages import Page


def test_where_names_say_nothing_the_most_active_users_are_chosen(tmp_path, caplog):
    random = np.random.default_rng(0)
    names = [" ".join(f"w{word}x" for word in random.integers(30, size=3)) for _ in range(60)]
    rows = [
        (f"u{user}", f"p{page}") for user in range(200) for page in random.permutation(60)[: 1 + user // 8]
    ]
    index = AudienceIndex(tmp_path)
    index.add(
        [{"id": f"p{number}", "text": name} for number, name in enumerate(names)],
        pl.DataFrame(rows, ["user_id", "url"], orient="row"),
    )
    assert "ranked by activity" in caplog.text
    assert set(index.find(Page("p", "w1x w2x"), size=8)["user_id"]) == {
        f"u{user}" for user in range(192, 200)
    }


def test_recency_is_learnt_where_it_foretells(tmp_path):
    """Each user reads one topic for a while, and then moves to another for good."""
    random = np.random.default_rng(0)
    pages = [{"id": f"{t}-{n}", "text": f"topic{t}x page{t}x{n}"} for t in range(10) for n in range(8)]
    rows = [
        (f"{first}to{second}u{copy}", f"{topic}-{page}", 1_700_000_000 + 86_400 * (6 * turn + day))
        for first in range(10)
        for second in {(first + 1) % 10, (first - 1) % 10}
        for copy in range(10)
        for turn, topic in enumerate((first, second))
        for day, page in enumerate(random.permutation(8)[:6])
    ]
    index = AudienceIndex(tmp_path)
    index.add(pages, pl.DataFrame(rows, ["user_id", "url", "timestamp"], orient="row"))
    assert index.find(Page("p", "topic3x"), size=20)["user_id"].str.contains("to3u").all()


TIMES = st.sampled_from([NO_TIME, 10**15, 10**15 + 1, 10**15 + 2, 7 * 10**15])


@given(st.lists(st.tuples(st.sampled_from([0, 1, 2**30]), st.integers(0, 3), TIMES), min_size=1))
def test_visits_are_distinct_and_ordered(rows):
    user, page, time = zip(*rows, strict=True)
    visits = Visits(np.array(user, np.int32), np.array(page, np.int32), np.array(time)).in_order()
    expected = sorted(set(rows), key=lambda row: (row[0], -row[2], row[1]))
    assert list(zip(visits.user, visits.page, visits.time, strict=True)) == expected


def test_the_order_of_rows_changes_nothing(built, pages, visits, landing, tmp_path):
    shuffled = AudienceIndex(tmp_path / "shuffled")
    shuffled.add(pages.reverse(), visits.sample(fraction=1, shuffle=True, seed=0))
    ours, theirs = (
        dict(index.find(landing, size=30)["user_id", "score"].rows()) for index in (built, shuffled)
    )
    assert ours == pytest.approx(theirs, rel=1e-3)


def test_a_timed_log_whose_users_never_return_gets_no_figure(tmp_path, pages, visits, caplog):
    caplog.set_level("INFO")
    one_day_each = visits.with_columns(pl.col("timestamp").first().over("user_id"))
    AudienceIndex(tmp_path / "timed").add(pages, one_day_each)
    assert "gain is not known" in caplog.text and "trials" not in caplog.text
    AudienceIndex(tmp_path / "untimed").add(pages, visits.drop("timestamp"))
    assert "no times, so expect less" in caplog.text
