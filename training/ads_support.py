"""Fit the model of whether a line says more than its page.

    python training/ads_support.py DATA

A page's model-labelled lines are the good examples. The bad ones are the lines of the pages most like it,
from other sites: they sound right and are mostly not what this page says. A third of the sites are left out,
for `benchmarks/ads.py`.
"""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from clickworth.campaign.drafts import support
from clickworth.campaign.drafts.claims import Claims
from clickworth.campaign.drafts.evidence import Evidence
from clickworth.storage import Stored, save_model
from clickworth.text.vectors import Vectors, embed

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
from ad_pages import LabelledPage, labelled_pages

NEIGHBOURS = 10
MOST_ABSENT = 1
"""Beyond the nearest page, only near misses are taken: lines with this many words that the page lacks."""
TRUE_BY_CHANCE = 0.1
"""The share of another page's lines that this page backs as well."""
PENALTY = 0.3


def examples(pages: Sequence[LabelledPage]) -> Iterator[tuple[Vectors, bool]]:
    topics = embed([" ".join(page.draft.keywords) for page in pages])
    for page, topic in zip(pages, topics, strict=True):
        evidence = Evidence(page.offer)
        model = support.Support(evidence)
        alike = [pages[n] for n in np.argsort(-topics @ topic) if pages[n].offer.host != page.offer.host]
        for rank, source in enumerate([page, *alike[:NEIGHBOURS]]):
            for _, line in source.lines():
                claims = Claims(line, evidence)
                absent = [t.key not in evidence.places for t in claims.tokens if t.is_content]
                if not absent or (rank > 1 and not 0 < sum(absent) <= MOST_ABSENT):
                    continue
                # Lines that name their own brand are too easy, and those that break a rule never get here.
                if source is page or not (source.offer.names_brand(line) or any(claims.problems())):
                    yield model.features(claims.tokens), source is page


def fit(lines: Sequence[Vectors], is_own: np.ndarray) -> np.ndarray:
    features = np.concatenate(lines)
    owners = np.repeat(np.arange(len(lines)), list(map(len, lines)))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = support.log_chances(features, weights.astype(np.float32))
        backed = np.exp(np.bincount(owners, logs))
        chance = np.where(is_own, backed + 1e-3, 1 - (1 - TRUE_BY_CHANCE) * backed)
        slope = np.where(is_own, 1, TRUE_BY_CHANCE - 1) * backed / chance
        pull = slope[owners] * expit(-features @ weights.astype(np.float32))
        gradient = 2 * PENALTY * weights - pull.astype(np.float32) @ features
        return PENALTY * weights @ weights - np.log(chance).sum(), gradient

    return minimize(
        loss, np.zeros(features.shape[1]), jac=True, method="L-BFGS-B", options={"maxiter": 200}
    ).x


if __name__ == "__main__":
    training = [page for page in labelled_pages(Path(sys.argv[1])) if not page.is_held_out]
    lines, is_own = zip(*examples(training), strict=True)
    weights = fit(lines, np.array(is_own)).astype(np.float32)
    save_model(support.WEIGHTS, support.KIND, Stored(support.VERSION, {}, {"weights": weights}))
    print(f"Fitted {len(weights)} weights on {len(lines):,} lines of {len(training)} pages.")
