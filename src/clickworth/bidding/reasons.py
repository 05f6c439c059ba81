"""Why a campaign does not bid for a slot. Reports keep the names, so a name never changes."""

from enum import Enum


class Reason(Enum):
    UNREADABLE = "a block list, a floor or another term of the auction could not be read"
    LATE = "tmax left too little time to answer"
    MEDIA = "no banner is on offer, or it is billed as several impressions"
    CURRENCY = "the auction or its floor is in a currency that is not in rates"
    SEAT = "wseat or bseat rules out the exchange's seat, or no seat is set"
    COUNTRY = "the country is not in countries"
    SITE = "the site or app is in blocked_sites"
    ADVERTISER = "the publisher blocks the advertiser"
    CATEGORY = "the publisher blocks a category that the campaign is in, or may be in without categories"
    LANGUAGE = "the publisher allows only other languages"
    SIZE = "no creative has the slot's size"
    CREATIVE = "the slot rules out the creative's kind, file type or attributes, or needs HTTPS"
    DEAL = "the auction is private, and no deal in deals is open to the campaign"
    AUCTION_TYPE = "the kind of auction is not in the exchange's auction_types"
    FREQUENCY = "this person has reached frequency_cap"
    FLOOR = "the floor is above the slot's value or max_cpm"
    PACE = "the budget would not last the day at this rate, so the bid was scaled below the floor"
    BUDGET = "the day's budget is spent, or held for bids that are still unanswered"
    UNANSWERED = "bids without any notice are held all day: set the exchange's notice_minutes to free them"
    SILENCE = "the exchange has stopped sending notices"
    OUTBID = "another of these campaigns bid more"
    STORE = "the store was down"
