"""How often lift's 95% interval holds the truth, in synthetic campaigns: python benchmarks/lift.py [RUNS]

People differ in how often they buy and in what they spend. An earlier period sorts them into strata. The
truth is what the ads add to the exposed people's expected totals.
"""

import sys
from itertools import product

import numpy as np

from clickworth.visitors.activation.lift import effect_of

SHOPS = {  # people, orders each, the spread of their log spend, the control group's share
    "small shop": (2000, 0.05, 0.8, 0.1),
    "many browsers": (20_000, 0.01, 0.8, 0.1),
    "regulars": (3000, 2.0, 0.8, 0.1),
    "a few huge buyers": (4000, 0.5, 1.6, 0.1),
    "half held out": (2000, 0.1, 0.8, 0.5),
}


def coverage(shop: tuple[int, float, float, float], effect: float, runs: int) -> np.ndarray:
    (people, mean, spread, share), rng, hits = shop, np.random.default_rng(0), []
    for _ in range(runs):
        rate, size = rng.gamma(0.5, 2 * mean, people), rng.lognormal(4, spread, people)
        held, strata = rng.random(people) < share, 1 + np.digitize(rng.poisson(2 * rate), [1, 2, 4, 8])
        orders = rng.poisson(rate * np.where(held, 1, 1 + effect))
        revenue = rng.gamma(4 * orders, size / 4)
        found = [effect_of(outcome, held, strata, share)[0] for outcome in (orders, revenue)]
        truths = (effect * rate[~held].sum(), effect * rate[~held] @ size[~held])
        if found[0].extra is not None:
            hits.append(
                [one.extra_low <= truth <= one.extra_high for one, truth in zip(found, truths, strict=True)]
            )
    return np.mean(hits, axis=0)


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 2000
    for name, effect in product(SHOPS, (0, 0.1, 0.5)):
        print(
            "{}, lift {:.0%}: conversions {:.1%}, revenue {:.1%}".format(
                name, effect, *coverage(SHOPS[name], effect, runs)
            )
        )
