"""What the batch jobs cost on one core: python benchmarks/cluster.py DATA

DATA holds pages/landing_pages.parquet, prices/broad.parquet, audience/wikispeedia and
visitors/ga4_winter.parquet. Each command runs on an input and on ten times that, with its parts on disk as in
a large job. The difference in CPU time is split into work in parts, which a cluster shares out, and work on
the client, which it does not. It takes about six minutes, and writes 4 GB to a temporary folder.
"""

import argparse
import io
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

THREADS = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS", "RAYON_NUM_THREADS"]
os.environ.update(dict.fromkeys([*THREADS, "LOKY_MAX_CPU_COUNT"], "1"))

SCRIPT = Path(__file__).resolve()
PAGES, KEYWORDS, TEXTS, VISITS, EVENTS = 200, 50_000, 30_000, 2_000_000, 1_553_894
# Each has its name, its smaller size, and its command in the folder of inputs.
JOBS = [
    ("keywords, Parquet", PAGES, "keywords crawl.parquet --method landing -o keywords.csv"),
    ("keywords, WARC", PAGES, "keywords crawl.warc.gz --method landing -o keywords.csv"),
    ("prices predict", KEYWORDS, "prices predict --from list.csv -o prices.csv"),
    ("audience index, WARC", PAGES, "audience index crawl.warc.gz -o parsed"),
    ("audience index, text", TEXTS, "audience index texts.parquet -o index"),
    ("audience index, visits", VISITS, "audience index --visits visits -o index"),
    ("audience find, by visits", VISITS, "audience find landing.txt --index index -o users.csv"),
    ("visitors score", EVENTS, "visitors score events --model ../model -o scores.csv"),
]


def write_inputs(data: Path, folder: Path, times: int) -> None:
    """Real rows, repeated under new names. The texts' addresses and the visits are synthetic."""
    import numpy as np
    import polars as pl
    from audience import address, synthetic_pages
    from warcio.statusandheaders import StatusAndHeaders
    from warcio.warcwriter import WARCWriter

    for name in ("visits", "events"):
        (folder / name).mkdir(parents=True)
    pages = pl.read_parquet(data / "pages/landing_pages.parquet").sample(PAGES, seed=0)
    crawl = pl.concat([pages] * times).select("html", url=address(pl.int_range(pl.len())))
    crawl.write_parquet(folder / "crawl.parquet", row_group_size=PAGES)
    with (folder / "crawl.warc.gz").open("wb") as file:
        writer = WARCWriter(file)
        for html, url in crawl.rows():
            http = StatusAndHeaders("200 OK", [("Content-Type", "text/html; charset=utf-8")], "HTTP/1.1")
            writer.write_record(
                writer.create_warc_record(url, "response", io.BytesIO(html.encode()), http_headers=http)
            )
    keywords = pl.read_parquet(data / "prices/broad.parquet", columns=["keyword"])
    keywords.sample(KEYWORDS * times, with_replacement=True, seed=0).write_csv(folder / "list.csv")
    texts = synthetic_pages(data, TEXTS * times)
    texts.write_parquet(folder / "texts.parquet", row_group_size=10_000)
    (folder / "landing.txt").write_text(texts["text"][0], "utf-8")
    events, random = pl.read_parquet(data / "visitors/ga4_winter.parquet"), np.random.default_rng(0)
    for copy in range(times):
        renamed = events.with_columns(user_id=pl.format("{}-{}", "user_id", pl.lit(copy)))
        renamed.write_parquet(folder / f"events/{copy}.parquet")
        user, page = (
            pl.Series(count * times * random.random(VISITS) ** 2).cast(pl.Int64)
            for count in (VISITS // 10, TEXTS)
        )
        pl.select(
            user_id=pl.format("GA1.2.{}", user.hash()),
            url=address(pl.lit(page)),
            timestamp=pl.from_epoch(pl.Series(random.integers(90 * 86_400, size=VISITS) + 1_700_000_000)),
        ).write_parquet(folder / f"visits/{copy}.parquet")


def measure(command: list[str]) -> None:
    """Run a command in this process, with a clock around each part, and print what it took."""
    from clickworth.cli.main import main
    from clickworth.cluster import jobs, scratch

    costs, perform, delete = {"parts": 0.0, "scratch": 0}, jobs._perform, scratch._delete

    def timed(*task):
        started = time.process_time()
        outcome = perform(*task)
        costs["parts"] += time.process_time() - started
        return outcome

    def weighed(folder: Path) -> None:
        costs["scratch"] += sum(path.stat().st_size for path in folder.rglob("*"))
        delete(folder)

    jobs.SMALL_BYTES, jobs._perform, scratch._delete = 0, timed, weighed
    try:
        main(command)
    except SystemExit as end:
        if end.code:
            raise
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(json.dumps(costs | {"client": time.process_time() - costs["parts"], "peak": peak}))


def run(*arguments: object, folder: Path) -> str:
    # Each in a process of its own: a child's peak memory starts from that of its parent.
    done = subprocess.run([sys.executable, *map(str, arguments)], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def prepare(data: Path, folder: Path) -> None:
    run(
        "-m",
        "clickworth",
        "visitors",
        "fit",
        data / "visitors/ga4_winter.parquet",
        "-o",
        "model",
        folder=folder,
    )
    for times in (1, 10):
        run(SCRIPT, data, "--write", times, folder=folder)


def compare(data: Path, folder: Path) -> None:
    print("| Job | Smaller input | Parts, µs | Client, µs | Scratch, bytes | Peak GB | At 10× |")
    print("|---" * 7 + "|")
    for name, size, command in JOBS:
        small, large = (
            json.loads(run(SCRIPT, data, "--measure", command, folder=folder / str(n))) for n in (1, 10)
        )
        each = {cost: max(large[cost] - small[cost], 0) / (9 * size) for cost in small}
        times = [f"{float(f'{each[cost] * 1e6:.2g}'):,g}" for cost in ("parts", "client")]
        cells = [
            name,
            f"{size:,}",
            *times,
            f"{each['scratch']:,.0f}",
            f"{small['peak']:.2f}",
            f"{large['peak']:.2f}",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--write", type=int, metavar="TIMES", help="only write the inputs, to a folder of that name"
    )
    parser.add_argument("--measure", metavar="COMMAND", help="only measure this command")
    arguments = parser.parse_args()
    if arguments.write:
        write_inputs(arguments.data, Path(str(arguments.write)), arguments.write)
    elif arguments.measure:
        measure(arguments.measure.split())
    else:
        with tempfile.TemporaryDirectory() as folder:
            prepare(arguments.data.resolve(), Path(folder))
            compare(arguments.data.resolve(), Path(folder))


if __name__ == "__main__":
    main()
