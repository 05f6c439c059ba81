"""Time every feature through the library, the command line and HTTP, at three sizes, beside its peer.

usage: python benchmarks/sweep.py DATA [ROW...] [--sizes ...] [--ways ...] [--folder FOLDER]

DATA is laid out as for the other benchmarks. A ROW picks the rows whose name starts so, such as `prices` or
"plan --crawl". FOLDER keeps the inputs for the next run. It prints the tables of docs/speed.md. Linux only;
needs wrk, and the extras benchmarks, dev, server and train.
"""

import argparse
import compileall
import os
import platform
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, contextmanager
from dataclasses import replace
from pathlib import Path

import psutil
from sweeping import api
from sweeping.features import FEATURES
from sweeping.meter import Cost, Failed, process

import clickworth

SIZES = ("small", "usual", "large")
WAYS = ("library", "command", "http", "peer")
GROWTH = 10
CELL = (sys.executable, "-m", "sweeping.cell")
COMMAND = (sys.executable, "-m", "clickworth")
HEADER = ("Feature", "Input", "Library", "Peer's call", "Lead", "Command", "Peer's process", "Lead", "HTTP")


class Sweep:
    def __init__(self, data, folder, sizes, ways):
        self.data, self.folder, self.sizes, self.ways = data, folder, sizes, ways

    def inputs(self, function, size, seed=0):
        done = self.folder / f"{function}-{size}-{seed}"
        if not done.exists():
            made = tempfile.mkdtemp(dir=self.folder)
            subprocess.run([*CELL, "inputs", function, self.data, made, str(size), str(seed)], check=True)
            Path(made).rename(done)
        return done

    def measure(self, way, feature, given):
        """The costs by column. One process of the peer fills two."""
        with tempfile.TemporaryDirectory(dir=self.folder) as name, chdir(name):
            if way == "command":
                return {way: process([*COMMAND, *feature.command(given)])[0]} if feature.command else {}
            if way == "http":
                return {way: api.job(*feature.request(given), given, Path(name))} if feature.request else {}
            if way == "library":
                other = self.inputs(feature.inputs, feature.sizes[0], seed=1)
                return {way: inner(*process([*CELL, way, feature.name, other, given]))}
            if not feature.peer:
                return {}
            whole, printed = process([*CELL, way, feature.name, given])
            return {"peer": inner(whole, printed), "peer's process": whole}

    def rows(self, feature):
        """Prints them, and gives a line for each way that grows faster than its input."""
        found = {}
        for name, size in zip(SIZES, (*feature.sizes, GROWTH * feature.sizes[1]), strict=True):
            if name in self.sizes:
                costs, given = found.setdefault(name, {}), self.inputs(feature.inputs, size)
                for way in self.ways:
                    try:
                        costs |= self.measure(way, feature, given)
                    except Failed as failure:
                        costs[way] = failure
                show(f"`{feature.name}`", f"{size:,} {feature.unit[: -1 if size == 1 else None]}", costs)
        for way, large in found.get("large", {}).items():
            usual = found.get("usual", {}).get(way)
            if "peer" not in way and (ratios(large, usual) or [0])[-1] > GROWTH:
                yield f"- `{feature.name}`, {way}: {large.cpu / usual.cpu:.1f} times the CPU time"

    def start_up(self):
        show("`--help`", "", {"command": process([*COMMAND, "--help"])[0]})
        with tempfile.TemporaryDirectory() as folder, api.serving(Path(folder)) as (_, _, cost):
            show("`serve`", "to a first answer", {"command": cost})
        with tempfile.TemporaryDirectory() as folder:
            whole, printed = process([sys.executable, "-m", "sweeping.assistant", folder])
            show("`mcp`", "plans of one page", {"library": inner(whole, printed), "command": whole})


def inner(whole, printed):
    wall, cpu = map(float, printed.split()[-2:])
    return replace(whole, wall=wall, cpu=cpu)


def ratios(one, other):
    if isinstance(one, Cost) and isinstance(other, Cost):
        return one.wall / other.wall, one.cpu / other.cpu
    return ()


def written(cost):
    if not isinstance(cost, Cost):
        return str(cost or "")
    wall, cpu = (f"{s:.{3 if s < 0.1 else 2 if s < 10 else 1}f}" for s in (cost.wall, cost.cpu))
    return f"{wall} / {cpu} / {cost.megabytes:,.0f}"


def show(name, size, costs):
    cells = [name, size]
    for ours, theirs in (("library", "peer"), ("command", "peer's process")):
        lead = " / ".join(f"{ratio:.1f}" for ratio in ratios(costs.get(theirs), costs.get(ours)))
        cells += [written(costs.get(ours)), written(costs.get(theirs)), lead]
    print(f"| {' | '.join([*cells, written(costs.get('http'))])} |", flush=True)


@contextmanager
def serving_site(data):
    with subprocess.Popen(
        [sys.executable, "-m", "sweeping.website", data], stdout=subprocess.PIPE, text=True
    ) as site:
        try:
            os.environ["SWEEP_SITE"] = site.stdout.readline().strip()
            yield
        finally:
            site.terminate()


def hardware():
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next(
        (line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine()
    )
    cores, memory = len(os.sched_getaffinity(0)), psutil.virtual_memory().total / 1e9
    return f"{model}, {cores} cores, {memory:.0f} GB, Linux, Python {platform.python_version()}"


def run(sweep, rows):
    def is_wanted(name):
        return not rows or name.startswith(tuple(rows))

    began, features = time.monotonic(), [feature for feature in FEATURES if is_wanted(feature.name)]
    print(f"Measured on {hardware()}.\n\n| {' | '.join(HEADER)} |\n|{'---|' * len(HEADER)}", flush=True)
    if is_wanted("start-up"):
        sweep.start_up()
    with serving_site(sweep.data):
        steep = [line for feature in features for line in sweep.rows(feature)]
    print(f"\nPaths that cost over {GROWTH} times as much for {GROWTH} times the input:", end="")
    print("\n\n" + "\n".join(steep) if steep else " none.", flush=True)
    if streams := [name for name in ("events", "bids") if is_wanted(name) and "http" in sweep.ways]:
        model = sweep.inputs("modelled_events", 1000).parent / "model"
        subprocess.run([sys.executable, "-m", "sweeping.streams", sweep.data, model, *streams], check=True)
    print(f"\nThe run took {(time.monotonic() - began) / 60:.0f} minutes.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("rows", nargs="*")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS)
    parser.add_argument("--folder", type=Path)
    arguments = parser.parse_args()
    names = ["start-up", *(feature.name for feature in FEATURES)]
    if unknown := [row for row in arguments.rows if not any(name.startswith(row) for name in names)]:
        parser.error(f"no such row: {unknown[0]}. There are: {'; '.join(names)}")
    os.environ.update(PYTHONPATH=str(Path(__file__).resolve().parent), no_proxy="*")
    compileall.compile_dir(clickworth.__path__[0], quiet=1)  # as pip does, but not for an editable install
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.folder or Path(scratch)).resolve()
        folder.mkdir(exist_ok=True)
        run(Sweep(arguments.data.resolve(), folder, arguments.sizes, arguments.ways), arguments.rows)


if __name__ == "__main__":
    main()
