"""How many real pages give a plan, and with which assets: python benchmarks/plan.py DATA"""

import sys
from pathlib import Path

from clickworth import ClickworthError, plan_campaign


def main(data):
    pages, found = sorted((data / "pages/saved").iterdir()), []
    for page in pages:
        try:
            found.append(plan_campaign(page).assets)
        except ClickworthError as error:
            print(str(error).replace(str(page), page.name))
    print(f"{len(found)} of {len(pages)} pages gave a plan. Of those:")
    counts = {
        "four or more sitelinks": sum(len(assets.sitelinks) >= 4 for assets in found),
        "three or more callouts": sum(len(assets.callouts) >= 3 for assets in found),
        "a structured snippet": sum(assets.snippet is not None for assets in found),
        "a call asset": sum(assets.call is not None for assets in found),
    }
    for name, count in counts.items():
        print(f"{count} ({count / len(found):.0%}) have {name}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
