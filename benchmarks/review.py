"""How well and how fast `review` works: python benchmarks/review.py DATA [ranking|advice|offer|speed]...

DATA holds accounts/, the search-term reports of real accounts.
"""

import hashlib
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score
from sweeping.meter import process

from clickworth import review_account
from clickworth.text.phrases import words

ACCOUNTS = "amz_dust_sheets amz_kitchen amz_party_ae amz_shirts leather_goods solar".split()
RESULTS = ("impressions", "clicks", "cost", "conversions", "value")
# The model's priors were chosen on the splits 0 to 15 of these same accounts.
SEEDS = range(100, 108)


def paid_terms(data, name):
    rows = pl.read_parquet(data / f"accounts/{name}.parquet").with_columns(pl.col("term").str.to_lowercase())
    rows = rows.filter(pl.col("cost") > 0, ~pl.col("term").str.contains("^b0[0-9a-z]{8}$"))
    return (
        rows.sort("cost", descending=True, maintain_order=True)
        .group_by("term", maintain_order=True)
        .agg(pl.first("campaign", "ad_group", "keyword"), pl.sum(*RESULTS))
    )


def is_held_out(terms, seed):
    """Searches with the same words fall on the same side."""
    keys = (f"{seed} {' '.join(sorted(set(words(term))))}" for term in terms)
    return pl.Series([hashlib.sha256(key.encode()).digest()[0] >= 128 for key in keys])


def saved(score, test, lost=0.1):
    """The share of cost cut, lowest score first and ties pro rata, for a share of conversions lost."""
    steps = test.with_columns(score=score).group_by("score").agg(pl.sum("cost", "conversions")).sort("score")
    cost, won = (np.r_[0, steps[name].cum_sum()] / steps[name].sum() for name in ("cost", "conversions"))
    at = np.searchsorted(won, lost, side="right")
    return np.interp(lost, won[at - 1 : at + 1], cost[at - 1 : at + 1])


def usual_script(train, test):
    """Rank by the largest cost of any of a search's words that had no conversion."""
    each = train.with_columns(word=pl.col("term").str.split(" ")).explode("word")
    barren = each.group_by("word").agg(pl.sum("cost", "conversions")).filter(conversions=0)
    cost = dict(barren.select("word", "cost").iter_rows())
    return pl.Series([-max(cost.get(word, 0.0) for word in term.split(" ")) for term in test["term"]])


def ranking(data):
    print("Percent of cost saved for 10% of conversions, on searches whose conversions were withheld")
    print(f"{'':18}{'review':>8}{'dearest click':>15}{'usual script':>14}")
    means = []
    for name in ACCOUNTS:
        terms, scores = paid_terms(data, name), []
        for seed in SEEDS:
            hidden = is_held_out(terms["term"], seed)
            report = terms.with_columns(pl.when(~hidden).then(pl.col("conversions", "value")))
            valued = review_account(report).terms
            test = terms.filter(hidden).join(valued.select("term", "expected_conversions"), "term")
            ours, cheap = (test[column] / test["cost"] for column in ("expected_conversions", "clicks"))
            scores.append(
                [saved(score, test) for score in (ours, cheap, usual_script(terms.filter(~hidden), test))]
            )
        means.append(100 * np.mean(scores, axis=0))
        print("{:18}{:8.1f}{:15.1f}{:14.1f}".format(name, *means[-1]), flush=True)
    print("{:18}{:8.1f}{:15.1f}{:14.1f}".format("mean", *np.mean(means, axis=0)))


def advice(data):
    print("Negatives and bid changes on the real results, and when conversions are dealt at random by cost")
    random = np.random.default_rng(0)
    for name in ACCOUNTS:
        terms = paid_terms(data, name).drop("value")
        shares, total = (terms["cost"] / terms["cost"].sum()).to_numpy(), round(terms["conversions"].sum())
        shuffled = [terms.with_columns(conversions=random.multinomial(total, shares)) for _ in range(10)]
        real, *others = (review_account(report) for report in (terms, *shuffled))
        counts = [len(r.of_kind("exclude", "raise", "lower", "pause")) for r in (real, *others)]
        print(f"{name:18}{counts[0]:4} real; any in {np.count_nonzero(counts[1:])} of 10 at random")


def offer(data):
    """The specialist's marks are withheld, and the keywords given."""
    rows = pl.read_parquet(data / "accounts/insurtech.parquet")
    keywords = pl.read_parquet(data / "accounts/lists/insurtech_keywords.parquet")
    marks = (
        rows.group_by(pl.col("term").str.to_lowercase())
        .agg(pl.min("status"))
        .filter(pl.col("status") != "added")
    )
    terms = review_account([rows.drop("status"), keywords]).terms.join(marks, "term")
    is_off, listed = terms["status"] == "excluded", terms["action"] == "check"
    print(f"AUC, excluded against untouched searches: {roc_auc_score(~is_off, terms['relevance']):.3f}")
    print(
        f"The specialist excluded {is_off.filter(listed).mean():.0%} of the {listed.sum()} listed, and",
        end=" ",
    )
    print(f"{is_off.filter(~listed & (terms['cost'] > 0)).mean():.0%} of the other searches that cost money")


def large_report(data, count, seed=0):
    """Real searches with synthetic results, each with a click. Those with two given words never convert."""
    random = np.random.default_rng(seed)
    searches = pl.read_parquet(data / "prices/broad.parquet")["keyword"]
    terms = pl.concat([searches, searches + " cheap"]).unique().sort().sample(count, seed=seed)
    clicks, group = (
        np.ceil(random.pareto(1.3, count) + 0.01).clip(1, 50_000).astype(int),
        random.integers(2000, size=count),
    )
    rate = 0.03 * random.gamma(3, 1 / 3, count) * ~terms.str.contains(r"\b(?:free|jobs)\b").to_numpy()
    columns = {
        "Search term": terms,
        "Campaign": "Campaign " + pl.Series(group // 40).cast(pl.String),
        "Ad group": "Group " + pl.Series(group).cast(pl.String),
        "Keyword": "keyword " + pl.Series(group * 5 + clicks % 5).cast(pl.String),
        "Impr.": clicks * 15,
        "Clicks": clicks,
        "Cost": (clicks * random.lognormal(0, 0.4, count)).round(2),
        "Conversions": random.binomial(clicks, rate),
    }
    return pl.DataFrame(columns)


def speed(data):
    for count in (30_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder:
            large_report(data, count).write_csv(report := Path(folder, "report.csv"))
            cost, _ = process(
                [sys.executable, "-m", "clickworth", "review", report, "-o", Path(folder, "out")]
            )
        print(f"{count:,} search terms: {cost.cpu:.1f} s of CPU, {cost.wall:.1f} s, {cost.megabytes:.0f} MB")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (ranking, advice, offer, speed)}
    if len(sys.argv) < 2 or not parts.keys() >= set(sys.argv[2:]):
        sys.exit(__doc__)
    for chosen in sys.argv[2:] or parts:
        parts[chosen](Path(sys.argv[1]))
