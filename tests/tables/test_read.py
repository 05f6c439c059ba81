import gzip
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from xlsxwriter import Workbook

from clickworth.errors import ClickworthError
from clickworth.tables import Column, read_table, write_table
from clickworth.tables.files import read_bytes

COLUMNS = [Column("keyword", ("Search term",), required=True), Column("cpc", ("Avg. CPC",))]
ROWS = [("café crème", 1.24), ("bürostühle", 1250.5), ("007", None)]
CLEAN = "keyword,cpc\ncafé crème,1.24\nbürostühle,1250.5\n007,\n"


def rows_of(source, **options):
    table = read_table(source, COLUMNS, **options)
    return list(zip(table.text("keyword"), table.numbers("cpc"), strict=True))


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_usual_encodings(saved, encoding):
    assert rows_of(saved(CLEAN.encode(encoding))) == ROWS


@pytest.mark.parametrize(
    "text",
    [
        "Report\r\nAll time\r\n\r\nSEARCH TERM\tAvg. CPC\r\n"
        "café crème\t1.24\r\nbürostühle\t1,250.50\r\n007\t --\r\n",
        "sep=;\n;Keyword;CPC (EUR)\n;café crème;1,24 €\n;;\n;bürostühle;1.250,50 €\n;007;N/A\n",
        'keyword, cpc\r"café crème", "1,24"\rbürostühle,"1 250,5"\r007\r',
        "keyword|cpc\ncafé crème|$1.24\nkeyword|cpc\n bürostühle |USD 1'250.50\n007|\n\n\n",
    ],
)
def test_files_as_people_save_them(saved, text):
    assert rows_of(saved(text)) == ROWS


def test_every_kind_of_source(saved, tmp_path):
    records = [{"Keyword": keyword, "cpc": cpc} for keyword, cpc in ROWS]
    sources = [records, pl.DataFrame(records), pd.DataFrame(records), saved(json.dumps(records), "t.json")]
    sources.append(saved(gzip.compress(CLEAN.encode()), "t.csv.gz"))
    for name in ("t.tsv", "t.jsonl", "t.jsonl.gz", "t.parquet", "t.xlsx"):
        write_table(pl.DataFrame(records), tmp_path / name)
        sources.append(tmp_path / name)
    assert [rows_of(source) for source in sources] == [ROWS] * len(sources)


def test_a_pandas_frames_other_columns_may_hold_anything():
    nested = [np.array([{"key": "a"}, {"key": 1}]), np.array([[1, 2], [3, 4]])]
    assert rows_of(pd.DataFrame({"keyword": ["a", "b"], "params": nested})) == [("a", None), ("b", None)]


def test_the_data_may_be_on_any_sheet(tmp_path):
    with Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("Notes").write("A1", "Read me")
        book.add_worksheet("Empty")
        sheet = book.add_worksheet("Data")
        for number, row in enumerate([("Keyword", "CPC"), *ROWS], 3):
            sheet.write_row(number, 2, row)
    assert rows_of(tmp_path / "book.xlsx") == ROWS


def test_an_inch_mark_is_not_a_quote(saved):
    assert rows_of(saved('keyword,cpc\n27" monitor,1\n32" tv,2\n')) == [('27" monitor', 1), ('32" tv', 2)]


def test_a_lone_column_may_hold_any_separator(saved):
    path = saved('keyword\nOak desks | Deskly\nbuy; save\n"quoted, too"\noak, pine\n')
    assert [text for text, _ in rows_of(path)] == [
        "Oak desks | Deskly",
        "buy; save",
        "quoted, too",
        "oak, pine",
    ]


def test_an_override_beats_an_alias(saved):
    path = saved("phrase,cpc,mine\ndesk,1,2\n")
    assert rows_of(path, overrides={"keyword": "Phrase", "cpc": "mine"}) == [("desk", 2)]


def test_a_plain_list_needs_no_header(saved):
    path = saved("desks, oak\n\nchairs\n", "list.txt")
    assert rows_of(path, bare="keyword") == [("desks, oak", None), ("chairs", None)]


def test_long_ids_keep_every_digit(saved):
    assert (
        rows_of(saved('{"keyword": 12345678901234567890123}\n', "t.jsonl"))[0][0] == "12345678901234567890123"
    )


def test_other_cells_settle_an_ambiguous_number(saved):
    assert rows_of(saved("keyword;cpc\na;3.280\nb;1,24\n")) == [("a", 3280), ("b", 1.24)]
    assert rows_of(saved("keyword;cpc\na;3.280\nb;1.24\n")) == [("a", 3.28), ("b", 1.24)]
    counts = read_table(saved("keyword;cpc\na;3.280\nb;170.0\nc;1,606,880\n"), COLUMNS)
    assert counts.numbers("cpc", whole=True).to_list() == [3280, 170, 1606880]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("keyword;cpc\na;3.280\n", "row 2, column 'cpc': '3.280' could hold a decimal mark"),
        ("Title\nkeyword,cpc\n\na,cheap\n", "row 4, column 'cpc': 'cheap' is not a number"),
        ("keyword,cpc\na,1.2.3\n", "is not a number"),
        ("keyword,cpc\na,1,24\n", "row 2: more cells than the header"),
        ('keyword,cpc\n"a,1\nb,2\n', "row 2: a quote is opened"),
        ("phrase,price\na,1\n", "no column for keyword. Its headers: 'phrase', 'price'"),
        ("", "is empty"),
        (b"PK\x03\x04 cut short", "not a workbook"),
        (b"PAR1 cut short", "not a whole Parquet file"),
    ],
)
def test_bad_input_is_named(saved, content, message):
    with pytest.raises(ClickworthError, match=message):
        rows_of(saved(content))


def test_the_size_limit_holds_after_unpacking(saved):
    with pytest.raises(ClickworthError, match="limit of 1 MB"):
        read_bytes(saved(gzip.compress(bytes(3_000_000)), "t.csv.gz"), limit=1_000_000)


@given(st.integers(0, 10**9), st.sampled_from([",.", ".,", " ,", "'."]))
def test_an_amount_reads_the_same_in_every_locale(cents, marks):
    written = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert rows_of([{"keyword": "a", "cpc": written}]) == [("a", cents / 100)]
