"""One page's keywords, by any method."""

from collections.abc import Iterable

from clickworth.keywords.exclusions import excluder
from clickworth.keywords.keyword import Keyword, locate
from clickworth.keywords.prose import rank_prose
from clickworth.pages import Page, PageInput, read_page


def extract_keywords(
    source: PageInput,
    *,
    top: int = 20,
    method: str = "default",
    exclude: str | Iterable[str] = (),
    expand: bool = False,
) -> list[Keyword]:
    """The page's best keywords, best first."""
    page = read_page(source)
    is_excluded = excluder(exclude, page.language)
    wanted = top
    while True:
        ranked = _rank(page, wanted, method, expand)
        kept = [keyword for keyword in ranked if not is_excluded(keyword.text)]
        if len(kept) >= top or len(ranked) < wanted:
            return locate(kept[:top], page)
        wanted *= 4


def _rank(page: Page, top: int, method: str, expand: bool) -> list[Keyword]:
    if method == "landing" or (method == "default" and page.is_html):
        try:
            from clickworth.keywords.landing import rank_landing
        except ImportError:
            return rank_prose(page, top)
        return rank_landing(page, top, expand=expand)
    return rank_prose(page, top)
