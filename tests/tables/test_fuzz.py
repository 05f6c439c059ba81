"""Whatever a file holds, reading it gives a result or a ClickworthError."""

import gzip
import json
from contextlib import suppress

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickworth.errors import ClickworthError
from clickworth.headlines.reading import read_entries
from clickworth.prices import read_prices
from clickworth.tables import render_table
from clickworth.visitors.events.reading import read_events

HEADERS = {
    read_prices: ["keyword", "cpc", "volume", "clicks", "cost", "currency", "low", "high"],
    read_events: ["user_id", "timestamp", "event", "order total", "order_id", "quantity", "anonymous_id"],
    read_entries: ["headline", "impressions", "clicks", "test_id", "won"],
}
PIECES = (
    "0 1 7 13 99 2024 1709294400 99999999999999999999 e e+ . , - / : + T Z % $ € K – ( ) \" ' = ; Mar PM UTC "
    "Europe/Paris 2024-03-01 12:00 desk Total N/A nan inf EUR ３ ٣ İ \0 \ufeff"
)
CELLS = st.lists(st.sampled_from([*PIECES.split(" "), " ", "\n"]), max_size=6).map("".join)
VALUES = st.recursive(
    CELLS | st.none() | st.booleans() | st.integers() | st.floats(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=3,
)
GOOD = {
    "keyword": "desk",
    "headline": "Oak desks",
    "timestamp": "2024-03-01",
    "event": "buy",
    "currency": "EUR",
}


def rows_for(reader, changes):
    names = HEADERS[reader]
    rows = [{name: GOOD.get(name, "1") for name in names} for _ in range(3)]
    for place, value in changes:
        rows[place % 3][names[place // 3 % len(names)]] = value
    return rows


def read_or_refuse(reader, path, content):
    path.write_bytes(content)
    with suppress(ClickworthError):
        result = reader(path, None) if reader is read_entries else reader(path)
        frame = getattr(result, "frame", result)
        assert frame.height
        assert all(column.is_finite().all() for column in frame if column.dtype.is_float())


@given(st.sampled_from(list(HEADERS)), st.lists(st.tuples(st.integers(0, 23), VALUES), max_size=3))
def test_any_value_in_any_cell(tmp_path_factory, reader, changes):
    lines = "\n".join(map(json.dumps, rows_for(reader, changes)))
    read_or_refuse(reader, tmp_path_factory.getbasetemp() / "any.jsonl", lines.encode())


@pytest.mark.parametrize("form", ["csv", "jsonl", "parquet", "xlsx"])
@given(
    st.sampled_from(list(HEADERS)), st.floats(0, 1), st.binary(max_size=3), st.integers(0, 3), st.booleans()
)
def test_any_damage(tmp_path_factory, form, reader, share, inserted, removed, is_packed):
    content = render_table(pl.DataFrame(rows_for(reader, [])), form)
    content = gzip.compress(content) if is_packed else content
    place = int(share * len(content))
    damaged = content[:place] + inserted + content[place + removed :]
    read_or_refuse(reader, tmp_path_factory.getbasetemp() / f"any.{form}", damaged)
