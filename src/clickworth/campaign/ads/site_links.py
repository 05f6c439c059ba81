"""Sitelinks and a structured snippet, from the links on a landing page.

A specialist links to the next steps that a buyer takes (prices, booking, reviews) and to what else the site
sells that is closest to the page. A menu of such things is also the list that a snippet shows.
"""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from urllib.parse import urlsplit

import numpy as np
from selectolax.lexbor import LexborHTMLParser, LexborNode

from clickworth.campaign.ads.assets import LINE_WIDTH, MIN_VALUES, TEXT_WIDTH, Sitelink, Snippet
from clickworth.campaign.ads.casing import Casing
from clickworth.campaign.offers.final_url import checked_final_url
from clickworth.campaign.offers.offer import Offer
from clickworth.campaign.targeting.trades import nearby_odds
from clickworth.errors import ClickworthError
from clickworth.pages.addresses import absolute_address
from clickworth.pages.crawl import names, reasons
from clickworth.pages.crawl.kinds import kind_of, segments
from clickworth.pages.crawl.scope import without_session
from clickworth.pages.html.layout import clean
from clickworth.platforms.limits import width
from clickworth.text.languages import entries, pattern
from clickworth.text.tagging import is_english_word
from clickworth.text.urls import untracked, url_key
from clickworth.text.vectors import embed, unit

_MAX_LINKS, _TOPIC_KEYWORDS = 1500, 10
_FEWEST, _ENOUGH, _MOST, _NEXT_STEPS = 2, 4, 6, 3
_MOST_VALUES, _LONGEST_ACRONYM = 8, 4
# Cosines between a link's text and the page's keywords.
_RELATED, _LISTED, _LIST_MEAN, _SAME_MEANING = 0.12, 0.15, 0.3, 0.9
_IN_MENU, _SELLS, _ONE_PRODUCT, _A_FOLDER = 0.1, 0.1, -0.1, -0.02
_FILE = re.compile(r"(?i)\.(?!s?html?$|php$|aspx?$|jsp$|cfm$|do$)[a-z][a-z0-9]{1,3}$")
_DECORATION = re.compile(r"^[^\w$€£¿]+|[^\w)%+]+$|\s*\(\d+\)$|[®™]")
_REFUSED = re.compile(r"^\W|[^\w .,:?%&+/'’()$€£-]|\d{3}\W+\d{4}")
_MENU = re.compile(r"(?i)nav|menu|header")


@dataclass(frozen=True)
class _Link:
    text: str
    url: str
    lines: tuple[str, ...]
    group: int
    """Shared by the links of one list."""
    is_in_menu: bool
    kind: str
    """What the address says of the page. "here" is the landing page, and "section" a part of it."""
    step: int | None
    """Its rank among the buyer's next steps, if it is one."""
    likeness: float = 0.0

    @property
    def score(self) -> float:
        by_kind = {"category": _SELLS, "service": _SELLS, "product": _ONE_PRODUCT}.get(self.kind, 0)
        return self.likeness + _IN_MENU * self.is_in_menu + by_kind + _A_FOLDER * len(segments(self.url))


class SiteLinks:
    """The links of a page that an ad may show."""

    def __init__(self, offer: Offer) -> None:
        self._offer, self._language, self._casing = offer, offer.page.language, Casing(offer)
        topic = [k.text for k in offer.keywords if not offer.names_brand(k.text)][:_TOPIC_KEYWORDS]
        self._topic = unit(embed(topic or [offer.titles[0].lower()]).mean(axis=0, keepdims=True))[0]
        links = list(self._read(LexborHTMLParser(offer.page.html)))
        likeness = self._likeness([link.text for link in links])
        self._links = [replace(link, likeness=own) for link, own in zip(links, likeness, strict=True)]

    def sitelinks(self) -> tuple[Sitelink, ...]:
        """Choose up to six, each to a page of its own. The platforms show none unless there are two."""
        pages = [link for link in self._links if link.kind not in ("here", "section")]
        steps = sorted((k for k in pages if k.step is not None), key=lambda k: (k.step, not k.is_in_menu))
        sold = sorted((k for k in pages if k.step is None and k.kind != "company"), key=lambda k: -k.score)
        related = [link for link in sold if link.likeness >= _RELATED]
        chosen = self._distinct(steps, [], _NEXT_STEPS - 1)
        chosen = self._distinct([*related, *steps], chosen, _MOST - 1)
        chosen = self._distinct([*steps, *related], chosen, _MOST)
        sections = [k for k in self._links if k.kind == "section" and (k.step is not None or k.is_in_menu)]
        rest = [link for link in sold if link.is_in_menu or link.kind in ("category", "service")]
        chosen = self._distinct([*rest, *sections], chosen, _ENOUGH)
        found = tuple(Sitelink(link.text, link.url, link.lines) for link in chosen)
        return found if len(found) >= _FEWEST else ()

    def snippet(self) -> Snippet | None:
        """List the menu, or else the run of headings, that is most like what the page sells."""
        lists: defaultdict[int, dict[str, float]] = defaultdict(dict)
        for link in self._links:
            if link.step is None and link.kind not in ("company", "product"):
                lists[link.group][link.text] = link.likeness
        for heading in self._offer.page.headings:
            if heading.level > 1 and (text := self._fit(heading.text)) and self._step(text) is None:
                lists[-heading.level][text] = self._likeness([text])[0]
        best: list[str] = []
        best_score = 0.0
        for group, listed in lists.items():
            values = [
                text for text, likeness in listed.items() if likeness >= _LISTED and self._is_a_thing(text)
            ]
            values = list({self._offer.variant(text): text for text in values}.values())
            if len(values) >= max(MIN_VALUES, len(listed) / 2):
                values = sorted(values, key=lambda text: -listed[text])[:_MOST_VALUES]
                mean = float(np.mean([listed[text] for text in values]))
                if (
                    mean >= _LIST_MEAN
                    and (score := mean * len(values) ** 0.25 + _IN_MENU * (group > 0)) > best_score
                ):
                    best, best_score = values, score
        services, types, *_ = (*entries("snippet_headers", self._language), "", "")
        return (
            Snippet(services if self._offers_services(best) else types, tuple(best))
            if best and services
            else None
        )

    def _offers_services(self, values: Sequence[str]) -> bool:
        page = self._offer.page
        is_work = pattern("service_words", self._language).search(
            "\n".join([*self._offer.titles, page.description, *values])
        )
        is_nearby = self._language == "en" and bool(values) and nearby_odds(values).mean() > 0
        says = pattern("ships_goods", self._language).search(
            "\n".join([*page.buttons, *page.banners, page.text])
        )
        return bool(is_work or is_nearby) and not says

    def _is_a_thing(self, text: str) -> bool:
        is_sentence = pattern("not_in_lists", self._language).search(text)
        return not (is_sentence or self._offer.names_brand(text) or re.search(r"[?:$€£%]|^\d+\W", text))

    def _likeness(self, texts: Sequence[str]) -> list[float]:
        return list(map(float, embed([text.lower() for text in texts]) @ self._topic)) if texts else []

    def _distinct(self, links: Sequence[_Link], chosen: list[_Link], limit: int) -> list[_Link]:
        """Add links that differ from the chosen ones in page and in meaning."""
        chosen = list(chosen)
        for link in links:
            if len(chosen) >= limit:
                break
            if not any(self._repeats(link, other) for other in chosen):
                chosen.append(link)
        return chosen

    def _repeats(self, link: _Link, other: _Link) -> bool:
        if link.kind == other.kind == "section":
            is_same_page = link.url == other.url
        else:
            is_same_page = _page_key(link.url) == _page_key(other.url)
        if is_same_page or (link.step is not None and link.step == other.step):
            return True
        one, two = embed([link.text.lower(), other.text.lower()])
        return self._offer.variant(link.text) == self._offer.variant(other.text) or one @ two > _SAME_MEANING

    def _read(self, tree: LexborHTMLParser) -> Iterator[_Link]:
        offer = self._offer
        base = offer.page.url if _host(offer.page.url) == offer.host else offer.final_url
        here = {_page_key(base), _page_key(offer.final_url)}
        if stated := tree.css_first("base[href]"):
            base = absolute_address(stated.attributes["href"] or "", base) or base
        ids = {node.id for node in tree.css("[id]")}
        # The advertiser's own tracking goes with every click, as it does on the ads.
        kept = urlsplit(untracked(offer.final_url)).query.split("&")
        tracking = [pair for pair in urlsplit(offer.final_url).query.split("&") if pair not in kept]
        for node in islice(tree.css("a[href]:not([download], [hreflang], [data-method])"), _MAX_LINKS):
            address = absolute_address(node.attributes["href"] or "", base)
            if not address or _host(address) != offer.host or _FILE.search(urlsplit(address).path):
                continue
            section = urlsplit(address).fragment
            if _page_key(address) in here:
                kind = "section" if section and section in ids else "here"
            else:
                kind = self._kind(address)
            label, *rest = [t for part in node.text(separator="\0").split("\0") if (t := clean(part))] or [""]
            if width(whole := " ".join([label, *rest])) <= TEXT_WIDTH:
                label, rest = whole, []
            if kind and (text := self._text(label, address, kind)):
                parts = urlsplit(without_session(address))._replace(
                    fragment=section if kind == "section" else ""
                )
                try:
                    url = checked_final_url(
                        parts._replace(query="&".join(filter(None, [parts.query, *tracking]))).geturl()
                    )
                except ClickworthError:
                    continue
                yield _Link(text, url, self._lines(rest), *_position(node), kind, self._step(text))

    def _kind(self, address: str) -> str:
        """Say what a page is by its address, or nothing if no ad should lead there."""
        path = segments(address)
        is_home = not urlsplit(untracked(address)).query and all(
            names.NEUTRAL.fullmatch(part) or names.LOCALE.fullmatch(part) for part in path
        )
        if is_home or self._is_unwanted(re.sub(r"[\W_]+", " ", " ".join(path))):
            return ""
        try:
            kind = kind_of(address, self._offer.words)
        except reasons.Skip as skip:
            return "company" if skip.reason == reasons.COMPANY else ""
        return "" if kind in ("article", "list") else kind

    def _is_unwanted(self, text: str) -> bool:
        """A shop for golf carts may link to them, and a law firm to its legal services."""
        found = [
            *pattern("never_linked", self._language).findall(text),
            *pattern("never_linked", "en").findall(text),
        ]
        return any(
            not self._offer.variant(word) <= self._offer.prominent_stems or word.lower() == text.lower()
            for word in found
        )

    def _text(self, label: str, address: str, kind: str) -> str:
        """Word a link as the page does, or by its address where the page only says "Learn more"."""
        label = _DECORATION.sub("", label)
        name = names.name_key(label)
        refused = (names.UNWANTED[reason] for reason in (reasons.CART, reasons.ACCOUNT, reasons.LEGAL))
        if self._is_unwanted(label) or any(own.fullmatch(name) for own in refused):
            return ""
        if pattern("vague_links", self._language).fullmatch(label):
            slug = re.sub("[-_]", " ", "".join(segments(address)[-1:]))
            is_worded = kind not in ("here", "section") and self._offer.variant(slug) <= self._offer.stems
            label = slug if is_worded and not pattern("vague_links", self._language).fullmatch(slug) else ""
        return "" if names.name_key(label) == names.name_key(self._offer.brand) else self._fit(label)

    def _fit(self, label: str) -> str:
        if not (label and width(label) <= TEXT_WIDTH and sum(map(str.isalpha, label)) > 2):
            return ""
        is_acronym = label.isupper() and len(label) <= _LONGEST_ACRONYM and not is_english_word(label.lower())
        is_uncased = (label.isupper() or label.islower()) and not is_acronym
        text = self._casing.title(label.lower()) if is_uncased else label
        return "" if _REFUSED.search(text) else text

    def _lines(self, rest: Sequence[str]) -> tuple[str, ...]:
        """Use the description that a large menu puts under a link, if it fills two lines."""
        text = max(rest, key=len, default="")
        lines = textwrap.wrap(text, LINE_WIDTH, break_on_hyphens=False, break_long_words=False)
        fits = len(lines) == 2 and max(map(width, lines)) <= LINE_WIDTH and not re.search(r"\d", text)
        return tuple(lines) if fits and not any(_REFUSED.search(line) for line in lines) else ()

    def _step(self, text: str) -> int | None:
        steps = entries("next_steps", self._language)
        return next((rank for rank, step in enumerate(steps) if re.fullmatch(step, text.lower())), None)


def _position(node: LexborNode) -> tuple[int, bool]:
    """Give the list that a link stands in, and whether that is one of the site's menus."""
    ancestors = []
    while (parent := node.parent) is not None and parent.tag not in ("body", "-document"):
        ancestors.append(node := parent)
    marks = " ".join(f"{own.tag} {own.attrs.get('class') or ''} {own.id or ''}" for own in ancestors)
    listed = (own for own in ancestors[:5] if len(list(islice(own.iter(), MIN_VALUES))) == MIN_VALUES)
    return next(listed, node).mem_id, bool(_MENU.search(marks)) and "footer" not in marks.lower()


def _host(url: str) -> str:
    return (urlsplit(url).hostname or "").removeprefix("www.")


def _page_key(url: str) -> str:
    return re.sub(r"/index\.\w+$", "", url_key(url))
