"""The price models' errors and speeds.

    python benchmarks/prices.py DATA [own] [few] [unrelated] [forest] [shipped] [speed] [scale]

DATA holds prices/broad.parquet and the niche tables. Times are CPU seconds: set OMP_NUM_THREADS=1.
"""

import argparse
import hashlib
import resource
import time
import zlib
from collections.abc import Callable
from pathlib import Path

import polars as pl

from clickworth.prices import PriceModel
from clickworth.prices.estimates import variant_groups

NICHES = ("menopause", "socks_uk", "language_apps", "finance", "landlords_uk")
FIGURES = ("model", "log_error", "within_2x", "range_covers", "mean_error")
SAMPLE = 1000


def niche(data: Path, name: str, rows: int = SAMPLE) -> pl.DataFrame:
    """A fixed sample that depends on the keywords alone."""
    table = pl.read_csv(data / f"{name}.csv")
    order = pl.Series(
        [hashlib.sha256(f"sample:{keyword}".encode()).hexdigest() for keyword in table["keyword"]]
    )
    return table[order.arg_sort().head(rows).sort()]


def held_out(data: Path) -> pl.DataFrame:
    """The fiftieth of the broad table that training/prices.py never touches."""
    table = pl.read_parquet(data / "broad.parquet")
    return table.filter([zlib.crc32(keyword.encode()) % 50 == 0 for keyword in table["keyword"]])


def show(reports: dict[str, pl.DataFrame]) -> None:
    rows = pl.concat(report.select(*FIGURES, table=pl.lit(name)) for name, report in reports.items())
    for figure in ("log_error", "range_covers"):
        wide = rows.pivot("table", index="model", values=figure, aggregate_function="mean")
        print(figure, wide.with_columns(mean=pl.sum_horizontal(NICHES, ignore_nulls=False) / len(NICHES)))


def own(data: Path) -> None:
    """Five folds that keep close variants together."""
    methods = ("similar", "static")
    show({n: pl.concat(PriceModel.cross_validate(niche(data, n), method=m) for m in methods) for n in NICHES})


def on_folds(table: pl.DataFrame, rows: int, **options: str) -> pl.DataFrame:
    """Fit on up to `rows` keywords from outside each of five grouped folds."""
    folds = variant_groups(table["keyword"]) % 5
    reports = []
    for fold in range(5):
        seen = table.filter(folds != fold).sample(fraction=1, shuffle=True, seed=fold).head(rows)
        reports.append(PriceModel.fit(seen, **options).evaluate(table.filter(folds == fold)))
    return pl.concat(reports)


def few(data: Path) -> None:
    for rows in (100, 20, 5):
        print(f"{rows} rows")
        show({name: on_folds(niche(data, name), rows) for name in NICHES})


def unrelated(data: Path) -> None:
    """Price US searches on any subject by each niche's export in dollars, and by the shipped model alone."""
    searches = held_out(data).filter(pl.col("cpc") > 0).head(SAMPLE)
    tables = (niche(data, name) for name in NICHES)
    models = [PriceModel.fit(table) for table in tables if table["currency"][0] == "USD"]
    print(pl.concat(m.evaluate(searches).head(1).select(FIGURES) for m in (*models, PriceModel.shipped())))


def forest(data: Path) -> None:
    show({name: on_folds(niche(data, name), SAMPLE, method="forest") for name in NICHES})
    for pooling in ("mean", "idf", "doc2vec"):
        report = PriceModel.cross_validate(niche(data, "questions_a"), method="forest", pooling=pooling)
        print(f"questions_a, ten shuffled folds, {pooling}", report.head(2).select(FIGURES))
    print("questions_a", PriceModel.cross_validate(niche(data, "questions_a")).head(1).select(FIGURES))


def shipped(data: Path) -> None:
    table, model = held_out(data), PriceModel.shipped()
    print(model.evaluate(table))
    rows = model.predict(table["keyword"], language="en").with_columns(no_bid=table["cpc"] == 0)
    fifth = (pl.col("no_bid_chance") * 5).floor().clip(0, 4).alias("fifth")
    print(rows.group_by(fifth).agg(pl.len(), pl.col("no_bid_chance", "no_bid").mean()).sort("fifth"))
    in_dollars = {name: table for name in NICHES if (table := niche(data, name))["currency"][0] == "USD"}
    print(
        pl.concat(model.evaluate(t).head(1).select(*FIGURES, table=pl.lit(n)) for n, t in in_dollars.items())
    )


def seconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


def speed(data: Path) -> None:
    table = niche(data, "menopause", 3000)
    for method in ("similar", "static", "forest"):
        print(f"Fit 3,000 rows, {method}: {seconds(lambda m=method: PriceModel.fit(table, method=m)):.1f} s")


def scale(data: Path) -> None:
    """Run it alone, or the peak includes the other parts."""
    table = pl.read_parquet(data / "broad.parquet").filter(pl.col("cpc") > 0).sample(500_000, seed=0)
    taken = seconds(lambda: PriceModel.fit(table))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(f"Fit 500,000 rows: {taken:.0f} s, peak {peak:.2f} GB")


def main() -> None:
    parts = {part.__name__: part for part in (own, few, unrelated, forest, shipped, speed, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=["own", "few", "shipped"])
    arguments = parser.parse_args()
    pl.Config(tbl_cols=-1, tbl_width_chars=160, float_precision=3, tbl_hide_column_data_types=True)
    for name in arguments.parts:
        parts[name](arguments.data / "prices")


if __name__ == "__main__":
    main()
