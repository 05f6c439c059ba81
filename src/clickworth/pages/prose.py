"""Plain text and Markdown as a Page."""

from clickworth.errors import ClickworthError
from clickworth.pages.page import Page
from clickworth.text.language import detect_language


def parse_text(text: str, id: str = "") -> Page:
    lines = [" ".join(line.split()) for line in text.splitlines() if line.strip()]
    if not lines:
        raise ClickworthError(f"{id or 'The page'} has no text.")
    return Page(id, "\n".join(lines), detect_language(text), is_html=False)
