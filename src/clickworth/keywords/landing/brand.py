"""Whose page it is."""

import re
from collections import Counter
from urllib.parse import urlsplit

from clickworth.pages import Page
from clickworth.text.names import TITLE_BREAK, squashed, without_legal_form

_MAX_WORDS = 5
_MARKS = re.compile("Â?[®™©℠]")
_STOREFRONT = re.compile(
    r"^(welcome to|official) |[ ,]+\(?(official (web ?site|site|store)|online store|home ?page"
    r"|(?-i:US|UK|EU|AU|CA)|united states|united kingdom)\)?$",
    re.I,
)
# Labels that the site's owner did not choose: example.co.uk, marion.in.gov, example.myshopify.com.
_NOT_CHOSEN = re.compile(
    r"[a-z]{2}|com|edu|gov|net|org|blogspot|myshopify|squarespace|weebly|wixsite|wordpress"
)
_SECTIONS = frozenset(["www", "shop", "store", "m"])
# What firms put around their name when the plain domain is taken.
_PADDING = re.compile(
    r"^(get|try|use|join|go|my|the|shop|hello|weare)|(hq|apps?|inc|online|shop|store|usa?)$"
)
_BETWEEN = "[ '’&.+-]{0,3}"
_NOT_A_NAME = frozenset(["", "home", "homepage", "shop", "store", "website", "blog", "default", "mysite"])


def find_brand(page: Page) -> str:
    """The advertiser's own name as the page writes it, or "" if unsure. A shop's page has the shop's name."""
    label, declared = domain_label(page.url), _names(page.site_name)
    titled = _names(page.title)[::-1]
    if not label:
        return declared[0] if declared else _signature(page)
    bare = _PADDING.sub("", label)
    spellings = [label, bare] if len(bare) > 2 else [label]
    names = [name for name in declared + titled if not name.islower() and not _is_address(name)]
    exact = (name for name in names if squashed(name) in spellings)
    close = (name for name in names if name in declared and _resembles(name, spellings))
    signed = (name for name in declared + titled[: len(titled) - 1] if _resembles(name, spellings))
    return (
        next(exact, "")
        or _without_tagline(next(close, ""), label)
        or _spelt_out(page, spellings)
        or next(signed, "")
        or next(iter(declared), "")
        or _start_of_domain(page, label)
    )


def domain_label(url: str) -> str:
    """The letters of the part of the host that its owner chose: "example" in shop.example.co.uk."""
    try:
        *labels, ending = (urlsplit(url).hostname or "").split(".")
    except ValueError:
        return ""
    if ending.isdigit() or not labels:
        return ""
    if len(labels) > 1 and _NOT_CHOSEN.fullmatch(labels[-1]) and labels[-2] not in _SECTIONS:
        labels.pop()
    return squashed(labels[-1])


def _is_address(name: str) -> bool:
    return re.search(r"\w\.[a-z]{2,}$", name) is not None


def _names(text: str) -> list[str]:
    """The parts of a title that are short enough to be a name."""
    parts = (part.split() for part in TITLE_BREAK.split(_MARKS.sub("", text)))
    short = (" ".join(words) for words in parts if len(words) <= 2 * _MAX_WORDS)
    names = (without_legal_form(_STOREFRONT.sub("", part)).removeprefix("www.") for part in short)
    return [name for name in names if len(name.split()) <= _MAX_WORDS and squashed(name) not in _NOT_A_NAME]


def _resembles(name: str, spellings: list[str]) -> bool:
    """Whether one starts like the other, or the domain abbreviates the name."""
    letters = squashed(name).removeprefix("the")
    initials = "".join(word[0] for word in name.split() if word[0].isupper()).lower()
    return len(letters) > 1 and any(
        letters.startswith(label) or label.startswith(letters) or label == initials for label in spellings
    )


def _without_tagline(name: str, label: str) -> str:
    """A long name is cut where the domain ends: "Oakline Custom Standing Desks" at oakline.com."""
    words = name.split()
    starts = (" ".join(words[:count]) for count in range(1, len(words) - 1))
    return next((start for start in starts if squashed(start) == label and len(words) > 3), name)


def _spelt_out(page: Page, spellings: list[str]) -> str:
    """The commonest way in which the page writes the domain as a name."""
    text = "\n".join([page.site_name, page.title, page.description, page.text])
    ending = re.escape((urlsplit(page.url).hostname or "").rpartition(".")[2])
    for letters in spellings:
        pattern = _BETWEEN.join(map(re.escape, letters)).replace(_BETWEEN.join("and"), "(?:and|&)")
        found = [
            match
            for match in re.finditer(rf"({pattern})(\.{ending}| (?-i:{ending.upper()}))?(?!\w)", text, re.I)
            if not text[match.start() - 1 : match.start()].isalnum()
        ]
        # Prose writes what is sold in lower case, and a domain may name just that: headphones.com.
        is_plain_word = sum(match[0].islower() and not match[2] for match in found) > max(1, len(found) / 4)
        names = Counter(m[1] for m in found if not is_plain_word and m[1].split()[-1][0].isupper())
        names = names or Counter(m[1] for m in found if not is_plain_word and m[1][1:] != m[1][1:].lower())
        names = names or Counter(match[0] for match in found if match[2] and ending != "edu")
        # Cut out of a longer domain, the letters may be any word: it takes more than one mention.
        if names and (letters == spellings[0] or len(found) > 1 or found[0][0] not in page.title):
            return names.most_common(1)[0][0]
    return ""


def _start_of_domain(page: Page, label: str) -> str:
    """The title's last word, if the domain starts with it: "Dota 2 on Steam" at steampowered.com."""
    word = "".join(re.findall(r"(?:[|–—-]| on| at| by) (\w+)\W?$", _MARKS.sub("", page.title)))
    return word if len(word) > 2 and label.startswith(word.lower()) and word.lower() not in page.text else ""


def _signature(page: Page) -> str:
    """With no address to check against: the end of the title, if the page bears it out as a name."""
    parts = TITLE_BREAK.split(page.title)
    if len(parts) < 2:
        return ""
    prose = f"{page.description}\n{page.text}"
    makers = {product.brand for product in page.products}
    ends = [name for name in _names(parts[-1]) if not re.search(r"\d{4}", name)]
    return next((n for n in ends if n in makers or (n in prose and n.lower() not in prose)), "")
