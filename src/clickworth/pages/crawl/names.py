"""What sites call their pages, in addresses and titles, in the languages that campaigns know best.

A name counts only as a whole: "cart" is a cart, and "golf carts" is not.
"""

import re
import unicodedata
from functools import lru_cache

from clickworth.pages.crawl import reasons
from clickworth.text.languages import any_of, word_list

_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss", "&": " and ", "'": "", "’": ""})
_FILLERS = word_list("page_fillers")
_WORD = re.compile(r"[^\W_]+")


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """Spell a page's name without its small words, and with umlauts as addresses write them.

    >>> {name_key(name) for name in ("Terms & Conditions", "terms-and-conditions", "TermsConditions")}
    {'termsconditions'}
    """
    plain = unicodedata.normalize("NFKD", name.lower().translate(_UMLAUTS))
    parts = _WORD.findall(plain if plain.isascii() else plain.encode("ascii", "ignore").decode())
    return "".join(part for part in parts if part not in _FILLERS) or "".join(parts)


ACTIONS = any_of("page_actions")
UNWANTED = {
    reasons.CART: any_of("page_actions", "page_cart"),
    reasons.ACCOUNT: any_of("page_account"),
    reasons.LEGAL: any_of("page_legal"),
    reasons.COMPANY: any_of("page_company"),
}
# What some sites sell: these name an unwanted page only at the top of a site that does not speak of them.
AMBIGUOUS = {
    reasons.LEGAL: any_of("page_maybe_legal"),
    reasons.CART: any_of("page_maybe_cart"),
    reasons.ACCOUNT: any_of("page_maybe_account"),
    reasons.COMPANY: any_of("page_maybe_company"),
    reasons.ARCHIVE: any_of("page_maybe_calendar"),
}
ARCHIVES = any_of("page_archives")
ARTICLES = any_of("page_articles")
CATEGORIES = any_of("page_categories")
PRODUCTS = any_of("page_products")
SERVICES = any_of("page_services")
SHOPS = any_of("page_shops")
SITE_MAPS = any_of("page_site_maps")
# Pages that every site has, and whose name nobody searches for alone.
SIGNPOSTS = any_of("page_signposts")
# Folders that say nothing of what is in them.
NEUTRAL = any_of("page_neutral")
LOCALE = re.compile(
    "[a-z]{2}[-_][a-z]{2}|ar|at|au|be|bg|br|ca|ch|cn|cs|cz|da|de|dk|el|en|es|et|eu|fi|fr|gb|he|hk|hu|ie"
    "|in|it|ja|jp|ko|kr|lt|lv|mx|nb|nl|no|nz|pl|pt|ro|ru|se|sg|sk|sl|sv|th|tr|tw|ua|uk|us|vi|za|zh"
)
LEGALESE = any_of("legalese")
VARIANTS = word_list("variants")
MONTHS = word_list("months")
