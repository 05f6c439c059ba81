"""The five commands on a real cluster, beside the same commands here."""

import fcntl
import logging
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import distributed
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from servers import wait_for

from clickworth import AudienceIndex, ClickworthError, PriceModel, keyword_table
from clickworth.audience.indexing import log, log_files, shards, store
from clickworth.cluster import job, jobs, remote, requirements, results
from clickworth.cluster.scratch import FOLDERS, VARIABLE, release
from clickworth.keywords.batch import keyword_frames
from clickworth.keywords.extract import Extractor
from clickworth.prices import batch
from clickworth.visitors.events import buckets

QUICK = {"top": 2, "method": "prose"}


@pytest.fixture
def both(cli, dask, here):
    """Run a command in both ways. They must agree in every byte of the rows, and in the notes."""

    def run(*arguments):
        local = cli(*arguments, "--format", "csv")
        far = cli(*arguments, "--format", "csv", "--cluster", dask.address)
        assert (far.code, far.out) == (local.code, local.out), far.err
        assert sorted(far.err.splitlines()) == sorted(local.err.splitlines())
        assert not list(here.glob(FOLDERS))
        return far

    return run


def finished(folder, step):
    return {path.name: path.stat().st_ino for path in folder.glob(f"{FOLDERS}/{step}-*.part")}


def test_keywords_of_parquet_warc_and_saved_pages(both, crawl, warc):
    pages = crawl(150)
    Path("crawl").mkdir()
    pages[:120].with_columns(html=pl.when(pl.int_range(120) != 104).then("html")).write_parquet(
        "crawl/0.parquet"
    )
    pages[:0].write_parquet("crawl/1.parquet")
    Path("more.warc.gz").write_bytes(warc(pages[120:149].rows()))
    Path("one.html").write_text(pages["html"][149])
    outcome = both("keywords", "crawl", "one.html", "more.warc.gz", "gone.html", "--method", "landing")
    names = pl.read_csv(outcome.out.encode())["page"].unique(maintain_order=True).to_list()
    urls = pages["url"].to_list()
    assert names == [*urls[:104], *urls[105:120], "one.html", *urls[120:149]]
    assert "crawl/0.parquet, row 105 is empty" in outcome.err


def test_a_lone_bad_page_is_the_error(both):
    assert both("keywords", "gone.html").code == 2


def test_tfidf_needs_a_corpus(both, cli, crawl, dask):
    crawl(8).write_parquet("crawl.parquet")
    assert "--corpus" in cli("keywords", "crawl.parquet", "--method", "tfidf", "--cluster", dask.address).err
    assert both("keywords", "crawl.parquet", "--method", "tfidf", "--corpus", "crawl.parquet").code == 0


def test_prices_with_the_users_model(both, dask, monkeypatch):
    known = pl.DataFrame({"keyword": [f"oak desk {n}" for n in range(30)], "cpc": np.linspace(1, 4, 30)})
    model = PriceModel.fit(known, method="static")
    model.save("model")
    keywords = [f"oak desk {n}" for n in range(60)]
    Path("list.txt").write_text("\n".join(keywords))
    outcome = both("prices", "predict", "typed first", "--from", "list.txt", "--model", "model")
    assert pl.read_csv(outcome.out.encode())["keyword"].to_list() == ["typed first", *keywords]
    whole = model.predict(keywords)
    monkeypatch.setattr(batch, "KEYWORDS_PER_PART", 7)
    assert_frame_equal(model.predict(keywords, cluster=dask.address), whole, check_exact=True)


def test_visitors_whose_events_lie_in_many_files(both, messy_events, visitor_model, monkeypatch):
    monkeypatch.setattr(buckets, "EVENTS_PER_BUCKET", 1000)
    monkeypatch.setattr(jobs, "_PARTS_WORTH_WORKERS", 100)
    Path("log").mkdir()
    for number, part in enumerate(messy_events(0).iter_slices(900)):
        part.write_parquet(f"log/{number}.parquet")
    outcome = both("visitors", "score", "log", "--model", visitor_model)
    assert outcome.code == 0 and "repeat an earlier message id" in outcome.err and "dated far" in outcome.err
    Path("log/9.csv").write_text("user_id,timestamp,event\na,2024-03-10,view\nb,soon,view\n")
    assert (
        "log/9.csv, row 3, column 'timestamp'"
        in both("visitors", "score", "log", "--model", visitor_model).err
    )


def test_an_audience_from_partitioned_logs(both, cli, crawl, dask, monkeypatch):
    pages, random = crawl(30), np.random.default_rng(0)
    pages.write_parquet("pages.parquet")
    pages[:12].write_parquet("landing.parquet")
    for day in range(1, 5):
        Path(f"visits/day={day}").mkdir(parents=True)
        visits = {
            "user_id": random.integers(90, size=150),
            "url": pages["url"].sample(150, with_replacement=True, seed=day),
        }
        pl.DataFrame(visits).with_columns(time=pl.lit(f"2025-01-0{day}")).write_parquet(
            f"visits/day={day}/0.parquet"
        )
    monkeypatch.setattr(shards, "_SHARD_BYTES", 4000)
    monkeypatch.setattr(jobs, "_PARTS_WORTH_WORKERS", 100)
    command = ("audience", "index", "pages.parquet", "--visits", "visits", "-o")
    local = cli(*command, "near")
    monkeypatch.setattr(log, "VISITS_PER_RANGE", 100)
    assert cli(*command, "far", "--cluster", dask.address).err == local.err.replace("near", "far")
    assert not list(Path("far").glob(FOLDERS))
    assert_frame_equal(
        *(AudienceIndex(name).find("landing.parquet", size=20) for name in ("near", "far")), check_exact=True
    )
    Path("seeds.csv").write_text("user_id\n3\n4\n")
    find = ("audience", "find", "landing.parquet", "--index", "far", "--size", "20")
    assert both(*find, "--seeds", "seeds.csv", "--block-site", "shop1.example").out.count("\n") == 241
    assert both(*find, "--method", "search").code == 0
    pages[:1].write_parquet("one.parquet")
    export = ("audience", "find", "one.parquet", "--index", "far", "--export")
    cli(*export, "here")
    monkeypatch.setattr(store, "open_snapshot", None)  # the client never holds the index
    allowed = {"removed": log_files.read_frame}
    monkeypatch.setattr(log_files, "read_frame", lambda log, name: allowed[name](log, name))
    assert cli(*export, "there", "--cluster", dask.address).code == 0
    assert Path("there/placements.csv").read_text() == Path("here/placements.csv").read_text()
    assert cli(*command, "far", "--cluster", dask.address).code == 0


def test_two_parts_run_on_two_workers_at_once(dask):
    def meet(names):
        Path(names[0]).touch()
        for _ in range(3000):
            if not Path(names[1]).exists():
                time.sleep(0.01)
        yield "met", pl.DataFrame([Path(names[1]).exists()])

    with job([], 0, dask.address) as run:
        assert [result["met"][0].load().item() for result in run.map(meet, ["ab", "ba"])] == [True, True]


@pytest.fixture
def midway(dask, here):
    """A context in which two or three parts are ranked, and no more can be. It gives a held worker."""
    gate = here / "gate"

    def install():
        def save(made, notes, path, real=results.save):
            while gate.exists() and path.name[0] == "1" and len(list(path.parent.glob("1-*.part"))) > 1:
                (here / f"held-{os.getpid()}").touch()
                time.sleep(0.01)
            real(made, notes, path)

        results.save = save

    @contextmanager
    def held():
        try:
            worker = wait_for(
                lambda: next((p for p in dask.processes if (here / f"held-{p.pid}").exists()), None)
            )
            assert len(finished(here, 1)) in (2, 3)
            yield worker
        finally:
            gate.unlink()

    gate.touch()
    with distributed.Client(dask.address, set_as_default=False) as client:
        client.run(install)
    yield held
    gate.unlink(missing_ok=True)


def test_a_killed_worker_changes_nothing(crawl, dask, midway):
    crawl(500).write_parquet("crawl.parquet")
    with ThreadPoolExecutor(1) as thread:
        rows = thread.submit(keyword_table, "crawl.parquet", **QUICK, cluster=dask.address)
        with midway() as worker:
            dask.kill(worker)
    dask.start_workers(1)
    assert_frame_equal(rows.result(), keyword_table("crawl.parquet", **QUICK), check_exact=True)


def test_a_killed_client_resumes(caplog, crawl, dask, here, midway):
    crawl(700).write_parquet("crawl.parquet")
    command = ["keywords", "crawl.parquet", "--top", "2", "--method", "prose"]
    command += ["--cluster", dask.address, "-o", "out.csv"]
    client = subprocess.Popen([sys.executable, "-m", "clickworth", *command])
    try:
        with midway():
            dask.kill(client)
            before = finished(here, 1)
    finally:
        dask.kill(client)
    assert not Path("out.csv").exists()
    assert [folder.stat().st_mode & 0o777 for folder in here.glob(FOLDERS)] == [0o700]
    caplog.set_level("INFO", "clickworth")
    frames = keyword_frames(["crawl.parquet"], Extractor(**QUICK), None, None, {}, dask.address)
    rows = [next(frames) for _ in range(7)]
    assert before.items() < finished(here, 1).items() and "Resuming step 2" in caplog.text
    assert_frame_equal(pl.concat([*rows, *frames]), keyword_table("crawl.parquet", **QUICK), check_exact=True)
    assert not list(here.glob(FOLDERS))


def test_a_worker_with_another_release(cli, dask, monkeypatch):
    monkeypatch.setattr(requirements, "release", lambda: "clickworth 9.9")
    outcome = cli("prices", "predict", "desk", "--cluster", dask.address)
    assert outcome.code == 2 and f"has {release()}, and this machine clickworth 9.9" in outcome.err


def test_a_worker_that_shares_no_storage(cli, dask, here, monkeypatch):
    """A path through one of the client's own file descriptors leads nowhere in another process."""
    Path("list.txt").write_text("desk\n")
    opened = os.open(here, os.O_RDONLY)
    own = fcntl.fcntl(opened, fcntl.F_DUPFD, 900)
    try:
        unseen = cli("prices", "predict", "--from", f"/dev/fd/{own}/list.txt", "--cluster", dask.address)
        monkeypatch.setenv(VARIABLE, f"/dev/fd/{own}")
        unshared = cli("prices", "predict", "--from", "list.txt", "--cluster", dask.address)
    finally:
        os.close(own), os.close(opened)
    assert unseen.code == 2 and f"does not see /dev/fd/{own}/list.txt" in unseen.err
    assert unshared.code == 2 and VARIABLE in unshared.err


@pytest.mark.parametrize("address", ["", "8786", "tcp://:8786", "inproc://x", "http://127.0.0.1:8787"])
def test_what_is_no_address_never_reaches_dask(cli, address, monkeypatch):
    monkeypatch.setattr(remote.distributed, "Client", None)
    assert "scheduler's address" in cli("prices", "predict", "desk", "--cluster", address).err


def test_a_scheduler_that_is_not_there(cli, here, monkeypatch):
    monkeypatch.setattr(remote, "CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        outcome = cli("prices", "predict", "desk", "--cluster", f"127.0.0.1:{unused.getsockname()[1]}")
    assert outcome.code == 2 and "No Dask scheduler answers" in outcome.err
    assert not list(here.iterdir())


def test_a_cluster_without_workers_and_one_that_goes_away(cli, lone_scheduler, monkeypatch, caplog):
    monkeypatch.setattr(logging.getLogger("distributed"), "propagate", True)
    monkeypatch.setattr(remote, "CONNECT_SECONDS", 2)
    monkeypatch.setattr(remote, "WORKERLESS_SECONDS", 0)
    assert "has no workers" in cli("prices", "predict", "desk", "--cluster", lone_scheduler.address).err
    monkeypatch.setattr(remote.Cluster, "check", lambda _: None)
    with (
        pytest.raises(ClickworthError, match="Lost the Dask scheduler"),
        job([], 0, lone_scheduler.address) as run,
    ):
        with pytest.raises(ClickworthError, match="lost all its workers"):
            list(run.map(list, [()]))
        lone_scheduler.kill(lone_scheduler.processes[0])
        list(run.map(list, [()]))
    assert not [record for record in caplog.records if record.exc_info and record.levelno > logging.INFO]
