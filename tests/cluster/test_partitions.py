"""Folders as Spark, Hive and Athena leave them."""

import io
from pathlib import Path

import polars as pl
import pytest

from clickworth import AudienceIndex
from clickworth.pages import read_pages
from clickworth.visitors.events.reading import read_events


def write(name, **columns):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    pl.DataFrame(columns).write_parquet(name)


@pytest.mark.parametrize(
    ("key", "more", "columns", "expected"),
    [
        ("event", {}, {}, ["add to cart", "purchase"]),
        ("event_name", {"type": "track"}, {}, ["add to cart", "purchase"]),
        ("kind", {"event": "other"}, {"event": "kind"}, ["add to cart", "purchase"]),
        ("type", {"event": "own"}, {}, ["own", "own"]),
    ],
)
def test_events_are_named_by_their_folders(key, more, columns, expected):
    for day, name in enumerate(("add%20to%20cart", "purchase"), 1):
        write(f"log/{key}={name}/0.parquet", user_id=["a"], timestamp=f"2025-01-0{day}", value=5, **more)
    assert read_events("log", columns).frame.sort("time")["event"].to_list() == expected


def test_unfinished_copies_are_left_out_and_files_need_no_suffix(cli):
    for name, word in (
        ("a=1/0.parquet", "desk"),
        ("a=2/000000_0", "lamp"),
        ("_temporary/0/0.parquet", "sofa"),
    ):
        write(
            f"t/{name}", keyword=[word], user_id=word, url=word, text=word, timestamp="2025-01-01", event=word
        )
    write("t/a=3/0.parquet", **pl.read_parquet("t/a=1/0.parquet").clear().to_dict())
    Path("t/_SUCCESS").touch()
    priced = pl.read_csv(io.StringIO(cli("prices", "predict", "--from", "t", "--format", "csv").out))
    assert priced["keyword"].to_list() == ["desk", "lamp"]
    assert sorted(read_events("t").frame["user_id"]) == ["desk", "lamp"]
    assert AudienceIndex("index").add(visits="t").visits == 2
    assert "sofa" not in [page.text for page in read_pages("t")]
