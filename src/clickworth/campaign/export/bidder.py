"""The plan as a configuration for the bidder, which buys display impressions on ad exchanges."""

import re
import textwrap
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

import tomli_w

from clickworth.campaign.options import BIDDER_OPTIONS, BidderSettings
from clickworth.campaign.plan import Outline
from clickworth.campaign.targeting.places import KM_PER_UNIT, Circle
from clickworth.errors import ClickworthError, Message
from clickworth.platforms.display import USERS_FILE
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
_PAUSED = """\
# It is commented out, because the business's area is not clear. Plan again with a town as the location.
"""


def bidder_toml(plan: Outline) -> bytes:
    """Write the configuration."""
    settings = tomli_w.dumps(_settings(plan))
    if is_bidder_paused(plan):
        return f"{_HEADING}{_PAUSED}\n{textwrap.indent(settings, '# ')}".encode()
    return f"{_HEADING}\n{settings}".encode()


def is_bidder_paused(plan: Outline) -> bool:
    """Say whether its page is local and cannot be put on the map, so that banners would run too widely."""
    group = next(group for group in plan.all_groups if group.ad.final_url == plan.landing_page)
    is_mapped = any(place.kind == "country" or place.circles for place in plan.area.locations)
    return group.page in plan.area.held_pages or not is_mapped


def check_bidder(plan: Outline) -> None:
    """Check the configuration by the bidder's own rules, so that the file loads."""
    import msgspec

    from clickworth.config.bidding import Bidding

    try:
        msgspec.convert(_settings(plan), Bidding, dec_hook=lambda kind, value: kind(value))
    except msgspec.ValidationError as error:
        raise ClickworthError(f"The bidder would refuse its configuration: {error}.") from error


def check_bidder_settings(bidder: BidderSettings) -> None:
    """Refuse settings that lack something: neither money nor a banner is ever made up."""
    needed = {
        "{@bidder_budget} (a day, spent as well as {@budget})": bidder.budget,
        "{@creative} (your banner, as WIDTHxHEIGHT=URL)": bidder.creatives,
        "{@public_url} (where exchanges reach your server)": bidder.public_url,
    }
    if missing := [option for option, value in needed.items() if not value]:
        raise ClickworthError(Message(f"The bidder's configuration needs {' and '.join(missing)}."))
    for name, amount in (("bidder_budget", bidder.budget), ("max_cpm", bidder.max_cpm)):
        BIDDER_OPTIONS[name].check(name, amount)
    _creatives(bidder.creatives, "")


def _settings(plan: Outline) -> dict[str, Any]:
    bidder, value = plan.bidder, plan.conversion_value
    assert bidder
    check_bidder_settings(bidder)
    if not (value and plan.break_even):
        template = (
            "The bidder needs to know what a click is worth. Give {@visitor_model}, "
            "or {@conversion_value} and {@conversion_rate}."
        )
        raise ClickworthError(Message(template))
    first, places = max(plan.all_groups, key=lambda group: bool(group.keywords)), plan.area.locations
    address, audience = _without_placeholders(plan.landing_page), plan.audience
    campaign = {
        "id": re.sub(r"[^a-z0-9]+", "-", plan.pages.brand.lower()).strip("-")[:60] or "campaign",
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
        "countries": [place.country for place in places if place.kind == "country"] or None,
        "circles": [_circle(c) for place in places if place.kind != "country" for c in place.circles] or None,
        "keywords": [k.text for k in sorted(plan.wanted_keywords, key=lambda k: -k.score)[:_KEYWORDS]],
        "audience": USERS_FILE if audience and audience.users_csv and not audience.off_subject else None,
        "creatives": _creatives(bidder.creatives, first.ad.headlines[0]),
    }
    top = {"public_url": bidder.public_url, "currency": plan.currency, "visitor_model": bidder.visitor_model}
    return _given(top) | {"campaign": [_given(campaign)]}


def _circle(circle: Circle) -> dict[str, float]:
    km = round(circle.radius * KM_PER_UNIT[circle.unit], 1)
    return {"latitude": circle.latitude, "longitude": circle.longitude, "km": km}


def _given(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value is not None}


def _creatives(creatives: Sequence[str], alt: str) -> list[dict[str, Any]]:
    tables = []
    for number, creative in enumerate(creatives, 1):
        if not (parts := _CREATIVE.fullmatch(creative)):
            template = (
                "{@creative} takes a size and an image, like 300x250=https://example.com/a.png, not "
                "{given!r}."
            )
            raise ClickworthError(Message(template, given=creative[:100]))
        size = {"width": int(parts[1]), "height": int(parts[2])}
        tables.append({"id": f"banner-{number}", **size, "image": parts[3], "alt": alt})
    return tables


def _without_placeholders(url: str) -> str:
    """Only the search platforms fill in {keyword} and its like."""
    parts = urlsplit(url)
    query = "&".join(pair for pair in parts.query.split("&") if not _PLACEHOLDER.search(pair))
    return parts._replace(query=query).geturl()
