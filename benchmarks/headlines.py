"""Measure the headline tools: python benchmarks/headlines.py DATA_FOLDER [PART...]

DATA_FOLDER/headlines holds {train,val}_{arms,pairs,tweets}.csv.gz. The parts are listed in `PARTS`.
Times are CPU times. `fit` and `finetune` need the train extra.
"""

import argparse
import logging
import time
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

from clickworth.headlines import HeadlineModel
from clickworth.headlines.calibration import USUAL_SPREAD
from clickworth.headlines.experiments.advice import WINNER, Summary
from clickworth.headlines.experiments.cumulative import POSSIBLE, SURE, running_total_log_odds
from clickworth.headlines.experiments.posterior import rate_draws
from clickworth.headlines.experiments.readout import read_one
from clickworth.headlines.experiments.running import RunningTest
from clickworth.headlines.experiments.stopping import beaten_by
from clickworth.headlines.history import DISPERSION, History
from clickworth.headlines.metrics import compare, trivial_scores
from clickworth.headlines.report import for_reading
from clickworth.headlines.training.classic import FastTextLearner
from clickworth.headlines.training.pairwise import PairwiseLearner


def files(folder: Path, *kinds: str) -> list[Path]:
    return [folder / f"{part}_{kind}.csv.gz" for kind in kinds for part in ("train", "val")]


def unseen_tests(folder: Path) -> History:
    history = History.read(files(folder, "arms"))
    return history.where(HeadlineModel.shipped().unseen(history))


def scored_groups(history: History, scores: np.ndarray) -> list[pl.DataFrame]:
    entries = history.entries.with_columns(score=scores)
    return [group for group in entries.partition_by("group") if group.height > 1]


def rank(folder: Path) -> None:
    """The shipped model on the tests that it never saw; the others are trained on the rest."""
    model, history = HeadlineModel.shipped(), History.read(files(folder, "arms", "pairs"))
    held = model.unseen(history)
    check = history.where(held)
    counted = history.entries["clicks"].is_not_null().to_numpy()
    scores = {
        "shipped": model.score(check.headlines),
        "small": HeadlineModel.shipped(small=True).score(check.headlines),
        "fasttext": FastTextLearner(history, stars=False).predict(~held, held),
        "stars": FastTextLearner(history, stars=True).predict(~held & counted, held),
    }
    print(for_reading(compare(check, scores | trivial_scores(check))))
    arms = []
    for group in scored_groups(check, scores["shipped"]):
        first = pl.col("outcome") == pl.col("outcome").max()
        chances = model.calibration.chances(group["score"].to_numpy())
        arms.append(group.select(said=chances, came_first=first / first.sum()))
    band = (pl.col("said") // 0.15).clip(0, 3).alias("band")
    print(pl.concat(arms).group_by(band).agg(pl.all().mean(), arms=pl.len()).sort("band"))


def tweets(folder: Path, method: str = "linear") -> None:
    train, check = files(folder, "tweets")
    start = time.process_time()
    model = HeadlineModel.fit(train, method=method)
    print(f"Fitted in {time.process_time() - start:.0f} s", for_reading(model.evaluate(check)), sep="\n")


def tweets_small(folder: Path) -> None:
    tweets(folder, "small")


def finetune(folder: Path) -> None:
    tweets(folder, "finetune")


def fit(folder: Path) -> None:
    """Fits on 500 Upworthy tests. The shipped encoder knows Upworthy, so plain MiniLM runs too."""
    from clickworth.headlines.training.export import export
    from clickworth.headlines.training.network import pretrained

    history = History.read(files(folder, "arms"))
    held, tests = HeadlineModel.shipped().unseen(history), history.numbers("test")
    plain = PairwiseLearner(history, export(pretrained(), history.headlines[::16]))
    table, check = history.entries.rename({"contest": "test_id"}).drop("test"), history.where(held)
    for seed in range(2):
        train = np.isin(
            tests, np.random.default_rng(seed).choice(np.unique(tests[~held]), 500, replace=False)
        )
        start = time.process_time()
        model = HeadlineModel.fit(table.filter(train))
        print(f"Fitted in {time.process_time() - start:.1f} s")
        scores = {"default": model.score(check.headlines), "plain MiniLM": plain.predict(train, held)}
        print(for_reading(compare(check, scores)))


def _first_winner(shown: np.ndarray, clicked: np.ndarray, prior: np.ndarray) -> tuple[int, str] | None:
    """The batch after which a winner is first called, and its name. Each look sees totals only."""
    names = [str(arm) for arm in range(len(prior))]
    for batch, (impressions, clicks) in enumerate(
        zip(shown.cumsum(axis=0), clicked.cumsum(axis=0), strict=True)
    ):
        test = RunningTest("1", None, names, impressions[None], clicks[None], shown[:1])
        # A winner needs this of the arm with the best rate. Asking it first spares most full readouts.
        if (
            beaten_by(int((clicks / impressions).argmax()), test, prior, USUAL_SPREAD, DISPERSION).sum()
            == len(names) - 1
        ):
            first = read_one(test, prior, USUAL_SPREAD, DISPERSION).arms.row(0, named=True)
            if first["verdict"] == WINNER:
                return batch + 1, first["headline"]
    return None


def stopping(_: Path, tests: int = 500, batches: int = 100) -> None:
    """Simulated tests at a 1.5% click rate, read out after every batch, with a prior that is pure noise."""
    luck = np.random.default_rng(0)
    cases = [
        ((500, 500), 1.0, 0),
        ((500, 500), 1.8, 0),
        ((950, 50), 1.8, 0),
        ((500,) * 4, 1.8, 0),
        ((500, 500), 1.8, 0.3),
    ]
    for batch, dispersion, lift in cases:
        shown = np.tile(np.array(batch, float), (batches, 1))
        expected = shown * 0.015 * (1 + lift * np.eye(len(batch))[0])
        calls = []
        for _test in range(tests):
            clicked = _clicks(luck, expected, dispersion)
            if call := _first_winner(shown, clicked, luck.normal(0, 0.15, len(batch))):
                calls.append(call)
        when = f", typically after {np.median([batch for batch, _ in calls]):.0f} batches" if calls else ""
        print(
            f"Batches of {batch}, dispersion {dispersion}, arm 0 better by {lift:.0%}: a winner in "
            f"{len(calls) / tests:.1%}{when}; {dict(Counter(arm for _, arm in calls))}"
        )


def _clicks(luck: np.random.Generator, expected: np.ndarray, dispersion: float) -> np.ndarray:
    extra = dispersion - 1
    return luck.poisson(luck.gamma(expected / extra, extra) if extra else expected).astype(float)


def _read(shown: np.ndarray, clicked: np.ndarray, final: bool = False) -> Summary:
    test = RunningTest("1", None, [str(arm) for arm in range(len(shown))], shown[None], clicked[None], None)
    return read_one(test, np.zeros(len(shown)), USUAL_SPREAD, DISPERSION, final=final).tests[0]


def final(_: Path, tests: int = 1000) -> None:
    """Simulated finished tests of 10,000 impressions an arm at a 3% click rate, looked at once."""
    luck = np.random.default_rng(0)
    for lifts in ((0.3, 0, 0, 0, 0), (0.3, 0), (0, 0), (0, 0, 0), (0,) * 5, (0.3, 0.3, 0, 0, 0)):
        for dispersion in (1.0, DISPERSION):
            shown = np.full(len(lifts), 10_000.0)
            clicks = (_clicks(luck, shown * 0.03 * np.add(1, lifts), dispersion) for _ in range(tests))
            read = [_read(shown, clicked, final=True) for clicked in clicks]
            winners = Counter(test.use for test in read if test.verdict == WINNER)
            print(f"Lifts {lifts}, dispersion {dispersion}: winners {winners.total() / tests:.1%}; {winners}")


def forecast(_: Path, tests: int = 1000) -> None:
    """How often a running test has its verdict once it has had the traffic that it was told it needs."""
    luck = np.random.default_rng(0)
    for arms, size in ((2, 2000), (2, 20_000), (4, 10_000)):
        decided = []
        for _test in range(tests):
            shown, rates = np.full(arms, float(size)), 0.03 * np.exp(luck.normal(0, USUAL_SPREAD, arms))
            clicked = _clicks(luck, shown * rates, DISPERSION)
            if more := _read(shown, clicked).more_impressions:
                later = clicked + _clicks(luck, more / arms * rates, DISPERSION)
                decided.append(_read(shown + more / arms, later).stop)
        print(f"{arms} arms of {size:,}: {np.mean(decided):.0%} of {len(decided)} were then decided")


def totals(_: Path, tests: int = 1000) -> None:
    """How often two arms' daily counts, and their running totals, are taken for running totals."""
    luck = np.random.default_rng(0)
    for days in (2, 3, 5, 10):
        odds: dict[str, list[float]] = {"own counts": [], "totals from day 1": [], "totals from day 11": []}
        for _test in range(tests):
            shown = luck.poisson(2000 * np.exp(luck.normal(0, 0.25, (days + 10, 1))), (days + 10, 2))
            clicked = _clicks(luck, shown * 0.03 * np.exp(luck.normal(0, 0.15, (days + 10, 1))), 1.0)
            counts = np.stack([shown, clicked])
            forms = (counts[:, :days], counts.cumsum(axis=1)[:, :days], counts.cumsum(axis=1)[:, 10:])
            for found, form in zip(odds.values(), forms, strict=True):
                found.append(running_total_log_odds(*form))
        for name, found in odds.items():
            sure, possible = (np.mean(np.array(found) > bar) for bar in (SURE, POSSIBLE))
            print(f"{days} days, {name}: running totals in {sure:.1%}, left open in {possible - sure:.1%}")


def replay(folder: Path, repeats: int = 5) -> None:
    """Pick an arm from a sample of its real impressions, and judge the pick on the rest of them."""
    history, model, luck = unseen_tests(folder), HeadlineModel.shipped(small=True), np.random.default_rng(0)
    calibration = model.calibration
    groups = [
        group
        for group in scored_groups(history, model.score(history.headlines))
        if (group["impressions"] >= 2000).all()
    ]
    print(f"{len(groups)} tests. Impressions an arm; the pick's lift on counts alone, and with the prior:")
    for size in (0, 50, 100, 200, 400, 800, 1600):
        totals = np.zeros(3)
        for group in groups * repeats:
            shown, clicked = group.select("impressions", "clicks").to_numpy().T.astype(int)
            early = luck.hypergeometric(clicked, shown - clicked, size)
            later = (clicked - early) / (shown - size)
            prior = calibration.prior(group["score"].to_numpy())
            rates = rate_draws(
                np.full(len(early), size / DISPERSION), early / DISPERSION, prior, calibration.spread
            )
            pick = np.bincount(rates.argmax(axis=1)).argmax()
            totals += later[early == early.max()].mean(), later[pick], later.mean()
        print(f"{size:5} {totals[0] / totals[2] - 1:7.1%} {totals[1] / totals[2] - 1:7.1%}")


PARTS = {
    part.__name__: part
    for part in (rank, tweets, tweets_small, fit, stopping, final, forecast, totals, replay, finetune)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS)[:-1], metavar="PART", help=", ".join(PARTS))
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("clickworth").setLevel(logging.INFO)
    pl.Config(
        tbl_width_chars=200,
        fmt_str_lengths=40,
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
    )
    for part in arguments.parts:
        print(f"== {part}")
        PARTS[part](arguments.data / "headlines")
