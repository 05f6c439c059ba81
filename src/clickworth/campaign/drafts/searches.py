"""Whether a keyword is a whole search that a buyer of the page's offer would type."""

import re
from functools import cached_property
from itertools import permutations

from clickworth.campaign.drafts.evidence import Evidence, Token, keys_of, tokenize
from clickworth.campaign.offers.offer import Offer
from clickworth.platforms.limits import keyword_problem
from clickworth.tables.write import FORMULA_START
from clickworth.text.frequencies import word_frequencies
from clickworth.text.languages import pattern, word_list
from clickworth.text.phrases import linking_words, words
from clickworth.text.tagging import ADJECTIVE, ADVERB, GERUND, NOUN, PARTICIPLE, is_english_word, word_tag
from clickworth.text.vectors import Vectors, embed

_BROAD = 4e-6
"""A lone word that makes up more of running text than this has many meanings."""
_TRADE = re.compile(r"...(?:er|or|ist|ian|ney|nt)s?$")
_ON_THE_OFFER = 0.3
_LEADING = 3


def _says_a_word_twice(keyword: str) -> bool:
    """As "moving movers" and "security cybersecurity" do."""
    roots = [re.sub("(?:ing|ers?|ists?|y)$", "", word) for word in words(keyword)]
    return any(a == b or (min(len(a), len(b)) > 4 and b.endswith(a)) for a, b in permutations(roots, 2))


class Searches:
    """The checks on keywords, set to one page."""

    def __init__(self, offer: Offer, evidence: Evidence) -> None:
        self._offer, self._page, self._language = offer, evidence, offer.page.language

    def problem(self, keyword: str) -> str | None:
        """Say why a keyword should not be bid on, if it should not."""
        if re.match(FORMULA_START, keyword):
            return "a spreadsheet would run it as a formula"
        if problem := keyword_problem(keyword):
            return problem
        offer, tokens = self._offer, tokenize([keyword], self._language)
        if not offer.refused_stems.isdisjoint(offer.variant(keyword)):
            return "the page says that it does not offer this"
        if any(self._is_foreign(cue) for cue in pattern("not_buying", self._language).findall(keyword)):
            return "people who search for this are not buying"
        if offer.rival_in(keyword) and not pattern("comparing", self._language).search(keyword):
            return "people who search for this want a rival"
        if self._is_fragment(keyword, tokens):
            return "it is a fragment of a longer phrase"
        if len(pattern("intents", self._language).findall(keyword)) > 1 or _says_a_word_twice(keyword):
            return "nobody words a search like this"
        if offer.names_brand(keyword):
            return None
        named = [t for t in tokens if t.is_content and t.key not in keys_of("search_words", self._language)]
        if not named or (len(words(keyword)) == 1 and self._is_broad(keyword)):
            return "it is too broad"
        if tokens[0].key in keys_of("free", self._language) and not self._is_given_away(named[-1], tokens):
            return "the page does not offer this free"
        return "it is not what the page offers" if self._is_off_the_offer(keyword, named) else None

    def _is_foreign(self, phrase: str) -> bool:
        """A claims adjuster may bid on "claims", and a job board on "jobs"."""
        return not self._offer.variant(phrase) <= self._offer.variant(" ".join(self._offer.titles))

    def _is_given_away(self, thing: Token, tokens: list[Token]) -> bool:
        """A free quote for pet insurance is no free pet insurance."""
        page, free = self._page, keys_of("free", self._language)
        extras = keys_of("giveaways", self._language) - {token.key for token in tokens}
        for place in (n for key in free for n in page.places.get(key, ())):
            near = page.tokens[max(place - _LEADING, 0) : place + _LEADING + 2]
            keys = {token.key for token in near if token.passage == page.tokens[place].passage}
            if thing.key in keys and keys.isdisjoint(extras):
                return True
        return False

    def _is_broad(self, word: str) -> bool:
        """Not a trade such as "plumber", nor a rare word that can mean only one thing."""
        is_trade = self._language == "en" and _TRADE.search(word) and word in self._page.passages[0].lower()
        return word_frequencies(self._language).get(word, 0) > _BROAD and not is_trade

    def _is_fragment(self, keyword: str, tokens: list[Token]) -> bool:
        parts, linking = keyword.split(), linking_words(self._language) - {"a", "s", "on", "in", "at"}
        if self._offer.names_brand(parts[-1]) or self._offer.is_brand(keyword):
            return False
        if parts[-1] in linking or parts[0] in word_list("linking", self._language) & {"and", "of", "with"}:
            return True
        if self._language != "en" or tokens[-1].key in keys_of("search_words", "en"):
            return False
        # "extra thick yoga", where the page only ever says "extra thick yoga mat".
        said, keys = self._page.tokens, [token.key for token in tokens[-2:]]
        ends = [
            n for n in self._page.places.get(keys[-1], ()) if len(keys) > 1 and said[n - 1].key == keys[0]
        ]
        if not ends or not all(map(self._goes_on, ends)) or tokens[-1].text.endswith(("s", "ing")):
            return False
        describes = word_tag(tokens[-1].text) in (ADJECTIVE, PARTICIPLE, ADVERB)
        everywhere = self._page.places[keys[-1]]
        is_modifier = len(everywhere) > 2 and sum(map(self._goes_on, everywhere)) > 0.75 * len(everywhere)
        return is_english_word(tokens[-1].text) and (describes or is_modifier)

    def _goes_on(self, place: int) -> bool:
        """Whether a noun follows that says what the thing is: "mat" does, and "service" does not."""
        token, *after = self._page.tokens[place : place + 2]
        if not after or after[0].clause != token.clause or after[0].value is not None:
            return False
        is_vague = after[0].key in keys_of("search_words", "en") | keys_of("vague_nouns", "en")
        return after[0].is_content and not is_vague and word_tag(after[0].text) in (NOUN, GERUND)

    @cached_property
    def _subject(self) -> Vectors:
        offer = self._offer
        leading = (keyword.text for keyword in offer.keywords[:_LEADING])
        return embed([text.lower() for text in (*offer.titles, offer.page.description, *leading) if text])

    def _is_off_the_offer(self, keyword: str, named: list[Token]) -> bool:
        if any(token.key in self._page.subject for token in named):
            return False
        if all(token.key in self._page.places for token in named):
            return False
        return bool((self._subject @ embed([keyword])[0]).max(initial=0) < _ON_THE_OFFER)
