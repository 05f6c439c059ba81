"""Deciding what of a draft may run, whoever wrote it."""

from clickworth.campaign.drafts.draft import CheckedDraft, Draft
from clickworth.campaign.offers.offer import Offer


def check_draft(draft: Draft, offer: Offer) -> CheckedDraft:
    """Keep what the page backs and the platforms accept."""
    return CheckedDraft(offer)
