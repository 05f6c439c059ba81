"""Files as spreadsheets and other tools save them, and files that are out of all proportion."""

import gzip
import io
import json
import zipfile
from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest
from xlsxwriter import Workbook

from clickworth.errors import ClickworthError
from clickworth.tables import Column, files, read_table, workbook_checks

COLUMNS = [Column("keyword", ("keywords",), required=True), Column("cpc")]
CLEAN = "keyword,cpc\ncafé crème,1.25\n007,1200\n"


@pytest.fixture
def read(tmp_path):
    def save_and_read(content, name="t.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, COLUMNS, **options)

    return save_and_read


def test_one_header_may_have_two_names(read):
    table = read("a,b\n1,2\n", overrides={"keyword": "b", "cpc": "b"})
    assert (table.text("keyword").item(), table.text("cpc").item()) == ("2", "2")


def workbook(fill):
    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["keyword", "desk"])
        fill(book, sheet)
    return content.getvalue()


def zipped(name):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(name, CLEAN)
    return content.getvalue()


def parquet(cells):
    content = io.BytesIO()
    pl.DataFrame({"keyword": cells}).write_parquet(content)
    return content.getvalue()


KINDS = {
    "a stated separator": "sep=^\r\n" + CLEAN.replace(",", "^"),
    "Excel for Mac": CLEAN.replace("\n", "\r").encode("mac-roman"),
    "values kept as text": 'keyword,cpc\ncafé crème,="1.25"\n"=""007""",1200\n',
    "two files joined": '\ufeffkeyword,cpc\ncafé crème,1.25\n\ufeff"keyword",cpc\n007,1200\n',
    "unseen marks": "keyword,cpc\n\u200ecafé crème\u200b,\u200f1.25\n007\0,€\u200f1200\n",
    "typed in Japan": "keyword,cpc\ncafé crème,1.25円\n007,￥１，２００．０\n",
    "packed under a plain name": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_same_rows(read, kind):
    table = read(KINDS[kind])
    assert table.text("keyword").to_list() == ["café crème", "007"]
    assert table.numbers("cpc").to_list() == [1.25, 1200]


@pytest.mark.parametrize(
    "text",
    [
        'sep=,\n"desks, oak"\n"27"" monitor"\npine\n',
        '"desks, oak",,\n"27"" monitor",,\n,,\npine,,\n',
        'Keywords\n\nKeyword,Notes\n"desks, oak",a\n27" monitor,b\npine,c\n',
    ],
)
def test_a_list_from_a_spreadsheet(read, text):
    assert read(text, bare="keyword").text("keyword").to_list() == ["desks, oak", '27" monitor', "pine"]


def test_a_typed_list_keeps_its_marks(read):
    lines = ['"phrase match"', "[exact]", "{KeyWord:Desks}", '"Yes, we can"']
    for start in range(3):
        assert (
            read("\n".join(lines[start:]), "t.txt", bare="keyword").text("keyword").to_list() == lines[start:]
        )


@pytest.mark.parametrize("form", ["{}", "[{}]"])
def test_half_an_emoji_in_json(read, form):
    record = json.dumps({"cpc": float("nan"), "keyword": "😀 \\ud83d \ude00 \ud83d"})
    assert read(form.format(record)).frame.rows() == [(1, "😀 \\ud83d \ufffd \ufffd", None)]


def test_a_hidden_sheet_comes_last(read):
    def fill(book, _):
        old = book.add_worksheet("Old")
        old.write_column(0, 0, ["keyword", "a", "b"])
        old.hide()

    assert read(workbook(fill)).text("keyword").to_list() == ["desk"]


def test_a_number_too_long_for_a_cell_shows_it(read):
    content = workbook(lambda _, sheet: sheet.write_column(1, 0, [1e19, "10000000000000000000"]))
    assert read(content).text("keyword").to_list() == ["1.0000000000000000000E+19", "10000000000000000000"]


def test_a_far_cell_that_is_only_formatted_does_no_harm(read):
    content = workbook(
        lambda book, sheet: sheet.write_blank("XFD1048576", None, book.add_format({"bold": 1}))
    )
    assert read(content).text("keyword").to_list() == ["desk"]


REFUSED = {
    "is HTML or XML": "<!DOCTYPE html>\n<title>Sign in</title>\n",
    "is a document": "{\\rtf1\\ansi\noak desk}",
    "is blank": bytes(500),
    "Unpack it, and name": zipped("report.csv"),
    "In Numbers, use": zipped("Index/Document.iwa"),
    "1,048,576 rows by 16,384 columns": workbook(lambda _, sheet: sheet.write("XFD1048576", "stray")),
    "once unpacked, is larger": workbook(lambda _, sheet: sheet.write_column(1, 0, ["a" * 30_000] * 40)),
    "over 250 times its size": gzip.compress(bytes(31_000_000), 6),
    "nested over 10 levels": '{"keyword": ' + "[" * 500 + "]" * 500 + "}",
    "line 1: not valid JSON": '{"keyword": ' + "[" * 100_000,
    "1 day.* is not a plain value": parquet([timedelta(1)]),
    "xff.* is not a plain value": parquet([b"\xff"]),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals(read, monkeypatch, message):
    monkeypatch.setattr(workbook_checks, "MAX_WORKBOOK_BYTES", 1_000_000)
    monkeypatch.setattr(files, "PART_BYTES", 40_000_000)
    with pytest.raises(ClickworthError, match=message):
        read(REFUSED[message], bare="keyword").text("keyword")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("keyword\n" + "a" * 5000, "a row longer than"),
        ('[{"keyword": "' + "a" * 5000, "a row longer than"),
        ('keyword\n"' + "a\n" * 2500 + '"', "a quote is opened"),
        ("keyword\n" + "a\n" * 2500, "for a table that is read whole"),
    ],
    ids=range(4),
)
def test_limits_on_rows(read, monkeypatch, text, message):
    for name in ("PART_BYTES", "MAX_ROW_CHARACTERS", "MAX_TABLE_ROWS"):
        monkeypatch.setattr(files, name, 1000)
    with pytest.raises(ClickworthError, match=message):
        read(text)


def test_an_old_workbook_whose_trial_fails_is_never_opened(read, monkeypatch):
    content = (Path(__file__).parents[1] / "prices" / "synthetic_doubleclick.xls").read_bytes()
    assert read(content).frame.height
    monkeypatch.setattr(workbook_checks, "_TRIAL", "import os; os._exit(134)")  # as when memory runs out
    with pytest.raises(ClickworthError, match="not a workbook that can be opened"):
        read(content)
