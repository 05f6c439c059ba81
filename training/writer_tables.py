"""Build the tables of labelled pages from their public sources. Needs git.

    python training/writer_tables.py CLONES DATA

labels/sources.tsv names each repository on GitHub with its commit, and those that CLONES lacks are fetched.
labels/pages.tsv has a row for each page, with fingerprints in place of its words. Every HTML file, table cell
and catalogue entry of a source is looked up by its fingerprint. Pages not found are left out.
"""

import argparse
import csv
import gzip
import hashlib
import io
import json
import re
import subprocess
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import polars as pl
from selectolax.lexbor import LexborHTMLParser

LABELS = Path(__file__).with_name("labels")
PARTS = ("html", "url", "title", "description", "text")
TABLES = (".csv", ".tsv", ".json", ".jsonl", ".md")
LETTERS = 200
_CATALOGUE_ENTRY = re.compile(r"(?m)^- \[(.*)\]\((http\S+)\):? *(.*)")


def fingerprint(text: str) -> str:
    """Of the first ASCII letters and digits, so that spacing and encoding make no difference."""
    letters = re.sub("[^a-z0-9]", "", text[: 20 * LETTERS].lower())[:LETTERS]
    return hashlib.sha256(letters.encode()).hexdigest()[:10] if letters else ""


def html_fingerprint(html: str) -> str:
    tree = LexborHTMLParser(html)
    tree.strip_tags(["script", "style", "svg", "noscript", "template"])
    return fingerprint(" ".join(node.text() for node in tree.css("title, h1, h2, p")))


def files(name: str, content: bytes) -> Iterator[tuple[str, bytes]]:
    """A file, or what it holds if it is an archive."""
    if name.endswith(".gz"):
        yield from files(name.removesuffix(".gz"), gzip.decompress(content))
    elif name.endswith(".zip"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for member in archive.namelist():
                yield from files(member, archive.read(member))
    else:
        yield name, content


def strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from strings(each)


def cells(name: str, text: str) -> Iterator[str]:
    if name.endswith(".md"):
        yield from (cell for entry in _CATALOGUE_ENTRY.findall(text) for cell in entry)
    elif name.endswith((".csv", ".tsv")):
        rows = csv.reader(io.StringIO(text, newline=""), "excel-tab" if name.endswith(".tsv") else "excel")
        yield from (cell for row in rows for cell in row)
    else:
        for document in (text, *text.splitlines()):
            with suppress(ValueError):
                yield from strings(json.loads(document))


def search(clone: Path, wanted: set[str]) -> dict[str, str]:
    """Find the texts of a repository that have these fingerprints."""
    found = {}
    for path in sorted(clone.rglob("*")):
        if path.is_file() and ".git" not in path.parts:
            with suppress(zipfile.BadZipFile, gzip.BadGzipFile, csv.Error):
                for name, content in files(path.name, path.read_bytes()):
                    if name.endswith((".html", ".htm")):
                        html = content.decode(errors="replace")
                        keyed = [(f"h{html_fingerprint(html)}", html)]
                    elif name.endswith(TABLES):
                        keyed = [(fingerprint(c), c) for c in cells(name, content.decode(errors="replace"))]
                    else:
                        continue
                    found = {key: text for key, text in keyed if key in wanted} | found
    return found


def fetch(repository: str, commit: str, clone: Path) -> None:
    address = f"https://github.com/{repository}.git"
    subprocess.run(["git", "init", "-q", clone], check=True)
    if not subprocess.run(["git", "-C", clone, "fetch", "-q", "--depth=1", address, commit]).returncode:
        subprocess.run(["git", "-C", clone, "checkout", "-q", commit], check=True)


def build(clones: Path) -> pl.DataFrame:
    pages = pl.read_csv(LABELS / "pages.tsv", separator="\t", infer_schema=False).fill_null("")
    rows = []
    for repository, commit, *_ in pl.read_csv(LABELS / "sources.tsv", separator="\t").iter_rows():
        if not (clones / repository).exists():
            fetch(repository, commit, clones / repository)
        own = pages.filter(source=repository).to_dicts()
        found = search(clones / repository, {page[part] for page in own for part in PARTS} - {""})
        whole = [page for page in own if (page["html"] or page["text"]) in found]
        rows += [page | {part: found.get(page[part], "") for part in PARTS} for page in whole]
        print(f"{repository}: {len(whole)} of {len(own)} pages")
    return pl.DataFrame(rows, pages.schema).with_columns(headings=pl.lit([], pl.List(pl.String)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("clones", type=Path)
    parser.add_argument("data", type=Path)
    arguments = parser.parse_args()
    csv.field_size_limit(2**30)
    pages, folder = build(arguments.clones), arguments.data / "pages"
    folder.mkdir(parents=True, exist_ok=True)
    benchmark = pages.filter(form="benchmark").select("id", "url", "html", domain="site", main_text="text")
    benchmark.write_parquet(folder / "landing_pages.parquet")
    pages.filter(pl.col("form") != "benchmark").write_parquet(folder / "more_pages.parquet")


if __name__ == "__main__":
    main()
