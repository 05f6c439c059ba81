"""The built-in writer's ads and the checker, on sites that neither was fitted on.

    python benchmarks/ads.py DATA [PREDICTIONS.jsonl]

DATA holds `pages/`. The first group's ad and the callouts of each page are saved in PREDICTIONS.jsonl, for a
scorer of `covered` and `on point`.
"""

import json
import statistics
import sys
from pathlib import Path

from ad_pages import labelled_pages

from clickworth import ClickworthError, plan_campaign
from clickworth.campaign.drafts.checker import Checker
from clickworth.platforms.limits import HEADLINE_WIDTH, width

INVENTED = Path(__file__).with_name("invented_claims.jsonl")


def measure_checker(pages):
    """Labelled lines should pass. Invented ones, written to sound like their page, should not."""
    checkers = {page.offer.page.id: Checker(page.offer) for page in pages}
    held_out = [(checkers[page.offer.page.id], page) for page in pages if page.is_held_out]
    lines = [checker.problem(line, kind) for checker, page in held_out for kind, line in page.lines()]
    print(f"Labelled lines dropped: {statistics.fmean(map(bool, lines)):.1%} of {len(lines):,}")
    rows = list(map(json.loads, INVENTED.read_text("utf-8").splitlines()))
    for split in sorted({row["split"] for row in rows}):
        passed = [
            not checkers[row["id"]].problem(
                claim, "headline" if width(claim) <= HEADLINE_WIDTH else "description"
            )
            for row in rows
            if row["split"] == split
            for claim in row["claims"]
        ]
        print(f"Invented claims let through, {split}: {statistics.fmean(passed):.1%} of {len(passed)}")


def measure_writer(pages, saved):
    written = []
    for page in (page.offer.page for page in pages if page.is_held_out and page.is_benchmark):
        try:
            plan = plan_campaign(page)
        except ClickworthError as error:
            print(error)
            continue
        ad = plan.groups[0].ad
        written.append({"id": page.id, "callouts": plan.assets.callouts} | vars(ad))
    headlines = statistics.median(len(ad["headlines"]) for ad in written)
    full = statistics.fmean(len(ad["descriptions"]) >= 3 for ad in written)
    print(f"{len(written)} ads: a median of {headlines:g} headlines; {full:.0%} have 3 or 4 descriptions")
    if saved:
        saved.write_text("".join(json.dumps(ad) + "\n" for ad in written), "utf-8")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    labelled = labelled_pages(Path(sys.argv[1]))
    measure_checker(labelled)
    measure_writer(labelled, Path(sys.argv[2]) if sys.argv[2:] else None)
