"""Jobs on this machine: stopping and resuming, and results that do not depend on how the work is cut."""

import dataclasses
import logging
import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from clickworth import AudienceIndex, ClickworthError, VisitorModel
from clickworth.audience.indexing import addresses, log, log_files, shards, store
from clickworth.audience.indexing import changes as draft
from clickworth.audience.visits import Graph
from clickworth.cluster import Job, gathered, job, jobs, joined, merging, results, scratch
from clickworth.cluster.scratch import FOLDERS
from clickworth.tables import files
from clickworth.visitors.events import buckets
from clickworth.visitors.events.reading import read_events


@pytest.fixture
def large(monkeypatch):
    """Every job keeps its parts on disk, and stays in this process."""
    monkeypatch.setattr(jobs, "SMALL_BYTES", 0)
    monkeypatch.setattr(jobs, "_PARTS_WORTH_WORKERS", 1000)
    Path("input").write_text("old")


def squares(settings=0, fault=None):
    """The parts that had to be worked on."""
    worked = []

    def square(number):
        yield "rows", pl.DataFrame({"square": [number**2]})
        if fault and number == 2:
            raise fault
        worked.append(number)

    with job([Path("input")], settings, None) as run:
        assert joined(gathered(run.map(square, range(4)), "rows"))["square"].to_list() == [0, 1, 4, 9]
    return worked


def stop():
    with pytest.raises(KeyboardInterrupt):
        squares(fault=KeyboardInterrupt)


def test_a_stopped_job_does_only_what_is_left(large, here):
    stop()
    assert squares() == [2, 3]
    assert [path.name for path in here.iterdir()] == ["input"]


@pytest.mark.parametrize("change", ["input", "settings", "release", "privacy"])
def test_parts_are_not_reused_after_a_change(large, here, change, monkeypatch):
    stop()
    if change == "input":  # of the same size and date, as `cp -p` leaves it
        before = Path("input").stat()
        while Path("input").stat().st_ctime_ns == before.st_ctime_ns:
            Path("input").write_text("new")
        os.utime("input", ns=(before.st_atime_ns, before.st_mtime_ns))
    elif change == "release":
        monkeypatch.setattr(scratch, "release", lambda: "the next")
    elif change == "privacy":
        next(here.glob(FOLDERS)).chmod(0o777)
    assert squares(settings=int(change == "settings")) == [0, 1, 2, 3]


def test_bad_input_leaves_nothing_and_a_full_disk_leaves_the_finished_parts(large, here):
    with pytest.raises(ClickworthError, match="row 3"):
        squares(fault=ClickworthError("row 3"))
    assert not list(here.glob(FOLDERS))
    with pytest.raises(ClickworthError, match="No space left"):
        squares(fault=OSError(28, "No space left on device"))
    assert squares() == [2, 3]


def test_an_abandoned_job_is_cleared_away(large, here):
    stop()
    os.utime(next(here.glob(FOLDERS)), (0, 0))
    squares(settings=1)
    assert not list(here.glob(FOLDERS))


def test_the_same_job_can_run_twice_at_once(large, here):
    with job([Path("input")], 0, None):
        assert squares() == [0, 1, 2, 3]
        assert len(list(here.glob(FOLDERS))) == 1


def test_a_second_attempt_does_not_replace_a_part_in_use(here):
    for number in (1, 2):
        results.save([("rows", pl.DataFrame({"n": [number]}))], [], here / "one.part")
    assert results.load(here / "one.part")[0]["rows"][0].load().item() == 1
    assert len(list(here.iterdir())) == 1


SCRIPT = """
import logging, os, sys
import joblib, polars as pl
from clickworth import ClickworthError
from clickworth.cluster import job

def work(number):
    logging.getLogger("clickworth.mine").warning("saw %s", number)
    if number >= 4:
        raise ClickworthError(f"bad {number}")
    yield "pid", pl.DataFrame([os.getpid()])

try:
    with job([], 0, None) as run:
        for result in run.map(work, range(9)):
            print(result["pid"][0].load().item() != os.getpid() or joblib.cpu_count() == 1)
except ClickworthError as error:
    print(error, "distributed" in sys.modules or "dask" in sys.modules)
"""


def test_other_cores_keep_the_order_of_notes_and_errors_without_dask():
    run = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=True)
    assert run.stdout.splitlines() == ["True"] * 4 + ["bad 4 False"]
    assert run.stderr.splitlines() == [f"saw {number}" for number in range(5)]


def test_a_build_is_its_code_however_it_was_installed():
    for name, code in {"wheel": b"a = 1\n", "checkout": b"a = 1\r\n", "changed": b"a = 2\n"}.items():
        Path(name, ".ipynb_checkpoints").mkdir(parents=True)
        Path(name, "a.py").write_bytes(code)
    for stray in (".ipynb_checkpoints/a.py", "._a.py", "a copy.py"):
        Path("checkout", stray).write_text("b = 1")
    Path("checkout/.#a.py").symlink_to("an editor's lock")
    wheel, checkout, changed = (scratch._build(Path(name)) for name in ("wheel", "checkout", "changed"))
    assert wheel == checkout != changed


def test_a_missing_extra_is_named(cli, monkeypatch):
    monkeypatch.setattr("clickworth.errors.find_spec", lambda name: None)
    assert "'cluster' extra" in cli("prices", "predict", "desk", "--cluster", "127.0.0.1:1").err


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4)), min_size=1, max_size=60))
def test_merged_parts_are_in_order(rows):
    frame = pl.DataFrame(rows, ["part", "value"], orient="row").with_row_index("id")
    order = merging.Order(("value", "id"), (True, False))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(merging, "BLOCK_ROWS", 3)
        patch.setattr(merging, "_LEAST_BLOCKS", 1)
        merged = list(order.merged([results.held(order.blocks(part)) for part in frame.partition_by("part")]))
    assert_frame_equal(pl.concat(merged), frame.sort("value", "id", descending=[True, False]))


@pytest.mark.parametrize("until", [None, 1_712_000_000_000_000])
@pytest.mark.parametrize("seed", range(2))
def test_a_log_in_buckets_is_the_log_read_whole(large, messy_events, seed, until, caplog, monkeypatch):
    caplog.set_level(logging.INFO, "clickworth")
    events, sources = messy_events(seed), [Path("new.parquet"), Path("old.csv")]
    events[500:].write_parquet(sources[0])
    events[:500].drop("anonymous_id", "message_id").write_csv(sources[1])
    whole, notes = read_events(sources, until=until), caplog.messages
    caplog.clear()
    monkeypatch.setattr(buckets, "EVENTS_PER_BUCKET", 700)
    monkeypatch.setattr(files, "PART_BYTES", 20_000)
    with job(sources, 0, None) as run:
        parts = [
            buckets.events_in(bucket) for bucket in buckets.partition_log(run, sources, {}, until).buckets
        ]
    assert (
        len(parts) > 3
        and sum(part["user_id"].n_unique() for part in parts) == whole.frame["user_id"].n_unique()
    )
    assert_frame_equal(pl.concat(parts), whole.frame, check_row_order=False, check_exact=True)
    assert caplog.messages == notes


def test_an_order_whose_lines_lie_in_two_files_counts_once():
    line = [{"user_id": "a", "timestamp": "2024-03-01", "order_id": "1", "order_total": 50}]
    (bucket,) = buckets.partition_log(Job(), [pl.DataFrame(line), pl.DataFrame(line)], {}, None).buckets
    assert buckets.events_in(bucket)["value"].sum() == 50


def test_the_default_time_and_the_segments_are_the_whole_logs(
    large, messy_events, visitor_model, monkeypatch
):
    model, events = VisitorModel.load(visitor_model), messy_events(0)
    named = events.filter(pl.coalesce("user_id", "anonymous_id").is_not_null())
    whole = model.score(events, at=str(named["timestamp"].unique().sort()[-2]))
    monkeypatch.setattr(buckets, "EVENTS_PER_BUCKET", 500)
    monkeypatch.setattr(merging, "BLOCK_ROWS", 5)
    assert_frame_equal(model.score(events), whole)
    assert_frame_equal(model.score(events, top=333), whole.head(333))


def test_a_stopped_scoring_knows_its_model_again(large, messy_events, visitor_model, caplog):
    caplog.set_level(logging.INFO, "clickworth")
    messy_events(0, 300).write_parquet("log.parquet")
    model = VisitorModel.load(visitor_model)
    other = dataclasses.replace(model, choice="another")
    for one, resumes in ((model, False), (other, False), (VisitorModel.load(visitor_model), True)):
        frames = one.score_frames("log.parquet", None, None, None, None)
        next(frames)
        frames.close()
        assert ("Resuming" in caplog.text) == resumes


def random_visits(seed, count=600):
    random = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "user_id": random.zipf(1.2, count) % 97,
            "url": [f"https://site{page % 3}.example/{page}" for page in random.integers(25, size=count)],
            "timestamp": pl.Series(1_700_000_000 + 3600 * random.integers(20, size=count)).scatter(
                [0, 5], None
            ),
        }
    )


def test_a_log_written_in_ranges_is_the_log_written_whole(large, crawl, monkeypatch):
    def changed(name):
        index = AudienceIndex(name)
        pages = crawl(30).select(pl.col("url").str.replace("shop", "site"), text="html", title=pl.lit("old"))
        index.add(pages[:20], [random_visits(0), random_visits(1)])
        renamed = pages[10:].with_columns(title=pl.lit("new"))
        index.add([pages[25:], renamed], [random_visits(1), random_visits(2)])
        return index.remove(users=["1", "96"], sites=["site1.example"]), store.open_snapshot(Path(name))

    removed, whole = changed("whole")
    for module, name, value in (
        (log, "VISITS_PER_RANGE", 150),
        (draft, "SAMPLE_STEP", 10),
        (addresses, "_LEAST_NUMBERED", 1),
        (addresses, "PAGES_PER_RANGE", 4),
        (log_files, "_ROWS_AT_A_TIME", 7),
    ):
        monkeypatch.setattr(module, name, value)
    again, ranged = changed("ranged")
    assert again == removed and ranged.contents.users.equals(whole.contents.users)
    assert ranged.contents.pages.equals(whole.contents.pages)
    assert dict(ranged.contents.pages.drop_nulls("url").select("url", "title").rows()) == {
        f"https://site{n % 3}.example/{n}": "old" if n < 10 else "new" for n in range(30) if n % 3 != 1
    }
    assert not ranged.contents.pages["key"].str.contains("site1").any()
    for name, array in vars(whole.contents.visits).items():
        assert np.array_equal(getattr(ranged.contents.visits, name), array)
    for name, array in Graph.of(whole.contents.visits, whole.graph.users, whole.graph.pages).arrays.items():
        np.testing.assert_array_equal(ranged.graph.arrays[name], array, strict=True)


def test_a_stopped_index_keeps_its_shards_until_it_resumes_or_changes(large, crawl, monkeypatch):
    def stopped(name):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(store, "commit", Mock(side_effect=KeyboardInterrupt))
            AudienceIndex(name).add("pages.parquet", "visits.parquet")
        return {path.name for path in Path(name).glob("text-*")}

    crawl(20).write_parquet("pages.parquet")
    random_visits(0).write_parquet("visits.parquet")
    monkeypatch.setattr(shards, "_SHARD_BYTES", 2000)
    written = stopped("resumed")
    with pytest.raises(ClickworthError, match="mistyped"):
        AudienceIndex("resumed").add("pages.parquet", "mistyped.parquet")
    assert AudienceIndex("resumed").add("pages.parquet", "visits.parquet").pages == 20
    assert len(written) > 1 and written == {
        shard.name for shard in store.read_manifest(Path("resumed")).shards
    }
    AudienceIndex("erased").add(visits=random_visits(1))
    stopped("erased")
    AudienceIndex("erased").remove(users=["1"])
    assert not [*Path("erased").glob(FOLDERS), *Path("erased").glob("text-*")]
