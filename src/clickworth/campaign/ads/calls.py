"""Calls to action that suit a business: a shop's, a software firm's or a plumber's."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from clickworth.campaign.drafts.checker import Checker
from clickworth.text.languages import entries, pattern


class Calls:
    """The calls that one page invites, from the list `calls` of its language."""

    def __init__(self, checker: Checker) -> None:
        self._checker, offer = checker, checker.offer
        page = offer.ad_page or offer.page
        prominent = "\n".join([page.title, page.description, *page.buttons, *page.banners])
        self.is_shop = bool(
            pattern("shop_signs", page.language).search(f"{offer.final_url}\n{prominent}\n{page.text}")
        )
        rules = [
            entry.split(" => ") for entry in entries("shop_calls" if self.is_shop else "calls", page.language)
        ]
        # What the buttons ask for comes first, then what the text mentions, then the general calls.
        cued = (
            call
            for text in (prominent, page.text)
            for cue, call in rules
            if cue and re.search(rf"(?i)\b(?:{cue})\b", text)
        )
        self._cued, self._general = list(dict.fromkeys(cued)), [call for cue, call in rules if not cue]

    def for_subject(self, subject: str) -> Iterator[str]:
        """Yield calls, best first. Some name the subject or the brand."""
        general = self._filled(self._general, subject)
        # A shop's general calls differ in what they ask. Another business's only reword "get in touch".
        return chain(self._filled(self._cued, subject), general if self.is_shop else islice(general, 1))

    def _filled(self, templates: list[str], subject: str) -> Iterator[str]:
        names = {"subject": subject, "brand": self._checker.offer.shown_brand}
        for template in templates:
            if all(value or f"{{{name}}}" not in template for name, value in names.items()):
                call = template.format_map(names)
                if not self._checker.broken_rule(call, "headline"):
                    yield call
