"""The six classic event types, recognised by the names that sites usually give their events.

Saved models depend on these rules: a change to `stage_of` needs a new format version.
"""

import re
from collections.abc import Collection, Iterable
from enum import IntEnum
from functools import lru_cache

from clickworth.tables.columns import header_key


class Stage(IntEnum):
    """Also the order of events that share a timestamp."""

    other = 0  # sent along with a page view, not a step of its own
    home = 1
    listing = 2
    product = 3
    cart = 4
    checkout = 5
    conversion = 6


# The first group that a log has any name of is its conversion: a shop also has sign-ups.
_CONVERSIONS = (
    "purchase purchased purchases ordercompleted completedorder orderplaced placedorder placeorder "
    "ecommercepurchase inapppurchase checkoutcompleted completedcheckout completepayment purchasecompleted "
    "transaction buy bought alipay",
    "order orders ordered sale payment paid conversion converted convert booking booked bookingcompleted "
    "revenueamount",
    "subscribe subscribed subscription subscriptionstarted donation donate generatelead lead",
    "signup signedup completeregistration registration register",
)
_RANKS = {key: rank for rank, group in enumerate(_CONVERSIONS) for key in group.split()}
_REFUNDS = frozenset(
    "refund refunds refunded orderrefunded refundedorder purchaserefunded refundissued refundcreated return "
    "returned orderreturned returnedorder chargeback creditnote ordercancelled ordercanceled cancelledorder "
    "canceledorder cancelorder bookingcancelled bookingcanceled".split()
)
OPT_OUT, OPT_IN = "ads_opt_out", "ads_opt_in"
"""The events by which a visitor leaves all exports to ad platforms, and comes back."""
REFUND, OWN_CONVERSION = -2, -1
"""The kinds of `order_kind` that are not a rank among the usual conversions."""
_PAGE_VIEW = re.compile(r"(page|screen)(view|viewed)?|viewed(a)?(page|screen)|loadedapage|visit")
_NAMES = (
    (
        Stage.other,
        "sessionstart|firstvisit|firstopen|engagement|scroll|promotion|^selectitem$|^viewsearchresults$"
        "|remove|refund|cancel|^(identify|alias|group)$",
    ),
    (Stage.checkout, "checkout|shipping|payment|billing"),
    (Stage.cart, "cart|basket|tobag|productadded|addedproduct|wishlist|^fav|^collect$"),
    (Stage.listing, "list|search|categor|collection"),
    (Stage.product, "product|item|detail|viewcontent"),
    (Stage.home, "home"),
)
_CART_PAGE = re.compile(r"^\W*(?:(?:your|my|shopping)\s+)*(?:cart|basket|bag)\s*(?:$|[|–/-])", re.IGNORECASE)
_LISTING_PAGE = re.compile(r"\| |search|categor|collections/", re.IGNORECASE)
_CACHED_NAMES = 256  # a log has few names, and each on thousands of pages


@lru_cache(_CACHED_NAMES)
def name_key(name: str) -> str:
    """`Add To Cart` and `add_to_cart` are one event. A name without letters or figures stays as it is."""
    return header_key(name) or name


def usual_conversions(names: Iterable[str]) -> list[str]:
    """Choose the names that mean a conversion: purchases, or else leads or sign-ups."""
    names = sorted(names)
    found = ([name for name in names if header_key(name) in group.split()] for group in _CONVERSIONS)
    return next(filter(None, found), [])


@lru_cache(_CACHED_NAMES)
def order_kind(name: str, conversions: tuple[str, ...] = ()) -> int | None:
    """Tell whether events of this name are orders or refunds. Rows of one kind can be lines of one order.

    A usual conversion gives its rank, from 0 for a purchase to 3 for a sign-up.

    >>> order_kind("Order Completed"), order_kind("lead"), order_kind("page_view")
    (0, 2, None)
    >>> order_kind("refund") == REFUND, order_kind("Kauf", ("kauf",)) == OWN_CONVERSION
    (True, True)
    """
    if (key := name_key(name)) not in _RANKS and key in map(name_key, conversions):
        return OWN_CONVERSION
    return REFUND if key in _REFUNDS else _RANKS.get(key)


def stage_of(name: str, page: str | None, has_item: bool, conversions: Collection[str]) -> Stage:
    """`name` and `conversions` are in the form that `name_key` gives."""
    if name in conversions:
        return Stage.conversion
    if _PAGE_VIEW.fullmatch(name):
        if page and _CART_PAGE.search(page):
            return Stage.cart
        if page and _LISTING_PAGE.search(page):
            return Stage.listing
    return _stage_by_name(name, has_item)


@lru_cache(_CACHED_NAMES)
def _stage_by_name(name: str, has_item: bool) -> Stage:
    for stage, pattern in _NAMES:
        if re.search(pattern, name):
            return stage
    if has_item:
        return Stage.product
    return Stage.other if name == "click" else Stage.home
