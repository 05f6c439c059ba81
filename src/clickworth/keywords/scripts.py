"""Languages that are written without spaces, for which no method has words to rank."""

from clickworth.errors import ClickworthError
from clickworth.pages import Page

_WITHOUT_SPACES = {
    "zh": "Chinese",
    "ja": "Japanese",
    "th": "Thai",
    "km": "Khmer",
    "lo": "Lao",
    "my": "Burmese",
}


def require_spaces(page: Page) -> None:
    if page.language in _WITHOUT_SPACES:
        raise ClickworthError(
            f"{page.id or 'The page'} is in {_WITHOUT_SPACES[page.language]}, which clickworth cannot split "
            "into words. Use a version of the page in another language."
        )
