import json
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from clickworth.errors import ClickworthError
from clickworth.prices import SOURCES, PriceModel, kernel, similar
from clickworth.prices.english import is_foreign
from clickworth.text import minilm
from clickworth.text.vectors import unit

NEW = ["buy yellow kayaks", "repair yellow socks", "mortgage refinance"]


@pytest.fixture(scope="module")
def model(market):
    return PriceModel.fit(market, method="static")


def test_shipped_model_knows_dear_from_cheap():
    rows = PriceModel.shipped().predict(["car accident lawyer", "Wool Socks", "what rhymes with turnip"])
    lawyer, socks, rhyme = rows.rows(named=True)
    assert lawyer["cpc"] > 10 * socks["cpc"]
    assert rhyme["no_bid_chance"] > 5 * socks["no_bid_chance"]
    assert (socks["keyword"], socks["currency"], socks["source"]) == ("Wool Socks", "USD", "shipped_model")


def test_shipped_model_does_not_pass_as_knowing_other_languages():
    shipped = PriceModel.shipped()
    told = shipped.predict(["auto insurance", "socken"], language="de-AT")
    assert told["source"].to_list() == ["generic_guess"] * 2
    assert told["cpc"].n_unique() == 1
    assert (told["high"] / told["low"] > 50).all()
    assert shipped.predict(["zahnarzt berlin", "dentist"])["source"].to_list() == [
        "generic_guess",
        "shipped_model",
    ]


@pytest.mark.parametrize(
    ("phrase", "foreign"),
    [("seguro de coche", True), ("заказать еду", True), ("acmezorp pricing", False), ("livermore ca", False)],
)
def test_foreign_phrases(phrase, foreign):
    assert is_foreign(phrase) is foreign


def test_shipped_model_loads_nothing_heavy():
    script = (
        "import sys; from clickworth.prices import PriceModel;"
        "PriceModel.shipped().predict(['desk'], language='en');"
        "print({'scipy', 'sklearn', 'onnxruntime', 'wordfreq', 'huggingface_hub'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_learns_the_users_market(model):
    kayaks, socks, far = model.predict(NEW).rows(named=True)
    assert kayaks["cpc"] == pytest.approx(18, rel=0.35)
    assert socks["cpc"] == pytest.approx(0.2, rel=0.35)
    assert all("kayaks" in keyword for keyword in kayaks["nearest"])
    assert far["high"] / far["low"] > 3 * kayaks["high"] / kayaks["low"]
    assert kayaks["source"] == "own_model"


def test_known_prices_win_also_for_a_close_variant(model, market):
    rows = model.predict(["buy red socks", "[Red Sock to Buy]"])
    assert rows.select("cpc", "source").rows() == [(market["cpc"][0], "estimate")] * 2
    assert set(rows["source"]) <= SOURCES.keys()


def test_an_exact_match_beats_a_more_searched_variant():
    table = [{"keyword": "sock", "cpc": 1, "volume": 5}, {"keyword": "socks", "cpc": 2, "volume": 900}]
    assert PriceModel.fit(table).predict(["sock", "the socks"])["cpc"].to_list() == [1, 2]


@pytest.mark.parametrize("rows", [1, 2, 5])
def test_a_few_rows_shift_the_shipped_model(rows):
    keywords = ["wool socks", "running socks", "leather boots", "rain jacket", "hiking hat"][:rows]
    dollars = PriceModel.shipped().predict([*keywords, "cotton socks", "car insurance"])["cpc"]
    model = PriceModel.fit(
        pl.DataFrame({"keyword": keywords, "cpc": dollars[:rows] * 150, "currency": "JPY"})
    )
    socks, insurance = model.predict(["cotton socks", "car insurance"]).rows(named=True)
    assert socks["cpc"] == pytest.approx(150 * dollars[rows], rel=0.4)
    assert socks["high"] / socks["low"] > 2.5
    assert insurance["cpc"] > 4 * socks["cpc"]
    assert socks["currency"] == "JPY"


def test_works_in_another_script(market):
    cyrillic = str.maketrans("abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопярстужвьыз")
    table = market.with_columns(keyword=pl.Series([k.translate(cyrillic) for k in market["keyword"]]))
    dear, cheap, _ = PriceModel.fit(table).predict([k.translate(cyrillic) for k in NEW], language="ru")["cpc"]
    assert dear > 20 * cheap


def test_prices_that_are_noise_cost_no_more_than_the_median(market):
    noise = market.with_columns(cpc=np.exp(np.random.default_rng(1).normal(size=market.height)))
    own, median, _ = PriceModel.cross_validate(noise, method="static")["log_error"]
    assert own < 1.03 * median


def test_cross_validation_reports_the_median_beside_the_model(market):
    own, median, _ = PriceModel.cross_validate(market, method="static").rows(named=True)
    assert own["log_error_low"] < own["log_error"] < own["log_error_high"] < 0.4 * median["log_error"]
    assert 0.7 < own["range_covers"] < 0.95


def test_evaluate_skips_what_the_model_has_seen(market):
    model = PriceModel.fit(market[::2], method="static")
    assert model.evaluate(market).select("model", "keywords").rows() == [("static", 60), ("median", 60)]
    with pytest.raises(ClickworthError, match="has 0 different priced keywords"):
        model.evaluate(market[::2])
    with pytest.raises(ClickworthError, match="is in EUR"):
        model.evaluate(market.with_columns(currency=pl.lit("EUR")))


def test_left_out_predictions_equal_a_refit():
    chance = np.random.default_rng(0)
    vectors, targets = unit(chance.normal(size=(12, 5)).astype("f")), chance.normal(size=(12, 2)).astype("f")
    gram = np.exp(vectors @ vectors.T - 1)
    _, left_out = kernel._solve(gram, targets, np.array([0, 0, *range(1, 11)]), 0.3)
    weights, _ = kernel._solve(gram[2:, 2:], targets[2:], np.arange(10), 0.3)
    np.testing.assert_allclose(left_out[:2], (gram[:2, 2:] + kernel._CONSTANT) @ weights, atol=1e-4)


def test_a_large_table_is_split_into_topics(market, monkeypatch):
    monkeypatch.setattr(similar, "_TOPIC_ROWS", 40)
    rows = PriceModel.fit(market, method="static").predict([*NEW[:2], *market["keyword"]])
    assert rows["cpc"][0] > 10 * rows["cpc"][1]
    assert rows["nearest"][2:].list.first().to_list() == market["keyword"].to_list()


def test_minilm_gives_the_same_answer_in_any_batch_and_after_saving(market, tmp_path):
    PriceModel.fit(market).save(tmp_path)
    assert (
        "activations" in json.loads((tmp_path / "model.json").read_text())["settings"]["estimator"]["views"]
    )
    loaded = PriceModel.load(tmp_path)
    assert_frame_equal(loaded.predict(NEW)[:1], loaded.predict(NEW[:1]), check_exact=True)
    assert loaded.predict(NEW)["cpc"][0] == pytest.approx(18, rel=0.35)


def test_offline_it_goes_on_with_the_built_in_vectors(market, model, monkeypatch, caplog):
    def offline(phrases, batch):
        raise ClickworthError("Cannot download.")

    monkeypatch.setattr(minilm, "views", offline)
    assert_frame_equal(PriceModel.fit(market).predict(NEW), model.predict(NEW))
    assert "built-in vectors" in caplog.text


def test_saving_keeps_predictions_and_known_keywords(market, tmp_path):
    extra = [
        ("tent pegs", None, 70, "None"),
        ("no figures", None, None, "None"),
        ("free tents", 1.0, 5, "Excluded"),
    ]
    table = pl.concat(
        [market, pl.DataFrame(extra, [*market.columns, "added"], orient="row")], how="diagonal_relaxed"
    )
    model = PriceModel.fit(table, method="static")
    model.save(tmp_path)
    loaded = PriceModel.load(tmp_path)
    assert loaded.known.select("keyword", "cpc", "volume")[market.height :].rows() == [
        ("tent pegs", None, 70)
    ]
    assert_frame_equal(loaded.predict(NEW), model.predict(NEW))
    assert loaded.describe() == model.describe()


def test_a_model_built_on_another_shipped_network_is_fitted_again(model, tmp_path):
    model.save(tmp_path)
    manifest = json.loads((tmp_path / "model.json").read_text())
    del manifest["checksum"]
    manifest["settings"]["estimator"]["network"] += 1
    manifest["settings"]["estimator"]["blend"]["shipped_level"] = 99
    (tmp_path / "model.json").write_text(json.dumps(manifest))
    assert_frame_equal(PriceModel.load(tmp_path).predict(NEW), model.predict(NEW))


def test_an_export_without_prices_cannot_be_fitted():
    with pytest.raises(ClickworthError, match="has no prices"):
        PriceModel.fit([{"keyword": "desk", "cpc": 0}])


def test_no_keywords_and_blank_ones(model):
    for pricer in (model, PriceModel.shipped()):
        assert pricer.predict([]).schema == pricer.predict("desk").schema
        with pytest.raises(ClickworthError, match="Keyword 2 is empty"):
            pricer.predict(["desk", " "])


@settings(max_examples=15)
@given(st.lists(st.text(min_size=1).filter(str.strip) | st.just("lawyer " * 500), min_size=1, max_size=4))
def test_any_text_gets_an_ordered_range_whatever_its_batch(model, keywords):
    for pricer in (model, PriceModel.shipped()):
        rows = pricer.predict(keywords, language="en")
        assert all(
            0 < low <= cpc <= high < 1e5 for cpc, low, high in rows.select("cpc", "low", "high").rows()
        )
        assert_frame_equal(rows[-1:], pricer.predict(keywords[-1:], language="en"), check_exact=True)


def test_predict_takes_the_keywords_of_a_frame_or_a_path(save):
    cells = {"volume": [5, 9], "Keyword": ["oak desk", "chair"]}
    for source in (pl.DataFrame(cells), pd.DataFrame(cells), save("oak desk\nchair\n", "list.txt")):
        assert PriceModel.shipped().predict(source)["keyword"].to_list() == ["oak desk", "chair"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("desk\nterm\nchair\n", ["desk", "term", "chair"]), ("My list\n\nKeywords\nchair\n", ["chair"])],
)
def test_a_word_amid_a_plain_list_is_no_header(save, text, expected):
    assert PriceModel.shipped().predict(save(text, "list.txt"))["keyword"].to_list() == expected


def test_signs_alone_get_a_generic_guess():
    assert PriceModel.shipped().predict(["???"], language="en")["source"].item() == "generic_guess"


def test_what_is_no_table_is_refused():
    with pytest.raises(ClickworthError, match="not a dict"):
        PriceModel.fit({"desk": 2.0})


def test_a_damaged_model_is_named(model, tmp_path):
    model.save(tmp_path)
    (file,) = tmp_path.glob("*.npz")
    arrays = dict(np.load(file))
    np.savez(file, **arrays | {"known": arrays["known"][:50]})
    with pytest.raises(ClickworthError, match="damaged"):
        PriceModel.load(tmp_path)


@pytest.mark.parametrize("times", [1 / 30, 30])
@pytest.mark.parametrize(("currency", "rate"), [("USD", 1), ("GBP", 0.7)])
def test_one_odd_price_does_not_set_all_the_others(times, currency, rate):
    keywords = ["standing desk", "electric standing desk", "office chair"]
    usual = PriceModel.shipped().predict(keywords)["cpc"] * rate
    model = PriceModel.fit([{"keyword": keywords[0], "cpc": usual[0] * times, "currency": currency}])
    rows = model.predict(keywords)
    assert rows["source"].to_list() == ["estimate", "shipped_model", "shipped_model"]
    assert (rows["cpc"] / usual)[1:].is_between(0.5, 2).all()
    assert "lean on the shipped model" in model.describe()


@pytest.mark.parametrize("rows", [5, 120])
def test_an_export_on_another_subject_does_not_price_a_lawyer(market, rows):
    usual = PriceModel.shipped().predict("car accident lawyer")["cpc"].item()
    model = PriceModel.fit(market.head(rows), method="static")
    (lawyer,) = model.predict("car accident lawyer").rows(named=True)
    assert lawyer["source"] == "shipped_model"
    assert usual / 2 < lawyer["cpc"] < usual * 2
