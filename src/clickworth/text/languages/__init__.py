"""Word lists as data: a TOML file for each language, named by its ISO 639-1 code.

A list is one text with spaces between its words, or an array if its entries are phrases or patterns.

| List | Holds |
|---|---|
| `buying_modifiers` | Words that buyers add to a search without changing what they want |
| `colours_and_sizes` | Colours, sizes and the like, which choose among the variants of a product |
| `common` | The commonest words of running text, by which the language is recognised |
| `near_me` | What searchers add to find a thing nearby, the usual one first |
| `before_places`, `before_origins`, `after_street_names` | What marks a place, an origin or a street |
| `serves_*`, `ships_goods`, `for_travellers` | Patterns for whom a business serves |
| `next_steps`, `never_linked`, `vague_links` | Patterns for links that a sitelink prefers, avoids, rewords |
| `snippet_headers` | The platforms' own; those for services and for types come first |
| `service_words`, `not_in_lists` | Patterns that mark a service, and a text that names no thing for sale |
| `not_*`, `maybe_*`, `wants_*`, `about_*` | Negative keywords by kind: see `trade_negatives.py` |
| `never_buyers` | Negatives that hold even if a page uses the word |
| `any_trade`, `vague_alone` | Words of no one trade; words that name a trade only with another |
| `page_*` | Patterns for what sites call each kind of page, as `pages.crawl.names` spells them |
| `legalese`, `cookie_notices`, `rights_reserved`, `controls` | Patterns for small print and buttons |
| `variants`, `months` | Words by which the pages of one product, or of one calendar, differ |
| `linking` | Words that ad platforms add, drop or swap when they match close variants |
| `stop` | Words with grammar and no subject. Those that people shop with ("best", "free", "new") stay out |
| `numbers`, `negations`, `prepositions` | Numbers from one up; words that deny; what ends a noun phrase |
| `free`, `discounts`, `periods` | Words for "free" and for a saving; what a price is counted by |
| `some`, `self_service` | Words that hold a claim to a part; patterns of calls that need no salesperson |
| `giveaways`, `shipping`, `vague_nouns` | What is often free; nouns that add nothing to the one before |
| `claimless` | Words that an ad may add to its page's, as they promise nothing |
| `superlatives`, `credentials` | Claims that an ad may make only if its page does |
| `promises` | Patterns for such claims of several words. An entry lists the wordings of one |
| `universals`, `unwanted` | Words that stretch an offer to everything; what a thing can be "free" of |
| `search_words`, `comparing`, `not_buying` | What searchers add to an offer; patterns for their other aims |
| `to_learn`, `to_compare` | Patterns for searches with those aims |
| `synonyms` | Groups of words that make the same claim |
| `at_least`, `at_most`, `price_from` | Patterns that bound the figure after them, the plainest first |
| `conditions`, `restricting`, `among` | Patterns that narrow an offer, the next line, and a superlative |
| `imperatives`, `loose_ends`, `leaning_back` | How a pitch starts; what no quote ends on, or starts with |
| `furniture`, `testimony`, `caveats` | Patterns of a site's machinery, a reviewer's story, a warning |
| `intents` | Patterns of buyers' words, of which a search has at most one |
| `calls`, `shop_calls` | Calls to action, best first, as `PATTERN => CALL`, for pages with the pattern |
| `calling`, `shop_signs`, `searchers_words` | How calls start; signs of a shop; words kept from headlines |
| `ad_categories`, `restricted_trades` | An IAB category's code and words; the most blocked of them |
| `refusals`, `disowning` | Patterns by which a sentence turns something away, or is not about its own offer |
"""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

_FOLDER = Path(__file__).parent
LANGUAGES = tuple(
    sorted((file.stem for file in _FOLDER.glob("*.toml")), key=lambda code: (code != "en", code))
)
"""The codes that have a file, English first."""
_LIBRARY_CODES = {"no": "nb", "nn": "nb"}


@cache
def _lists(language: str) -> dict[str, Any]:
    return tomllib.loads((_FOLDER / f"{language}.toml").read_text("utf-8")) if language in LANGUAGES else {}


def entries(name: str, language: str) -> tuple[str, ...]:
    """Give one list of one language, in order. It is empty if the language has none.

    >>> entries("linking", "nl")[:3]
    ('de', 'het', 'een')
    """
    found = _lists(language).get(name, ())
    return tuple(found.split() if isinstance(found, str) else found)


@cache
def word_list(name: str, language: str | None = None) -> frozenset[str]:
    """Give one list as a set: that of one language, or else those of all languages together."""
    return frozenset(
        entry for code in ([language] if language else LANGUAGES) for entry in entries(name, code)
    )


@cache
def pattern(name: str, language: str) -> re.Pattern[str]:
    """Give one list as a pattern for any of its entries, as whole words in any case.

    >>> pattern("at_most", "de").search("Bis zu 40% sparen")[0]
    'Bis zu'
    """
    return re.compile(rf"(?<!\w)(?:{'|'.join(entries(name, language)) or '(?!)'})(?:(?!\w)|(?<=\W))", re.I)


def any_of(*names: str) -> re.Pattern[str]:
    """Compile lists of patterns, in all languages, into one.

    >>> bool(any_of("page_cart").fullmatch("warenkorb"))
    True
    """
    return re.compile(
        "|".join(entry for name in names for code in LANGUAGES for entry in entries(name, code))
    )


@cache
def stop_words(language: str) -> frozenset[str]:
    """Give the stop words in lower case: our own list, else that of `stop-words`, else none."""
    if own := word_list("stop", language):
        return own
    from stop_words import safe_get_stop_words

    return frozenset(word.lower() for word in safe_get_stop_words(_LIBRARY_CODES.get(language, language)))
