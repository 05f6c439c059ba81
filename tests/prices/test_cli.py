import io

import polars as pl


def test_read_prints_the_contracts_columns_and_names_the_price(cli, save):
    outcome = cli("prices", "read", save("Keyword,Max. CPC,CPC (EUR)\nDesk,9,2\n"), "--format", "csv")
    assert outcome.out == "keyword,cpc,low,high,kind,volume,currency\ndesk,2.0,,,estimate,,EUR\n"
    assert "'CPC (EUR)'" in outcome.err


def test_fit_evaluate_predict(cli, market, save, tmp_path):
    export, model = save(market.head(40).write_csv()), tmp_path / "model"
    assert cli("prices", "fit", export, "-o", model, "--currency", "CHF").code == 0
    listed = save("buy red socks\nbuy pink tents\nbuy red socks\n", "list.txt")
    outcome = cli("prices", "predict", "boots", "--from", listed, "--model", model, "--format", "csv")
    rows = pl.read_csv(io.StringIO(outcome.out))
    assert rows.columns[:6] == ["keyword", "cpc", "low", "high", "currency", "source"]
    assert rows["source"].to_list() == ["own_model", "estimate", "own_model", "estimate"]
    assert set(rows["currency"]) == {"CHF"}
    report = cli("prices", "evaluate", export, "--format", "csv").out
    assert pl.read_csv(io.StringIO(report))["model"].to_list() == ["similar", "median", "shipped"]


def test_predict_reads_an_export_with_the_readers_options(cli, save):
    export = save("Keyword,Amount\ndesk,9 kr\n")
    options = ["--model", export, "--currency", "SEK", "--column", "cpc=Amount", "--format", "csv"]
    rows = pl.read_csv(io.StringIO(cli("prices", "predict", "desk", *options).out))
    assert rows.select("cpc", "currency").row(0) == (9.0, "SEK")


def test_predict_explains_a_generic_guess(cli):
    assert "knows nothing but English" in cli("prices", "predict", "доставка еды").err


def test_mistakes_exit_with_2(cli, save, tmp_path):
    export = save("Keyword,CPC\ndesk,2\n")
    for arguments, message in [
        (["predict"], "Name some keywords"),
        (["predict", "desk", "--language", "German"], "not a language code"),
        (["predict", "desk", "--model", tmp_path / "none"], "not a saved model"),
        (["predict", "desk", "--currency", "EUR"], "are not converted"),
        (["evaluate", export], "at least 10"),
        (["fit", export, "-o", tmp_path], "is not a clickworth model"),
    ]:
        outcome = cli("prices", *arguments)
        assert (outcome.code, message in outcome.err) == (2, True)
