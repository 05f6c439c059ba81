"""Short synthetic pages that teach the decoder a trade's everyday names, such as "exterminator"."""

import random
from collections.abc import Iterator

from writer_data import LABELS, Example

from clickworth.pages import Page
from clickworth.pages.page import Heading

TOWNS = (
    "Denver,Austin,Tampa,San Diego,Leeds,Bristol,Calgary,Perth,Boise,Raleigh,Fort Worth,Omaha,Glasgow,Tulsa,"
    "Salt Lake City,Richmond,Kelowna,Geelong,Spokane,Dayton,Reading,Las Vegas,Naperville,Plano,Mesa,Atlanta"
).split(",")
NAMES = "Ashby Corvell Dunmore Elkhorn Fairlow Garrity Halden Ivers Kestrel Larkin Norcott Pemble".split()
LOCAL_SENTENCES = (
    "{name} provides {subject} in {town} and nearby: {things}.",
    "Serving {town} for over 20 years. Ask us about {things}.",
    "Looking for {subject} in {town}? Our team handles {things}. Call today.",
)
OTHER_SENTENCES = ("{subject} from {name}: {things}.", "Discover {subject}, with {things}.")


def synthetic_examples() -> Iterator[Example]:
    """Give a page for each offer, with a name, a town and a layout drawn anew."""
    for line in (LABELS / "synthetic_offers.txt").read_text("utf-8").splitlines():
        if line.startswith("#"):
            continue
        subject, things, searches = line.split("|")
        name, town, is_local = random.choice(NAMES), random.choice(TOWNS), "@" in searches
        keywords = searches.replace("@", town.lower()).split(";")
        keywords.append(f"{name.lower()} {keywords[0].removesuffix(town.lower())}".strip())
        description, text = (
            sentence.format(name=name, subject=subject.lower(), town=town, things=things)
            for sentence in random.sample(LOCAL_SENTENCES if is_local else OTHER_SENTENCES, 2)
        )
        place = random.choice([f" in {town}", f" {town}", f" | {town}", ""]) if is_local else ""
        listed = [thing.title() for thing in things.split(", ") if random.random() < 0.6]
        headings = (Heading(1, subject), *(Heading(2, thing) for thing in listed))
        url, title = f"https://{name.lower()}.com/", f"{subject}{place} | {name}"
        page = Page(
            subject, "\n".join([subject, text, *listed]), "en", url, title, description, headings=headings
        )
        yield Example(page, subject, "synthetic", keywords)
