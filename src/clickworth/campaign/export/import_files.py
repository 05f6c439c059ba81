"""The plan as files for Google Ads Editor and for Microsoft Advertising's bulk upload."""

import json
from collections.abc import Iterable, Iterator

import polars as pl

from clickworth.campaign.plan import INHERITED, MATCH_TYPES, AdGroup, Negative, Plan
from clickworth.platforms.money import decimals
from clickworth.tables import csv_bytes

Row = dict[str, str | int | None]

MICROSOFT_LANGUAGES = {
    "ar": "Arabic", "bg": "Bulgarian", "bs": "Bosnian", "cs": "Czech", "da": "Danish", "de": "German",
    "el": "Greek", "en": "English", "es": "Spanish", "et": "Estonian", "fi": "Finnish", "fr": "French",
    "he": "Hebrew", "hr": "Croatian", "hu": "Hungarian", "is": "Icelandic", "it": "Italian",
    "ja": "Japanese", "lt": "Lithuanian", "lv": "Latvian", "mk": "Macedonian", "mt": "Maltese",
    "nb": "Norwegian", "nl": "Dutch", "nn": "Norwegian", "no": "Norwegian", "pl": "Polish",
    "pt": "Portuguese", "ro": "Romanian", "ru": "Russian", "sk": "Slovak", "sl": "Slovenian",
    "sq": "Albanian", "sr": "Serbian", "sv": "Swedish", "tr": "Turkish", "zh": "TraditionalChinese",
}  # fmt: skip
_GOOGLE_LANGUAGES = {"he": "iw", "nb": "no", "nn": "no", "zh": "zh_CN;zh_TW"}
_CAMPAIGN_ID = -1


def google_ads_csv(plan: Plan) -> bytes:
    rows = [{"Campaign": plan.name} | row for row in _google_rows(plan)]
    return _csv(rows, () if rows else ("Campaign", "Ad Group", "Keyword", "Criterion Type"))


def negatives_csv(plan: Plan) -> bytes:
    """For campaigns that are already running. It names none: the user picks them when importing."""
    rows = [(n.text, _google_negative(n), n.reason) for n in plan.negatives if n.reason != INHERITED]
    schema = dict.fromkeys(["Keyword", "Criterion Type", "Comment"], pl.String)
    return csv_bytes(pl.DataFrame(rows, schema=schema, orient="row"), bom=True)


def microsoft_ads_csv(plan: Plan) -> bytes:
    version: Row = {"Type": "Format Version", "Status": None, "Id": None, "Parent Id": None, "Name": "6.0"}
    return _csv([version, *({"Status": "Active", "Campaign": plan.name} | r for r in _microsoft_rows(plan))])


def _groups(plan: Plan) -> Iterator[tuple[AdGroup, bool]]:
    """Each with whether it is new. A row for a group that exists would overwrite its bid and status.

    What joins a running campaign arrives paused, since no paused campaign holds it back.
    """
    had = {name.lower() for name in plan.running.groups} if plan.running else set()
    return ((group, group.name.lower() not in had) for group in plan.groups)


def _google_rows(plan: Plan) -> Iterator[Row]:
    if plan.groups and not plan.running:
        yield from _google_campaign(plan)
    for group, is_new in _groups(plan):
        yield from ({"Ad Group": group.name} | row for row in _google_group(group, is_new, plan))
    for negative in plan.negatives if plan.groups or plan.running else ():
        yield {"Keyword": negative.text, "Criterion Type": _google_negative(negative)}


def _google_campaign(plan: Plan) -> Iterator[Row]:
    yield {
        "Campaign Type": "Search",
        "Campaign Status": "Paused",
        "Networks": "Google Search",
        "Budget": _amount(plan.budget, plan),
        "Budget type": "Daily",
        "Bid Strategy Type": "Manual CPC",
        "Languages": ";".join(_GOOGLE_LANGUAGES.get(code, code) for code in plan.languages),
        "Targeting method": "Location of presence",
    }
    yield {"Location": plan.location.name, "Location ID": plan.location.google_id}


def _google_group(group: AdGroup, is_new: bool, plan: Plan) -> Iterator[Row]:
    if is_new:
        status = "Paused" if plan.running else "Enabled"
        yield {"Ad Group Status": status, "Max CPC": _amount(group.default_bid, plan)}
    for keyword in group.keywords:
        for match in MATCH_TYPES:
            yield {
                "Keyword": keyword.text,
                "Criterion Type": match,
                "Max CPC": _amount(keyword.bid, plan),
                "Status": "Enabled" if is_new and not keyword.paused else "Paused",
            }
    if is_new:
        ad: Row = {"Ad type": "Responsive search ad", "Status": "Enabled", "Final URL": group.ad.final_url}
        yield (
            ad
            | _numbered("Path", group.ad.paths)
            | _numbered("Headline", group.ad.headlines)
            | _numbered("Description", group.ad.descriptions)
        )


def _google_negative(negative: Negative) -> str:
    return f"Campaign Negative {negative.match}"


def _microsoft_rows(plan: Plan) -> Iterator[Row]:
    """What exists is referred to by its name, and what is new by a negative number too."""
    in_campaign: Row = {"Parent Id": None if plan.running else _CAMPAIGN_ID}
    if plan.groups and not plan.running:
        yield from _microsoft_campaign(plan)
    for negative in plan.negatives if plan.groups or plan.running else ():
        yield in_campaign | {
            "Type": "Campaign Negative Keyword",
            "Keyword": negative.text,
            "Match Type": negative.match,
        }
    for number, (group, is_new) in enumerate(_groups(plan), 1):
        in_group: Row = {"Parent Id": _CAMPAIGN_ID - number if is_new else None, "Ad Group": group.name}
        if is_new:
            yield in_campaign | {
                "Type": "Ad Group",
                "Status": "Paused" if plan.running else "Active",
                "Id": _CAMPAIGN_ID - number,
                "Ad Group": group.name,
                "Cpc Bid": _amount(group.default_bid, plan),
                "Network Distribution": "OwnedAndOperatedOnly",
            }
        yield from (in_group | row for row in _microsoft_group(group, is_new, plan))


def _microsoft_campaign(plan: Plan) -> Iterator[Row]:
    languages = dict.fromkeys(MICROSOFT_LANGUAGES.get(code, "All") for code in plan.languages)
    yield {
        "Type": "Campaign",
        "Status": "Paused",
        "Id": _CAMPAIGN_ID,
        "Campaign Type": "Search",
        "Budget": _amount(plan.budget, plan),
        "Budget Type": "DailyBudgetStandard",
        "Bid Strategy Type": "ManualCpc",
        # Keeps search ads off the Microsoft Audience Network.
        "Bid Adjustment": -100,
        "Language": "All" if "All" in languages else ";".join(languages),
    }
    in_campaign: Row = {"Parent Id": _CAMPAIGN_ID}
    # Without a number, the name makes the upload report this record. A missing one would pass unseen.
    target = plan.location.microsoft_id or plan.location.name
    yield in_campaign | {"Type": "Campaign Location Criterion", "Target": target}
    yield in_campaign | {"Type": "Campaign Location Intent Criterion", "Target": "PeopleIn"}


def _microsoft_group(group: AdGroup, is_new: bool, plan: Plan) -> Iterator[Row]:
    for keyword in group.keywords:
        for match in MATCH_TYPES:
            yield {
                "Type": "Keyword",
                "Status": "Active" if is_new and not keyword.paused else "Paused",
                "Keyword": keyword.text,
                "Match Type": match,
                "Bid": _amount(keyword.bid, plan),
            }
    if is_new:
        ad: Row = {"Type": "Responsive Search Ad", "Final Url": group.ad.final_url}
        yield (
            ad
            | {"Headline": _assets(group.ad.headlines), "Description": _assets(group.ad.descriptions)}
            | _numbered("Path", group.ad.paths)
        )


def _amount(amount: float, plan: Plan) -> str:
    return f"{amount:.{decimals(plan.currency)}f}"


def _numbered(column: str, texts: Iterable[str]) -> Row:
    return {f"{column} {number}": text for number, text in enumerate(texts, 1)}


def _assets(texts: Iterable[str]) -> str:
    return json.dumps([{"text": text} for text in texts], ensure_ascii=False, separators=(",", ":"))


def _csv(rows: Iterable[Row], headers: Iterable[str] = ()) -> bytes:
    cells = [{name: None if value is None else str(value) for name, value in row.items()} for row in rows]
    names = list(dict.fromkeys(name for row in (headers, *cells) for name in row))
    numbered = sorted((n for n in names if n[-1].isdigit()), key=lambda n: ("HDP".index(n[0]), len(n), n))
    schema = dict.fromkeys([*(name for name in names if name not in numbered), *numbered], pl.String)
    return csv_bytes(pl.DataFrame(cells, schema=schema), bom=True)
