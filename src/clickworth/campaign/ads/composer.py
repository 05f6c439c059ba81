"""A responsive search ad for each group of a page's keywords."""

from collections.abc import Sequence

from clickworth.campaign.ads.writer import AdWriter, HeadlineScorer
from clickworth.campaign.drafts.draft import CheckedDraft, Line
from clickworth.campaign.plan import Ad, AdGroup, PlannedKeyword
from clickworth.campaign.targeting.groups import group_keywords, theme

__all__ = ["HeadlineScorer", "write_ad_groups"]


def write_ad_groups(
    draft: CheckedDraft, keywords: Sequence[PlannedKeyword], scorer: HeadlineScorer | None = None
) -> tuple[list[AdGroup], list[Line]]:
    """Group one page's keywords and write each group's ad. Every line used is returned once, with backing."""
    offer, groups = draft.offer, []
    writer = AdWriter(offer, scorer)
    for group in group_keywords(keywords, offer):
        is_brand = group[0].intent == "brand"
        subject = group[0].text if is_brand else theme(group, offer)
        ad: Ad = writer.write(subject, [keyword.text for keyword in group])
        groups.append(AdGroup("Brand" if is_brand else writer.name(subject), offer.page.id, tuple(group), ad))
    texts = dict.fromkeys(text for group in groups for text in (*group.ad.headlines, *group.ad.descriptions))
    return groups, [Line(text) for text in texts]
