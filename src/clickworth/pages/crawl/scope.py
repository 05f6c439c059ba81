"""Which addresses belong to a site, and one spelling for each."""

import re
from urllib.parse import urlsplit

from clickworth.pages.crawl.kinds import MAX_PARAMETERS, segments
from clickworth.pages.crawl.names import LOCALE
from clickworth.text.urls import untracked, url_key

_NO_PAGE = re.compile(
    r"\.(?:jpe?g|png|gif|webp|avif|svg|ico|pdf|docx?|xlsx?|pptx?|csv|txt|zip|gz|rar|dmg|exe|apk|mp[34]|mov|webm"
    r"|css|js|json|xml|rss|atom|oembed|ics|vcf|woff2?)$",
    re.IGNORECASE,
)
_SESSION_IN_PATH = re.compile(r";(?:j|php)?sess(?:ion)?id=[^/?]*|/\([A-Z]\(\w+\)\)", re.IGNORECASE)
_SESSION = re.compile(r"(?:sid(?==\w{6})|\w*sess(?:ion)?_?(?:id)?|oscsid|zenid|cfid|cftoken)=", re.IGNORECASE)
# Referrers, sort orders and filters: without them, the address is that of the page itself.
_VIEW = re.compile(
    r"paged?=1$|(?:ref(?==\D*$)|referrer|source|from|_pos|_sid|_ss|pr_\w+"
    r"|sort\w*|order_?by|order|dir|limit|per_?page|page_?size|display|layout|print|amp|currency|variant"
    r"|filter[^=]*|facet[^=]*|pf_\w+|attribute_\w+|colou?r|size|(?:m[ai][nx]_?)?price\w*|product_list_\w+)"
    r"(?:=|$)",
    re.IGNORECASE,
)
_SCRIPT = re.compile(r"\.(?:php|aspx?|jsp|cfm)$", re.IGNORECASE)
_INDEX = re.compile(r"/(?:index|default)\.(?:html?|php|aspx?)$", re.IGNORECASE)


def page_key(url: str) -> str:
    """Give a key that is equal for all addresses of one page."""
    return _INDEX.sub("", url_key(url))


def origin(url: str) -> str:
    """Give an address's scheme and host."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"


def without_session(url: str) -> str:
    """Take session ids and tracking parameters out of an address."""
    return _without(_SESSION, _SESSION_IN_PATH.sub("", untracked(url)))


def plain_address(url: str) -> str:
    """Without what only tracks a visitor, or sorts and filters the page."""
    plain = _without(_VIEW, without_session(url))
    path, _, query = plain.partition("?")
    # Only a script needs parameters to name a page. Elsewhere, so many are tracking or filters.
    return path if query.count("&") >= MAX_PARAMETERS and not _SCRIPT.search(path) else plain


def _without(parameters: re.Pattern[str], url: str) -> str:
    path, _, query = url.partition("?")
    kept = "&".join(pair for pair in query.split("&") if not parameters.match(pair))
    return f"{path}?{kept}" if kept else path


def is_file(url: str) -> bool:
    """Say whether an address names a download or an image, not a page."""
    return _NO_PAGE.search(urlsplit(url).path) is not None


class Scope:
    """One host and port, with or without www and TLS, and one of its language versions."""

    def __init__(self, start: str, *aliases: str) -> None:
        self.origin = origin(start)
        self._host = url_key(self.origin)
        # A preview of a site names the live one in its links and its sitemap.
        self._hosts = {self._host, *(url_key(origin(alias)) for alias in aliases if alias)}
        self._locale = _locale(start)
        self._other_locales: set[str] = set()

    def holds(self, url: str) -> bool:
        return url_key(origin(url)) == self._host

    def local(self, url: str) -> str:
        """The address as this site spells it; empty for another site's."""
        start = origin(url) if url else ""
        is_ours = start == self.origin or url_key(start) in self._hosts
        return self.origin + (url[len(start) :] or "/") if is_ours else ""

    def note_translation(self, url: str) -> None:
        if (locale := _locale(url)) and locale != self._locale:
            self._other_locales.add(locale)

    def is_translation(self, url: str) -> bool:
        """Two letters may be a subject, as in /it/, unless the site is known to use them so."""
        if not (self._locale or self._other_locales):
            return False
        locale = _locale(url)
        return locale in self._other_locales or bool(self._locale and locale and locale != self._locale)


def _locale(url: str) -> str:
    first = "".join(segments(url)[:1])
    return first if LOCALE.fullmatch(first) else ""
