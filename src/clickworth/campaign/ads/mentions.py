"""How the page itself words a keyword. People may search for anything; an ad says only what the page does."""

import re
from collections import Counter, defaultdict
from itertools import chain

from clickworth.campaign.ads.phrasing import CLAIM, NEGATION, SELLING_POINT
from clickworth.campaign.offers.offer import Offer
from clickworth.text.phrases import linking_words, words
from clickworth.text.tagging import ADJECTIVE, NOUN, NUMBER, word_tag
from clickworth.text.tokens import clauses

_MOST_CHARACTERS = 30_000
_CHANGES_THE_SENSE = frozenset(["a", "an", "and", "from", "on", "the", "to"])
_DENIED = re.compile(r"(?i)(?:\b(?:not|never|cannot|nicht|keine?|não)|n['’]t)\b[^.!?\n]*")
_ELIDED = re.compile(r"(?i)\b([dl]|dell|all) (?=[aeiouhéèêî])")
_SEARCHERS_WORDS = re.compile(r"\b(?:near me|vs|reviews?|alternatives?)\b")


class Mentions:
    def __init__(self, offer: Offer) -> None:
        page = offer.page
        self._offer, self._language = offer, page.language
        self._summary = clauses(_DENIED.sub("", "\n".join([*offer.titles, page.description])), page.language)
        said = [*self._summary, *clauses(_DENIED.sub("", page.text[:_MOST_CHARACTERS]), page.language)]
        self._clauses = [clause for clause in said if not NEGATION.search(" ".join(clause))]
        self._stems = {word: offer.variant(word) for word in set(chain.from_iterable(said))}
        self._holding: defaultdict[str, set[int]] = defaultdict(set)
        for number, clause in enumerate(self._clauses):
            for stem in self._stems_of(clause):
                self._holding[stem].add(number)

    def quoted(self, keyword: str) -> str | None:
        """The page's commonest whole phrase with just these words: "Electricians in San Jose"."""
        wanted = self._offer.variant(keyword)
        if CLAIM.search(keyword) or SELLING_POINT.search(keyword):
            # Further down a page, a promise may be a rival's, or hold for one plan only.
            searched = self._summary
        else:
            searched = [self._clauses[number] for number in sorted(self._clauses_with(wanted))]
        spans = (span for clause in searched for span in self._spans(clause, wanted))
        # "account" has the stem of "accountants", and is another thing.
        found = Counter(span for span in spans if self._singulars(span) == self._singulars(keyword))
        if not found:
            return None
        span = found.most_common(1)[0][0]
        return _ELIDED.sub(r"\1'", span) if self._language in ("fr", "it") else span

    def supports(self, keyword: str) -> bool:
        """It promises nothing, and what it adds to the page's subject is said of that subject on the page."""
        if CLAIM.search(keyword) or SELLING_POINT.search(keyword) or _SEARCHERS_WORDS.search(keyword):
            return False
        offer = self._offer
        if all(keyword != own.text for own in offer.keywords):  # an export's words may come in any order
            return False
        stems = offer.variant(keyword) - offer.variant(offer.brand)
        if offer.names_brand(keyword):
            return any(stems == offer.variant(other.text) for other in offer.keywords) and bool(
                self._clauses_with(stems)
            )
        added = stems - offer.prominent_stems
        return any(self._clauses_with(added | {stem}) for stem in stems - added or stems)

    def _singulars(self, phrase: str) -> set[str]:
        return {
            word.rstrip("sx").rstrip("e")
            for word in words(phrase)
            if word not in linking_words(self._language)
        }

    def _stems_of(self, clause: list[str]) -> frozenset[str]:
        return frozenset().union(*map(self._stems.__getitem__, clause))

    def _clauses_with(self, stems: frozenset[str]) -> set[int]:
        return set.intersection(*(self._holding[stem] for stem in stems)) if stems else set()

    def _spans(self, clause: list[str], wanted: frozenset[str]) -> list[str]:
        spans = []
        for start in (
            i for i, word in enumerate(clause) if self._stems[word] and self._stems[word] <= wanted
        ):
            end = start + 1
            while end < len(clause) and self._stems[clause[end]] <= wanted - self._stems_of(
                clause[start:end]
            ):
                end += 1
            while clause[end - 1].lower() in linking_words(self._language):
                end -= 1
            # "individual health" in "individual health insurance" is half a name.
            runs_on = end < len(clause) and word_tag(clause[end], self._language) in (NOUN, ADJECTIVE, NUMBER)
            is_plain = _CHANGES_THE_SENSE.isdisjoint(word.lower() for word in clause[start:end])
            if self._stems_of(clause[start:end]) == wanted and is_plain and not runs_on:
                spans.append(" ".join(clause[start:end]))
        return spans
