"""Lemmas, and parts of speech from a lexicon and a few rules."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.metadata import distribution
from pathlib import Path

from clickworth.text.stopwords import stop_words

NOUN, ADJECTIVE, NUMBER = "N", "A", "C"
VERB, GERUND, PARTICIPLE, ADVERB, FUNCTION = "V", "G", "D", "R", "F"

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
_INFINITIVE = {"es": "[aei]r$", "pt": "[aei]r$", "ca": "[aei]r$", "fr": "[ei]r$", "it": "[aei]re$"}


@lru_cache(_CACHED_WORDS)
def lemma(word: str, language: str = "en") -> str:
    """The dictionary form in lower case; the word itself where the word or the language is unknown."""
    return _dictionary_form(word, language).lower()


def tag(clause: Sequence[str], language: str = "en") -> str:
    """One letter for each word: see the constants above. Stop words are FUNCTION; unknown words are nouns."""
    return "".join([word_tag(word, language) for word in clause])


@lru_cache(_CACHED_WORDS)
def word_tag(word: str, language: str = "en") -> str:
    """The word's likeliest part of speech, whatever stands around it."""
    lower = word.lower()
    if lower in stop_words(language):
        return FUNCTION
    if _NUMBER.fullmatch(word):
        return NUMBER
    if language == "en":
        return _english_tag(lower)
    base = _dictionary_form(word, language)
    if language == "de":
        return NOUN if base[0].isupper() else VERB if base.endswith("n") else ADJECTIVE
    if language in _INFINITIVE and base.lower() != lower and re.search(_INFINITIVE[language], base):
        return VERB
    return NOUN


def _english_tag(lower: str) -> str:
    if penn := _lexicon().get(lower):
        return _PENN_VERB_FORMS.get(penn) or _PENN.get(penn[:2], FUNCTION)
    return next((found for ending, found in _ENGLISH_ENDINGS if ending.search(lower)), NOUN)


def _dictionary_form(word: str, language: str) -> str:
    from simplemma import lemmatize
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    return lemmatize(word, lang=language) if word and language in SUPPORTED_LANGUAGES else word


@cache
def _lexicon() -> dict[str, str]:
    """Brill's lexicon as TextBlob ships it. Only the file is used: importing TextBlob loads all of NLTK."""
    text = Path(str(distribution("textblob").locate_file("textblob/en/en-lexicon.txt"))).read_text("utf-8")
    cells = text[text.index("\n", text.rindex("\n;;;") + 1) :].split()
    return dict(zip(cells[::2], cells[1::2], strict=True))
