"""Why a campaign does not bid for a slot. Reports keep the names, so a name never changes."""

from enum import Enum


class Reason(Enum):
    UNREADABLE = "the auction's terms, such as its lowest price or its block list, could not be read"
    LATE = "the exchange left too little time to answer"
    MEDIA = "the slot takes no banner, or is billed as several impressions"
    CURRENCY = "the auction is in a currency that is not in rates"
    SEAT = "the auction is open only to certain buyers, and the exchange's seat is not one of them"
    COUNTRY = "the visitor's country is not in countries"
    AREA = "the visitor is outside circles, or the exchange did not say where they are"
    SITE = "the site or app is in blocked_sites"
    ADVERTISER = "the publisher blocks this advertiser"
    CATEGORY = "the publisher blocks a category that the campaign is in, or may be in without categories"
    LANGUAGE = "the publisher takes only ads in other languages"
    SIZE = "no creative has the slot's size"
    CREATIVE = "the slot does not take this kind of creative, or needs one on HTTPS"
    DEAL = "the auction is private, and no deal in deals is open to the campaign"
    AUCTION_TYPE = "the exchange ran a kind of auction that is not in its auction_types"
    DISCLOSURE = (
        "EU law asks who is behind the ad: the campaign names no advertiser, or the site cannot show it"
    )
    BILLING = "the exchange did not offer the slot to your billing_id"
    CLICK_TRACKER = "the seller needs clicks to pass through its own tracker, which is not supported"
    HOLDOUT = "this person is in the control group, which sees no ads"
    BUYER = "this person has bought within skip_buyers_days"
    FREQUENCY = "this person has seen the ad as often today as frequency_cap allows"
    FLOOR = "the slot's lowest price is more than it is worth, or than max_cpm"
    PACE = "the slot costs too much for the budget to last the day"
    BUDGET = "the day's budget is spent"
    UNANSWERED = "the rest of the budget is held for bids that the exchange may still charge for"
    SILENCE = "the exchange has stopped saying which bids won"
    OUTBID = "another of your campaigns bid more"
    STORE = "the store that keeps the spend was down"
