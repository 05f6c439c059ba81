"""What simulated exchanges charge, as a share of the daily budget: python benchmarks/budget.py [WORD...]

Each kind of exchange runs two days of synthetic auctions against default settings. Words choose among them.
"""

import argparse
import logging
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from clickworth import Bidder, read_config

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "tests" / "support"))
from exchange import (  # noqa: E402
    DAILY_CURVE,
    MIDNIGHT,
    OFFICE_HOURS,
    UNIT,
    Clock,
    Exchange,
    Habits,
    campaign,
    play_day,
    settings_text,
)

BUDGET, AUCTIONS, NIGHT = 0.25, 20_000, slice(0, 8)
LANDING = HERE.parent / "examples" / "standing-desks.html"
QUIET = Habits(tells_losses=False)
SLOW = replace(QUIET, tells_wins=False, bill_delay=(0, 1200))
SLOWEST = replace(SLOW, bill_delay=(1199, 1199))
# Each has its habits, and may have the hours at which they change, or a curve of its own.
EXCHANGES = {
    "prompt notices": {"habits": QUIET},
    **{
        f"bills 0 to 20 minutes late, {n}% win": {"habits": replace(SLOW, win_rate=n / 100)}
        for n in (5, 10, 20)
    },
    "every bill 20 minutes late, 5% win": {"habits": replace(SLOWEST, win_rate=0.05)},
    "bills 0 to 20 minutes late, 5% win, from 20:00 all": {
        "habits": replace(SLOW, win_rate=0.05),
        "changes": {20: replace(SLOW, win_rate=1)},
    },
    "one win in ten is billed": {"habits": replace(QUIET, shown=0.1, market_cpm=0.2)},
    "wins at 80% of the price, bills a day late": {
        "habits": replace(QUIET, win_price=0.8, bill_delay=(86_400, 86_400))
    },
    "traffic in office hours only": {"habits": QUIET, "curve": OFFICE_HOURS},
    "10% of notices 2 hours late": {"habits": replace(QUIET, late=0.1)},
    "no notices from 14:00 to 16:00": {"habits": QUIET, "changes": {14: replace(QUIET, untold=1), 16: QUIET}},
    "no bills": {"habits": replace(QUIET, bills=False)},
    "20% of wins charged without any notice": {"habits": replace(QUIET, untold=0.2)},
}


def two_days(folder, seed, habits, changes=None, curve=DAILY_CURVE):
    """Each day's share of the budget, the night's of the second day's spend, and report over invoice."""
    path, clock = folder / "clickworth.toml", Clock(MIDNIGHT)
    path.write_text(settings_text([campaign(landing_page=str(LANDING), daily_budget=BUDGET, max_cpm=2)]))
    with Bidder.open(read_config(path), clock=clock.now, timer=clock.timer) as bidder:
        exchange = Exchange.of(bidder, clock, seed=seed)
        days = [
            play_day(exchange, clock, AUCTIONS, curve, changes={0: habits} | (changes or {})) for _ in "12"
        ]
        clock.elapsed += 86_400 * bool(habits.bill_delay[0] > 7200) + 7300
        exchange.deliver()
        reported = bidder.report()["spend"].sum() * UNIT
    first, second = (sum(day) for day in days)
    shares = first / UNIT / BUDGET, second / UNIT / BUDGET
    return *shares, sum(days[1][NIGHT]) / second, reported / (first + second)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    print(f"The night has {sum(DAILY_CURVE[NIGHT]) / sum(DAILY_CURVE):.0%} of the traffic.")
    print(f"{'An exchange without loss notices':60}{'day 1':>8}{'day 2':>8}{'night':>8}{'report':>8}")
    for name, kind in EXCHANGES.items():
        if any(word in name for word in arguments.words or [""]):
            with tempfile.TemporaryDirectory() as folder:
                figures = two_days(Path(folder), arguments.seed, **kind)
            print(f"{name:60}{''.join(f'{figure:8.1%}' for figure in figures)}", flush=True)
