"""The whole chain on the synthetic shop, left where the web page shows it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from clickworth.bidding import bid_report
from clickworth.campaign.export.folder import BIDDER_FILE, write_plan
from clickworth.campaign.options import BidderSettings
from clickworth.campaign.pipeline import plan_campaign
from clickworth.config import Config, read_config
from clickworth.demo.exchange import play_auctions
from clickworth.errors import ClickworthError
from clickworth.live import VisitorStore
from clickworth.server.web.screens import SYNTHETIC_MARK
from clickworth.storage import write_atomically, writing
from clickworth.synthetic.inputs import HEADLINES, PHRASES, Inputs, write_inputs
from clickworth.synthetic.requests import BANNER
from clickworth.web.recording import record

log = logging.getLogger(__name__)

_NOTICE = b"Everything here is synthetic: `clickworth demo` made up the shop, the people and the auctions.\n"
_SEARCH_BUDGET, _PLACE = 50, "United States"
# Nothing is ever sent to these addresses, and no real host ends in .example.
_BIDDER = BidderSettings(
    budget=2,
    creatives=("{}x{}=https://synthetic-fernwright.example/banner.png".format(*BANNER),),
    public_url="https://bid.synthetic-fernwright.example",
    max_cpm=8,
)


class Demo(NamedTuple):
    """What the demo has made: a server's configuration, and a plan to show first."""

    config: Config
    plan_id: str

    def first_screen(self, sign_in_link: str) -> str:
        return sign_in_link.replace("/#", f"/app/plan/{self.plan_id}#", 1)


@contextmanager
def demo_in(folder: Path | None) -> Iterator[Demo]:
    """Build the demo in a new or empty folder, or in a temporary one that goes when the block ends."""
    if folder is None:
        with TemporaryDirectory(prefix="clickworth-demo-") as temporary:
            yield _build(Path(temporary))
        return
    with writing(folder):
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            again = f" To see its demo again: clickworth serve {folder / BIDDER_FILE}"
            raise ClickworthError(
                f"{folder} is in use, and the demo never mixes with other data. Name a new folder."
                + (again if (folder / Config().data / SYNTHETIC_MARK).exists() else "")
            )
    yield _build(folder.absolute())


def _build(folder: Path) -> Demo:
    data = folder / Config().data
    log.info("Making up a shop, its visitors and an ad exchange. Everything in this demo is synthetic.")
    inputs = write_inputs(folder / "inputs")
    write_atomically(folder / "README.txt", _NOTICE)
    log.info("1/6 Pricing phrases, ranking headlines and reading out their tests")
    record(data, "prices", title="Synthetic phrases", phrases=list(PHRASES), prices=[inputs.prices])
    write_atomically(data / SYNTHETIC_MARK, _NOTICE)
    record(data, "headlines", title="Synthetic headlines", headlines=list(HEADLINES))
    record(data, "readout", title="Synthetic headline tests", table=[inputs.headline_tests])
    plan_id = _chain(folder, data, inputs)
    log.info("5/6 Reviewing eight weeks of the shop's search ads")
    with _quietly():
        record(data, "review", title="Synthetic account", reports=[inputs.search_terms, inputs.account])
    log.info("6/6 Following the visitors, and bidding in the auctions of yesterday and today")
    with _quietly():
        config = read_config(folder / BIDDER_FILE)
        with VisitorStore.open(config) as visitors:
            visitors.load(inputs.events)
            play_auctions(config, visitors)
    totals = bid_report(config).select("bids", "wins", "clicks", "spend").sum().row(0)
    log.info("The bidder made {:,} synthetic bids: {:,} wins and {} clicks for {:.2f} USD.".format(*totals))
    return Demo(config, plan_id)


def _chain(folder: Path, data: Path, inputs: Inputs) -> str:
    """An audience and a visitor model, joined in a plan. Returns the plan's id on the page."""
    log.info("2/6 Finding an audience among the readers of other sites")
    index = record(data, "index", title="Synthetic readers", pages=[inputs.articles], visits=[inputs.visits])
    record(
        data,
        "audience",
        title="Synthetic audience for standing desks",
        index=index.id,
        pages=[inputs.landing_page],
        converters=[inputs.converters],
    )
    log.info("3/6 Learning which of the shop's visitors will buy")
    visitors = record(data, "visitors", title="Synthetic shop visitors", events=[inputs.events], horizon="7d")
    log.info("4/6 Planning the search campaign, and writing the bidder's configuration")
    shown = record(
        data,
        "plan",
        title="Fernwright (synthetic)",
        pages=inputs.shop,
        prices=[inputs.prices],
        budget=_SEARCH_BUDGET,
        location=[_PLACE],
        visitor_model=visitors.id,
        audience=index.id,
    )
    # The page's plans cannot set up a bidder, so the same plan is made once more, as files.
    with _quietly():
        plan = plan_campaign(
            inputs.shop,
            prices=inputs.prices,
            budget=_SEARCH_BUDGET,
            location=_PLACE,
            visitor_model=visitors.folder / "model",
            audience=index.folder / "index",
            bidder=_BIDDER,
        )
        write_plan(plan, folder)
    return shown.id


@contextmanager
def _quietly() -> Iterator[None]:
    """Advice on synthetic files would bury the demo's few lines."""
    logging.disable(logging.INFO)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)
