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


@pytest.mark.parametrize("command", [("find",), ("find", "--method", "search"), ("pages",)])
def test_a_stray_word_is_no_subject(cli, built, desks, landing, command):
    assert cli("audience", *command, desks, "--index", built.folder).err.count(OFF_SUBJECT) == 1
    assert NOT_COVERED not in cli("audience", *command, landing, "--index", built.folder).err


def test_a_page_off_the_subject_gets_no_lift_figure(cli, built, desks):
    outcome = cli("audience", "evaluate", desks, "--index", built.folder, "--keywords", "tfidf")
    assert (outcome.code, outcome.out) == (2, "")
    assert NOT_COVERED in outcome.err and "--converters" in outcome.err


def test_the_rows_stay_and_an_export_warns_once(cli, built, desks, landing, tmp_path):
    assert (built.covers(desks), built.covers(landing)) == (False, True)
    assert built.find(desks, size=5)["user_id"].str.starts_with("coffee").sum() >= 1
    outcome = cli("audience", "find", desks, "--index", built.folder, "--export", tmp_path / "out")
    assert (outcome.code, outcome.err.count(OFF_SUBJECT)) == (0, 1)
    assert pl.read_csv(tmp_path / "out" / "placements.csv").is_empty()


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
