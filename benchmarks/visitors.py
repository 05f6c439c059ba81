"""Quality and speed of the visitor model: python benchmarks/visitors.py DATA [quality] [training] [scoring]

DATA/visitors holds `tasks.json` and a Parquet file for each log that it names. All times are CPU seconds.
"""

import json
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from clickworth.storage import load_model
from clickworth.visitors import ANSWERS, Event, VisitorModel
from clickworth.visitors.durations import DAY, to_micros
from clickworth.visitors.evaluation.comparison import simulated_totals
from clickworth.visitors.evaluation.metrics import compare
from clickworth.visitors.events.reading import read_events
from clickworth.visitors.saving import KIND, VERSION, from_stored

LARGE_LOG = "ga4_winter"
TYPES = ("home", "listing", "product", "cart", "checkout", "conversion")
PACKED_VISITORS, TIMED_EVENTS = 256, 500_000
# A child inherits its parent's peak memory, so a small process in between runs and measures the command.
MEASURE = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stderr=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"{used.ru_utime + used.ru_stime:.1f} s, {used.ru_maxrss * 1024 / 1e9:.2f} GB")"""


def quality(data: Path, name: str, task: dict, folder: Path) -> None:
    """One fit before the first cut; at each cut, every visitor seen so far is scored from their past."""
    events, horizon = pl.read_parquet(data / f"visitors/{name}.parquet"), timedelta(days=task["H_days"])
    cuts = [datetime.fromisoformat(day).replace(tzinfo=UTC) for day in task["T"]]
    began = time.process_time()
    model = VisitorModel.fit(events.filter(pl.col("timestamp") < cuts[0]), horizon=horizon)
    print(f"{name}: fitted in {time.process_time() - began:.0f} s. {model.choice}")
    model.save(folder / name)
    parts = []
    for cut in cuts:
        ahead = pl.col("timestamp").is_between(cut, cut + horizon, closed="right")
        orders = events.filter(ahead, event="purchase").cast({"user_id": pl.String})
        scores = model.score(events.filter(pl.col("timestamp") < cut), at=cut)
        parts.append(scores.with_columns(buys=pl.col("user_id").is_in(orders["user_id"].to_list())))
        bought = parts[-1]["buys"].sum()
        spent = orders.join(scores, "user_id", "semi")["value"].fill_null(1).sum()
        print(
            f"  {cut:%Y-%m-%d}: {scores['probability'].sum():.0f} predicted, {bought} actual; "
            f"worth {scores['value'].sum():,.0f} predicted, {spent:,.0f} actual"
        )
    rows = pl.concat(parts)
    visitors = rows["user_id"].rank("dense").to_numpy() - 1
    found = compare(rows["buys"].to_numpy(), visitors, {name: rows["probability"].to_numpy()}, name)
    print(" ", found.select("roc_auc", "log_loss", "predicted_over_actual").row(0, named=True))
    simulation(folder / name, data / f"visitors/{name}.parquet", cuts)
    if name == LARGE_LOG:
        print(f"  next-event accuracy {next_event_accuracy(model, events, cuts[0]):.3f}")


def simulation(model_folder: Path, log: Path, cuts: list[datetime]) -> None:
    predictor, events = from_stored(load_model(model_folder, KIND, VERSION)), read_events(log)
    histories = predictor.tracker.vocabulary.histories(events)
    totals = pl.concat(simulated_totals(predictor, histories, to_micros(cut)) for cut in cuts)
    for row in totals.group_by("total", maintain_order=True).sum().iter_rows():
        print("  {}: {:,} real, {:,} simulated, {:,} unguided".format(*row))


def next_event_accuracy(model: VisitorModel, events: pl.DataFrame, cut: datetime) -> float:
    """The true types are the shop's own, defined here and not by the model. Visitors are stepped live."""
    event, title = pl.col("event"), pl.col("category").fill_null("")
    rules = (
        (event == "purchase", 5),
        (event.is_in(["begin_checkout", "add_shipping_info", "add_payment_info"]), 4),
        ((event == "add_to_cart") | ((event == "page_view") & (title == "Shopping Cart")), 3),
        (event == "view_item", 2),
        ((event == "page_view") & title.str.contains_any(["| Google Merch", "search"]), 1),
        (event == "page_view", 0),
    )
    typed = (
        events.filter(pl.col("timestamp").max().over("user_id") >= cut)
        .with_columns(type=pl.coalesce(pl.when(rule).then(n) for rule, n in rules))
        .with_columns(time=pl.col("timestamp").dt.epoch("us"))
        .sort("user_id", "time", "type")
        .with_columns(turn=pl.col("type").is_not_null().cum_sum().shift(fill_value=0).over("user_id"))
    )
    turns = typed.group_by("turn", "user_id", maintain_order=True).agg(
        pl.struct(*Event._fields).alias("events"), pl.last("type", "timestamp")
    )
    options = [ANSWERS.index(f"next_event_{name}") for name in TYPES]
    histories, states, guesses, hits = {}, {}, {}, []
    for part in turns.drop_nulls("type").sort("turn").partition_by("turn"):
        users = part["user_id"].to_list()
        rows = part.select("user_id", "type", pl.col("timestamp") >= cut).iter_rows()
        hits += [guesses[user] == true for user, true, later in rows if later and user in guesses]
        new = [[Event(**fields) for fields in listed] for listed in part["events"].to_list()]
        stepped = model.live.step([states.get(user) for user in users], new)
        for user, added, state in zip(users, new, stepped, strict=True):
            histories.setdefault(user, []).extend(added)
            states[user] = state or model.live.replay([histories[user]])[0]
        answers = model.live.outlook(
            [states[user] for user in users], [added[-1].time for added in new]
        ).answers
        guesses.update(zip(users, answers[:, options].argmax(axis=1), strict=True))
    return float(np.mean(hits))


def training(data: Path) -> None:
    """The same network, loss and optimiser, on our batches and on packed sequences of random visitors."""
    import torch
    from torch.nn.utils import rnn

    from clickworth.visitors.network.training import Lessons, Trainer, summed_loss
    from clickworth.visitors.network.vocabulary import Vocabulary
    from clickworth.visitors.state import Tracker

    torch.set_num_threads(1)
    log = read_events(data / f"visitors/{LARGE_LOG}.parquet")
    vocabulary = Vocabulary.learn(log, ["purchase"])
    histories = vocabulary.histories(log)
    for classic in (True, False):
        tracker = Tracker(vocabulary, 7 * DAY, 50, classic)
        trainer, lessons = Trainer(tracker), Lessons.of(tracker, tracker.readable(histories), log.end)
        network, optimiser = trainer.network, trainer.optimiser()
        windows = np.random.default_rng(0).permutation(len(lessons.starts))
        windows = windows[lessons.lengths[windows].cumsum() < TIMED_EVENTS]
        trainer.epoch(lessons, windows, optimiser)  # warms up
        began = time.process_time()
        events = trainer.epoch(lessons, windows, optimiser)
        ours, began = events / (time.process_time() - began), time.process_time()
        for group in np.array_split(windows, len(windows) // PACKED_VISITORS):
            spans = zip(lessons.starts[group], lessons.lengths[group], strict=True)
            packed = rnn.pack_sequence([torch.arange(s, s + n) for s, n in spans], enforce_sorted=False)
            places = packed.data
            inputs = network.embed(lessons.labels[places][None], lessons.numbers[places][None])[0]
            outputs = network.lstm(rnn.PackedSequence(inputs, *packed[1:]))[0].data
            optimiser.zero_grad()
            (summed_loss(network, outputs, lessons, places, torch.ones(len(places))) / len(places)).backward()
            optimiser.step()
        plain = events / (time.process_time() - began)
        name = "classic" if classic else "default"
        print(f"{name}: {ours:,.0f} events/s, packed {plain:,.0f}: {ours / plain:.1f} times")


def scoring(data: Path, folder: Path) -> None:
    """The whole command, start-up included; then the live calls."""
    events, model = pl.scan_parquet(data / f"visitors/{LARGE_LOG}.parquet"), folder / LARGE_LOG
    if not model.exists():
        VisitorModel.fit(data / f"visitors/{LARGE_LOG}.parquet", horizon="7d").save(model)
    user = pl.col("user_id")
    logs = {
        "ten times the log": pl.concat(events.with_columns(user * 10 + copy) for copy in range(10)),
        "one visitor with a million events": events.head(1_000_000).with_columns(user * 0),
    }
    for name, log in logs.items():
        log.sink_parquet(folder / "events.parquet")
        command = [
            "visitors",
            "score",
            folder / "events.parquet",
            "--model",
            model,
            "-o",
            folder / "out.parquet",
        ]
        print(f"{name}: ", end="", flush=True)
        subprocess.run(
            [sys.executable, "-c", MEASURE, sys.executable, "-m", "clickworth", *command], check=True
        )
    live = VisitorModel.load(model).live
    event = Event(1_700_000_000_000_000, "page_view", None, "Home")
    for size in (1, 32, 1024):
        states, calls = live.replay([[event]] * size), 2000 // size + 20
        began = time.process_time()
        for _ in range(calls):
            live.step(states, [[event]] * size)
        stepped = time.process_time()
        for _ in range(calls):
            assert len(live.outlook(states, event.time).value) == size
        step, ask = (1e6 * s / calls / size for s in (stepped - began, time.process_time() - stepped))
        print(
            f"batches of {size}: {step:.1f} µs a step, {ask:.1f} µs a value, {len(states[0])} bytes a state"
        )


if __name__ == "__main__":
    data, parts = Path(sys.argv[1]), sys.argv[2:] or ["quality", "training", "scoring"]
    with tempfile.TemporaryDirectory() as scratch:
        if "quality" in parts:
            for name, task in json.loads((data / "visitors/tasks.json").read_text()).items():
                quality(data, name, task, Path(scratch))
        if "training" in parts:
            training(data)
        if "scoring" in parts:
            scoring(data, Path(scratch))
