"""Which language a text is in, from its alphabet and its commonest words.

The libraries that do this take over half a second to load, or lack wheels for current Pythons.
"""

import re
import unicodedata
from collections import Counter

_SAMPLE_LENGTH = 3000
_CODE = re.compile(r"\s*([a-z]{2})(?![a-z])")
_RENAMED = {"nb": "no", "nn": "no", "iw": "he", "in": "id", "jp": "ja"}
_WORD = re.compile(r"[^\W\d_]+")
_BEYOND_LATIN = re.compile(r"[^\W\d_\x00-\u036f\u1e00-\u1eff]")
_LATIN = re.compile(r"[a-z\u00e0-\u024f]")
# By the first word of a letter's Unicode name. The first language is the likeliest.
_SCRIPTS = {
    "ARABIC": "ar fa ur ps",
    "ARMENIAN": "hy",
    "BENGALI": "bn as",
    "CJK": "zh",
    "CYRILLIC": "ru uk bg sr mk be kk mn",
    "DEVANAGARI": "hi mr ne",
    "ETHIOPIC": "am",
    "GEORGIAN": "ka",
    "GREEK": "el",
    "GUJARATI": "gu",
    "GURMUKHI": "pa",
    "HANGUL": "ko",
    "HEBREW": "he yi",
    "HIRAGANA": "ja",
    "KANNADA": "kn",
    "KATAKANA": "ja",
    "KHMER": "km",
    "LAO": "lo",
    "MALAYALAM": "ml",
    "MYANMAR": "my",
    "SINHALA": "si",
    "TAMIL": "ta",
    "TELUGU": "te",
    "THAI": "th",
}
_SCRIPT_LANGUAGES = frozenset(" ".join(_SCRIPTS.values()).split())
# One such sign says as much as a few Latin letters.
_LETTERS_PER_SIGN = {"zh": 3, "ja": 3, "ko": 2}
_COMMON_WORDS = {
    "en": "the and of to for with your you our is are that this from we on in a it by or at all more how can "
    "as be an has have was will free best shop no do so an i me new up men per die van care",
    "de": "der die das und für mit von zu den dem des ist sind sie ihr ihre wir ein eine einen auf im in aus "
    "bei nicht auch oder zum zur an es als am was so um nach wird sich jetzt kaufen unsere",
    "es": "el la los las de del y en para con por un una que es su sus tu al se más como a o no lo muy todo "
    "nuestro nuestros nuestra sin desde envío comprar",
    "fr": "le la les de des du et en pour avec un une est sont vous votre vos nous nos sur dans au aux à que "
    "qui par ce plus pas ou il se l d a on sans livraison",
    "pt": "o a os as de do da dos das e em para com por um uma que é no na seu sua você não mais ao se ou "
    "como são nossa nosso sem grátis",
    "it": "il lo la i gli le di del della dei delle e in per con un una che è sono al alla da non più su si "
    "a o nel tuo tua anche come l",
    "nl": "de het een en van voor met in op te is zijn je uw wij we onze dat die niet ook bij aan of om naar "
    "als er kopen",
    "sv": "och att det som för med på av är en ett till den har vi du din inte från om i kan eller våra",
    "da": "og at det som for med på af er en et til den har vi du din ikke fra om i kan eller vores efter",
    "no": "og å det som for med på av er en et til den har vi du din ikke fra om i kan eller våre etter",
    "fi": "ja on ei että se ovat tai myös kun joka kanssa sekä voit kaikki mutta sinun meidän ole niin",
    "pl": "i w z na do się nie że jest to dla od o oraz po przez jak są lub a czy tak za który które",
    "cs": "a v se na je že s z do pro o k i jako od po nebo jsou to který které při za jsme také",
    "sk": "a v sa na je že s z do pre o k aj ako od po alebo sú to ktorý ktoré pri za sme tiež",
    "ro": "și şi de la în cu pentru din un o pe este care să nu mai sau sunt a al ce prin",
    "hu": "a az és hogy nem is egy van meg vagy csak már mint minden ez de el még",
    "tr": "ve bir bu için ile de da en çok olarak daha her gibi olan veya tüm ne",
    "hr": "i je u na za se od su da s sa koji ili iz kao te što a to do po",
    "ca": "el la els les de del i en per amb un una que és al als a o més com no dels",
    "id": "dan yang di untuk dengan dari ini ke anda kami dalam pada tidak atau adalah akan bisa",
    "vi": "và của là các có cho với được trong không những một để này bạn tại",
    "ru": "и в на с не что для по от к из это как вы мы или о а за все при",
    "uk": "і й в у на з не що для від до це як ви ми або та а за всі при є",
    "bg": "и в на с не че за от се да е са това като или по а със ще към",
}
_VOCABULARIES = {code: frozenset(words.split()) for code, words in _COMMON_WORDS.items()}
# How far another language must be ahead to overrule the declared one, in words and as a ratio.
_LEAD, _LEAD_RATIO = 2, 1.3
# The common words of a language make up more of any running text in it than this.
_NATIVE_SHARE = 0.15
_MOST_REPEATS = 4


def detect_language(text: str, declared: str = "") -> str:
    """Give the ISO 639-1 code of a text. `declared`, which templates often get wrong, only breaks ties."""
    code = match[1] if (match := _CODE.match(declared.lower())) else ""
    code = _RENAMED.get(code, code)
    sample = _sample(text).lower()
    candidates = _by_script(sample)
    if candidates == ["zh"] and code == "ja":  # a heading may do without kana
        return code
    if not candidates:
        candidates = [language for language in _COMMON_WORDS if language not in _SCRIPT_LANGUAGES]
        if code and code not in _SCRIPT_LANGUAGES:
            candidates.append(code)
    return _by_words(_WORD.findall(sample), candidates, code if code in candidates else "")


def _sample(text: str) -> str:
    """Stretches from the whole text, so that a foreign opening does not decide."""
    if len(text) <= _SAMPLE_LENGTH:
        return text
    step = len(text) // 6
    return " ".join(text[start : start + _SAMPLE_LENGTH // 6] for start in range(0, 6 * step, step))


def _by_script(sample: str) -> list[str]:
    """The languages written in the sample's main script; none for Latin."""
    scripts: Counter[str] = Counter()
    for letter, count in Counter(_BEYOND_LATIN.findall(sample)).items():
        if languages := _SCRIPTS.get(unicodedata.name(letter, "").partition(" ")[0]):
            scripts[languages] += count * _LETTERS_PER_SIGN.get(languages, 1)
    if not scripts:
        return []
    if scripts["ja"] * 10 > scripts["zh"]:  # Japanese mixes kana with Chinese characters
        scripts["ja"] += scripts.pop("zh", 0)
    [(languages, count)] = scripts.most_common(1)
    # Brand and model names stay Latin on pages in any script.
    return languages.split() if 2 * count > len(_LATIN.findall(sample)) else []


def _by_words(words: list[str], candidates: list[str], declared: str) -> str:
    counts = Counter(words)
    hits = {
        language: [counts[word] for word in counts.keys() & _VOCABULARIES.get(language, ())]
        for language in candidates
    }
    # One word repeated down a product grid ("La Sportiva") proves little.
    scores = {
        language: sum(min(count, _MOST_REPEATS) ** 0.5 for count in found) for language, found in hits.items()
    }
    best, default = max(scores, key=scores.__getitem__), declared or candidates[0]
    if default not in _VOCABULARIES:
        return best if len(hits[best]) > _LEAD and sum(hits[best]) > _NATIVE_SHARE * len(words) else default
    # Where English is only a guess, accents are evidence against it.
    lead = _LEAD if declared or "".join(counts).isascii() else _LEAD - 1
    return best if scores[best] > max(scores[default] + lead, scores[default] * _LEAD_RATIO) else default
