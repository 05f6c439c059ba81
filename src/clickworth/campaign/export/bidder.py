"""The plan as a configuration for the bidder, which buys display impressions on ad exchanges."""

import json
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from clickworth.campaign.plan import BidderSettings, Plan
from clickworth.errors import ClickworthError
from clickworth.platforms.display import USERS_FILE
from clickworth.platforms.limits import LARGEST_AMOUNT
from clickworth.platforms.money import rounded

_KEYWORDS = 20
# Clicks on a thousand banners. It sets only the default cap: the bidder values each impression itself.
_CLICKS_PER_MILLE = 1
_CREATIVE = re.compile(r"\s*(\d{1,5})\s*[x×]\s*(\d{1,5})\s*=\s*(\S+)\s*", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\{\w+\}")
_HEADING = """\
# Written by `clickworth plan`. Copy it before you add your exchanges, then: clickworth serve FILE
# Its daily_budget is spent as well as the search campaign's, as soon as an exchange calls.
"""


def bidder_toml(plan: Plan) -> bytes:
    settings = _settings(plan)
    (campaign,) = settings.pop("campaign")
    lines = [*map(_line, settings.items()), "", "[[campaign]]", *map(_line, campaign.items())]
    return "\n".join([_HEADING, *lines, ""]).encode()


def check_bidder(plan: Plan) -> None:
    """By the bidder's own rules, so that the file loads."""
    import msgspec

    from clickworth.config.bidding import Bidding

    try:
        msgspec.convert(_settings(plan), Bidding, dec_hook=lambda kind, value: kind(value))
    except msgspec.ValidationError as error:
        raise ClickworthError(f"The bidder would refuse its configuration: {error}.") from error


def check_bidder_options(bidder: BidderSettings) -> None:
    """Neither money nor a banner is ever made up."""
    needed = {
        "--bidder-budget (a day, spent as well as --budget)": bidder.budget,
        "--creative WIDTHxHEIGHT=URL (your banner)": bidder.creatives,
        "--public-url (where exchanges reach your server)": bidder.public_url,
    }
    if missing := [option for option, value in needed.items() if not value]:
        raise ClickworthError(f"The bidder's configuration needs {' and '.join(missing)}.")
    if not all(
        0 < amount < LARGEST_AMOUNT for amount in (bidder.budget, bidder.max_cpm) if amount is not None
    ):
        raise ClickworthError("--bidder-budget and --max-cpm must be numbers above 0.")
    _creatives(bidder.creatives, "")


def _settings(plan: Plan) -> dict[str, Any]:
    bidder, value = plan.bidder, plan.basis.conversion_value
    assert bidder
    check_bidder_options(bidder)
    if not (value and plan.break_even):
        raise ClickworthError(
            "The bidder needs to know what a click is worth. Give --visitor-model, "
            "or --conversion-value and --conversion-rate."
        )
    groups = [group for group in plan.all_groups if group.keywords]
    address, audience = _without_placeholders(plan.landing_page), plan.audience
    campaign = {
        "id": re.sub(r"[^a-z0-9]+", "-", plan.basis.brand.lower()).strip("-")[:60] or "campaign",
        "landing_page": bidder.saved_page or address,
        "final_url": address if bidder.saved_page else None,
        "daily_budget": bidder.budget,
        "max_cpm": (
            rounded(_CLICKS_PER_MILLE * plan.break_even, plan.currency)
            if bidder.max_cpm is None
            else bidder.max_cpm
        ),
        "conversion_value": value,
        "conversion_rate": round(plan.break_even / value, 9),
        "countries": [plan.location.country],
        "keywords": [k.text for k in sorted(plan.wanted_keywords, key=lambda k: -k.score)[:_KEYWORDS]],
        "audience": USERS_FILE if audience and audience.users_csv and not audience.off_subject else None,
        "creatives": _creatives(bidder.creatives, groups[0].ad.headlines[0]),
    }
    top = {"public_url": bidder.public_url, "currency": plan.currency, "visitor_model": bidder.visitor_model}
    return _given(top) | {"campaign": [_given(campaign)]}


def _given(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value is not None}


def _creatives(creatives: Sequence[str], alt: str) -> list[dict[str, Any]]:
    tables = []
    for number, creative in enumerate(creatives, 1):
        if not (parts := _CREATIVE.fullmatch(creative)):
            raise ClickworthError(
                f"--creative takes a size and an image, like 300x250=https://example.com/a.png, "
                f"not {creative[:100]!r}."
            )
        size = {"width": int(parts[1]), "height": int(parts[2])}
        tables.append({"id": f"banner-{number}", **size, "image": parts[3], "alt": alt})
    return tables


def _without_placeholders(url: str) -> str:
    """Only the search platforms fill in {keyword} and its like."""
    parts = urlsplit(url)
    query = "&".join(pair for pair in parts.query.split("&") if not _PLACEHOLDER.search(pair))
    return parts._replace(query=query).geturl()


def _line(setting: tuple[str, Any]) -> str:
    key, value = setting
    if isinstance(value, list) and (len(value) > 1 or key == "creatives"):
        return "\n".join([f"{key} = [", *(f"    {_toml(item)}," for item in value), "]"])
    return f"{key} = {_toml(value)}"


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(map(_line, value.items()))} }}"
    # JSON's strings and numbers are TOML's too, but for one control character.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
