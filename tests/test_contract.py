"""What every model promises, whatever it predicts. All data here is synthetic."""

import inspect
import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import clickworth
from clickworth import AudienceIndex, ClickworthError, HeadlineModel, Model, PriceModel, VisitorModel
from clickworth.pages import parse_text

THINGS = ["desks", "chairs", "lamps", "rugs", "sofas", "beds"]
KINDS = ["oak", "pine", "steel", "glass", "small", "large"]
START = datetime(2024, 3, 1, tzinfo=UTC)

PRICES = pl.DataFrame(
    {"keyword": f"{kind} {thing}", "cpc": (1 + t) * (1 + k / 10)}
    for t, thing in enumerate(THINGS)
    for k, kind in enumerate(KINDS)
)
TESTS = pl.DataFrame(
    {"test_id": phrase, "winner": f"Why we love {phrase}", "loser": f"A report on {phrase}"}
    for phrase in PRICES["keyword"]
)
EVENTS = pl.DataFrame(
    {
        "user_id": f"u{user}",
        "timestamp": START + timedelta(days=user % 25 + 2 * visit, minutes=user),
        "event": event,
    }
    for user in range(120)
    for visit, event in enumerate(["page_view", "add_to_cart", "purchase"][: 1 + user % 3])
)
PAGES = pl.DataFrame(
    {"url": f"https://shop.example/{n}", "text": f"We sell {p}"} for n, p in enumerate(PRICES["keyword"])
)
VISITS = pl.DataFrame({"user_id": f"u{n // 3}", "url": PAGES["url"][n % 36]} for n in range(120))


@dataclass
class Contract:
    kind: type
    table: pl.DataFrame
    fit: Callable
    """From a table and a folder to a model that is saved there."""
    questions: list
    answer: Callable


def saving(fit):
    def fit_and_save(table, folder):
        model = fit(table)
        model.save(folder)
        return model

    return fit_and_save


def index(visits, folder):
    built = AudienceIndex(folder)
    built.add(PAGES, visits)
    return built


def visitor_odds(model, users):
    scores = model.score(EVENTS.filter(pl.col("user_id").is_in(users)), at=START + timedelta(days=30))
    return [scores.filter(user_id=user)["probability"].item() for user in users]


def best_user_scores(model, texts):
    found = model.find([parse_text(text, text) for text in texts])
    return [found.filter(page=text)["score"].max() for text in texts]


CONTRACTS = [
    Contract(
        PriceModel,
        PRICES,
        saving(PriceModel.fit),
        ["walnut desks", "cheap beds", "rug cleaning"],
        lambda model, keywords: model.predict(keywords)["cpc"].to_list(),
    ),
    Contract(
        HeadlineModel,
        TESTS,
        saving(lambda tests: HeadlineModel.fit(tests, method="small")),
        ["Why we love stools", "A report on stools", "Stools"],
        lambda model, headlines: list(model.score(headlines)),
    ),
    Contract(
        VisitorModel,
        EVENTS,
        saving(lambda t: VisitorModel.fit(t, horizon="5d")),
        ["u1", "u24", "u49"],
        visitor_odds,
    ),
    Contract(
        AudienceIndex, VISITS, index, ["oak desks", "pine beds and rugs", "glass lamps"], best_user_scores
    ),
]


@pytest.fixture(scope="module", params=CONTRACTS, ids=lambda contract: contract.kind.__name__)
def contract(request):
    return request.param


@pytest.fixture(scope="module")
def folder(contract, tmp_path_factory):
    return tmp_path_factory.mktemp(contract.kind.__name__) / "model"


@pytest.fixture(scope="module")
def answers(contract, folder):
    answers = contract.answer(contract.fit(contract.table, folder), contract.questions)
    assert np.isfinite(answers).all()
    assert len(set(answers)) > 1
    return pytest.approx(answers, rel=1e-4, abs=1e-6)


def test_a_saved_model_gives_each_answer_whatever_else_is_asked(contract, folder, answers):
    model = contract.kind.load(folder)
    assert contract.answer(model, contract.questions) == answers
    assert [contract.answer(model, [question])[0] for question in contract.questions] == answers


def test_fitting_is_repeatable_from_a_pandas_frame(contract, answers, tmp_path):
    model = contract.fit(pd.DataFrame(contract.table.to_dicts()), tmp_path / "again")
    assert contract.answer(model, contract.questions) == answers


def test_a_later_releases_format_is_refused(contract, folder, answers, tmp_path):
    (manifest,) = shutil.copytree(folder, tmp_path / "later").glob("*.json")
    stamp = json.loads(manifest.read_bytes())
    assert stamp["format"].startswith("clickworth/")
    assert stamp["version"] >= 1
    manifest.write_text(json.dumps(stamp | {"version": 99}))
    with pytest.raises(ClickworthError, match="newer clickworth"):
        contract.kind.load(tmp_path / "later")


def test_a_folder_of_the_users_own_is_left_alone(contract, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ClickworthError):
        contract.fit(contract.table, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_the_wrong_table_is_named(contract, tmp_path):
    with pytest.raises(ClickworthError, match="no column for"):
        contract.fit(pl.DataFrame({"colour": ["red"]}), tmp_path / "model")


def rows_of(result):
    return (result if isinstance(result, pl.DataFrame) else result.rows).fill_nan(None).rows()


WIDE_PRICES = pl.concat(
    PRICES.with_columns(pl.col("keyword") + f" {town}") for town in ("york", "bath", "hull")
)
LONG_EVENTS = pl.concat(
    EVENTS.with_columns(pl.col("user_id") + f"-{month}", pl.col("timestamp") + timedelta(days=25 * month))
    for month in range(4)
)
EARLY_EVENTS = LONG_EVENTS.filter(pl.col("timestamp") < START + timedelta(days=50))


@pytest.mark.parametrize(
    ("kind", "options", "earlier", "misleading", "whole"),
    [
        (PriceModel, {}, PRICES, PRICES.with_columns(pl.col("cpc") * 9), WIDE_PRICES),
        (
            HeadlineModel,
            {"method": "small"},
            TESTS[:24],
            TESTS[:24].rename({"winner": "loser", "loser": "winner"}),
            TESTS,
        ),
        (
            VisitorModel,
            {"horizon": "5d"},
            EARLY_EVENTS,
            EARLY_EVENTS.filter((pl.col("event") != "purchase") | pl.col("user_id").str.contains("[0-3]-")),
            LONG_EVENTS,
        ),
    ],
    ids=["PriceModel", "HeadlineModel", "VisitorModel"],
)
def test_evaluate_scores_the_instance_and_refits_nothing(kind, options, earlier, misleading, whole):
    for verb in (name for name in vars(Model) if not name.startswith("_")):
        assert inspect.ismethod(getattr(kind, verb)) == inspect.ismethod(getattr(Model, verb)), verb
    good, bad = kind.fit(earlier, **options), kind.fit(misleading, **options)
    assert rows_of(good.evaluate(whole)) == rows_of(good.evaluate(whole)) != rows_of(bad.evaluate(whole))


def test_every_name_at_the_top_is_there_and_documented():
    assert {"Plan", "Ad", "Negative", "Keyword"} <= set(clickworth.__all__)
    assert [name for name in clickworth.__all__ if not getattr(clickworth, name).__doc__] == []
    assert f"## {clickworth.__version__}\n" in (Path(__file__).parents[1] / "CHANGELOG.md").read_text()
