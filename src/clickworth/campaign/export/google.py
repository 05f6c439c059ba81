"""A plan as files for Google Ads Editor."""

from collections.abc import Iterable, Iterator

from clickworth.campaign.ads.assets import Assets
from clickworth.campaign.plan import INHERITED, MATCH_TYPES, AdGroup, Campaign, Negative, Plan
from clickworth.campaign.targeting.places import Location
from clickworth.platforms.import_csv import Row, import_csv
from clickworth.platforms.money import plain

_LANGUAGES = {"he": "iw", "nb": "no", "nn": "no", "zh": "zh_CN;zh_TW"}
_STRATEGIES = {
    "manual": "Manual CPC",
    "clicks": "Maximize clicks",
    "conversions": "Maximize conversions",
    "value": "Maximize conversion value",
}
_POLITICAL_ADS = {"no": "Doesn't have EU political ads", "yes": "Has EU political ads"}
# Left to itself, Google widens the keywords, rewrites the ads and picks other pages.
_NO_BROADENING = {
    "Broad match keywords": "Off",
    "AI Max": "Disabled",
    "Text customization": "Disabled",
    "Final URL expansion": "Disabled",
}


def google_ads_csv(plan: Plan) -> bytes:
    """Write the plan's campaigns. Of one that the account has, only the additions are written."""
    rows = [{"Campaign": c.name, **row} for c in plan.campaigns for row in _campaign(c, plan)]
    numbered = {name for row in rows for name in row if name.startswith(("Headline", "Description ", "Path"))}
    others = [name for row in rows for name in row if name not in numbered]
    in_order = sorted(numbered, key=lambda name: ("HDP".index(name[0]), len(name), name))
    return import_csv(rows, [*others, *in_order] or ["Campaign", "Ad Group", "Keyword", "Criterion Type"])


def negatives_csv(plan: Plan) -> bytes:
    """Write the negatives alone, for running campaigns. The user picks those when importing."""
    rows = ({**_negative(n), "Comment": n.reason} for n in plan.negatives if n.reason != INHERITED)
    return import_csv(rows, ["Keyword", "Criterion Type", "Comment"])


def _campaign(campaign: Campaign, plan: Plan) -> Iterator[Row]:
    if not campaign.running:
        yield _settings(campaign, plan)
        yield from map(_location, plan.area.locations)
    for group in campaign.groups:
        yield from ({"Ad Group": group.name, **row} for row in _group(group, campaign, plan.currency))
    if not (campaign.running and campaign.is_brand):
        yield from map(_negative, plan.negatives)
    if not campaign.running:
        yield from _assets(plan.assets)
        for name in plan.account.linked_lists if plan.account and not campaign.is_brand else ():
            yield {"Shared set name": name, "Shared set type": "Shared negative keyword list"}


def _settings(campaign: Campaign, plan: Plan) -> Row:
    limits: dict[str, str] = {}
    if campaign.bidding == "clicks":
        limits["Maximum CPC bid limit"] = plain(plan.click_limit, plan.currency)
    elif campaign.bidding == "conversions" and plan.target_cpa:
        limits["Target CPA"] = plain(plan.target_cpa, plan.currency)
    elif campaign.bidding == "value" and plan.target_roas:
        limits["Target ROAS"] = f"{plan.target_roas:.2%}"
    return {
        "Campaign Type": "Search",
        "Campaign Status": "Paused",
        "Networks": "Google Search",
        "Budget": plain(campaign.budget, plan.currency),
        "Budget type": "Daily",
        "Bid Strategy Type": _STRATEGIES[campaign.bidding],
        **limits,
        "Languages": ";".join(_LANGUAGES.get(code, code) for code in plan.languages),
        "Targeting method": "Location of presence",
        "EU political ads": _POLITICAL_ADS[plan.political_ads],
        **_NO_BROADENING,
    }


def _location(location: Location) -> Row:
    if location.kind != "radius":
        return {"Location": location.name, "Location ID": location.google_id}
    (circle,) = location.circles
    return {"Location": circle.google_name, "Radius": f"{circle.radius:.1f}", "Unit": circle.unit}


def _group(group: AdGroup, campaign: Campaign, currency: str) -> Iterator[Row]:
    """What joins a running campaign arrives paused, since no paused campaign holds it back."""
    is_new = not campaign.has(group)
    if is_new:
        status = "Paused" if campaign.running else "Enabled"
        yield {"Ad Group Status": status, "Max CPC": plain(group.default_bid, currency)}
    for keyword in group.keywords:
        for match in MATCH_TYPES:
            yield {
                "Keyword": keyword.text,
                "Criterion Type": match,
                "Max CPC": plain(keyword.bid, currency),
                "Status": "Enabled" if is_new and not keyword.paused else "Paused",
            }
    if is_new:
        yield {
            "Ad type": "Responsive search ad",
            "Status": "Enabled",
            "Final URL": group.ad.final_url,
            **_numbered("Path", group.ad.paths),
            **_numbered("Headline", group.ad.headlines),
            **_numbered("Description", group.ad.descriptions),
        }


def _negative(negative: Negative) -> Row:
    return {"Keyword": negative.text, "Criterion Type": f"Campaign Negative {negative.match}"}


def _assets(assets: Assets) -> Iterator[Row]:
    for link in assets.sitelinks:
        yield {"Link Text": link.text, "Final URL": link.url, **_numbered("Description Line", link.lines)}
    yield from ({"Callout text": text} for text in assets.callouts)
    if assets.snippet:
        yield {"Header": assets.snippet.header, "Snippet Values": "\n".join(assets.snippet.values)}
    if assets.call:
        yield {"Phone Number": assets.call.number, "Country of Phone": assets.call.country}


def _numbered(column: str, texts: Iterable[str]) -> Row:
    return {f"{column} {number}": text for number, text in enumerate(texts, 1)}
