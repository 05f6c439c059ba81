"""What exchanges need in a bid beyond OpenRTB itself, and the disclosure that EU law asks for."""

from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote

from clickworth.bidding.openrtb.request import Dsa, Imp
from clickworth.config.bidding import Campaign, Exchange

_DSA_REQUIRED, _PUBLISHER_CANNOT_SHOW = 2, 0
_PROFILING, _CONTEXT = 1, 2


class Profile(NamedTuple):
    link: Callable[[str], str] = str
    """Turns our click address into the ad's link."""
    response_ext: dict[str, str] | None = None
    has_billing_ids: bool = False


PROFILES = {
    "openrtb": Profile(),
    # Authorized Buyers' response guide: the click macro comes first, and our escaped address straight after.
    "google": Profile(lambda url: f"%%CLICK_URL_UNESC%%{quote(url, safe='')}", has_billing_ids=True),
    # BidSwitch's protocol: a response with markup names its version, and burl needs 5.2 or later.
    "bidswitch": Profile(response_ext={"protocol": "5.3"}),
}


def billing_id(imp: Imp, exchange: Exchange) -> str:
    """Give the billing id to bid under: the configured one, or else the only one, if the slot offers it."""
    if not PROFILES[exchange.profile].has_billing_ids:
        return ""
    offered = set(map(str, imp.ext.billing_id))
    if exchange.billing_id:
        return exchange.billing_id if exchange.billing_id in offered else ""
    return offered.pop() if len(offered) == 1 else ""


def can_bill(imp: Imp, exchange: Exchange) -> bool:
    is_asked = imp.ext.billing_id and PROFILES[exchange.profile].has_billing_ids
    return not is_asked or bool(billing_id(imp, exchange))


def can_disclose(dsa: Dsa, campaign: Campaign) -> bool:
    return dsa.dsarequired < _DSA_REQUIRED or _can_be_shown(dsa, campaign)


def disclosure(dsa: Dsa, campaign: Campaign, our_domain: str, *, is_profiled: bool) -> dict[str, object]:
    """Give the part of a bid's `ext` that says who is behind the ad, and why this person sees it."""
    if not _can_be_shown(dsa, campaign):
        return {}
    reasons = [_PROFILING, _CONTEXT] if is_profiled else [_CONTEXT]
    return {
        "dsa": {
            "behalf": campaign.advertiser,
            "paid": campaign.paid_by or campaign.advertiser,
            "transparency": [{"domain": our_domain, "dsaparams": reasons}],
            "adrender": 0,
        }
    }


def _can_be_shown(dsa: Dsa, campaign: Campaign) -> bool:
    """Our ads are plain images, so the publisher must show the disclosure."""
    return bool(campaign.advertiser) and dsa.pubrender != _PUBLISHER_CANNOT_SHOW
