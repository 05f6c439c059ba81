"""Why a page of a site is left out."""

from dataclasses import dataclass

ROBOTS = "forbidden by robots.txt"
NOINDEX = "marked noindex"
LEGAL = "legal page"
ACCOUNT = "login or account"
CART = "cart or action"
COMPANY = "company or help page"
ARTICLE = "article"
ARCHIVE = "archive or search"
LIST = "further page of a list"
TRAP = "calendar or endless addresses"
BARREN = "like many that gave nothing new"
DUPLICATE = "duplicate"
FOREIGN = "other language or country"
OFF_SITE = "leads off the site"
UNREADABLE = "unreadable"


@dataclass(frozen=True)
class Skipped:
    """A page that the crawl left out, and why."""

    url: str
    reason: str
    """One of a few short labels, by which pages can be counted."""
    detail: str = ""
    """The page that it repeats, or what went wrong."""


class Skip(Exception):
    """Raised to leave a page out of the crawl."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason, detail)
        self.reason, self.detail = reason, detail
