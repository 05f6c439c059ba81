"""A plan as a bulk file for Microsoft Advertising.

What the account has is referred to by its name, and what is new by a negative number too.
"""

import json
from collections.abc import Iterable, Iterator
from itertools import count

from clickworth.campaign.ads.assets import Assets
from clickworth.campaign.plan import MATCH_TYPES, AdGroup, Campaign, Plan, PlannedKeyword
from clickworth.campaign.targeting.places import Location
from clickworth.platforms.import_csv import Row, import_csv
from clickworth.platforms.money import microsoft_minimums, plain

LANGUAGES = {
    "ar": "Arabic", "bg": "Bulgarian", "bs": "Bosnian", "cs": "Czech", "da": "Danish", "de": "German",
    "el": "Greek", "en": "English", "es": "Spanish", "et": "Estonian", "fi": "Finnish", "fr": "French",
    "he": "Hebrew", "hr": "Croatian", "hu": "Hungarian", "is": "Icelandic", "it": "Italian",
    "ja": "Japanese", "lt": "Lithuanian", "lv": "Latvian", "mk": "Macedonian", "mt": "Maltese",
    "nb": "Norwegian", "nl": "Dutch", "nn": "Norwegian", "no": "Norwegian", "pl": "Polish",
    "pt": "Portuguese", "ro": "Romanian", "ru": "Russian", "sk": "Slovak", "sl": "Slovenian",
    "sq": "Albanian", "sr": "Serbian", "sv": "Swedish", "tr": "Turkish", "zh": "TraditionalChinese",
}  # fmt: skip
_UNITS = {"mi": "Miles", "km": "Kilometers"}


def microsoft_ads_csv(plan: Plan) -> bytes:
    """Write the plan's campaigns. Of one that the account has, only the additions are written."""
    ids = count(-1, -1)
    rows: list[Row] = [{"Type": "Format Version", "Name": "6.0"}]
    new: list[Row] = []
    for campaign in plan.campaigns:
        own_id = None if campaign.running else next(ids)
        rows += (
            {"Status": "Active", "Campaign": campaign.name, **r}
            for r in _campaign(campaign, own_id, ids, plan)
        )
        new += [] if campaign.running else [{"Parent Id": own_id, "Campaign": campaign.name}]
    for asset in _assets(plan.assets) if new else ():
        shared: Row = {"Status": "Active", "Id": next(ids)}
        rows += [
            {**asset, **shared},
            *({"Type": f"Campaign {asset['Type']}", **shared, **link} for link in new),
        ]
    return import_csv(rows, ["Type", "Status", "Id", "Parent Id", "Name"])


def unplaced(plan: Plan) -> list[Location]:
    """List the plan's places that Microsoft's file cannot state, as it takes no names."""
    return [place for place in plan.area.locations if not (place.microsoft_id or place.circles)]


def is_below_minimum(keyword: PlannedKeyword, plan: Plan) -> bool:
    """Say whether Microsoft would refuse the bid. The file then holds its least bid, paused."""
    return keyword.bid < microsoft_minimums(plan.currency).bid


def _campaign(campaign: Campaign, own_id: int | None, ids: Iterator[int], plan: Plan) -> Iterator[Row]:
    child: Row = {"Parent Id": own_id}
    if not campaign.running:
        yield {"Id": own_id, **_settings(campaign, plan)}
        yield from ({**child, **row} for location in plan.area.locations for row in _location(location))
        yield {**child, "Type": "Campaign Location Intent Criterion", "Target": "PeopleIn"}
    for negative in () if campaign.running and campaign.is_brand else plan.negatives:
        match = "Exact" if negative.match == "Exact" else "Phrase"  # Microsoft has no broad negatives
        yield {**child, "Type": "Campaign Negative Keyword", "Keyword": negative.text, "Match Type": match}
    # Without a place, the campaign would run everywhere as soon as it is enabled.
    is_held = campaign.running or len(unplaced(plan)) == len(plan.area.locations)
    for group in campaign.groups:
        group_id = None if campaign.has(group) else next(ids)
        if group_id:
            yield {
                **child,
                "Type": "Ad Group",
                "Status": "Paused" if is_held else "Active",
                "Id": group_id,
                "Ad Group": group.name,
                "Cpc Bid": _bid(group.default_bid, plan),
                "Network Distribution": "OwnedAndOperatedOnly",
            }
        rows = _group(group, not campaign.has(group), plan)
        yield from ({"Parent Id": group_id, "Ad Group": group.name, **row} for row in rows)


def _settings(campaign: Campaign, plan: Plan) -> Row:
    languages = dict.fromkeys(LANGUAGES.get(code, "All") for code in plan.languages)
    return {
        "Type": "Campaign",
        "Status": "Paused",
        "Campaign Type": "Search",
        "Budget": plain(max(campaign.budget, microsoft_minimums(plan.currency).budget), plan.currency),
        "Budget Type": "DailyBudgetStandard",
        **_strategy(campaign, plan),
        "Bid Adjustment": -100,  # for the Audience Network, where Microsoft still honours it
        "Language": "All" if "All" in languages else ";".join(languages),
        "Is Political": str(plan.political_ads == "yes"),
    }


def _strategy(campaign: Campaign, plan: Plan) -> Row:
    if campaign.bidding == "manual":
        return {"Bid Strategy Type": "ManualCpc"}
    if campaign.bidding == "clicks":
        return {"Bid Strategy Type": "MaxClicks", "Bid Strategy MaxCpc": _bid(plan.click_limit, plan)}
    limit: Row = {"Bid Strategy MaxCpc": _bid(plan.max_cpc, plan)} if plan.overrides.max_cpc else {}
    if plan.target_cpa:
        return {
            "Bid Strategy Type": "TargetCpa",
            "Bid Strategy TargetCpa": _bid(plan.target_cpa, plan),
            **limit,
        }
    if plan.target_roas:
        return {"Bid Strategy Type": "TargetRoas", "Bid Strategy TargetRoas": plan.target_roas, **limit}
    name = "MaxConversions" if campaign.bidding == "conversions" else "MaxConversionValue"
    return {"Bid Strategy Type": name, **limit}


def _location(location: Location) -> Iterator[Row]:
    if location.microsoft_id:
        yield {"Type": "Campaign Location Criterion", "Target": location.microsoft_id}
        return
    for circle in location.circles:
        yield {
            "Type": "Campaign Radius Criterion",
            "Name": location.name,
            "Radius": circle.radius,
            "Unit": _UNITS[circle.unit],
            "Latitude": circle.latitude,
            "Longitude": circle.longitude,
        }


def _group(group: AdGroup, is_new: bool, plan: Plan) -> Iterator[Row]:
    for keyword in group.keywords:
        is_active = is_new and not keyword.paused and not is_below_minimum(keyword, plan)
        for match in MATCH_TYPES:
            yield {
                "Type": "Keyword",
                "Status": "Active" if is_active else "Paused",
                "Keyword": keyword.text,
                "Match Type": match,
                "Bid": _bid(keyword.bid, plan),
            }
    if is_new:
        yield {
            "Type": "Responsive Search Ad",
            "Final Url": group.ad.final_url,
            "Headline": _texts(group.ad.headlines),
            "Description": _texts(group.ad.descriptions),
            **{f"Path {number}": path for number, path in enumerate(group.ad.paths, 1)},
        }


def _assets(assets: Assets) -> Iterator[Row]:
    for link in assets.sitelinks:
        yield {
            "Type": "Sitelink Ad Extension",
            "Sitelink Extension Link Text": link.text,
            "Final Url": link.url,
            **{f"Sitelink Extension Description{number}": line for number, line in enumerate(link.lines, 1)},
        }
    yield from ({"Type": "Callout Ad Extension", "Callout Text": text} for text in assets.callouts)
    if assets.snippet:
        yield {
            "Type": "Structured Snippet Ad Extension",
            "Structured Snippet Header": assets.snippet.header,
            "Structured Snippet Values": ";".join(assets.snippet.values),
        }
    if assets.call:
        yield {
            "Type": "Call Ad Extension",
            "Phone Number": assets.call.number,
            "Country Code": assets.call.country,
        }


def _bid(amount: float, plan: Plan) -> str:
    return plain(max(amount, microsoft_minimums(plan.currency).bid), plan.currency)


def _texts(texts: Iterable[str]) -> str:
    return json.dumps([{"text": text} for text in texts], ensure_ascii=False, separators=(",", ":"))
