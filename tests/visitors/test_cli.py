import io
import re

import polars as pl
import pytest


@pytest.fixture
def log(shop, tmp_path):
    shop.write_csv(tmp_path / "shop.csv")
    return tmp_path / "shop.csv"


@pytest.mark.usefixtures("without_torch")
def test_fit_then_score(cli, log, tmp_path):
    fitted = cli("visitors", "fit", log, "-o", tmp_path / "model", "--horizon", "5d")
    assert (fitted.code, fitted.out) == (0, "")
    assert "conversion: purchase" in fitted.err
    scored = cli("visitors", "score", log, "--model", tmp_path / "model", "--top", "4", "--format", "csv")
    assert scored.out.startswith("user_id,probability,value,")
    assert len(scored.out.splitlines()) == 5
    early = cli("visitors", "score", log, "--model", tmp_path / "model", "--at", "2001-01-01")
    assert early.code == 2
    assert "the log starts at 2024-03-01" in early.err


def test_vectors_and_simulate(cli, log, model, tmp_path):
    model.save(tmp_path / "model")
    given = (log, "--model", tmp_path / "model")
    assert cli("visitors", "vectors", *given, "-o", tmp_path / "v.parquet").code == 0
    assert pl.read_parquet(tmp_path / "v.parquet").shape == (800, 85)
    summary = cli("visitors", "simulate", *given, "--if", "view_item", "--futures", "50", "--format", "csv")
    assert summary.out.startswith("outcome,name,chance,times,chance_if,times_if\nconverts,at all,")
    assert "page_view" in cli("visitors", "simulate", *given, "--paths", "--futures", "20").out
    assert cli("visitors", "simulate", *given, "--user", "nobody").code == 2


def test_evaluate(cli, log, tmp_path):
    found = cli(
        "visitors", "evaluate", log, "--horizon", "5d", "--report", tmp_path / "r.html", "--format", "csv"
    )
    scores = pl.read_csv(io.StringIO(found.out))
    assert scores["model"].to_list()[:3] == ["clickworth", "Recency and frequency", "LightGBM on counts"]
    assert scores["model"].str.contains("^(Poisson|Deep)").sum() == 4
    assert scores["roc_auc"][0] > 0.8
    assert (scores["auc_change_low"] <= scores["auc_change_high"]).all()
    assert found.err.count("against counts alone") == 2
    assert scores["predicted_over_actual"][-1] > 2  # the classic model does not know that time has passed
    totals = re.search(r"\n  events: (\d+) real (\d+) simulated (\d+) unguided", found.err.replace(",", ""))
    real, simulated, unguided = map(int, totals.groups())
    assert simulated / real == pytest.approx(1, abs=0.35)
    assert unguided / real == pytest.approx(1, abs=0.5)
    assert (tmp_path / "r.html").read_text().count("<figure") == 2
