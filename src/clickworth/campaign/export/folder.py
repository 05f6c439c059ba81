"""A plan as the files of its folder."""

import logging
import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from clickworth.campaign.export.bidder import bidder_toml
from clickworth.campaign.export.google import google_ads_csv, negatives_csv
from clickworth.campaign.export.microsoft import microsoft_ads_csv
from clickworth.campaign.export.report import plan_report
from clickworth.campaign.export.workbook import plan_workbook
from clickworth.campaign.plan import Plan
from clickworth.errors import ClickworthError
from clickworth.platforms.display import TARGET_FILES, USERS_FILE, Targets
from clickworth.storage.folders import check_folder, write_folder
from clickworth.tables import csv_bytes

_log = logging.getLogger(__name__)

PLAN_FILES: dict[str, Callable[[Plan], bytes]] = {
    "report.html": lambda plan: plan_report(plan).encode(),
    "google-ads.csv": google_ads_csv,
    "microsoft-ads.csv": microsoft_ads_csv,
    "negatives.csv": negatives_csv,
    "keywords.csv": lambda plan: csv_bytes(plan.to_frame(), bom=True),
    "plan.xlsx": plan_workbook,
    "plan.json": lambda plan: plan.to_json().encode(),
}


BIDDER_FILE = "bidder.toml"


def plan_files(plan: Plan) -> dict[str, Callable[[], bytes]]:
    """What makes each of `PLAN_FILES`, and of the files of the plan's audience and bidder."""
    files: dict[str, Callable[[], bytes]] = {name: partial(make, plan) for name, make in PLAN_FILES.items()}
    if audience := plan.audience:
        placements = tuple(page.url for page in audience.placements)
        lists = Targets(placements, audience.segment_keywords, audience.segment_urls).files()
        lists |= {USERS_FILE: audience.users_csv} if audience.users_csv else {}
        files |= {name: partial(lists.__getitem__, name) for name in lists}
    return files | ({BIDDER_FILE: partial(bidder_toml, plan)} if plan.bidder else {})


def check_plan_folder(folder: Path, read_from: Path | None = None, inputs: Iterable[Path] = ()) -> None:
    """Refuse before the work what `write_plan` would after it, and the loss of a file that is an input."""
    check_folder(folder, PLAN_FILES, [read_from] if read_from else [])
    for path in inputs:
        if path.name in PLAN_FILES and path.resolve().parent == folder.resolve():
            raise ClickworthError(f"{path} would be replaced by the new plan's. Name another folder.")


def write_plan(
    plan: Plan, folder: str | os.PathLike[str], *, read_from: str | os.PathLike[str] | None = None
) -> None:
    """Write the report, the import files, the keyword sheet and `plan.json`.

    `read_from` is the `plan.json` that the plan holds the edits of. It may be replaced, though edited.
    """
    files = {name: make() for name, make in plan_files(plan).items()}
    absorbed = [] if read_from is None else [Path(read_from)]
    # Users may have been struck from the list by hand, and a new audience must not bring them back.
    users = Path(folder) / USERS_FILE
    if absorbed and USERS_FILE in files and users.is_file() and users.read_bytes() == files[USERS_FILE]:
        absorbed.append(users)
    others = [Path(folder) / name for name in (*TARGET_FILES, USERS_FILE, BIDDER_FILE) if name not in files]
    write_folder(Path(folder), files, absorbed, kept=others)
    if earlier := [path.name for path in others if path.exists()]:
        _log.warning("Not of this plan, and left as they were: %s.", ", ".join(earlier))
