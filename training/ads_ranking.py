"""Fit the model of which quotes a specialist would keep, and print how it does on pages that it did not see.

    python training/ads_ranking.py DATA

`labels/kept_quotes.jsonl` has model-labelled verdicts on the quotes of some pages, each under part of its
text's SHA-256, so that no page's words are in the project. Those are too few to learn a vocabulary from. So a
first model learns which wordings the drafts of all pages use, and its score is one feature of the second.
"""

import hashlib
import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from clickworth.campaign.ads import ranking
from clickworth.campaign.ads.quotes import find_points, find_sentences
from clickworth.campaign.offers.reading import read_offer
from clickworth.storage import Stored, save_model
from clickworth.writer.spans import point_of

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
from ad_pages import LABELS, LabelledPage, labelled_pages

FINDERS = {"points": find_points, "sentences": find_sentences}
VECTOR_SCALE = 0.7
"""Shrinks the vectors' weights more than the others."""


def is_drafted(text: str, page: LabelledPage, kind: str) -> bool:
    """Whether the draft has these words: all of a point's, or most of a sentence's."""
    quote, lines = point_of(text), [point_of(line) for _, line in page.lines()]
    share = 0.8 if kind == "points" else 0.55
    return any(len(quote & line) >= share * len(quote | line) for line in lines)


def fit(
    pages: Sequence[LabelledPage], verdicts: dict[str, dict[str, dict[str, int]]], kind: str
) -> np.ndarray:
    rows, drafted, kept, sites = [], [], [], []
    for page in pages:
        if quotes := FINDERS[kind](page.offer):
            judged = verdicts.get(page.offer.page.id, {}).get(kind, {})
            rows.append(ranking.Ranker(page.offer).features(quotes))
            drafted += [is_drafted(quote.text, page, kind) for quote in quotes]
            kept += [judged.get(hashlib.sha256(quote.text.encode()).hexdigest()[:8], -1) for quote in quotes]
            sites += [page.offer.host] * len(quotes)
    features, labels = np.concatenate(rows), np.array(kept)
    is_judged = labels >= 0
    first = LogisticRegression(C=0.5, fit_intercept=False, max_iter=500)
    prior = first.fit(features[~is_judged], np.array(drafted)[~is_judged]).coef_[0]
    scales = np.ones(features.shape[1])
    scales[-ranking.WORDING_FEATURES :] = VECTOR_SCALE
    inputs = np.column_stack([features * scales, features @ prior])[is_judged]
    second = LogisticRegression(C=0.4, fit_intercept=False, max_iter=500)
    folds = {"groups": np.array(sites)[is_judged], "cv": GroupKFold(5), "method": "predict_proba"}
    chances = cross_val_predict(second, inputs, labels[is_judged], **folds)[:, 1]
    print(f"{kind}: {is_judged.sum():,} verdicts, {labels[is_judged].mean():.0%} kept")
    for least in (0.5, 0.6, 0.7, 0.8):
        passed = labels[is_judged][chances >= least]
        print(f"  from {least}: {len(passed) / len(chances):.0%} pass, {passed.mean():.0%} kept")
    *weights, trust = second.fit(inputs, labels[is_judged]).coef_[0]
    return (weights * scales + trust * prior).astype(np.float32)


if __name__ == "__main__":
    verdicts = {row.pop("id"): row for row in map(json.loads, (LABELS / "kept_quotes.jsonl").open())}
    pages = [
        replace(page, offer=read_offer(page.offer.page))
        for page in labelled_pages(Path(sys.argv[1]))
        if not page.is_held_out and page.offer.page.language == "en" and page.offer.page.url
    ]
    weights = {kind: fit(pages, verdicts, kind) for kind in FINDERS}
    save_model(ranking.WEIGHTS, ranking.KIND, Stored(ranking.VERSION, {}, weights))
