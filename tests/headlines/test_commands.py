import io
import json

import polars as pl
import pytest


def test_fit_then_rank_a_plain_list(cli, arms, write, tmp_path):
    fit = cli("headlines", "fit", write(arms.write_csv()), "-o", tmp_path / "model")
    assert fit.code == 0 and "coin 50.0%" in fit.err
    source = write("Kettles, a Guide\nKettles, a Sale\n", "new.txt")
    rank = cli("headlines", "rank", "--from", source, "--model", tmp_path / "model", "--format", "csv")
    assert pl.read_csv(io.StringIO(rank.out))["headline"].to_list() == ["Kettles, a Sale", "Kettles, a Guide"]
    assert "shipped" not in rank.err


def test_exported_labels_can_be_evaluated(cli, arms, write, tmp_path):
    assert cli("headlines", "export", write(arms.write_csv()), "-o", tmp_path / "labels.txt").code == 0
    result = cli("headlines", "evaluate", tmp_path / "labels.txt", "--method", "small", "--format", "jsonl")
    assert json.loads(result.out.splitlines()[0])["pairs"] > 0.9


def test_readout_prints_percentages_and_draws_text_as_text(cli, write, tmp_path):
    source = write("Name,impressions,clicks\n<script>alert(1)</script> Hi,9000,300\nHello,9000,100\n")
    result = cli("headlines", "readout", source, "--column", "headline=Name", "--chart", tmp_path / "c.html")
    assert ">99%" in result.out and "winner" in result.out
    assert "Stop the test and use “<script>alert(1)</script> Hi”" in result.err
    page = (tmp_path / "c.html").read_text(encoding="utf-8")
    assert page.count("<polygon") == 2 and "<script" not in page and "nan" not in page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rank"], "--from FILE"),
        (["rank", "A", "--model", "nowhere"], "not a saved model"),
        (["evaluate", "missing.csv"], "Cannot read"),
        (["evaluate", "missing.csv", "--method", "magic"], "linear, small, finetune"),
        (["readout", "missing.csv", "--dispersion", "0"], "dispersion"),
    ],
)
def test_mistakes_exit_with_2(cli, arguments, message):
    result = cli("headlines", *arguments)
    assert result.code == 2 and message in result.err


def test_printed_csv_keeps_sentences_as_written_and_disarms_formulas(cli, write, tmp_path):
    sentences = ["@ann thanks for this", "- Try again (really)!", "+110K join the call", "Plain", "Plain"]
    formulas = ["=1+1", "= a b c", "-2+3", "@SUM(A1) is a sum", "+a b c+cmd|' /C calc'!A0"]
    source = write(pl.DataFrame({"headline": sentences + formulas}).write_ndjson(), "new.jsonl")
    command = ("headlines", "rank", "--from", source, "--model", "small")
    printed = pl.read_csv(io.StringIO(cli(*command, "--format", "csv").out))["headline"]
    assert sorted(printed) == sorted({*sentences, *(f"'{text}" for text in formulas)})
    cli(*command, "-o", tmp_path / "out.csv")
    assert not pl.read_csv(tmp_path / "out.csv")["headline"].str.contains("^[=+@-]").any()


def test_evaluate_prints_csv(cli, arms, write):
    result = cli("headlines", "evaluate", write(arms.write_csv()), "--method", "small", "--format", "csv")
    assert pl.read_csv(io.StringIO(result.out))["method"][0] == "small"
