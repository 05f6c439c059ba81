"""Calibration, the check of a saved model, and noticing unlike data. All logs are synthetic."""

import logging
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl
import pytest

from clickworth import ClickworthError, VisitorModel
from clickworth.visitors.drift import DriftWatch

CUT = datetime(2025, 3, 1, tzinfo=UTC)
LATER = pl.col("timestamp") > CUT
SAVED = Path(__file__).parent / "saved"


@pytest.fixture(scope="module")
def quarterly(regulars, fit_on_counts):
    return fit_on_counts(regulars.filter(~LATER), horizon="90d")


def in_cents(log, rows):
    return log.with_columns(pl.when(rows).then(pl.col("value") * 100).otherwise("value"))


@pytest.mark.parametrize("days", [30, 90, 170])
def test_totals_hold_at_every_horizon_and_value_outranks_past_spend(regulars, fit_on_counts, days):
    model = fit_on_counts(regulars.filter(~LATER), horizon=f"{days}d")
    ours, past_spend, _ = model.evaluate(regulars, at=CUT).rows.iter_rows(named=True)
    assert ours["buyers_ratio"] == pytest.approx(1, abs=0.1)
    assert ours["spend_ratio"] == pytest.approx(1, abs=0.15)
    assert ours["spend_auc"] > past_spend["spend_auc"]
    scores = model.score(regulars, at=CUT)
    ahead = regulars.filter(LATER, pl.col("timestamp") <= CUT + model.horizon).join(scores, "user_id", "semi")
    totals = model.totals(scores)
    assert totals.buyers.holds(ahead["user_id"].n_unique())
    assert totals.spend.holds(ahead["value"].sum())
    assert 1.3 < totals.spend.high / totals.spend.expected < 1.8


def test_a_model_records_its_dates(quarterly, regulars, tmp_path):
    quarterly.save(tmp_path / "model")
    times = regulars.filter(~LATER)["timestamp"]
    assert VisitorModel.load(tmp_path / "model").period == (times.min(), times.max())


def test_the_check_agrees_with_the_scores(quarterly, regulars):
    log = regulars.filter(pl.col("timestamp") < CUT + timedelta(days=100))
    check, scores = quarterly.evaluate(log, at=CUT), quarterly.score(log, at=CUT)
    ahead = log.filter(LATER, pl.col("timestamp") <= CUT + quarterly.horizon).join(scores, "user_id", "semi")
    assert check.buyers == ahead["user_id"].n_unique()
    assert check.rows["spend_ratio"][0] == pytest.approx(scores["value"].sum() / ahead["value"].sum(), 1e-4)


def test_verdicts(quarterly, regulars):
    def keeping(share):
        return quarterly.evaluate(
            regulars.filter(~LATER | (pl.int_range(pl.len()) % 10 < share * 10)), at=CUT
        )

    passed = quarterly.evaluate(regulars)
    assert (passed.verdict, passed.reasons) == ("pass", ())
    assert min(passed.cuts) > CUT
    assert "<svg" in passed._repr_html_()
    assert passed.to_pandas()["model"].tolist() == ["clickworth", "Past spend", "Recency"]
    assert (keeping(0.7).verdict, keeping(0.2).verdict) == ("review", "fail")
    cents = quarterly.evaluate(in_cents(regulars, LATER))
    assert cents.verdict == "fail"
    assert "cents" in cents.summary


def test_events_that_it_learned_from_earn_no_pass(quarterly, regulars):
    with pytest.raises(ClickworthError, match="Add later events"):
        quarterly.evaluate(regulars.filter(~LATER))
    assert "flatters" in quarterly.evaluate(regulars, at="2024-11-01").summary


def test_part_of_a_horizon_can_be_checked(quarterly, regulars):
    check = quarterly.evaluate(regulars.filter(pl.col("timestamp") < CUT + timedelta(days=45)))
    assert check.rows["buyers_ratio"][0] == pytest.approx(1, abs=0.12)


def test_cents_are_noticed_and_raise_nobodys_odds(quarterly, regulars, caplog):
    caplog.set_level(logging.WARNING)
    usual = quarterly.score(regulars, at=CUT).sort("user_id")
    assert not caplog.text
    cents = quarterly.score(in_cents(regulars, True), at=CUT).sort("user_id")
    assert "such as cents" in caplog.text
    assert cents["probability"].to_list() == usual["probability"].to_list()
    quarterly.score(in_cents(regulars, pl.col("timestamp") > CUT - timedelta(days=4)), at=CUT)
    assert "In the last 7 days" in caplog.text


def test_a_lost_event_lost_values_and_an_old_model_are_noticed(
    model, other_shoppers, quarterly, regulars, caplog
):
    model.score(other_shoppers.filter(pl.col("event") != "purchase"))
    assert "'purchase' is 0.00% of the events" in caplog.text
    model.score(other_shoppers.drop("value"))
    assert "Only 0% of 'purchase' events have a value" in caplog.text
    quarterly.score(regulars)
    assert "past what the model learned from" in caplog.text


def test_a_stream_is_watched_and_each_drift_is_said_once(quarterly, caplog):
    watch = DriftWatch(quarterly.profile)
    watch.see([("Purchase", 55.0)] * 30)
    assert not watch.drifts()
    for _ in range(2):
        watch.see([("purchase", 5500.0)] * 40)
        assert [drift.kind for drift in watch.drifts()] == ["unit"]
    assert caplog.text.count("cents") == 1


def test_a_model_of_format_1_is_checked_too_and_saved_again(other_shoppers, tmp_path, caplog):
    old = VisitorModel.load(SAVED / "format-1")
    assert old.period is None
    assert "does not record its dates" in old.evaluate(other_shoppers).summary
    old.save(tmp_path / "again")
    log = in_cents(other_shoppers, True)
    assert VisitorModel.load(tmp_path / "again").score(log).equals(old.score(log))
    assert "cents" in caplog.text


@pytest.mark.usefixtures("without_torch")
def test_purchases_that_start_late(other_shoppers, caplog):
    def starting(day):
        is_early = pl.col("timestamp") < datetime(2024, 3, day, tzinfo=UTC)
        return other_shoppers.filter(~(is_early & (pl.col("event") == "purchase")))

    with pytest.raises(ClickworthError, match="its conversions, from 2024-03-31"):
        VisitorModel.cross_validate(starting(31), horizon="5d")
    found = VisitorModel.cross_validate(starting(21), horizon="5d")
    assert "Conversions begin only on 2024-03-21" in caplog.text
    assert found.scores["predicted_over_actual"][0] == pytest.approx(1, abs=0.25)
    assert found._repr_html_().count("<figure") == 2


@pytest.mark.usefixtures("without_torch")
def test_fit_and_cross_validate_choose_one_horizon(shop):
    assert VisitorModel.cross_validate(shop).horizon == f"{VisitorModel.fit(shop).horizon.days} days"


def test_the_command(cli, quarterly, regulars, tmp_path):
    quarterly.save(tmp_path / "model")
    regulars.write_csv(tmp_path / "orders.csv")
    given = (tmp_path / "orders.csv", "--model", tmp_path / "model")
    found = cli("visitors", "evaluate", *given, "--report", tmp_path / "check.html")
    assert "Past spend" in found.out
    assert "Pass: " in found.err
    assert "Pass: " in (tmp_path / "check.html").read_text()
    assert cli("visitors", "score", *given, "-o", tmp_path / "scores.xlsx").code == 0
    assert pl.read_excel(tmp_path / "scores.xlsx")["last_seen"].dt.year().max() == 2026
