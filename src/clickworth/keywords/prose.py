"""Keyphrases of articles and abstracts."""

import re
from collections import Counter

from clickworth.keywords.keyword import Keyword
from clickworth.pages import Page
from clickworth.text.tagging import tag
from clickworth.text.tokens import clauses


def rank_prose(page: Page, top: int) -> list[Keyword]:
    counts = Counter(
        " ".join(clause[found.start() : found.end()]).lower()
        for clause in clauses(f"{page.title}\n{page.text}", page.language)
        for found in re.finditer("[AN]{0,3}N", tag(clause, page.language))
    )
    ranked = [Keyword(text, float(count * len(text.split()))) for text, count in counts.items()]
    return sorted(ranked, key=lambda keyword: -keyword.score)[:top]
