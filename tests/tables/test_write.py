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
