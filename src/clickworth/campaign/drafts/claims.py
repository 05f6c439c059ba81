"""The claims that must stand on the page as a line makes them: figures, offers, superlatives and denials."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from clickworth.campaign.drafts.evidence import SENTENCE_BREAK, Evidence, Token, keys_of, tokenize
from clickworth.text.languages import entries, pattern, word_list
from clickworth.text.tagging import ADJECTIVE, GERUND, NOUN, word_tag

# How many tokens apart the page may have what a line puts together.
_BESIDE, _NEARBY = 4, 10
_ROUNDED_DOWN = 1.25
_QUOTED = 120


class Claims:
    """One line's claims, held against one page."""

    def __init__(self, line: str, evidence: Evidence) -> None:
        self._page, self._language = evidence, evidence.language
        self._line = line
        self.tokens = tokenize(SENTENCE_BREAK.split(line), evidence.language)

    def problems(self) -> Iterator[str]:
        """Yield what the page does not back."""
        for at, token in enumerate(self.tokens):
            if token.value is not None and token.is_content:
                yield from self._figure(at)
            elif token.key in self._keys("free"):
                yield from self._free(at)
            elif token.text in word_list("superlatives", self._language):
                yield from self._superlative(at)
            elif token.key in self._keys("credentials") and not token.is_negated:
                yield from self._credential(token)
        yield from self._promises()
        yield from self._stretched()
        yield from self._denials()

    def _keys(self, name: str) -> frozenset[str]:
        return keys_of(name, self._language)

    def _others(self, at: int) -> list[Token]:
        """The other content words of a token's clause, nearest first."""
        clause = self.tokens[at].clause
        places = (n for n, t in enumerate(self.tokens) if t.clause == clause and t.is_content and n != at)
        return [self.tokens[n] for n in sorted(places, key=lambda n: abs(n - at - 0.1))]

    def _says(self, place: int) -> str:
        passage = self._page.passage_at(place)
        return f'the page says "{passage if len(passage) <= _QUOTED else passage[:_QUOTED] + "…"}"'

    def _figure(self, at: int) -> Iterator[str]:
        token = self.tokens[at]
        places = [place for place in self._equal_figures(at) if self._measures_the_same(at, place)]
        if not places:
            yield f"the page does not give {token.text} for this"
            return
        if token.unit and self._is_discount(self.tokens, at, 2):
            if not (discounts := [n for n in places if self._is_discount(self._page.tokens, n, 3)]):
                yield f"{token.text} is no discount: {self._says(places[0])}"
            places = [place for place in discounts if not self._loses_condition(place)]
            if discounts and not places:
                yield f"it leaves out a condition: {self._says(discounts[0])}"
            yield from self._universals(at, places)
        if places and all(self._loses_bound(at, place) for place in places):
            yield f"it leaves out a condition: {self._says(places[0])}"

    def _universals(self, at: int, places: Sequence[int]) -> Iterator[str]:
        """An offer holds for everything only if the page says so."""
        keys = self._keys("universals")
        is_stretched = any(token.key in keys for token in self._around(self.tokens, at, _BESIDE + 1))
        if places and is_stretched and all(self._page.distance(k, n) > _NEARBY for k in keys for n in places):
            yield f"the offer may not hold for everything: {self._says(places[0])}"

    def _equal_figures(self, at: int) -> list[int]:
        token, page = self.tokens[at], self._page
        places = page.places.get(token.key, [])
        if token.value and (token.is_at_least or self._follows("at_least", self.tokens, at)):
            low, high = token.value, token.value * _ROUNDED_DOWN
            places = [n for n, other in enumerate(page.tokens) if other.value and low <= other.value <= high]
        # In "10-20%" and "$10-20", one sign serves both figures.
        return [n for n in places if self._unit(page.tokens, n) == self._unit(self.tokens, at)]

    def _unit(self, tokens: Sequence[Token], at: int) -> str:
        token, following = tokens[at], tokens[at + 1 : at + 2]
        if token.unit or not (token.is_hyphenated or (following and following[0].is_hyphenated)):
            return token.unit
        return tokens[at - 1].unit if token.is_hyphenated else following[0].unit

    def _measures_the_same(self, at: int, place: int) -> bool:
        """Tell "30-Year Warranty" from "30 years in business", and "500 reviews" from "500 clients"."""
        page, token, others = self._page, self.tokens[at], self._others(at)
        if page.tokens[place].is_scale and not token.is_scale:
            return False
        following = [t for t in self.tokens[at + 1 : at + 4] if t.clause == token.clause]
        if any(
            page.distance(t.key, place) > _NEARBY for t in following if t.key in self._keys("credentials")
        ):
            return False
        if following and following[0].is_content:
            beside = {t.key for t in page.tokens[max(place - 1, 0) : place + 4]}
            if following[0].key in self._keys("periods") or (token.key, token.unit) == ("100", "%"):
                return following[0].key in beside
        if token.unit not in ("", "%"):  # The 50 of "on orders over $50" is no price.
            is_threshold = self._follows("at_least", page.tokens, place)
            return (
                not is_threshold
                or any(page.distance(t.key, place) <= _BESIDE for t in others)
                or self._follows("at_least", self.tokens, at)
            )
        neighbours = [
            self.tokens[n].key == page.tokens[place + n - at].key
            for n in (at - 1, at + 1)
            if 0 <= n < len(self.tokens) and place + n - at < len(page.tokens)
        ]
        known = [other for other in others[:3] if other.key in page.places]
        return not known or any(neighbours) or any(page.distance(t.key, place) <= 2 * _NEARBY for t in known)

    def _follows(self, name: str, tokens: Sequence[Token], at: int) -> bool:
        before = " ".join(t.text for t in tokens[max(at - 4, 0) : at] if t.passage == tokens[at].passage)
        return any(match.end() == len(before) for match in pattern(name, self._language).finditer(before))

    def _loses_bound(self, at: int, place: int) -> bool:
        """Whether the line lacks the page's "up to", "from" or "a month"."""
        tokens, unit = self._page.tokens, self.tokens[at].unit
        is_range = sum(token.value is not None for token in self.tokens) > 1
        for name in ("at_most", "price_from") if unit else ("at_most",):
            if self._follows(name, tokens, place) and not pattern(name, self._language).search(self._line):
                return not (is_range and name == "price_from")
        if unit in ("", "%"):
            return False
        following = (t for t in tokens[place + 1 : place + 3] if t.passage == tokens[place].passage)
        period = next(
            (
                t.key
                for t in takewhile(lambda t: t.value is None, following)
                if t.key in self._keys("periods")
            ),
            "",
        )
        return bool(period) and all(token.key != period for token in self.tokens)

    def _around(self, tokens: Sequence[Token], at: int, reach: int) -> list[Token]:
        return [t for t in tokens[max(at - reach, 0) : at + reach + 1] if t.clause == tokens[at].clause]

    def _is_discount(self, tokens: Sequence[Token], at: int, reach: int) -> bool:
        before, after = tokens[max(at - reach - 1, 0) : at], tokens[at + 1 : at + reach]
        # "Off" points back to its figure, and no saving reaches past another figure.
        near = [
            *takewhile(lambda t: t.text != "off", reversed(before)),
            *takewhile(lambda t: not t.unit or t.is_hyphenated, after),
        ]
        return any(token.key in self._keys("discounts") for token in near)

    def _condition(self, place: int) -> list[Token] | None:
        """The words that narrow an offer, from where they start to the end of its sentence."""
        page, passage = self._page, self._page.tokens[place].passage
        start = max(place - _NEARBY, 0)
        said = [t for t in page.tokens[start : place + 2 * _NEARBY] if t.passage == passage]
        text = " ".join(token.text for token in said)
        match = pattern("conditions", self._language).search(text)
        if match and text[: match.start()].count(" ") <= said.index(page.tokens[place]) + _NEARBY:
            return tokenize([text[match.start() :]], self._language)[:_NEARBY]
        has_footnote = any(mark in page.passage_at(place).lstrip("* ") for mark in "*†")
        return [] if has_footnote or passage in page.partial else None

    def _loses_condition(self, place: int) -> bool:
        condition = self._condition(place)
        if condition is None:
            return False
        keys = {token.key for token in self.tokens}
        if amounts := {token.key for token in condition if token.unit not in ("", "%")}:
            return amounts.isdisjoint(keys)
        states_one = pattern("conditions", self._language).search(self._line)
        named = (
            {token.key for token in condition if token.is_content}
            - self._keys("free")
            - self._keys("discounts")
        )
        return not (states_one or (named & keys) - {t.key for t in self._around(self._page.tokens, place, 2)})

    def _free(self, at: int) -> Iterator[str]:
        page, token = self._page, self.tokens[at]
        places = [n for n in page.places.get(token.key, ()) if page.is_asserted(n)]
        before = self.tokens[at - 1] if at else None
        if (
            before
            and any(page.tokens[n - 1].key == before.key for n in places)
            and self._is_suffix(at, places)
        ):
            return
        if token.is_hyphenated and before:
            yield f'the page does not say "{before.text}-{token.text}"'
            return
        places = [n for n in places if not page.tokens[n].is_hyphenated]
        for thing in self._free_things(at):
            offered = [place for place in places if self._is_free(thing, place)]
            narrowed = [place for place in offered if self._condition(place) is not None]
            if not offered:
                named = " ".join(word.text for word in thing)
                yield f"the page does not offer {named or 'this'} free"
            elif narrowed and all(map(self._loses_condition, narrowed)):
                yield f"it leaves out a condition: {self._says(narrowed[0])}"
            yield from self._universals(at, offered)

    def _is_suffix(self, at: int, places: Sequence[int]) -> bool:
        """As in "gluten free", which gives nothing away."""
        key, tokens = self.tokens[at - 1].key, self._page.tokens
        is_joined = any(tokens[n].is_hyphenated and tokens[n - 1].key == key for n in places)
        return is_joined or self.tokens[at].is_hyphenated or key in self._keys("unwanted")

    def _free_things(self, at: int) -> list[list[Token]]:
        """What the line calls free: the noun phrase after the word, and a word that "and" adds to it."""
        if self._language != "en":
            return [self._others(at)[:1]]
        rest = [token for token in self.tokens[at + 1 :] if token.clause == self.tokens[at].clause]
        thing = list(takewhile(lambda token: token.is_content or token.is_hyphenated, rest))
        while thing and (thing[-1].value is not None or thing[-1].key in self._keys("vague_nouns")):
            thing.pop()
        added = rest[len(thing) :]
        return [thing, added[1:]] if thing and len(added) == 2 and added[0].text == "and" else [thing]

    def _is_free(self, thing: Sequence[Token], place: int) -> bool:
        page, tokens = self._page, self._page.tokens
        if not thing:
            return True
        if self._language != "en":
            return page.distance(thing[0].key, place) <= _BESIDE
        *kinds, head = thing
        # A "free plumbing quote" is a plumber's free quote, but "free express shipping" is not free shipping.
        implied = page.subject if head.key not in self._keys("shipping") else frozenset()
        passage, reach = tokens[place].passage, _NEARBY if implied else _BESIDE
        near = {
            t.key
            for t in tokens[max(place - reach, 0) : place + reach + 1]
            if implied or t.passage == passage
        }
        if any(token.is_content and token.key not in implied | near for token in kinds):
            return False
        after = [t for t in tokens[place + 1 : place + _NEARBY] if t.passage == passage]
        if (
            not after or not self._is_noun(after[0]) or after[0].clause != tokens[place].clause
        ):  # "Returns are free"
            before = [t for t in tokens[max(place - _NEARBY, 0) : place] if t.passage == passage]
            if any(token.key == head.key for token in before):
                return True
        phrase = list(
            takewhile(lambda t: t.text not in word_list("prepositions", "en") or t.is_hyphenated, after)
        )
        for token, following in zip(phrase, [*phrase[1:], None], strict=False):
            # In "free insurance quote", the insurance is not free.
            goes_on = following and following.clause == token.clause and self._is_noun(following)
            if token.key == head.key and (
                not goes_on or not head.is_content or head.key in self._keys("giveaways")
            ):
                return True
        return False

    def _is_noun(self, token: Token) -> bool:
        is_plain = token.is_content and token.value is None and token.key not in self._keys("vague_nouns")
        return is_plain and (
            token.key in self._keys("giveaways") or word_tag(token.text) in (NOUN, ADJECTIVE, GERUND)
        )

    def _superlative(self, at: int) -> Iterator[str]:
        page, token = self._page, self.tokens[at]
        others = [other for other in self._others(at) if other.key in page.places]
        places = [n for n in page.places.get(token.key, ()) if page.is_asserted(n)]
        if not self._follows("among", self.tokens, at):
            places = [place for place in places if not self._follows("among", page.tokens, place)]
        if not any(not others or any(page.distance(t.key, n) <= _BESIDE for t in others) for n in places):
            yield f'the page does not say "{token.text}" of this'

    def _credential(self, token: Token) -> Iterator[str]:
        if not any(map(self._page.is_asserted, self._page.places.get(token.key, ()))):
            yield f'the page does not say "{token.text}"'

    def _promises(self) -> Iterator[str]:
        for wordings in entries("promises", self._language):
            promise = re.compile(rf"(?i)\b(?:{wordings})\b")
            if (made := promise.search(self._line)) and not any(map(promise.search, self._page.passages)):
                yield f'the page does not say "{made[0].lower()}"'

    def _stretched(self) -> Iterator[str]:
        """As in "every Saturday", where the page says "most Saturdays"."""
        page = self._page
        for word, thing in pairwise(self.tokens):
            if word.key in self._keys("universals"):
                before = {page.tokens[place - 1].text: place for place in page.places.get(thing.key, ())}
                limits = before.keys() & word_list("some", self._language)
                if limits and word_list("universals", self._language).isdisjoint(before):
                    yield f"it does not hold for all: {self._says(before[min(limits)])}"

    def _denials(self) -> Iterator[str]:
        """A line may neither promise "no" what the page has, nor offer what the page only denies."""
        page = self._page
        for clause in {token.clause for token in self.tokens if token.is_negated}:
            denied = [t for t in self.tokens if t.clause == clause and t.is_negated and t.is_content]
            places = [place for token in denied for place in page.places.get(token.key, ())]
            if denied and not any(
                page.tokens[n].is_negated or self._is_free_of(page.tokens, n) for n in places
            ):
                yield f'the page does not rule out "{" ".join(token.text for token in denied)}"'
        for at, token in enumerate(self.tokens):
            is_affirmed = token.is_content and not token.is_negated and not self._is_free_of(self.tokens, at)
            places = page.places.get(token.key, []) if is_affirmed else []
            if places and all(map(self._is_refused, places)):
                yield f"the page denies it: {self._says(places[0])}"

    def _is_free_of(self, tokens: Sequence[Token], at: int) -> bool:
        near = tokens[max(at - 2, 0) : at + 2]
        return any(token.key in self._keys("free") or token.value == 0 for token in near)

    def _is_refused(self, place: int) -> bool:
        """As "tags" is in "without tags", and "diabetic" in "we do not sell diabetic socks"."""
        tokens = self._page.tokens
        before = " ".join(token.text for token in tokens[max(place - _BESIDE, 0) : place + 1])
        is_next = tokens[place - 1].text in word_list("negations", self._language)
        return tokens[place].is_negated and (
            is_next or bool(pattern("refusals", self._language).search(before))
        )
