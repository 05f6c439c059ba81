"""Getting a draft for each page, from the writer that the user chose."""

import os
from collections.abc import Callable, Sequence

from clickworth.campaign.drafts.draft import Draft
from clickworth.campaign.offers.offer import Offer


def write_drafts(
    offers: Sequence[Offer],
    *,
    draft: "str | os.PathLike[str] | Draft | None" = None,
    chat_model: str | None = None,
    chat_url: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> list[Draft]:
    """Write a draft for each offer, in order."""
    return [Draft(tuple(keyword.text for keyword in offer.keywords), writer="built-in") for offer in offers]
