import json
import logging
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import roc_auc_score

from clickworth.errors import ClickworthError
from clickworth.visitors import VECTOR, VisitorModel
from clickworth.visitors.events.reading import read_events

CUTS = [datetime(2024, 3, day, tzinfo=UTC) for day in (10, 15, 20, 25, 30)]
SAVED = Path(__file__).parent / "saved"


def visit(user, *names, day="2024-04-01"):
    return [
        {"user_id": user, "timestamp": f"{day} 10:{n:02}", "event": name, "item_id": "sku1" if n else None}
        for n, name in enumerate(names)
    ]


def outcomes(model, log):
    parts = []
    for cut in CUTS:
        ahead = log.filter(
            pl.col("timestamp").is_between(cut, cut + model.horizon, "right"), event="purchase"
        )
        spent = ahead.group_by("user_id").agg(spent=pl.sum("value"))
        parts.append(model.score(log, at=cut).join(spent, "user_id", "left").fill_null(0))
    return pl.concat(parts)


def test_a_log_that_was_read_once_is_scored_as_its_source(model, other_shoppers):
    assert_frame_equal(model.score_log(read_events(other_shoppers)), model.score(other_shoppers))


def test_it_finds_the_buyers_among_new_visitors_and_adds_up(model, other_shoppers):
    rows = outcomes(model, other_shoppers)
    bought = rows["spent"] > 0
    assert (
        roc_auc_score(bought, rows["probability"]) > roc_auc_score(bought, rows["last_seen"].dt.epoch()) + 0.1
    )
    assert rows["probability"].sum() / bought.sum() == pytest.approx(1, abs=0.25)
    assert rows["value"].sum() / rows["spent"].sum() == pytest.approx(1, abs=0.25)


def test_odds_fade_with_silence_but_the_classic_models_do_not(model, classic):
    log = visit("a", "page_view", "view_item", "add_to_cart")
    soon, late = (model.score(log, at=at)["probability"].item() for at in ("2024-04-02", "2024-06-01"))
    assert late < soon / 10
    assert len({classic.score(log, at=at)["probability"].item() for at in ("2024-04-02", "2024-06-01")}) == 1


def test_shuffled_rows_with_tied_times_give_the_same_scores(model, shop):
    tied = shop.with_columns(pl.col("timestamp").dt.truncate("1d"))
    assert_frame_equal(
        model.score(tied), model.score(tied.sample(fraction=1, shuffle=True, seed=0)), check_exact=True
    )


def test_later_events_and_other_visitors_change_nothing(model, shop):
    whole = model.score(shop, at=CUTS[2]).drop("segment")
    assert_frame_equal(
        whole, model.score(shop.filter(pl.col("timestamp") <= CUTS[2]), at=CUTS[2]).drop("segment")
    )
    alone = model.score(shop.filter(user_id=whole["user_id"][3]), at=CUTS[2])
    assert_frame_equal(whole[3], alone.drop("segment"))


def test_a_log_in_parts_scores_as_a_whole(model, shop, monkeypatch):
    whole = model.score(shop)
    monkeypatch.setattr("clickworth.visitors.events.buckets.EVENTS_PER_BUCKET", 3000)
    monkeypatch.setattr("clickworth.visitors.model._VISITORS_AT_ONCE", 100)
    assert_frame_equal(model.score(shop).sort("user_id"), whole.sort("user_id"))


def test_odd_visitors_get_finite_probabilities(model, classic):
    odd = [*visit("one", "page_view"), *visit("twice", "purchase", "purchase"), *visit("idle", "scroll")]
    robot = pl.DataFrame(
        {"user_id": "robot", "timestamp": 1_711_900_000 + np.arange(20_000), "event": "add_to_cart"}
    )
    for one in (model, classic):
        scores = one.score([odd, robot])
        assert scores.height == 4
        assert scores["probability"].is_between(0, 1, "none").all()
        assert scores["value"].is_between(0, 1000).all()


def test_scoring_warns_of_a_stale_log_and_a_renamed_conversion(model, shop, caplog):
    caplog.set_level(logging.WARNING)
    model.score(shop, at="2024-04-11")
    model.score(shop.head(100))
    assert not caplog.text
    model.score(shop.with_columns(pl.col("event").replace("purchase", "Order Completed")), at="2024-06-01")
    assert "taken to have stayed away" in caplog.text
    assert "'Order Completed' is not counted as a conversion" in caplog.text


def test_top_segments(model, shop):
    scores = model.score(shop)
    assert scores["value"].is_sorted(descending=True)
    assert_frame_equal(
        model.score(shop, top="5%"), scores.filter(pl.col("segment").is_in(["top 1%", "top 5%"]))
    )
    assert model.score(shop, top=3).height == 3
    with pytest.raises(ClickworthError, match="150%"):
        model.score(shop, top="150%")


def test_the_vector_is_cells_output_and_answers(classic, shop):
    vectors = classic.vectors(shop)
    assert vectors.columns == ["user_id", *VECTOR]
    assert len(VECTOR) == 32 + 32 + 20
    probability = classic.score(shop).sort("user_id")["probability"]
    assert vectors["converts_yes"].to_numpy() == pytest.approx(probability.to_numpy(), abs=1e-6)


def test_a_cart_raises_the_simulated_odds(model):
    found = model.simulate(
        visit("a", "page_view", "view_item"), "a", event="add_to_cart", item="sku1", futures=500
    )
    assert (
        found.filter(outcome="converts").select((pl.col("chance_if") > 1.3 * pl.col("chance")).all()).item()
    )
    assert found.filter(outcome="item")["name"].str.starts_with("sku").all()
    with pytest.raises(ClickworthError, match=r"It knows: .*add_to_cart"):
        model.simulate(visit("a", "page_view"), "a", event="add_to_kart", futures=1)


def test_an_unknown_item_is_named(model, caplog):
    model.simulate(visit("a", "page_view"), "a", event="add_to_cart", item="sku99", futures=1)
    assert "does not know the item 'sku99'" in caplog.text


def test_futures_lie_within_the_horizon_and_convert_as_scored(model):
    at = datetime(2024, 4, 2, tzinfo=UTC)
    log = visit("a", "page_view", "view_item", "add_to_cart")
    futures = model.futures(log, at=at, futures=200)
    assert 50 < futures["future"].n_unique() < 200
    converting = futures.filter(event="purchase")["future"].n_unique()
    assert converting == pytest.approx(200 * model.score(log, at=at)["probability"].item(), abs=1)
    assert futures["timestamp"].is_between(at, at + model.horizon, "right").all()


def test_saved_models_hold_no_visitors_and_score_without_torch(model, shop, tmp_path):
    model.save(tmp_path / "model")
    assert '"u1' not in (tmp_path / "model" / "model.json").read_text()
    shop.write_parquet(tmp_path / "shop.parquet")
    script = (
        "import sys; sys.modules['torch'] = sys.modules['onnx'] = None\n"
        "from clickworth.visitors import VisitorModel\n"
        "VisitorModel.load('model').score('shop.parquet').write_parquet('scores.parquet')"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert_frame_equal(pl.read_parquet(tmp_path / "scores.parquet"), model.score(shop))


def test_a_model_of_format_1_gives_the_scores_that_it_gave_then():
    found = VisitorModel.load(SAVED / "format-1").score(SAVED / "events.csv", at="2024-04-10")
    expected = pl.read_csv(SAVED / "scores.csv")
    assert_frame_equal(found.select(expected.columns), expected, rel_tol=1e-4)


def test_a_damaged_model_is_named(model, tmp_path):
    model.save(tmp_path)
    manifest = json.loads((tmp_path / "model.json").read_text())
    del manifest["settings"]["vocabulary"]
    (tmp_path / "model.json").write_text(json.dumps(manifest))
    with pytest.raises(ClickworthError, match="damaged"):
        VisitorModel.load(tmp_path)


@pytest.mark.usefixtures("without_torch")
class TestWithoutTheTrainExtra:
    def test_it_fits_on_counts_and_says_so(self, shop, other_shoppers, caplog):
        model = VisitorModel.fit(shop, horizon="5d")
        assert "'train' extra" in caplog.text
        assert "Using counts" in model.choice
        rows = outcomes(model, other_shoppers)
        assert roc_auc_score(rows["spent"] > 0, rows["probability"]) > 0.85
        for needs_torch in (lambda: model.vectors(shop), lambda: VisitorModel.fit(shop, method="user2vec")):
            with pytest.raises(ClickworthError, match="'train' extra"):
                needs_torch()

    def test_it_is_evaluated_against_the_baseline(self, shop, tmp_path):
        from clickworth.visitors.evaluation.report import text_summary, write_report

        found = VisitorModel.cross_validate(shop, horizon="5d")
        assert found.scores["model"].to_list() == ["clickworth", "Recency and frequency"]
        assert found.scores["roc_auc"].min() > 0.85
        write_report(found, tmp_path / "report.html")
        for shown in (text_summary(found), (tmp_path / "report.html").read_text()):
            assert "Calibration" in shown
            assert "imulated" not in shown

    def test_few_buyers_and_a_short_log(self, shop, caplog):
        caplog.set_level(logging.INFO)
        model = VisitorModel.fit(shop.head(600))
        assert "falling back to recency" in model.choice
        assert model.horizon <= timedelta(days=13)
        assert "not 30 days" in caplog.text
        scores = model.score(
            visit("old", "page_view", day="2024-03-20") + visit("new", "page_view"), at="2024-04-02"
        )
        assert scores["user_id"].to_list() == ["new", "old"]

    def test_purchases_and_dates_only(self, shop):
        orders = shop.filter(event="purchase").select("user_id", "value", date=pl.col("timestamp").dt.date())
        scores = VisitorModel.fit(orders, horizon="5d").score(orders)
        assert scores["probability"].is_between(0, 1, "none").all()
        assert (
            scores.select(pl.corr("probability", pl.col("last_seen").dt.epoch(), method="spearman")).item()
            > 0.8
        )

    def test_with_dates_only_the_last_days_visitors_are_not_undervalued(self, shop, other_shoppers):
        def dated(log):
            return log.with_columns(pl.col("timestamp").dt.truncate("1d"))

        model, log = VisitorModel.fit(dated(shop), horizon="5d"), dated(other_shoppers)
        end = log["timestamp"].max()
        by_default, at_noon = (
            model.score(log, at=at).filter(last_seen=end).sort("user_id")["probability"]
            for at in (None, end + timedelta(hours=12))
        )
        assert by_default.to_list() == at_noon.to_list()

    def test_with_dates_only_the_horizon_is_a_day_or_more(self, shop):
        log = shop.with_columns(pl.col("timestamp").dt.date())
        with pytest.raises(ClickworthError, match="1d or more"):
            VisitorModel.fit(log, horizon="12h")
        short = log.filter(
            pl.col("timestamp").dt.day().is_between(10, 12), pl.col("timestamp").dt.month() == 3
        )
        assert VisitorModel.fit(short).horizon == timedelta(days=1)

    def test_nobody_ever_buys_twice(self):
        orders = pl.DataFrame(
            {"user_id": range(300), "date": 1_711_900_000 + 9000 * np.arange(300), "value": 5}
        )
        assert VisitorModel.fit(orders).score(orders)["probability"].mean() < 0.01

    def test_a_log_without_conversions_is_refused(self, shop):
        with pytest.raises(ClickworthError, match="`conversion`"):
            VisitorModel.fit(shop.filter(event="page_view"))
        with pytest.raises(ClickworthError, match="refunds"):
            VisitorModel.fit(shop.with_columns(-pl.col("value")))

    def test_any_event_names(self, shop):
        german = shop.with_columns(pl.col("event").replace("purchase", "Kauf"))
        with pytest.raises(ClickworthError, match=r"`conversion`.*Kauf"):
            VisitorModel.fit(german)
        with pytest.raises(ClickworthError, match="no event 'Kauff'"):
            VisitorModel.fit(german, conversion="Kauff")
        with pytest.raises(ClickworthError, match="no event '♥'"):
            VisitorModel.fit(shop.with_columns(pl.col("event").replace("purchase", "★")), conversion="♥")
        named, usual = VisitorModel.fit(german, conversion="kauf"), VisitorModel.fit(shop)
        assert_frame_equal(named.score(german), usual.score(shop))

    @pytest.mark.parametrize(
        ("horizon", "message"), [("soon", "like 12h"), ("0d", "an hour"), ("9w", "shorter")]
    )
    def test_bad_horizons(self, shop, horizon, message):
        with pytest.raises(ClickworthError, match=message):
            VisitorModel.fit(shop, horizon=horizon)
