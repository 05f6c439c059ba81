"""Main-text quality, beside trafilatura. Needs the `train` extra and trafilatura.

usage: python benchmarks/pages.py DATA
clickworth reads each page with networks trained without that page's domain.
"""

import argparse
import gzip
import json
import re
import sys
import zlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, stdev

import polars as pl
import trafilatura

from clickworth.pages.html.features import block_words
from clickworth.pages.html.markup import Document

sys.path.insert(0, str(Path(__file__).parents[1]))

FOLDS = 5


def word_f1(text: str, main_text: str) -> float:
    got, wanted = Counter(block_words(text)), Counter(block_words(main_text))
    return 2 * (got & wanted).total() / (got.total() + wanted.total())


def spelling(text: str) -> str:
    """Words alone, as the labels straighten quotes and dashes."""
    return " ".join(re.findall(r"\w+", text))


def peer(html: str | bytes) -> str:
    return trafilatura.extract(html) or ""


def quality(rows: Sequence[dict], data: Path) -> None:
    from training.pages import fit, load_examples

    def fold(domain: str) -> int:
        return zlib.crc32(domain.encode()) % FOLDS

    examples = load_examples(data)
    models = [fit([e for e in examples if fold(e.domain) != number]) for number in range(FOLDS)]

    def ours(html: str | bytes, domain: str) -> str:
        return Document.parse(html, "").page(models[fold(domain)]).text

    with gzip.open(data / "pages" / "saved.jsonl.gz", "rt", encoding="utf-8") as lines:
        saved = list(map(json.loads, lines))
    domains = {row["id"]: row["domain"] for row in rows}
    for name, read in (("clickworth", ours), ("trafilatura", lambda html, _: peer(html))):
        frame = pl.DataFrame(
            {"type": row["type"], "domain": row["domain"], "f1": word_f1(text, row["main_text"])}
            for row in rows
            for text in [read(row["html"], row["domain"])]
        )
        by_domain = frame.group_by("domain").agg(pl.mean("f1"))["f1"].to_list()
        margin = 1.96 * stdev(by_domain) / len(by_domain) ** 0.5
        by_type = ", ".join(
            f"{t} {f1:.3f}" for t, f1 in sorted(frame.group_by("type").agg(pl.mean("f1")).rows())
        )
        print(f"{name}: word F1 {frame['f1'].mean():.3f} by page ({by_type})")
        print(f"  {fmean(by_domain):.3f} ± {margin:.3f} by domain")
        found: dict[str, list[bool]] = {"with": [], "without": []}
        for page in saved:
            html = gzip.decompress((data / "pages" / "saved" / f"{page['id']}.html.gz").read_bytes())
            text = spelling(read(html, domains.get(page["id"], "")))
            for kind, hits in found.items():
                hits += (spelling(passage) in text for passage in page[kind])
        print(f"  saved pages: {fmean(found['with']):.0%} of the passages that must be read, ", end="")
        print(f"{fmean(found['without']):.0%} of those that must not")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    arguments = parser.parse_args()
    landing_pages = pl.read_parquet(arguments.data / "pages" / "landing_pages.parquet").to_dicts()
    quality(landing_pages, arguments.data)
