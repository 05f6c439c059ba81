"""Whose page it is."""

import re
import unicodedata
from collections import Counter
from urllib.parse import urlsplit

from clickworth.pages import Page

TITLE_BREAK = re.compile(r"\s*[|•·»›]\s*|\s+[-–—/~]+\s+|\s*::?\s+|\s*[–—]\s*")
_MAX_WORDS = 5
_MARKS = re.compile("[®™©℠]")
_LEGAL_FORM = re.compile(r"[\s,]+(inc|llc|llp|ltd|limited|plc|pty ltd|gmbh|ag|s\.?[al]|b\.?v)\.?$", re.I)
_STOREFRONT = re.compile(
    r"^(welcome to|official)\s+|[\s,]+\(?((official )(web ?site|site|store)|online store|home ?page"
    r"|US|USA|UK|EU|AU|CA|united states|united kingdom)\)?$",
    re.I,
)
# Labels that come before a country's code, as in example.co.uk.
_REGISTRY_LABELS = frozenset(["ac", "co", "com", "edu", "gov", "net", "org"])
# Hosts that give each customer a subdomain.
_SITE_BUILDERS = frozenset(["blogspot", "myshopify", "squarespace", "weebly", "wixsite", "wordpress"])
# What firms put around their name when the plain domain is taken.
_DOMAIN_PADDING = re.compile(
    r"^(get|try|use|join|go|my|the|shop|hello|weare)|(hq|apps?|inc|online|shop|store|usa?)$"
)
_NOT_A_NAME = frozenset(["home", "homepage", "shop", "store", "website", "blog", "default", "mysite", "www"])


def find_brand(page: Page) -> str:
    """The advertiser's own name as the page writes it, or "" if unsure. A shop's page has the shop's name."""
    label = domain_label(page.url)
    declared = _names(page.site_name)
    titled = _names(page.title)
    if not label:
        return declared[0] if declared else _signature(page, titled)
    bare = _DOMAIN_PADDING.sub("", label)
    spellings = [label, bare] if len(bare) > 2 else [label]
    for name in declared + titled[::-1]:
        if _letters(name) in spellings and not _is_address(name) and not name.islower():
            return name
    for name in declared:
        if _resembles(name, label) and not _is_address(name) and not name.islower():
            return name
    for spelling in spellings:
        if name := _spelt_out(page, spelling):
            return name
    signed = titled[::-1] if len(titled) > 1 else []
    return next((name for name in declared + signed if _resembles(name, label)), "".join(declared[:1]))


def domain_label(url: str) -> str:
    """The letters of the part of the host that its owner chose: "example" in shop.example.co.uk."""
    try:
        *labels, ending = (urlsplit(url).hostname or "").split(".")
    except ValueError:
        return ""
    if ending.isdigit():
        return ""
    if len(labels) > 1 and labels[-1] in _REGISTRY_LABELS | _SITE_BUILDERS and labels[-2] != "www":
        labels.pop()
    return _letters(labels[-1]) if labels else ""


def _letters(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text.casefold().replace("&", "and"))
    return "".join(filter(str.isalnum, plain))


def _is_address(name: str) -> bool:
    return re.search(r"\w\.[a-z]{2,}$", name) is not None


def _names(text: str) -> list[str]:
    """The parts of a title that are short enough to be a name."""
    parts = TITLE_BREAK.split(_MARKS.sub("", text))
    names = (_LEGAL_FORM.sub("", _STOREFRONT.sub("", part.strip())).removeprefix("www.") for part in parts)
    return [
        n for n in names if _letters(n) and len(n.split()) <= _MAX_WORDS and _letters(n) not in _NOT_A_NAME
    ]


def _resembles(name: str, label: str) -> bool:
    """Whether one starts like the other, or the domain abbreviates the name."""
    letters = _letters(name).removeprefix("the")
    label = label.removeprefix("the")
    initials = "".join(word[0] for word in name.split() if word[0].isupper()).lower()
    return len(letters) > 1 and (
        letters.startswith(label) or label.startswith(letters) or (len(initials) > 1 and label == initials)
    )


def _spelt_out(page: Page, letters: str) -> str:
    """The commonest way in which the page writes these letters as a name."""
    text = "\n".join([page.site_name, page.title, page.description, page.text])
    pattern = "[ '’&.+-]{0,3}".join(map(re.escape, letters))
    found = Counter(
        match[0]
        for match in re.finditer(rf"{pattern}(?!\w)", text, re.I)
        if not text[match.start() - 1 : match.start()].isalnum()
    )
    names = Counter({name: count for name, count in found.items() if not name.islower()})
    # A domain such as runningshoes.com names what is sold, and prose writes that in lower case.
    if not names or sum(count for name, count in found.items() if " " in name and name.islower()) > 1:
        return ""
    return names.most_common(1)[0][0]


def _signature(page: Page, titled: list[str]) -> str:
    """With no address to check against: the end of the title, if the page bears it out as a name."""
    if (
        len(TITLE_BREAK.split(page.title)) < 2
        or not titled
        or titled[-1] not in page.title[-len(titled[-1]) - 12 :]
    ):
        return ""
    name = titled[-1]
    prose = f"{page.description}\n{page.text}"
    is_maker = any(product.brand == name for product in page.products)
    return name if is_maker or (name in prose and name.lower() not in prose) else ""
