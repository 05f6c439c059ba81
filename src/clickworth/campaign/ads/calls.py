"""Calls to action that suit a business: a shop's, a software firm's or a plumber's."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from clickworth.campaign.drafts.checker import Checker
from clickworth.pages import Page
from clickworth.text.languages import entries, pattern

_SHOP_PATH = re.compile(r"/(?:collections?|shop|p|dp|c|cat|ip|itm|listing)/")


def _is_a_shop(page: Page, address: str, prominent: str) -> bool:
    """Software for shops also speaks of stock and carts, so one sign in the text is not enough."""
    signs = pattern("shop_signs", page.language)
    is_priced = any(product.price for product in page.products)
    in_text = {sign.lower() for sign in signs.findall(page.text)}
    is_listed = is_priced and (in_text or "/product" in address)
    return bool(_SHOP_PATH.search(address) or signs.search(prominent) or is_listed or len(in_text) > 1)


class Calls:
    """The calls that one page invites, from the list `calls` of its language."""

    def __init__(self, checker: Checker) -> None:
        self._checker, offer = checker, checker.offer
        page = offer.ad_page or offer.page
        self._language = page.language
        prominent = "\n".join([page.title, page.description, *page.buttons, *page.banners])
        self.is_shop = _is_a_shop(page, offer.final_url, prominent)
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
        # That does not suit one where people start on their own.
        is_self_service = any(pattern("self_service", self._language).search(call) for call in self._cued)
        most = None if self.is_shop else 0 if is_self_service else 1
        return chain(self._filled(self._cued, subject), islice(general, most))

    def _filled(self, templates: list[str], subject: str) -> Iterator[str]:
        is_one_thing = len(self._checker.offer.page.products) == 1 and not subject.endswith("s")
        if subject and is_one_thing and self._checker.offer.page.language == "en":
            subject = f"the {subject}"
        names = {"subject": subject, "brand": self._checker.offer.shown_brand}
        for template in templates:
            if all(value or f"{{{name}}}" not in template for name, value in names.items()):
                call = template.format_map(names)
                if not self._checker.broken_rule(call, "headline"):
                    yield call
