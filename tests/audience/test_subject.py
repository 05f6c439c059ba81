import polars as pl
import pytest
from polars.testing import assert_frame_equal

from clickworth import AudienceIndex
from clickworth.audience.indexing import shards
from clickworth.audience.subject import NOT_COVERED, OFF_SUBJECT

DESKS = "Standing desks. Our standing desk has a bamboo top and two motors. Each desk comes with a filter."


@pytest.fixture
def desks(tmp_path):
    (tmp_path / "desks.txt").write_text(DESKS)
    return tmp_path / "desks.txt"


@pytest.mark.parametrize("command", [("find",), ("find", "--method", "search"), ("pages",), ("evaluate",)])
def test_a_stray_word_is_no_subject(cli, built, desks, landing, command):
    options = ("--index", built.folder, *(("--keywords", "tfidf") if "evaluate" in command else ()))
    assert cli("audience", *command, desks, *options).err.count(OFF_SUBJECT) == 1
    assert NOT_COVERED not in cli("audience", *command, landing, *options).err


def test_the_rows_stay_and_an_export_warns_once(cli, built, desks, landing, tmp_path):
    assert (built.covers(desks), built.covers(landing)) == (False, True)
    assert built.find(desks, size=5)["user_id"].str.starts_with("coffee").sum() >= 1
    outcome = cli("audience", "find", desks, "--index", built.folder, "--export", tmp_path / "out")
    assert (outcome.code, outcome.err.count(OFF_SUBJECT)) == (0, 1)


def test_seeds_still_speak_for_their_audience(built, desks, caplog):
    built.find(desks, seeds=["guitars-01"])
    assert NOT_COVERED in caplog.text and OFF_SUBJECT not in caplog.text


def test_scores_do_not_depend_on_where_shards_end(pages, visits, landing, tmp_path, monkeypatch):
    uneven = pages.with_columns(pl.col("text") + pl.Series([" filler" * 3 * n for n in range(pages.height)]))
    whole, cut = AudienceIndex(tmp_path / "whole"), AudienceIndex(tmp_path / "cut")
    whole.add(uneven, visits)
    monkeypatch.setattr(shards, "_SHARD_BYTES", 700)
    monkeypatch.setattr("clickworth.cluster.jobs._PARTS_WORTH_WORKERS", 100)
    cut.add(uneven, visits)
    assert len(list(cut.folder.glob("text-*"))) > 10
    for call in (AudienceIndex.find, AudienceIndex.similar):
        assert_frame_equal(call(cut, landing), call(whole, landing), rel_tol=1e-6)
