"""What a simulated exchange charges in a day, as a share of the budget: python benchmarks/budget.py"""

import logging
import sys
import tempfile
from pathlib import Path

from clickworth import Bidder, read_config

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "tests" / "support"))
from exchange import MIDNIGHT, UNIT, Clock, Exchange, Habits, campaign, settings_text  # noqa: E402

BUDGET, STEPS, AT_ONCE = 1, 720, 30
LANDING = HERE.parent / "examples" / "standing-desks.html"
EXCHANGES = {
    "prompt, tells losses": Habits(),
    "sends no bills": Habits(bills=False),
    "tells no losses": Habits(tells_losses=False),
    "tells no losses, dear": Habits(tells_losses=False, market_cpm=3),
    "30% of notices twice, 30% without a price": Habits(repeated=0.3, garbled=0.3),
    "30% of wins first called lost": Habits(reversed=0.3, most_delay=300),
    "10% of wins told 2 hours late": Habits(tells_losses=False, late=0.1),
    "all wins told 2 hours late": Habits(tells_losses=False, late=1),
    "20% of wins never told": Habits(untold=0.2),
    "20% of wins never told, and no losses": Habits(tells_losses=False, untold=0.2),
    "no notices at all": Habits(tells_losses=False, untold=1),
}


def one_day(habits, folder, **exchange_settings):
    path, clock = folder / "clickworth.toml", Clock(MIDNIGHT)
    ours = campaign(landing_page=str(LANDING), daily_budget=BUDGET)
    path.write_text(settings_text([ours], exchange=[{"id": "simulated"} | exchange_settings]))
    with Bidder.open(read_config(path), clock=clock.now, timer=clock.timer) as bidder:
        exchange = Exchange(bidder.bid, lambda url: bidder.notify(url) or True, clock.timer, habits)
        for step in range(STEPS):
            clock.elapsed = 86_400 * step / STEPS
            exchange.deliver()
            for _ in range(AT_ONCE):
                exchange.auction()
            if step == STEPS // 2:
                by_noon = exchange.charged.total()
    return "".join(f"{charged / UNIT / BUDGET:9.1%}" for charged in (by_noon, exchange.charged.total()))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    print(f"{'by noon and in all':45}{'by default':>18}{'15 minutes':>18}")
    for name, habits in EXCHANGES.items():
        with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
            shares = one_day(habits, Path(first)), one_day(habits, Path(second), notice_minutes=15)
        print(f"{name:45}{''.join(shares)}", flush=True)
