"""Replay a real auction log and synthetic ones, then pace a synthetic live day and shade synthetic bids.

usage: python benchmarks/replay.py DATA     (DATA holds auctions/ipinyou_2997.parquet)
"""

import sys
import time
from collections import deque
from pathlib import Path

import numpy as np
import polars as pl

from clickworth.bidding.pricing.pacing import Pacer
from clickworth.bidding.pricing.shading import Shader
from clickworth.bidding.replay import replay_auctions

PARTS = (8, 32)
WORKERS, DAY = 4, 86_400


def hindsight(price, value, budget):
    """Which auctions a bidder that knew every price would buy: the most value for the money first."""
    order = np.argsort(price / value, kind="stable")
    return order[price[order].cumsum() <= budget]


def real_log(data):
    log = pl.read_parquet(data / "auctions/ipinyou_2997.parquet")
    first, second = log[: len(log) // 2], log[len(log) // 2 :]
    price, pctr, click = (second[name].to_numpy() for name in ("pay_price", "pctr", "click"))
    for part in PARTS:
        budget = price.sum() / part
        best = hindsight(price, pctr, budget)
        print(f"\n1/{part}: hindsight {click[best].sum()} clicks, {pctr[best].sum():.1f} expected")
        for history in (first, None):
            print("without history" if history is None else "with history")
            for row in replay_auctions(second, budget / 1000, history=history).iter_rows():
                print("  {:10} {:6} impressions {:4} clicks {:7.2f} spent {:6.1f} expected".format(*row))


def synthetic_log(random, digits, most_drift):
    """Prices and click rates of any scale and spread, loosely tied, in a market that may drift."""
    rows = int(10 ** random.uniform(*digits))
    quality, time_of_log = random.normal(size=rows), np.linspace(0, 1, rows)
    drift = random.uniform(0, most_drift) * np.sin(
        2 * np.pi * (random.uniform(0.5, 3) * time_of_log + random.random())
    )
    spread = random.uniform(0.4, 1) * (0.3 * quality + random.normal(size=rows))
    pctr = 10 ** random.uniform(-4, -2) * np.exp(random.uniform(0.3, 1) * quality)
    price = 10 ** random.uniform(-1, 3) * np.exp(spread + drift)
    return pl.DataFrame({"pay_price": price, "pctr": np.minimum(pctr, 1)})


def synthetic_logs(name, digits, most_drift, count=30):
    random, results = np.random.default_rng(1), []
    for log in (synthetic_log(random, digits, most_drift) for _ in range(count)):
        price, pctr = log["pay_price"].to_numpy(), log["pctr"].to_numpy()
        for budget in (price.sum() / part for part in PARTS):
            best = pctr[hindsight(price, pctr, budget)].sum()
            bought = replay_auctions(log, budget / 1000)
            results.append(bought.select("strategy", share=pl.col("expected_clicks") / best))
    print(f"\n{count} synthetic logs, {name}, no history: share of hindsight's expected clicks")
    for (strategy,), rows in pl.concat(results).group_by("strategy", maintain_order=True):
        print(f"  {strategy:10} mean {rows['share'].mean():.3f} worst {rows['share'].min():.3f}")


def synthetic_market(random, rows):
    value = 2 * random.lognormal(0, 0.6, rows)
    return value, random.lognormal(0, 0.7, rows) * np.sqrt(value / 2)


def live_day(part, swing, delay=3):
    """Several workers that share a late ledger; one restarts at noon."""
    random = np.random.default_rng(2)
    times = np.sort(random.random(400_000))
    times = times[random.random(len(times)) < (1 - swing * np.cos(2 * np.pi * (times - 0.15))) / 2]
    values, prices = synthetic_market(random, len(times))
    budget = left = in_ledger = prices[prices <= values].sum() / part
    pacers, notices, restarted = [Pacer() for _ in range(WORKERS)], deque(), False
    bought = at_stake = 0.0
    for now, value, price in zip(times.tolist(), values.tolist(), prices.tolist(), strict=True):
        while notices and notices[0][0] < now:
            _, paid, held = notices.popleft()
            in_ledger, at_stake = in_ledger - paid, at_stake - held
        if now > 0.5 and not restarted:
            pacers[0], restarted = Pacer(), True
        bid = value * pacers[random.integers(WORKERS)].pace(in_ledger, 1 - now, at_stake)
        if price <= min(bid, left):
            left, bought, at_stake = left - price, bought + value, at_stake + bid
            notices.append((now + delay / DAY, price, bid))
    best = values[hindsight(prices, values, budget)].sum()
    busy = (1 + swing) / (1 - swing)
    day = f"1/{part}, peak {busy:.0f}x night, notices {delay} s late"
    print(f"  {day}: {1 - left / budget:.3f} spent, {bought / best:.3f} of best")


def shading(rows, level):
    values, prices = synthetic_market(np.random.default_rng(3), rows)
    prices, shader, kept = prices * level, Shader(), 0.0
    for value, price in zip(values.tolist(), prices.tolist(), strict=True):
        bid, choice = shader.shade(value)
        shader.sent(choice)
        if bid >= price:
            shader.won(choice)
            kept += value - bid
    best = max(((1 - share) * values)[share * values >= prices].sum() for share in np.arange(0.05, 1, 0.025))
    print(f"  {rows:7} bids, prices x{level}: {kept / best:.3f} of the best fixed share's surplus")


def speed():
    calls, pacer, shader = 500_000, Pacer(), Shader()
    start = time.process_time()
    for call in range(calls):
        pacer.pace(calls - call // 10 * 10, 1 - call / calls)
    paced = time.process_time()
    for _ in range(calls):
        shader.sent(shader.shade(2.0, 0.5)[1])
    pace, shade = (paced - start) / calls, (time.process_time() - paced) / calls
    print(f"\npace {pace * 1e6:.2f} µs, shade {shade * 1e6:.2f} µs")


def main(data):
    real_log(data)
    synthetic_logs("drifting", (4, 5), 0.4)
    synthetic_logs("steady", (4, 5), 0)
    synthetic_logs("drifting and short", (2, 3), 0.4)
    print("\nA synthetic live day")
    for part in (2, 20):
        for swing in (0, 0.8):
            live_day(part, swing)
    live_day(200, 0, delay=600)
    print("\nSynthetic first-price auctions")
    for rows in (3000, 300_000):
        for level in (0.3, 1, 3):
            shading(rows, level)
    speed()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
