"""Speed of the bidder under wrk: python benchmarks/bidder.py DATA [--folder FOLDER] [--store URL] [--soak N]

DATA holds visitors/ga4_winter.parquet, whose last visitors are the known ones. FOLDER keeps the model and
their store for the next run. Requests are synthetic: each has a page address of its own and a known visitor,
and gets a bid. With --soak, soak.py runs a simulated exchange and shop for that many seconds instead.
"""

import argparse
import json
import re
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import reduce
from operator import or_
from pathlib import Path

import numpy as np
import polars as pl
from loaded import LoadedServer

from clickworth import Bidder, VisitorModel, VisitorStore, read_config
from clickworth.config import Config
from clickworth.holdout import Holdout

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "tests" / "support"))
from exchange import Exchange, campaign, settings_text  # noqa: E402

LOGGED_EVENTS, REQUESTS, SECONDS, CONNECTIONS, ROUNDS = 300_000, 50_000, 4, 32, 3
EVENTS_A_SECOND = 1000
LANDING = HERE.parent / "examples" / "standing-desks.html"
# With a rate, each connection waits a random time before each request, as callers do who know of no others.
SCRIPT = """
local requests, place, pause = {}, 0, tonumber(os.getenv("PAUSE_MS"))
init = function()
  wrk.headers["Content-Type"] = "application/json"
  for line in io.lines(os.getenv("LINES_FILE")) do
    requests[#requests + 1] = wrk.format("POST", nil, nil, line)
  end
end
request = function() place = place % #requests + 1; return requests[place] end
if pause > 0 then delay = function() return math.floor(0.5 - pause * math.log(1 - math.random())) end end
"""


def plain_way():
    """The same `Bidder` behind FastAPI and pydantic models of the same fields, without batches and with."""
    import msgspec
    from fastapi import FastAPI, Response
    from msgspec import inspect
    from pydantic import create_model

    from clickworth.bidding.auctions import Auction
    from clickworth.bidding.openrtb.parsing import Parsed
    from clickworth.bidding.openrtb.request import BidRequest
    from clickworth.server.batching import Batcher

    def annotation(shape):
        match shape:
            case inspect.StructType():
                fields = {f.name: (annotation(f.type), ... if f.required else None) for f in shape.fields}
                return create_model(shape.cls.__name__, **fields)
            case inspect.UnionType():
                return reduce(or_, map(annotation, shape.types))
            case inspect.NoneType():
                return None
            case inspect.VarTupleType():
                return list[annotation(shape.item_type)]
        return {inspect.StrType: str, inspect.IntType: int, inspect.FloatType: float}[type(shape)]

    app, bidder = FastAPI(), Bidder.open(read_config("clickworth.toml"))
    model, exchange = annotation(inspect.type_info(BidRequest)), bidder.exchanges["default"]

    batcher = Batcher(bidder.answer, size=64)

    def auction(request):
        parsed = Parsed(msgspec.convert(request.model_dump(exclude_unset=True), BidRequest))
        return Auction(parsed, exchange, time.monotonic())

    def reply(answer):
        return Response(answer, 200 if answer else 204, media_type="application/json")

    @app.get("/health")
    async def health():
        return {}

    @app.post("/single")
    async def single(request: model):
        return reply(bidder.answer([auction(request)])[0])

    @app.post("/batched")
    async def batched(request: model):
        return reply(await batcher(auction(request)))

    return app


def prepare(data, folder):
    """Moves the log's end to now. Returns its visitors."""
    log = pl.read_parquet(data / "visitors/ga4_winter.parquet").sort("timestamp", maintain_order=True)
    if not (folder / "model").exists():
        VisitorModel.fit(log.head(LOGGED_EVENTS), horizon="7d").save(folder / "model")
    log = log.tail(LOGGED_EVENTS).with_columns(pl.col("user_id").cast(pl.String))
    times = pl.col("timestamp").dt.replace_time_zone("UTC")
    log = log.with_columns(times + (datetime.now(UTC) - times.max()))
    later = times.max() + pl.duration(milliseconds=pl.int_range(1, pl.len() + 1))
    log.with_columns(later.dt.strftime("%Y-%m-%dT%H:%M:%S%.fZ")).tail(REQUESTS).write_ndjson(
        folder / "events"
    )
    users, exchange = log["user_id"].unique().sort().shuffle(0), Exchange(None, None, None)
    users = [user for user in users if not Holdout().holds(user)]
    with (folder / "requests").open("w") as file:
        for number in range(REQUESTS):
            request = exchange.request()
            request["user"]["buyeruid"] = users[number % len(users)]
            print(json.dumps(request), file=file)
    (folder / "post.lua").write_text(SCRIPT)
    return log


def load_visitors(log, folder, store):
    if store != "sqlite" or not (folder / "known").exists():
        config = Config(visitor_model=folder / "model", data=folder / "known", store=store)
        with VisitorStore.open(config) as visitors:
            visitors.load(log)
    print(f"{log['user_id'].n_unique():,} known visitors, on {store.partition(':')[0]}")


class Server(LoadedServer):
    def __init__(self, kind, folder, run):
        super().__init__(run, "bidder:plain_way" if kind == "plain" else None)
        self._folder = folder

    def megabytes(self):
        """Without mapped files, which the system drops and reads again as it likes."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return sum(map(int, re.findall(r"(?:RssAnon|VmSwap):\s+(\d+)", status))) * 1024 / 1e6

    def wrk(self, path, lines, *, rate=None, seconds=SECONDS, connections=CONNECTIONS):
        """Requests a second, and their median and p99 in milliseconds."""
        script, pause = self._folder / "post.lua", 1000 * connections / rate if rate else 0
        variables = {"LINES_FILE": self._folder / lines, "PAUSE_MS": pause}
        count, *times = self.load(path, script, connections, seconds, "--timeout", "30", **variables)
        return count / seconds, *times


@contextmanager
def serving(kind, folder, store, campaigns=({"daily_budget": 1e6, "skip_buyers_days": 0},)):
    with tempfile.TemporaryDirectory(dir=folder) as name:
        run = Path(name)
        if store == "sqlite":
            shutil.copytree(folder / "known", run / "clickworth-data")
        # An id of its own gives each run a fresh budget on a shared store.
        ours = [
            campaign(id=f"{number}-{run.name}", landing_page=str(LANDING), **changes)
            for number, changes in enumerate(campaigns)
        ]
        (run / "clickworth.toml").write_text(
            settings_text(ours, store=store, visitor_model=str(folder / "model"))
        )
        with Server(kind, folder, run) as server:
            yield server


def throughput(folder, store):
    def bids_per_cpu_second(server, path):
        before = server.cpu_seconds()
        return server.wrk(path, "requests")[0] * SECONDS / (server.cpu_seconds() - before)

    with serving("plain", folder, store) as plain, serving("ours", folder, store) as ours:
        ways = ((plain, "/single"), (plain, "/batched"), (ours, "/openrtb"))
        rates = [[bids_per_cpu_second(*way) for way in ways] for _ in range(ROUNDS)]
        (row,) = ours.client.get("/bids/report?days=1").json()
    single, batched, own = np.median(rates, axis=0)
    print(f"bids per CPU second: {own:,.0f}")
    print(f"  behind FastAPI and pydantic: {single:,.0f} (ours is {own / single:.1f}x)")
    print(f"  the same, given our batching: {batched:,.0f} (ours is {own / batched:.1f}x)")
    print(f"{row['bids']:,} of our {row['offers']:,} requests got a bid")


def latency(folder, store):
    """wrk's pause comes on top of each answer's time, so the rate is corrected until it is the one wanted."""
    with serving("ours", folder, store) as server, ThreadPoolExecutor() as pool:
        capacity = server.wrk("/openrtb", "requests")[0]
        print(f"capacity of one worker: {capacity:,.0f} bids a second")
        wanted = asked = capacity / 2
        for with_events in (False, True):
            if with_events:
                events = pool.submit(
                    server.wrk, "/events", "events", rate=EVENTS_A_SECOND, seconds=2 * SECONDS + 3
                )
            for seconds in (1, 1, 2 * SECONDS):
                rate, median, p99 = server.wrk("/openrtb", "requests", rate=asked, seconds=seconds)
                asked *= wanted / rate
            beside = f" beside {events.result()[0]:,.0f} events a second" if with_events else ""
            print(f"{rate:,.0f} bids a second{beside}: median {median:.2f} ms, p99 {p99:.2f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--store", default="sqlite")
    parser.add_argument("--soak", type=int)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = (arguments.folder or Path(scratch)).resolve()
        work.mkdir(exist_ok=True)
        load_visitors(events := prepare(arguments.data, work), work, arguments.store)
        if arguments.soak:
            from soak import campaigns, soak

            with serving("ours", work, arguments.store, campaigns(arguments.soak)) as running:
                soak(running, events["user_id"].unique().sort().to_list(), arguments.soak)
        else:
            throughput(work, arguments.store)
            latency(work, arguments.store)
