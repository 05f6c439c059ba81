import csv
import io
from pathlib import Path

import pytest

from clickworth import plan_campaign
from clickworth.campaign.offers.offer import Offer
from clickworth.keywords import Keyword
from clickworth.pages import Page

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="session")
def desks():
    return EXAMPLES / "standing-desks.html"


@pytest.fixture(scope="session")
def desk_prices():
    return EXAMPLES / "desk-prices.csv"


@pytest.fixture(scope="session")
def desk_plan(desks):
    return plan_campaign(desks, budget=40)


@pytest.fixture(scope="session")
def make_offer():
    """An offer with given keywords, so that a test does not depend on the ranker's taste."""

    def make(keywords, text="", url="https://acme.example/page", brand="Acme", **parts):
        ranked = tuple(Keyword(phrase, 0.9 - 0.01 * rank) for rank, phrase in enumerate(keywords))
        return Offer(Page("page", text, **parts), url, brand, ranked)

    return make


@pytest.fixture(scope="session")
def priced_plan(desks, desk_prices):
    """With volumes, so that its bids depend on the budget."""
    return plan_campaign(desks, prices=desk_prices, budget=40)


@pytest.fixture(scope="session")
def rows():
    """The filled cells of an import file."""

    def read(content):
        assert content.startswith(b"\xef\xbb\xbf")
        reader = csv.DictReader(io.StringIO(content.decode("utf-8-sig")))
        return [{name: cell for name, cell in row.items() if cell} for row in reader]

    return read


@pytest.fixture(scope="session")
def heating():
    """A synthetic local business, with a menu and a phone number."""
    return Path(__file__).with_name("heating.html")


@pytest.fixture(scope="session")
def local_plan(heating):
    return plan_campaign(heating, budget=200)
