"""How often a plan is aimed at the right area: python benchmarks/places.py DATA [--tuning] [--misses]

`places_labels.csv` holds model-labelled service pages of DATA/pages: `national`, `unclear` (not scored), or
`local` with the areas that would be right. Shops' product and category pages count as national. The model
was fitted and tuned on the service pages marked `tuning` and on half of the shops. This reports on the rest.
"""

import sys
import time
import zlib
from collections import Counter
from pathlib import Path

import polars as pl

from clickworth.campaign.offers.offer import Offer
from clickworth.campaign.targeting.area import choose_area
from clickworth.campaign.targeting.place_names import resolve_location
from clickworth.errors import ClickworthError
from clickworth.keywords import extract_keywords
from clickworth.keywords.landing import find_brand
from clickworth.pages import parse_html

LABELS = Path(__file__).with_name("places_labels.csv")


def labelled_pages(data, tuning):
    """Yield the label and the offer of each page that was tuned on, or of each other one."""
    columns = ("id", "url", "site", "kind", "html")
    landing = pl.read_parquet(data / "pages/landing_pages.parquet").rename({"domain": "site", "type": "kind"})
    more = pl.read_parquet(data / "pages/more_pages.parquet").filter(form="html")
    pages = pl.concat([landing.select(columns), more.select(columns)]).join(
        pl.read_csv(LABELS), "id", "left", maintain_order="left"
    )
    shops = pl.when(pl.col("kind").is_in(["product", "collection"])).then(pl.lit("national"))
    pages = pages.with_columns(pl.col("scope").fill_null(shops)).filter(pl.col("scope") != "unclear")
    for row in pages.iter_rows(named=True):
        is_tuned_on = row["part"] == "tuning" if row["part"] else zlib.crc32(row["site"].encode()) % 2 == 0
        if is_tuned_on == tuning:
            page = parse_html(row["html"], row["id"], row["url"] or "")
            keywords = tuple(extract_keywords(page, top=20, method="landing"))
            yield row, Offer(page, page.url or "https://example.com/", find_brand(page), keywords)


def verdict(row, area):
    """A radius is right if it holds a labelled town's centre, or has its own centre in a labelled region."""
    if area.held_pages:
        return "right" if row["scope"] == "local" and not row["areas"] else "held"
    if area.locations[0].kind == "country":
        return "right" if row["scope"] == "national" else "nationwide"
    first = area.locations[0]
    for wanted in map(resolve_location, filter(None, (row["areas"] or "").split(";"))):
        centre = wanted.circles[0]
        if wanted.kind == "region":
            is_right = first.name.endswith(wanted.name) or any(
                c.holds(first.circles[0].latitude, first.circles[0].longitude) for c in wanted.circles
            )
        else:
            is_right = any(
                own.kind == "radius" and own.circles[0].holds(centre.latitude, centre.longitude)
                for own in area.locations
            )
        if is_right:
            return "right"
    return "narrowed" if row["scope"] == "national" else "wrong area"


def main(pages, show_misses):
    counts, sites, seconds = Counter(), {}, []
    for row, offer in pages:
        start = time.process_time()
        try:
            area = choose_area([offer])
        except ClickworthError:  # it names no country
            continue
        seconds.append(time.process_time() - start)
        group = row["scope"] + (" shop" if row["kind"] in ("product", "collection") else " service")
        counts[group, result := verdict(row, area)] += 1
        sites.setdefault(group, set()).add(row["site"])
        if show_misses and result != "right":
            found = [own.name for own in area.locations]
            print(
                result,
                row["id"],
                row["site"],
                offer.page.title[:70],
                row["areas"],
                found,
                area.candidates,
                sep=" | ",
            )
    for group, own in sorted(sites.items()):
        results = {result: count for (name, result), count in counts.most_common() if name == group}
        total = sum(results.values())
        shares = ", ".join(f"{result} {count} ({count / total:.1%})" for result, count in results.items())
        print(f"{group}: {total} pages of {len(own)} sites: {shares}")
    print(f"{1000 * sorted(seconds)[len(seconds) // 2]:.0f} ms of CPU for the median page")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(labelled_pages(Path(sys.argv[1]), "--tuning" in sys.argv), "--misses" in sys.argv)
