"""Lemmas, and parts of speech from a lexicon and a few rules."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.metadata import distribution
from itertools import repeat
from pathlib import Path

from clickworth.text.languages import stop_words
from clickworth.text.tokens import lower_case

NOUN, ADJECTIVE, NUMBER = "N", "A", "C"
VERB, GERUND, PARTICIPLE, ADVERB, FUNCTION = "V", "G", "D", "R", "F"
_EDGE = "."

_CACHED_WORDS = 200_000
_PENN = {"NN": NOUN, "FW": NOUN, "SY": NOUN, "JJ": ADJECTIVE, "RB": ADVERB, "CD": NUMBER, "VB": VERB}
_PENN_VERB_FORMS = {"VBG": GERUND, "VBN": PARTICIPLE, "VBD": PARTICIPLE}
_ENGLISH_ENDINGS = (
    (re.compile(r"...ing$"), GERUND),
    (re.compile(r"...ed$"), PARTICIPLE),
    (re.compile(r"....ly$"), ADVERB),
    (re.compile(r"...(?:al|ic|ous|ive|able|ible|less|ful)$"), ADJECTIVE),
)
_NUMBER = re.compile(r"[\d.,/-]+")
# An infinitive's ending, and what replaces it in forms that only a verb has.
_CONJUGATIONS = {
    "es": {"ar": "aba", "er": "erán", "ir": "irán"},
    "fr": {"er": "ez", "ir": "issez", "oir": "ez", "ire": "ivez", "dre": "dez", "tre": "tez"},
    "it": {"are": "ava", "ere": "eva", "ire": "iva"},
    "pt": {"ar": "ava", "er": "endo", "ir": "indo"},
}
_ROMANCE_ADVERB = re.compile(r"....(?:a|e|l)mente$|...(?:(?:id|iv|al|ll|us|qu|èr|èt|il|ct|uit)e|am|em)ment$")
_ROMANCE_PARTICIPLE = re.compile(r"(?:[ai]d[oa]s?|[aiu]t[oaie]|ée?s?|ières?|ar|ares)$")


def _listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


_ARTICLES = _listed("a an the its their our your his her my every each")
_BEFORE_NOUNS = _ARTICLES | _listed("of for in on with by from at into via through between without under")
_BEFORE_VERBS = _listed(
    "we you they i he she it who which we'll you'll can cannot can't could may might must shall should "
    "will would do does did don't doesn't"
)
_AFTER_VERBS = _ARTICLES | _listed("this these those it them us you how whether some all any both several")
_BE = _listed("is are was were be been being has have had")
_CALLS_TO_ACTION = _listed("shop browse download")
_LINKING_GERUNDS = _listed("using including following existing corresponding resulting")
_COMPOUNDING_PARTICIPLES = _listed("based oriented induced related driven controlled aided assisted")
_GERMAN_BEFORE_NOUNS = _listed(
    "der die das den dem des ein eine einen einem einer eines ihre unsere "
    "für mit von vom im in zum zur aus bei"
)
# With "à", for "machine à laver".
_ROMANCE_BEFORE_NOUNS = _listed(
    "el la los las un una del al su sus tu le les l une du des au votre vos o os um uma do da dos das "
    "seu sua il gli della de d di à"
)


@lru_cache(_CACHED_WORDS)
def lemma(word: str, language: str = "en") -> str:
    """The dictionary form in lower case; the word itself where the word or the language is unknown."""
    return lower_case(_dictionary_form(word, language), language)


def tag(clause: Sequence[str], language: str = "en") -> str:
    """One letter for each word, from the constants above, with a look at its neighbours."""
    tags = [_EDGE, *map(word_tag, clause, repeat(language)), _EDGE]
    words = ["", *map(str.lower, clause), ""]
    # Capitals mark names and acronyms ("IT support"), except in a heading that is all capitalised.
    marked = [at for at, word in enumerate(clause, 1) if not word.islower()]
    if marked and any(tags[at] != FUNCTION and word.islower() for at, word in enumerate(clause, 1)):
        for at in marked:
            word = clause[at - 1]
            if (word.isupper() and len(word) > 1) or (at > 1 and word[0].isupper() and tags[at] != FUNCTION):
                tags[at], words[at] = NOUN, word
    rules = _CONTEXT_RULES.get(language, {})
    for at in range(1, len(tags) - 1):
        if tags[at] == NOUN and not (language == "en" and can_be_verb(words[at])):
            continue  # the commonest case, which no neighbour changes
        if rule := rules.get(tags[at]):
            tags[at] = rule(_Context(words[at - 1], words[at], words[at + 1], tags[at - 1], tags[at + 1]))
    return "".join(tags[1:-1])


@lru_cache(_CACHED_WORDS)
def word_tag(word: str, language: str = "en") -> str:
    """The word's likeliest part of speech. Stop words are FUNCTION, and unknown words are nouns."""
    lower = lower_case(word, language)
    if lower in stop_words(language):
        return FUNCTION
    if _NUMBER.fullmatch(word):
        return NUMBER
    if language == "en":
        return _english_tag(lower)
    if language != "de" and language not in _CONJUGATIONS:
        return NOUN
    base = _dictionary_form(word, language)
    if language == "de":
        return NOUN if base[0].isupper() else VERB if base.endswith("n") else ADJECTIVE
    if _ROMANCE_ADVERB.search(lower):
        return ADVERB
    return VERB if _is_infinitive(base, language) else NOUN


def is_english_word(lower: str) -> bool:
    """Whether ordinary English writes the word in lower case, as it does not a name or an acronym."""
    return lower in _lexicon()


@dataclass(slots=True)
class _Context:
    before: str
    word: str
    after: str
    tag_before: str
    tag_after: str

    @property
    def in_noun_phrase(self) -> bool:
        return self.before in _BEFORE_NOUNS or self.tag_before == ADJECTIVE

    @property
    def before_noun(self) -> bool:
        return self.tag_after in (NOUN, ADJECTIVE, GERUND, PARTICIPLE)


def _english_noun(at: _Context) -> str:
    """For one that can be a verb."""
    acts = (
        at.before in _BEFORE_VERBS
        or at.after in _AFTER_VERBS
        or at.tag_before == ADVERB
        or (at.before == "to" and at.before_noun and not _is_plural(at.word))
        or (not at.before and at.word in _CALLS_TO_ACTION)
    )
    return VERB if acts and not at.in_noun_phrase else NOUN


def _english_verb(at: _Context) -> str:
    # A verb would agree with the noun before it: "relay switches", never "preload relay".
    disagrees = _is_plural(at.word) == _is_plural(at.before) and at.after not in _AFTER_VERBS
    ends_compound = at.tag_before == NOUN and (disagrees or (not at.after and _can_be_noun(at.word)))
    return NOUN if at.in_noun_phrase or ends_compound else VERB


def _english_adjective(at: _Context) -> str:
    is_last = not at.before_noun and at.after not in ("and", "or")
    is_led = at.before in _ARTICLES or at.tag_before in (ADJECTIVE, NOUN)
    return NOUN if is_last and is_led and _can_be_noun(at.word) else ADJECTIVE


def _english_gerund(at: _Context) -> str:
    if at.after in _AFTER_VERBS or at.before in _BE or at.word in _LINKING_GERUNDS:
        return GERUND
    if at.before in _ARTICLES or at.tag_before == ADJECTIVE or "-" in at.word:
        return NOUN
    is_led = (
        (at.tag_before == NOUN and not _is_plural(at.before))
        or (at.tag_before in (VERB, GERUND) and at.tag_after == NOUN)
        or at.before in ("", "of", "in", "for", "with")
    )
    return NOUN if is_led and at.tag_after not in (ADJECTIVE, NUMBER, PARTICIPLE) else GERUND


def _english_participle(at: _Context) -> str:
    describes = (
        at.in_noun_phrase
        or "-" in at.word
        or at.tag_before in (_EDGE, VERB, GERUND)
        or at.before in ("and", "or", "to")
        or (at.tag_before == NOUN and at.word in _COMPOUNDING_PARTICIPLES)
    )
    return ADJECTIVE if describes and at.before_noun else PARTICIPLE


def _english_adverb(at: _Context) -> str:
    modified = (ADJECTIVE, PARTICIPLE) if at.word.endswith("ly") else (ADJECTIVE, NOUN)
    return ADJECTIVE if at.in_noun_phrase and at.tag_after in modified else ADVERB


def _german_verb(at: _Context) -> str:
    declined = at.word.endswith(("e", "en", "em", "er", "es")) and at.tag_after in (NOUN, ADJECTIVE)
    return (
        ADJECTIVE if declined and (at.before in _GERMAN_BEFORE_NOUNS or at.tag_before == ADJECTIVE) else VERB
    )


def _romance_verb(at: _Context) -> str:
    if at.before in _ROMANCE_BEFORE_NOUNS and (at.before not in ("de", "d", "di") or at.word[-1] != "r"):
        return NOUN
    return ADJECTIVE if at.tag_before == NOUN and _ROMANCE_PARTICIPLE.search(at.word) else VERB


_CONTEXT_RULES: dict[str, dict[str, Callable[[_Context], str]]] = {
    "en": {
        NOUN: _english_noun,
        VERB: _english_verb,
        ADJECTIVE: _english_adjective,
        GERUND: _english_gerund,
        PARTICIPLE: _english_participle,
        ADVERB: _english_adverb,
    },
    "de": {VERB: _german_verb},
    **{language: {VERB: _romance_verb} for language in _CONJUGATIONS},
}


def _is_plural(word: str) -> bool:
    return word.endswith("s") and not word.endswith(("ss", "us", "is", "ics"))


@lru_cache(_CACHED_WORDS)
def can_be_verb(word: str) -> bool:
    base = word.removesuffix("s") if _is_plural(word) else word
    pasts = (f"{base}ed", f"{base}d", f"{base}{base[-1:]}ed", f"{base[:-1]}ied")
    listed = filter(None, map(_lexicon().get, pasts))
    return word in _CALLS_TO_ACTION or any(penn.startswith("VB") for penn in listed)


@lru_cache(_CACHED_WORDS)
def _can_be_noun(word: str) -> bool:
    forms = (f"{word}s", f"{word}es", word.removesuffix("s"))
    return any(_lexicon().get(form, "").startswith("NN") for form in forms)


def _is_infinitive(base: str, language: str) -> bool:
    """The ending alone would also take "hogar" and "celular"."""
    from simplemma import is_known

    endings = _CONJUGATIONS[language].items()
    return any(
        base.endswith(end) and is_known(base.removesuffix(end) + form, language, low_memory=True)
        for end, form in endings
    )


def _english_tag(lower: str) -> str:
    if penn := _lexicon().get(lower):
        return _PENN_VERB_FORMS.get(penn) or _PENN.get(penn[:2], FUNCTION)
    return next((found for ending, found in _ENGLISH_ENDINGS if ending.search(lower)), NOUN)


def _dictionary_form(word: str, language: str) -> str:
    from simplemma import lemmatize
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    if not word or language not in SUPPORTED_LANGUAGES:
        return word
    # Without low_memory, Polish or Finnish alone takes 400 MB. English takes 40, and is five times as fast.
    return lemmatize(word, lang=language, low_memory=language != "en")


@cache
def _lexicon() -> dict[str, str]:
    """Brill's lexicon as TextBlob ships it. Only the file is used: importing TextBlob loads all of NLTK."""
    text = Path(str(distribution("textblob").locate_file("textblob/en/en-lexicon.txt"))).read_text("utf-8")
    cells = text[text.index("\n", text.rindex("\n;;;") + 1) :].split()
    return dict(zip(cells[::2], cells[1::2], strict=True))
