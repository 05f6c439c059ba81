"""Every keyword method and peer, quality and speed: python benchmarks/keywords.py DATA [ROW...]

DATA holds pages/landing_pages.parquet, pages/more_pages.parquet and keyphrases/NAME.valid.jsonl.gz.
The peers need: pip install trafilatura yake yake-rust keybert. Times are CPU time on one thread.
"""

import argparse
import gc
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import fmean
from timeit import repeat

os.environ.update(
    dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS", "RAYON_NUM_THREADS"], "1")
)

import peers
import polars as pl

from clickworth.errors import ClickworthError
from clickworth.keywords.classic.tfidf import Corpus, page_document
from clickworth.keywords.evaluation import mark, summarise
from clickworth.keywords.extract import CLASSIC_METHODS, Extractor
from clickworth.keywords.labels import Labels, read_labels
from clickworth.pages import Page, parse_html, parse_text
from clickworth.text.phrases import close_variant, stemmer, words

LABELS = Path(__file__).parents[1] / "training/labels"
OURS = ("default", "landing", "prose", *CLASSIC_METHODS)
PEERS = ("yake", "yake-rust", "keybert")
PROSE_SETS = {"Inspec": "inspec", "SemEval": "semeval2017", "KPCrowd": "kpcrowd"}
CUT, ASKED = 10, peers.KEYWORDS
KEYBERT_SAMPLE = 40
SHORT_WORDS = 5_000

Rows = list[dict]
Found = dict[str, list[str]]


def ours(method: str, rows: Rows) -> Found:
    pages = []
    for row in rows:
        with suppress(ClickworthError):
            is_html = "html" in row
            pages.append(
                parse_html(row["html"], row["id"], row["url"])
                if is_html
                else parse_text(row["text"], row["id"])
            )
    corpus = Corpus(map(page_document, pages)) if method == "tfidf" else None
    extractor, found = Extractor(method, ASKED, corpus=corpus), {}
    for page in pages:
        with suppress(ClickworthError):
            found[page.id] = [keyword.text for keyword in extractor(page)]
    return found


def runner(name: str) -> Callable[[Rows], Found]:
    if name in OURS:
        return lambda rows: ours(name, rows)
    read, extract = peers.trafilatura(), getattr(peers, name.replace("-", "_"))()
    return lambda rows: {
        row["id"]: extract(read(row["html"]) if "html" in row else row["text"]) for row in rows
    }


def test_pages(data: Path) -> pl.DataFrame:
    """Pages whose keywords no shipped model learned: `Example.is_test` in training/writer_data.py."""
    pages = pl.read_parquet(data / "pages/landing_pages.parquet", columns=["id", "url", "domain", "html"])
    return pages.filter([zlib.crc32(site.removeprefix("www.").encode()) % 20 < 5 for site in pages["domain"]])


def porter(phrase: str) -> tuple[str, ...]:
    """The keyphrase sets' convention: the same Porter stems in the same order."""
    return tuple(stemmer("porter")(word) or word for word in words(phrase))


def figures(rows: Rows, found: Found, labels: dict[str, Labels], key: Callable) -> dict:
    return summarise([mark(found.get(row["id"], []), labels[row["id"]], CUT, key) for row in rows])


def other_languages(method: str, data: Path) -> float:
    """Some of these pages are stored as text, which the default would take for prose."""
    labels = read_labels(LABELS / "other_languages.jsonl")
    table = pl.read_parquet(data / "pages/more_pages.parquet").filter(pl.col("id").is_in(list(labels)))
    extractor, marks = Extractor("writer" if method == "default" else method, ASKED), []
    for row in table.iter_rows(named=True):
        parts = (row[name] for name in ("id", "text", "language", "url", "title", "description"))
        page, found = parse_html(row["html"], row["id"], row["url"]) if row["html"] else Page(*parts), []
        with suppress(ClickworthError):
            found = [keyword.text for keyword in extractor(page)]
        marks.append(mark(found, labels[page.id], CUT, partial(close_variant, language=page.language)))
    return summarise(marks)["f1"]


def measure(name: str, data: Path) -> list[str]:
    def sample(frame: pl.DataFrame) -> Rows:
        rows = frame.to_dicts()
        return random.Random(0).sample(rows, KEYBERT_SAMPLE) if name == "keybert" else rows

    run = runner(name)
    rows = test_pages(data).to_dicts()
    run(rows[:1])  # loading is timed with the command line, below
    started = time.process_time()
    found = run(rows)
    speed = len(rows) / (time.process_time() - started)
    ads = figures(rows, found, read_labels(LABELS / "ad_keywords.jsonl"), close_variant)
    drafts = read_labels(LABELS / "drafts.jsonl")
    second = figures([row for row in rows if row["id"] in drafts], found, drafts, close_variant)
    cells = [name, f"{ads['f1']:.1f} ({ads['low']:.1f} to {ads['high']:.1f})", f"{second['f1']:.1f}"]
    cells += [f"{ads['core']:.0f}%", f"{ads['wasteful']:.1f}%"]
    cells += [f"{other_languages(name, data):.1f}" if name in OURS else ""]
    for stem in PROSE_SETS.values():
        path = data / f"keyphrases/{stem}.valid.jsonl.gz"
        rows = sample(pl.read_ndjson(path))
        cells.append(f"{figures(rows, run(rows), read_labels(path), porter)['f1']:.1f}")
    return [*cells, f"{speed:.{0 if speed > 10 else 1}f}"]


def cost(method: str, data: Path) -> list[str]:
    """The whole command on a page of median size, and the library on a text and on its tenths."""
    table = pl.read_parquet(data / "pages/landing_pages.parquet").sort(pl.col("html").str.len_bytes())
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "page.html")
        page.write_text(table["html"][table.height // 2], "utf-8")
        command = [sys.executable, "-m", "clickworth", "keywords", page, "--method", method]
        subprocess.run(command, check=True, capture_output=True)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    text = "\n".join(table["main_text"].drop_nulls()).split(" ")
    whole = seconds_for(method, text[: 10 * SHORT_WORDS])
    tenth = fmean(seconds_for(method, text[n * SHORT_WORDS :][:SHORT_WORDS]) for n in range(10))
    return [f"{usage.ru_utime + usage.ru_stime:.1f} s", f"{whole / tenth:.0f}×"]


def seconds_for(method: str, text: list[str]) -> float:
    extract = partial(Extractor(method), Page("page", " ".join(text), title="Products"))
    return min(repeat(extract, gc.enable, time.process_time, repeat=3, number=1))


def in_fresh_process(function: Callable, name: str, data: Path) -> list[str]:
    """So that no row gains from the caches that another has filled."""
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        return pool.submit(function, name, data).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("rows", nargs="*", default=[*OURS, *PEERS], help=f"of: {' '.join(OURS + PEERS)}")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows).difference(OURS, PEERS):
        parser.error(f"no such row: {', '.join(sorted(unknown))}")
    header = [
        "Method",
        "Landing pages",
        "Second labelling",
        "Core offer",
        "Wasteful",
        "Other languages",
        *PROSE_SETS,
        "Pages/s",
        "Command",
        "10× text",
    ]
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for name in arguments.rows:
        costs = in_fresh_process(cost, name, arguments.data) if name in OURS else ["", ""]
        print(f"| {' | '.join([*in_fresh_process(measure, name, arguments.data), *costs])} |", flush=True)


if __name__ == "__main__":
    main()
