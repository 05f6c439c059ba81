import csv
import io
import zipfile

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickworth.errors import ClickworthError
from clickworth.tables import Column, csv_bytes, read_table, write_table


def test_text_never_becomes_a_formula(tmp_path):
    frame = pl.DataFrame({"text": ["=1+1", "@home", "+49 deals", "-12", "plain"], "score": [-1.5] * 5})
    rows = list(csv.reader(io.StringIO(csv_bytes(frame).decode())))
    assert [row[0] for row in rows[1:]] == ["'=1+1", "'@home", "'+49 deals", "-12", "plain"]
    assert rows[1][1] == "-1.5"
    write_table(frame, tmp_path / "t.xlsx")
    assert b"<f>" not in zipfile.ZipFile(tmp_path / "t.xlsx").read("xl/worksheets/sheet1.xml")


@given(st.lists(st.text('ab é=@-",;\t\n', min_size=1).map(str.strip).filter(bool), min_size=1))
def test_what_is_written_reads_back(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("round") / "t.csv"
    write_table(pl.DataFrame({"text": texts, "n": range(len(texts))}), path)
    assert read_table(path, [Column("text"), Column("n")]).text("text").to_list() == texts


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(ClickworthError, match=r"End it in \.csv"):
        write_table(pl.DataFrame({"a": [1]}), tmp_path / "t.docx")


def test_every_kind_of_text_is_guarded(tmp_path):
    kinds = {"category": pl.Categorical, "enum": pl.Enum(["=1+1"])}
    frame = pl.DataFrame({name: pl.Series(["=1+1"], dtype=kind) for name, kind in kinds.items()})
    frame = frame.with_columns(
        pl.lit(["=A1", "b"]).alias("=header"), wide=pl.lit("\0＝1"), array=pl.lit("{=1+1}")
    )
    assert (
        csv_bytes(frame).decode() == "category,enum,'=header,wide,array\n'=1+1,'=1+1,'=A1; b,'\0＝1,{=1+1}\n"
    )
    write_table(frame, tmp_path / "t.xlsx")
    assert b"</f>" not in zipfile.ZipFile(tmp_path / "t.xlsx").read("xl/worksheets/sheet1.xml")


def test_only_a_named_column_keeps_its_harmless_sentences():
    texts = ["@ann thanks for this", "@SUM(1) is not safe", "-2 cmd|' /C calc'!A0 or so"]
    frame = pl.DataFrame({"headline": texts, "other": texts})
    _, *rows = csv.reader(io.StringIO(csv_bytes(frame, sentences=["headline"]).decode()))
    assert [[cell[0] for cell in row] for row in rows] == [["@", "'"], ["'", "'"], ["'", "'"]]


@pytest.mark.parametrize("suffix", ["csv", "tsv.gz", "jsonl", "parquet", "xlsx"])
def test_parts_are_saved_as_one_table_or_not_at_all(tmp_path, suffix):
    frame, path = pl.DataFrame({"text": ["a", "b", "c"]}), tmp_path / "new" / f"t.{suffix}"
    assert write_table(iter([frame[:0], frame[:2], frame[2:]]), path) == 3

    def failing():
        yield frame[:1]
        raise ConnectionError("not the disk")

    with pytest.raises(ConnectionError):
        write_table(failing(), path)
    assert read_table(path, [Column("text")]).text("text").to_list() == ["a", "b", "c"]
    assert list(path.parent.iterdir()) == [path]


def test_a_workbook_takes_zoned_times_as_utc(tmp_path):
    noon = pl.Series("at", ["2025-01-01T12:00:00+01:00"]).str.to_datetime(time_zone="Europe/Paris")
    write_table(noon.to_frame(), tmp_path / "times.xlsx")
    assert str(pl.read_excel(tmp_path / "times.xlsx")["at"].item()) == "2025-01-01 11:00:00"
