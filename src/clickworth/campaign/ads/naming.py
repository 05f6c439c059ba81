"""Keywords as headlines. People may search for anything, but an ad says only what its page does."""

import re
from collections import Counter

from clickworth.campaign.drafts.checker import Checker
from clickworth.campaign.drafts.evidence import Token, tokenize
from clickworth.text.languages import pattern
from clickworth.text.phrases import linking_words
from clickworth.text.tagging import NOUN, is_english_word, word_tag

_CHANGES_THE_SENSE = frozenset(["a", "an", "and", "from", "on", "the", "to", "by", "at"])
_ELIDED = re.compile(r"(?i)\b([dl]|dell|all) (?=[aeiouhéèêî])")
_LONGEST_PLACE = 3


class Naming:
    """Words one page's keywords."""

    def __init__(self, checker: Checker) -> None:
        self._checker, self._offer, self._page = checker, checker.offer, checker.evidence
        self._text = "\n".join(self._page.passages)

    def title(self, keyword: str) -> str:
        """Word a keyword as the page does: "electrician san jose" as "Electricians in San Jose"."""
        return self._checker.casing.title(self._quoted(keyword) or self._with_place(keyword))

    def headline(self, keyword: str, *, is_vouched_for: bool = False) -> str | None:
        """Make a headline of a keyword, unless it would claim more than the page or the advertiser does."""
        language = self._page.language
        plain = " ".join(pattern("searchers_words", language).sub("", keyword).split())
        if not plain or (" " not in plain and " " in keyword and not self._offer.is_brand(plain)):
            return None
        # Only English keywords are worded well enough to stand without a quote.
        if not (language == "en" or is_vouched_for or self._quoted(plain)):
            return None
        text = self.title(plain)
        is_allowed = is_vouched_for or self._adds_only_a_name(plain)
        check = self._checker.broken_rule if is_allowed else self._checker.problem
        return None if check(text, "headline") else text

    def _adds_only_a_name(self, keyword: str) -> bool:
        """The page says all but the everyday name at the end, as in "termite exterminator"."""
        *kinds, head = tokenize([keyword], self._page.language)
        return (
            head.key not in self._page.places
            and word_tag(head.text) == NOUN
            and all(t.key in self._page.subject for t in kinds)
        )

    def _quoted(self, keyword: str) -> str | None:
        """The page's commonest run of just these words."""
        page, linking = self._page, linking_words(self._page.language)
        asked = [token for token in tokenize([keyword], page.language) if token.text not in linking]
        wanted = {token.key for token in asked}
        starts = sorted(place for key in wanted for place in page.places.get(key, ()))
        runs = filter(None, (self._run(start, wanted) for start in starts))
        # "account" has the stem of "accountants", and is another thing.
        spelt = {_singular(token.text) for token in asked}
        # Nor may "percale sheets" become one sheet.
        plurals = {t.text for t in asked[-1:] if page.language == "en" and t.text.endswith("s")}
        found = Counter(
            self._written(run)
            for run in runs
            if {_singular(t.text) for t in run if t.text not in linking} == spelt
            and plurals <= {t.text for t in run}
        )
        return next((text for text, _ in found.most_common() if text), None)

    def _run(self, start: int, wanted: set[str]) -> list[Token]:
        tokens, linking = self._page.tokens, linking_words(self._page.language) - _CHANGES_THE_SENSE
        left, run = set(wanted), []
        for token in tokens[start : start + 2 * len(wanted)]:
            is_apart = token.clause != tokens[start].clause and len(token.text) != 2  # "Austin, TX"
            if is_apart or token.is_negated or not (token.key in left or token.text in linking):
                return []
            run.append(token)
            left.discard(token.key)
            if not left:
                return run
        return []

    def _written(self, run: list[Token]) -> str:
        """With the page's hyphens and apostrophes, in lower case."""
        spelling = r"(?i)" + r"[\s,'’&-]{0,3}".join(
            re.escape(token.text).replace("'", "['’]") for token in run
        )
        found = re.search(spelling, self._page.passages[run[0].passage])
        return found[0].lower() if found else ""

    def _with_place(self, keyword: str) -> str:
        """Put "in" before a place that ends a keyword, and a comma before its state."""
        parts = keyword.split()
        for start in range(max(len(parts) - _LONGEST_PLACE, 1), len(parts)):
            place = ",? ".join(map(re.escape, parts[start:]))
            found = re.search(rf"\b(?:[Ii]n|[Ss]erving|[Aa]cross|near) (?=[A-Z])((?i:{place}))\b", self._text)
            is_a_name = not all(map(is_english_word, parts[start:])) or len(parts) - start > 1
            if (
                found
                and is_a_name
                and self._page.language == "en"
                and parts[start - 1] not in linking_words("en")
            ):
                return f"{' '.join(parts[:start])} in {found[1].lower()}"
        return _ELIDED.sub(r"\1'", keyword) if self._page.language in ("fr", "it") else keyword


def _singular(word: str) -> str:
    return word.replace("'", "").rstrip("sx").rstrip("e")
