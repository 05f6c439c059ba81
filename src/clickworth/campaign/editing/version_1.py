"""Migration of a `plan.json` that release 0.2.0 wrote.

That format told the advertiser's edits from the plan's own choices by checksums, called seals. Here they are
read one last time, and become overrides. The plan stays one campaign, with the bids that it had.
"""

import json
import zlib
from contextlib import suppress
from dataclasses import asdict

import msgspec

from clickworth.campaign.editing.document import Document, plan_document
from clickworth.campaign.plan import EXCLUDED, Plan
from clickworth.campaign.targeting.place_names import resolve_location
from clickworth.campaign.targeting.places import country_location
from clickworth.errors import ClickworthError
from clickworth.platforms.limits import keyword_text

_LEFT_OUT = {"already in the account": "in_account", "blocked by the account's negative": "blocked"}
_CARRIED = (
    "name", "currency", "budget", "max_cpc", "languages", "groups", "left_out", "negatives",
    "lifted_negatives", "forecast", "search_terms", "audience", "bidder",
)  # fmt: skip
_REWRITTEN = (
    "format", "version", "seal", "bidding", "bid_scale", "break_even", "location", "price_basis", "notes",
    "basis", "running",
)  # fmt: skip


def migrated(old: Document, source: str) -> Document:
    """Give the same plan in the present format, with any hand edits still to be taken in."""
    try:
        return _migrated(old)
    except (TypeError, AttributeError, ValueError, LookupError, ArithmeticError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ClickworthError(
            f"{source} is a damaged plan of format 1: {cause}. Put it right in the file."
        ) from error


def _migrated(old: Document) -> Document:
    is_unedited = old.get("seal") == _checksum(_unsealed(old))
    basis, overrides = old["basis"], _overrides(old)
    pages = []
    for group in (*old["groups"], *old["left_out"]):
        keywords = [{"text": k} if isinstance(k, str) else k for k in group.get("keywords", [])]
        pages += [group.get("page", "") for k in keywords if k.get("held_by") == "location"]
        group["keywords"] = [_keyword(keyword, overrides) for keyword in keywords]
    location = _location(old["location"])
    is_held = basis["town"] and location["reason"] != "as you asked"
    held_pages = list(dict.fromkeys(pages or [g.get("page", "") for g in old["groups"]])) if is_held else []
    running = old["running"]
    new: Document = {name: old[name] for name in _CARRIED} | {
        "area": {
            "locations": [location],
            "held_pages": held_pages,
            "candidates": [basis["town"]] if is_held else [],
        },
        "overrides": overrides,
        "assumed_budget": None if overrides["budget"] else old["budget"],
        "prices": {
            "description": old["price_basis"],
            "currency": basis["price_currency"],
            "exchange_rate": basis["exchange_rate"],
            "currency_stated": basis["currency_stated"],
            "files": basis["price_files"],
        },
        "pages": {name: basis[name] for name in ("brand", "first_url", "notes", "skipped")},
        "conversions": _conversions(old),
        "account": {"campaigns": basis["campaigns"], "running": [running] if running else []}
        if basis["campaigns"] or running
        else None,
        "protected": running["keywords"] if running else [],
    }
    document = plan_document(msgspec.convert(_whole(new, basis["currency"]), Plan, strict=False))
    if not is_unedited:
        document["as_written"]["overrides"] = {}  # which has everything worked out again
        document |= {name: new[name] for name in ("currency", "groups", "left_out", "negatives")}
    return document | {name: old[name] for name in old.keys() - {*_CARRIED, *_REWRITTEN}}


def _whole(new: Document, currency: str) -> Document:
    """Leave out what was typed in short, which is completed when the migrated document is read."""
    groups = {
        name: [
            group | {"keywords": [k for k in group["keywords"] if k.get("cpc")]}
            for group in new[name]
            if "page" in group and "paths" in group.get("ad", ())
        ]
        for name in ("groups", "left_out")
    }
    negatives = [
        {"reason": EXCLUDED} | negative for negative in new["negatives"] if isinstance(negative, dict)
    ]
    return new | groups | {"currency": currency, "negatives": negatives}


def _overrides(old: Document) -> Document:
    basis = old["basis"]
    value = basis["conversion_value"]
    is_modelled = basis["rate_note"] and old["break_even"] == basis["assumed_break_even"]
    return {
        "budget": None if old["budget"] == basis["assumed_budget"] else old["budget"],
        "brand_budget": 0.0,
        "max_cpc": None if old["max_cpc"] == basis["assumed_max_cpc"] else old["max_cpc"],
        "bid_scale": None if old["bid_scale"] == 1 else old["bid_scale"],
        "conversion_value": None if basis["conversion_note"] else value,
        "break_even": None if is_modelled else old["break_even"],
        "bids": {},
        "paused": {},
        # The format did not say which ads and names were edited, so none is given up for a fresh one.
        "settings": ["name"],
        "ads": [group["name"] for group in (*old["groups"], *old["left_out"]) if "ad" in group],
    }


def _conversions(old: Document) -> Document | None:
    basis = old["basis"]
    if not (basis["rate_note"] or basis["conversion_note"]):
        return None
    value, assumed = basis["conversion_value"], basis["assumed_break_even"]
    return {
        "rate": round(assumed / value, 9) if assumed else None,
        "is_visit_rate": "no rate for a visit" not in basis["rate_note"],
        "value": value if basis["conversion_note"] else None,
        "log_currency": basis["currency"],
    }


def _keyword(old: Document, overrides: Document) -> Document:
    keyword = {
        name: value for name, value in old.items() if value is not None and name not in ("seal", "held_by")
    }
    seals, text = (old.get("seal") or "").split("-"), keyword_text(keyword["text"])
    is_priced = {"cpc", "low", "high", "source"} <= keyword.keys()
    for name, values in (("bid", overrides["bids"]), ("paused", overrides["paused"])):
        is_edited = _checksum(keyword.get(name)) not in seals if old.get("seal") else not is_priced
        if name in keyword and (is_edited or name in keyword.get("set_by_you", ())):
            values[text] = keyword[name]
    if (
        old.get("seal") and _checksum(text) not in seals
    ):  # another keyword's price says nothing about this one
        return {
            "text": keyword["text"],
            "bid": overrides["bids"].get(text),
            "paused": overrides["paused"].get(text),
        }
    for start, reason in _LEFT_OUT.items():
        if keyword.get("left_out", "").startswith(start):
            by = keyword["left_out"].removeprefix(start).removeprefix(" as").strip()[1:-1]
            keyword |= {"left_out": reason, "left_out_by": by or keyword["text"]}
    return keyword | {"was_removed": old.get("held_by") == "removed"}


def _location(old: Document) -> Document:
    """A town gains the circles that Microsoft's file needs. A name that was edited loses the old numbers."""
    country = country_location(old["country"], old["reason"])
    if (old["name"], old["google_id"]) == (country.name, country.google_id):
        return asdict(country) | old
    with suppress(ClickworthError):
        found = asdict(resolve_location(old["name"], old["country"]))
        if found["kind"] == "country" or old["google_id"] == country.google_id:
            return found
        return found | old
    if old["google_id"] == country.google_id:
        resolve_location(old["name"], old["country"])  # raises, with the places that the name may mean
    return old | {"kind": "town"}


def _unsealed(old: Document) -> Document:
    contents = {
        k: v for k, v in old.items() if k not in ("format", "version", "status", "bidding", "match_types")
    }
    plain: Document = json.loads(
        json.dumps(contents), object_hook=lambda d: {k: v for k, v in d.items() if k != "seal"}
    )
    return plain


def _checksum(value: object) -> str:
    plain = json.loads(json.dumps(value), parse_int=float)
    return f"{zlib.crc32(json.dumps(plain, sort_keys=True).encode()):08x}"
