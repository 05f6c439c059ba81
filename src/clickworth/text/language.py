"""Which language a text is in."""


def detect_language(text: str, declared: str = "") -> str:
    """An ISO 639-1 code."""
    return declared[:2].lower() or "en"
