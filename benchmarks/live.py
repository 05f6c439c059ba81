"""Speed of live visitors under wrk: python benchmarks/live.py DATA [FOLDER]

DATA holds visitors/ga4_winter.parquet. FOLDER keeps the model and the store of a million visitors (2 GB) for
the next run. Every request carries one event. A server's CPU time is counted until it has stepped every
state.
"""

import os
import shutil
import sqlite3
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from loaded import LoadedServer

from clickworth.config import Config
from clickworth.live import VisitorStore
from clickworth.visitors import VisitorModel

STORED, SECONDS, CONNECTIONS, ROUNDS = 1_000_000, 5, 32, 3
BOT_EVENTS = 100_000
PLAIN_TABLES = """
PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS states (user_id TEXT PRIMARY KEY, time REAL, state BLOB);
CREATE TABLE IF NOT EXISTS events (user_id TEXT, event TEXT);
CREATE INDEX IF NOT EXISTS by_user ON events (user_id)
"""
POST = """
local lines = io.lines(os.getenv("LINES_FILE"))
wrk.headers["Content-Type"] = "application/json"
request = function() return wrk.format("POST", "/events", nil, lines()) end
"""
GET = """
local paths, place = {}, 0
for path in io.lines(os.getenv("LINES_FILE")) do paths[#paths + 1] = path end
request = function() place = place % #paths + 1; return wrk.format("GET", paths[place]) end
"""


def plain_way():
    """FastAPI, pydantic, a torch step of an LSTM like ours, and a write for each event."""
    import torch
    from fastapi import FastAPI
    from pydantic import BaseModel

    class Event(BaseModel):
        user_id: str
        event: str
        timestamp: datetime
        item_id: str | None = None
        category: str | None = None
        value: float | None = None

    torch.set_num_threads(1)
    app, cell, kinds = FastAPI(), torch.nn.LSTMCell(7, 32), {}
    store = sqlite3.connect("plain.sqlite", check_same_thread=False)
    store.executescript(PLAIN_TABLES)

    @app.get("/health")
    async def health():
        return {}

    @app.post("/events")
    async def record(event: Event):
        now = event.timestamp.timestamp()
        found = store.execute("SELECT time, state FROM states WHERE user_id = ?", [event.user_id]).fetchone()
        last, state = found or (now, bytes(256))
        inputs = [0.0] * 6 + [float(np.log1p(abs(now - last)))]
        inputs[kinds.setdefault(event.event, len(kinds) % 6)] = 1
        with torch.inference_mode():
            before = torch.frombuffer(bytearray(state), dtype=torch.float32).view(2, 1, 32)
            state = torch.cat(cell(torch.tensor([inputs]), (before[0], before[1]))).numpy().tobytes()
        with store:
            store.execute("REPLACE INTO states VALUES (?, ?, ?)", (event.user_id, now, state))
            store.execute("INSERT INTO events VALUES (?, ?)", (event.user_id, event.model_dump_json()))
        return {"kept": 1}

    return app


def visitor_ids(numbers):
    """Scattered, as real ids are: an index cannot keep the active visitors together."""
    return pl.Series([f"{number * 0x9E3779B97F4A7C15 % 2**64:016x}" for number in numbers])


def read_log(data):
    return pl.read_parquet(data / "visitors/ga4_winter.parquet").sort("timestamp", maintain_order=True)


def prepare(data, folder):
    """The log's visitors are among the million. Each of those has one event, a year before the log."""
    log = read_log(data)
    if not (folder / "million").exists():
        VisitorModel.fit(log, horizon="7d").save(folder / "model")
        earlier = log.head(STORED).with_columns(
            user_id=visitor_ids(range(STORED)), timestamp=pl.col("timestamp") - timedelta(days=365)
        )
        began = time.process_time()
        with VisitorStore.open(Config(visitor_model=folder / "model", data=folder / "loading")) as store:
            store.load(earlier)
        print(f"loading {STORED:,} visitors: {time.process_time() - began:.0f} CPU s")
        (folder / "loading").rename(folder / "million")
    if not (folder / "plain.sqlite").exists():
        with closing(sqlite3.connect(folder / "plain.sqlite")) as store, store:
            store.executescript(PLAIN_TABLES)
            rows = zip(visitor_ids(range(STORED)).sort())
            store.executemany("INSERT INTO states VALUES (?, 0, zeroblob(256))", rows)
            store.execute("INSERT INTO events SELECT user_id, zeroblob(150) FROM states")
    print(f"their store: {(folder / 'million' / 'visitors.sqlite').stat().st_size / 1e9:.2f} GB")
    write_requests(log, folder)


def write_requests(log, folder):
    log = log.head(400_000).with_columns(pl.col("timestamp").dt.strftime("%Y-%m-%dT%H:%M:%S%.fZ"))
    scattered = np.random.default_rng(0).permutation(STORED)[: log.height].tolist()
    for name, users in (("log", log["user_id"]), ("scattered", scattered)):
        log.with_columns(user_id=visitor_ids(users)).write_ndjson(folder / name)
    asked = visitor_ids(log["user_id"].head(100_000).unique().shuffle(0))
    (folder / "asked").write_text("".join(f"/visitors/{one}\n" for one in asked))
    (folder / "post.lua").write_text(POST)
    (folder / "get.lua").write_text(GET)


class Server(LoadedServer):
    def __init__(self, kind, folder, run):
        super().__init__(run, "live:plain_way" if "plain" in kind else None)
        self._folder, self._store = folder, run / "data" / "visitors.sqlite"
        if kind == "million":
            shutil.copytree(folder / "million", run / "data")
        if kind == "plain, million":
            shutil.copy(folder / "plain.sqlite", run)
        os.sync()
        (run / "clickworth.toml").write_text(f"visitor_model = '{folder / 'model'}'\ndata = 'data'")

    def cpu_when_done(self):
        if self._store.exists():
            with closing(sqlite3.connect(self._store)) as store:
                while store.execute("SELECT 1 FROM waiting LIMIT 1").fetchall():
                    time.sleep(0.1)
        return self.cpu_seconds()

    def wrk(self, script, lines, connections, seconds=SECONDS):
        """The number of requests, and their median and p99 in milliseconds."""
        return self.load("", self._folder / script, connections, seconds, LINES_FILE=self._folder / lines)


@contextmanager
def serving(kind, folder):
    with tempfile.TemporaryDirectory(dir=folder) as run, Server(kind, folder, Path(run)) as server:
        yield server


def events_per_cpu_second(kind, folder, traffic):
    with serving(kind, folder) as server:
        before = server.cpu_when_done()
        count, _, _ = server.wrk("post.lua", traffic, CONNECTIONS)
        return count / (server.cpu_when_done() - before)


def throughput(folder):
    for traffic in ("log", "scattered"):
        kinds = ("plain", "empty", "plain, million", "million")
        rates = [[events_per_cpu_second(kind, folder, traffic) for kind in kinds] for _ in range(ROUNDS)]
        medians = np.median(rates, axis=0).reshape(2, 2)
        for store, (plain, ours) in zip(("empty store", "a million stored"), medians, strict=True):
            print(f"{traffic}, {store}: {ours:,.0f} per CPU s, plain way {plain:,.0f} ({ours / plain:.1f}x)")


def latency(folder):
    """With a million stored, look-ups one after another of visitors of the log."""

    def stream():
        return f"{server.wrk('post.lua', 'log', CONNECTIONS)[0] / SECONDS:,.0f} events a second"

    def late_events_of_a_bot():
        end = time.monotonic() + SECONDS
        while time.monotonic() < end:
            late = {"user_id": "bot", "event": f"late {time.monotonic()}", "timestamp": start.isoformat()}
            server.client.post("/events", json=late).raise_for_status()
            server.client.get("/visitors/bot").raise_for_status()
        return f"replays of a visitor with {BOT_EVENTS:,} events"

    def rankings():
        end, replies = time.monotonic() + SECONDS, []
        while time.monotonic() < end:
            replies.append(server.client.get("/visitors?top=100").raise_for_status())
        assert replies[-1].json()["complete"]
        seconds = np.median([reply.elapsed.total_seconds() for reply in replies])
        return f"requests for the best 100, of {seconds:.3f} s each"

    start = datetime(2021, 1, 1, tzinfo=UTC)
    times = ((start + timedelta(seconds=second)).isoformat() for second in range(BOT_EVENTS))
    bot = [{"user_id": "bot", "event": "page_view", "timestamp": one} for one in times]
    with serving("million", folder) as server, ThreadPoolExecutor() as pool:
        server.client.post("/events", json=bot).raise_for_status()
        for load in (lambda: "nothing", stream, late_events_of_a_bot, rankings):
            server.cpu_when_done()
            beside = pool.submit(load)
            _, median, p99 = server.wrk("get.lua", "asked", 1)
            print(f"a look-up beside {beside.result()}: median {median:.2f} ms, p99 {p99:.2f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(sys.argv[2] if sys.argv[2:] else scratch).resolve()
        work.mkdir(exist_ok=True)
        prepare(Path(sys.argv[1]), work)
        throughput(work)
        latency(work)
