"""Events and bids under wrk, with the servers and peers of live.py and bidder.py.

usage: python -m sweeping.streams DATA MODEL [events] [bids]
"""

import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import bidder
import live
import psutil

from sweeping.meter import cpu_seconds, watched

CONNECTIONS = (1, 10, 100)
SECONDS = 2
HEADER = ("Stream", "Connections", "clickworth", "Peer", "Lead")


def events(data, folder):
    live.write_requests(live.read_log(data), folder)
    with live.serving("empty", folder) as ours, live.serving("plain", folder) as plain:

        def post(server, connections):
            count, *times = server.wrk("post.lua", f"log-{connections}", connections, SECONDS)
            server.cpu_when_done()
            return count, *times

        # Each run posts events of its own: a repeated one would be dropped, and cost less.
        lines = (folder / "log").read_text().splitlines(keepends=True)
        share = len(lines) // len(CONNECTIONS)
        for number, connections in enumerate(CONNECTIONS):
            (folder / f"log-{connections}").write_text("".join(lines[number * share :][:share]))
            show("events", connections, *(cost(post, server, connections) for server in (ours, plain)))


def bids(data, folder):
    with redirect_stdout(None):
        bidder.load_visitors(bidder.prepare(data, folder), folder, "sqlite")
    with bidder.serving("ours", folder, "sqlite") as ours, bidder.serving("plain", folder, "sqlite") as plain:

        def post(server, connections):
            path = "/openrtb" if server is ours else "/single"
            rate, *times = server.wrk(path, "requests", seconds=SECONDS, connections=connections)
            return rate * SECONDS, *times

        for connections in CONNECTIONS:
            show("bids", connections, *(cost(post, server, connections) for server in (ours, plain)))


def cost(post, server, connections):
    """Requests for each CPU second, the p99 in milliseconds, and megabytes."""
    process = psutil.Process(server.process.pid)
    before = cpu_seconds(process)
    with watched(process.pid) as used:
        count, _, p99 = post(server, connections)
    return count / (cpu_seconds(process) - before), p99, used.megabytes


def show(name, connections, ours, plain):
    cells = ("{:,.0f} / {:.1f} / {:,.0f}".format(*one) for one in (ours, plain))
    print(f"| `{name}` | {connections} | {' | '.join(cells)} | {ours[0] / plain[0]:.1f} |", flush=True)


if __name__ == "__main__":
    data, model, *streams = sys.argv[1:]
    print(f"\n| {' | '.join(HEADER)} |\n|{'---|' * len(HEADER)}", flush=True)
    for stream in streams:
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "model").symlink_to(model)
            globals()[stream](Path(data), Path(scratch))
