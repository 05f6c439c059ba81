"""What the web page costs the bidder, and how quick its editor is: python benchmarks/web.py

All the data is synthetic. Bids are sent one at a time, with and without as many jobs as may run at once.
"""

import json
import sys
import tempfile
import time
from contextlib import closing
from http.client import HTTPConnection
from itertools import islice, product
from pathlib import Path

import numpy as np
import psutil

from clickworth.synthetic.inputs import write_inputs
from clickworth.web.limits import LONG_JOBS_AT_ONCE, SHORT_JOBS_AT_ONCE
from clickworth.web.recording import record

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "support"))
from exchange import Exchange, campaign, settings_text
from servers import Server, wait_for

ROUNDS, BURSTS, BIDS_A_BURST, PAUSE_SECONDS, GROUPS = 5, 10, 100, 0.002, 198
LOOKS = "oak walnut bamboo pine maple white black small large corner narrow wide tall modern rustic".split()
THINGS = "desk table chair shelf lamp stool bench cabinet drawer riser mat stand sofa bed".split()
ENDINGS = "sale online delivery review price shop store set kit deal".split()


def bid_times(server, exchange):
    with closing(HTTPConnection(server.url.removeprefix("http://"))) as connection:
        for _ in range(BIDS_A_BURST):
            body = json.dumps(exchange.request()).encode()
            time.sleep(PAUSE_SECONDS)
            started = time.perf_counter()
            connection.request("POST", "/openrtb", body, {"content-type": "application/json"})
            (answer := connection.getresponse()).read()
            yield 1000 * (time.perf_counter() - started)
            assert answer.status in (200, 204)


def busy_bid_times(server, exchange, work):
    """A job that ends is started again, and a burst counts only if every job ran all through it."""

    def start(path, body):
        job = f"/api/jobs/{server.admin.post(f'/api/{path}', json=body).raise_for_status().json()['id']}"
        wait_for(lambda: server.admin.get(job).json()["state"] != "waiting")
        return job

    jobs, times = [start(*one) for one in work], []
    while len(times) < BURSTS * BIDS_A_BURST:
        burst = list(bid_times(server, exchange))
        states = [server.admin.get(job).json()["state"] for job in jobs]
        assert set(states) <= {"running", "done"}, server.log
        times += [] if "done" in states else burst
        jobs = [
            start(*one) if state == "done" else job
            for one, job, state in zip(work, jobs, states, strict=True)
        ]
    for job in jobs:
        server.admin.post(f"{job}/cancel")  # to delete it would delete its upload
    return times


def beside_jobs(server):
    visitors = server.admin.post("/api/examples/visitors").raise_for_status().json()["request"]
    headlines = {"headlines": [" ".join(words) for words in product(LOOKS, THINGS, ENDINGS, ENDINGS[:4])]}
    work = [("visitors", visitors)] * LONG_JOBS_AT_ONCE + [("headlines", headlines)] * SHORT_JOBS_AT_ONCE
    exchange, times = Exchange(None, None, None), {"alone": [], "beside jobs": []}
    for _ in range(ROUNDS):
        for _ in range(BURSTS):
            times["alone"] += bid_times(server, exchange)
        times["beside jobs"] += busy_bid_times(server, exchange, work)
        time.sleep(1)
    for name, found in times.items():
        print("A bid {}: median {:.2f} ms, p99 {:.2f} ms".format(name, *np.percentile(found, [50, 99])))


def edits(server, plan):
    def cpu_seconds():
        return sum(sum(child.cpu_times()[:2]) for child in psutil.Process(server.process.pid).children())

    groups = (" ".join(words) for words in islice(product(LOOKS, THINGS), GROUPS))
    many = {group: [f"{group} {ending}" for ending in ENDINGS] for group in groups}
    for first in ({"budget": 40}, {"add": many}):
        view = server.admin.patch(f"/api/plans/{plan}", json=first).raise_for_status().json()
        before = cpu_seconds()
        for budget in range(50, 50 + ROUNDS):
            server.admin.patch(f"/api/plans/{plan}", json={"budget": budget}).raise_for_status()
        keywords = sum(len(group["keywords"]) for group in view["groups"])
        print(f"An edit of {keywords:,} keywords: {1000 * (cpu_seconds() - before) / ROUNDS:.0f} CPU ms")


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        inputs = write_inputs(folder / "inputs")
        plan = record(folder / "clickworth-data", "plan", pages=[inputs.landing_page], prices=[inputs.prices])
        config = settings_text([campaign(landing_page=str(inputs.landing_page), daily_budget=1e6)])
        with Server(folder, config) as server:
            edits(server, plan.id)
            beside_jobs(server)


if __name__ == "__main__":
    main()
