import json
import logging
import random
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickworth.errors import ClickworthError
from clickworth.headlines import HeadlineModel, label_lines
from clickworth.headlines.calibration import Calibration
from clickworth.headlines.history import History
from clickworth.headlines.metrics import compare
from clickworth.headlines.model import WEIGHTS

NEW = ["Blue kettles Guide", "Blue kettles Sale", "Blue kettles Range"]
GRIPPING = "She Opened The Door And Couldn't Believe What The Cops Did Next"
DULL = "Committee Publishes Annual Report On Water Policy"


def test_fit_learns_the_readers_taste(fitted):
    ranking = fitted.rank(NEW)
    assert ranking["headline"].to_list() == [NEW[1], NEW[2], NEW[0]]
    assert ranking["verdict"].to_list() == ["likely best", "behind", "behind"]
    assert ranking["chance_best"][0] > 0.9
    assert ranking["expected_lift"][0] == pytest.approx(0.45, abs=0.15)
    assert ranking["helps"][0][0] == "Sale" and ranking["hurts"][2][0] == "Guide"


@pytest.mark.parametrize("small", [True, False])
def test_shipped_models_prefer_the_gripping_headline(small):
    ranking = HeadlineModel.shipped(small=small).rank([DULL, GRIPPING])
    assert ranking["headline"][0] == GRIPPING
    assert 0.65 < ranking["chance_best"][0] < 1


def test_near_twins_are_too_close_to_call():
    ranking = HeadlineModel.shipped(small=True).rank([GRIPPING, f"{GRIPPING}.", DULL])
    assert ranking["verdict"].to_list() == ["too close to call", "too close to call", "behind"]


def test_foreign_headlines_get_a_warning(caplog):
    HeadlineModel.shipped(small=True).rank(["Она открыла дверь", "Комитет опубликовал отчёт"])
    assert "do not look English" in caplog.text


@given(st.lists(st.text("ab cDÉ猫😀?1", max_size=12).map("x{}".format), min_size=1, max_size=6))
def test_a_score_does_not_depend_on_its_batch(fitted, headlines):
    for model in (fitted, HeadlineModel.shipped()):
        assert model.score(headlines)[-1] == model.score(headlines[-1:])[0]


def test_markup_changes_no_score_and_is_returned_as_given(fitted):
    ranking = fitted.rank(["<b>Mugs</b> &amp; Sale", "Mugs & Sale"])
    assert ranking["score"][0] == ranking["score"][1]
    assert "<b>Mugs</b> &amp; Sale" in ranking["headline"]


def test_headlines_compete_within_their_test(fitted):
    ranking = fitted.rank(pl.DataFrame({"test_id": ["b", "a", "b"], "headline": NEW}))
    assert ranking["test_id"].to_list() == ["b", "b", "a"]
    assert ranking["chance_best"].sum() == pytest.approx(2)
    assert ranking["verdict"][2] == "nothing to compare"


@pytest.mark.parametrize("headlines", [[], ["fine", " "], ["x" * 1001], ["fine", None]])
def test_unusable_headlines_are_refused(fitted, headlines):
    with pytest.raises(ClickworthError):
        fitted.rank(headlines)


@pytest.mark.parametrize("holder", [tuple, np.array, pl.Series, pd.Series])
def test_any_list_of_headlines_can_be_ranked(fitted, holder):
    assert fitted.rank(holder(NEW)).equals(fitted.rank(NEW))


def test_a_frame_is_not_scored_by_its_headers(fitted):
    with pytest.raises(ClickworthError, match="use rank"):
        fitted.score(pd.DataFrame({"headline": NEW}))


def test_stray_bytes_from_the_command_line_are_replaced(fitted):
    assert fitted.rank(["Caf\udce9 Sale"])["headline"][0] == "Caf? Sale"


def test_a_table_of_pairs_is_ranked_row_by_row(fitted):
    ranking = fitted.rank([{"winner": NEW[0], "loser": NEW[1]}, {"winner": NEW[2], "loser": NEW[0]}])
    assert ranking["test_id", "headline"].rows() == [
        ("1", NEW[1]),
        ("1", NEW[0]),
        ("2", NEW[2]),
        ("2", NEW[0]),
    ]


def test_a_saved_model_scores_alike_and_holds_no_headline(fitted, tmp_path):
    fitted.save(tmp_path)
    loaded = HeadlineModel.load(tmp_path)
    assert loaded.rank(NEW).equals(fitted.rank(NEW))
    assert not loaded.is_shipped and HeadlineModel.shipped().is_shipped
    assert not any(b"desks Sale" in path.read_bytes() for path in tmp_path.iterdir())


def test_a_damaged_model_is_named(fitted, tmp_path):
    fitted.save(tmp_path)
    manifest = json.loads((tmp_path / "model.json").read_text())
    (tmp_path / "model.json").write_text(json.dumps(manifest | {"settings": {}}))
    with pytest.raises(ClickworthError, match="damaged"):
        HeadlineModel.load(tmp_path)


def test_evaluate_sets_the_baselines_beside_the_model(arms):
    results = {row["method"]: row for row in HeadlineModel.cross_validate(arms).rows(named=True)}
    assert list(results) == ["linear", "fasttext", "longest headline", "coin"]
    assert results["linear"]["pairs"] > 0.9
    assert (results["coin"]["pairs"], results["coin"]["against_model"]) == (0.5, "worse")


def test_noise_is_called_noise(arms, caplog):
    noise = arms.with_columns(clicks=pl.Series(random.Random(1).sample(range(50, 170), arms.height)))
    with caplog.at_level(logging.INFO):
        model = HeadlineModel.fit(noise, method="small")
    assert "cannot tell the model apart from" in caplog.text
    assert set(model.rank(NEW)["verdict"]) == {"too close to call"}


def test_fit_falls_back_on_length_where_that_does_better():
    luck = random.Random(0)
    words = ["".join(luck.choices("abcdefghijklmnop", k=luck.randint(30, 60))) for _ in range(60)]
    rivals = ["".join(luck.choices("abcdefghijklmnop", k=len(word) - 1)) for word in words]
    model = HeadlineModel.fit(pl.DataFrame({"winner": words, "loser": rivals}), method="small")
    assert model.method == "longest headline"
    assert model.rank(["short", "much longer"])["headline"][0] == "much longer"


def test_evaluating_a_model_leaves_out_what_it_learned_from(fitted, arms):
    with pytest.raises(ClickworthError, match="learned from all"):
        fitted.evaluate(arms)
    newer = arms.head(6).with_columns(pl.col("test_id") + "n", pl.col("headline") + " today")
    assert fitted.evaluate([arms, newer]).row(0, named=True)["tests"] == 2


def test_tests_that_the_encoder_learned_from_are_not_counted_as_held_out(arms, monkeypatch):
    monkeypatch.setattr(HeadlineModel, "unseen", lambda _, history: history.numbers("test") >= 5)
    assert HeadlineModel.cross_validate(arms, method="small")["tests"][0] == 35


def test_too_few_tests_are_refused(arms):
    with pytest.raises(ClickworthError, match="at least 3 tests"):
        HeadlineModel.fit(arms.head(6))


def test_metrics_by_hand():
    rows = [("1", "A", 1000, 40), ("1", "B", 1000, 10), ("1", "C", 1000, 13)]
    history = History.read(pl.DataFrame(rows, ["test_id", "headline", "impressions", "clicks"], orient="row"))
    scores = np.array([{"A": 1.0, "B": 1.0, "C": 0.0}[headline] for headline in history.headlines])
    result = compare(history, {"model": scores}).select("pairs", "significant", "lift").row(0)
    assert result == pytest.approx((1.5 / 3, 1.5 / 2, 25 / 21 - 1))


def test_calibration_recovers_a_known_world():
    luck, size = np.random.default_rng(0), 4000
    scores = luck.normal(size=size)
    rates = 0.02 * np.exp(0.2 * scores + luck.normal(0, 0.25, size))
    frame = pl.DataFrame({"test_id": np.arange(size) // 4, "headline": np.arange(size).astype(str)})
    history = History.read(frame.with_columns(impressions=50_000, clicks=luck.binomial(50_000, rates)))
    calibration = Calibration.fit(history, scores[np.array(history.headlines, int)])
    assert (calibration.slope, calibration.spread) == pytest.approx((0.2, 0.25), abs=0.02)
    chances = np.array([calibration.chances(test) for test in scores.reshape(-1, 4)])
    came_first = chances.argmax(axis=1) == rates.reshape(-1, 4).argmax(axis=1)
    assert chances.max(axis=1).mean() == pytest.approx(came_first.mean(), abs=0.04)


@given(st.lists(st.floats(-50, 50), min_size=1, max_size=40), st.floats(0, 5))
def test_chances_add_up_and_follow_the_scores(scores, sharpness):
    chances = Calibration(sharpness).chances(np.sort(scores))
    assert chances.sum() == pytest.approx(1)
    assert (np.diff(chances) >= -1e-12).all()


@pytest.mark.parametrize("method", ["fasttext", "stars"])
def test_classic_methods_learn_repeatably_and_survive_saving(arms, method, tmp_path):
    HeadlineModel.fit(arms, method=method).save(tmp_path)
    scores = HeadlineModel.load(tmp_path).score(NEW)
    assert scores.argmax() == 1
    assert (scores == HeadlineModel.fit(arms, method=method).score(NEW)).all()


def test_stars_need_rates():
    with pytest.raises(ClickworthError, match="Stars need"):
        label_lines([{"winner": "A", "loser": "B"}], stars=True)


def test_label_lines():
    rows = [
        {"test_id": 1, "headline": f"<b>It’s No. {n}</b>", "impressions": 99, "clicks": n} for n in range(5)
    ]
    assert sorted(label_lines(rows))[-2:] == ["__label__lost it's no . 3", "__label__won it's no . 4"]
    assert sorted(label_lines(rows, stars=True)) == [f"__label__{n + 1} it's no . {n}" for n in range(5)]


def test_headlines_without_a_better_or_worse_rival_get_no_false_label(write):
    stars = write("test,headline,stars\n1,a,1\n1,b,1\n2,c,5\n2,d,1\n3,e,5\n")
    assert sorted(line[-1] for line in label_lines(stars) if "won" in line) == ["c", "e"]
    counts = write("test,headline,impressions,clicks\n1,a,100,50\n2,c,100,5\n2,d,100,1\n")
    assert sorted(label_lines(counts)) == ["__label__lost d", "__label__won c"]


@pytest.mark.parametrize(("method", "extra"), [("finetune", "train"), ("fasttext", "classic")])
def test_a_missing_extra_is_named(arms, monkeypatch, method, extra):
    monkeypatch.setattr("clickworth.errors.find_spec", lambda name: None)
    with pytest.raises(ClickworthError, match=f"'{extra}' extra"):
        HeadlineModel.fit(arms, method=method)


def test_only_the_large_model_needs_a_download(monkeypatch):
    def offline(*_):
        raise ClickworthError("Cannot download")

    monkeypatch.setattr("clickworth.headlines.pretrained.fetch", offline)
    assert HeadlineModel.load(WEIGHTS / "small").score([DULL]).shape == (1,)
    large = HeadlineModel.load(WEIGHTS / "large")
    with pytest.raises(ClickworthError, match=r"Cannot download.*small"):
        large.score([DULL])


def test_ranking_needs_no_torch():
    code = "import sys; sys.modules.update(torch=None, onnx=None); import clickworth.cli.main as m; m.main()"
    run = subprocess.run(
        [sys.executable, "-c", code, "headlines", "rank", DULL], capture_output=True, text=True
    )
    assert run.returncode == 0 and DULL in run.stdout
