"""The labelled pages that the keyword ranker and the writer learn from."""

import hashlib
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from clickworth.errors import ClickworthError
from clickworth.pages import Page, parse_html
from clickworth.pages.page import Heading

LABELS = Path(__file__).with_name("labels")
MIN_WORDS = 10


@dataclass(frozen=True)
class Example:
    page: Page
    site: str
    form: str
    """`benchmark` for the pages to measure on, `html` for other whole pages, else the kind of text."""
    keywords: list[str] = field(default_factory=list)
    """What a specialist would bid on, the core offer first."""
    page_keywords: list[str] = field(default_factory=list)
    """A second labelling of the benchmark's pages, which keeps to the page's own words."""
    bad_keywords: list[str] = field(default_factory=list)
    lines: dict[str, list[str]] = field(default_factory=dict)
    """Its `headlines`, `descriptions` and `callouts`, where they are labelled."""
    kept_lines: dict[str, bool] = field(default_factory=dict)
    """Whether a specialist would run some lines that an early model picked, by their `line_key`."""
    kept_keywords: dict[str, bool] = field(default_factory=dict)
    """Whether a specialist would keep some keywords that the writer proposed."""
    sound: dict[str, bool] = field(default_factory=dict)
    """Whether some phrases that a ranker wrote read as searches at all."""

    @property
    def is_whole_page(self) -> bool:
        return self.form in ("benchmark", "html")

    @property
    def is_usable(self) -> bool:
        return (
            self.page.language == "en"
            and bool(self.keywords)
            and len(set(self.page.text.split())) >= MIN_WORDS
        )

    @property
    def is_held_out(self) -> bool:
        """The judge learns from these pages, before the decoder and the ranker have seen them."""
        return self.form == "benchmark" or (self.form == "html" and self.fold(4) == 0)

    @property
    def is_test(self) -> bool:
        """A quarter of the held-out sites, whose keywords no model learns from."""
        return self.is_held_out and self.fold(20) < 5

    def fold(self, folds: int) -> int:
        """All pages of a site share a fold."""
        return zlib.crc32(self.site.encode()) % folds


def line_key(line: str) -> str:
    """Verdicts stand under a hash, so that the pages' sentences stay out of the project."""
    return hashlib.sha256(line.lower().encode()).hexdigest()[:8]


def read_labels(name: str) -> dict[str, dict]:
    rows = map(json.loads, (LABELS / f"{name}.jsonl").read_text("utf-8").splitlines())
    return {row["id"]: row for row in rows}


def read_verdicts(name: str) -> dict[str, dict[str, bool]]:
    return {
        id: dict.fromkeys(row["kept"], True) | dict.fromkeys(row["dropped"], False)
        for id, row in read_labels(name).items()
    }


def read_examples(data: Path) -> list[Example]:
    """Read both tables of pages. No site of the benchmark has a page outside it."""
    drafts, second = read_labels("drafts"), read_labels("ad_keywords")
    verdicts = [read_verdicts(name) for name in ("kept_lines", "kept_keywords", "sound_phrases")]
    examples = []
    for page, site, form in _pages(data):
        draft, own = drafts.get(page.id, {}), second.get(page.id, {})
        lines = {kind: draft[kind] for kind in ("headlines", "descriptions", "callouts") if kind in draft}
        labels = (draft.get("keywords", []), own.get("good", []), own.get("bad", []), lines)
        examples.append(Example(page, site, form, *labels, *(each.get(page.id, {}) for each in verdicts)))
    measured = {example.site for example in examples if example.form == "benchmark"}
    return [example for example in examples if example.form == "benchmark" or example.site not in measured]


def _pages(data: Path) -> Iterator[tuple[Page, str, str]]:
    benchmark = pl.read_parquet(data / "landing_pages.parquet").with_columns(
        site="domain", form=pl.lit("benchmark")
    )
    for table in (benchmark, pl.read_parquet(data / "more_pages.parquet")):
        for row in table.iter_rows(named=True):
            try:
                page = parse_html(row["html"], row["id"], row["url"]) if row["html"] else _text_page(row)
            except ClickworthError as error:
                print(f"Left out: {error}")
                continue
            yield replace(page, html=""), row["site"].removeprefix("www."), row["form"]


def _text_page(row: dict) -> Page:
    text = "\n".join(" ".join(line.split()) for line in row["text"].splitlines() if line.strip())
    headings = tuple(Heading(2, heading) for heading in row["headings"])
    return Page(
        row["id"], text, row["language"], row["url"], row["title"], row["description"], headings=headings
    )
