"""Searches to stay out of. No negative blocks one of the campaign's own keywords."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from clickworth.campaign.limits import keyword_problem, keyword_text
from clickworth.campaign.offer import Candidate, Offer
from clickworth.campaign.plan import Negative, SearchTermAdvice
from clickworth.text.phrases import close_variant, stemmer, words

# For each kind of searcher: the words that mark them, and words that show that a page wants them after all.
_UNWANTED = {
    "job seekers": {
        "en": (
            "job, jobs, careers, salary, internship, resume",
            "career staffing recruit recruitment talent",
        ),
        "de": ("job, jobs, stellenangebote, gehalt, praktikum", "karriere personal bewerbung"),
        "es": ("empleo, sueldo, salario, vacantes", "trabajo reclutamiento"),
        "fr": ("emploi, salaire, recrutement", "carrière intérim"),
        "it": ("offerte di lavoro, stipendio, tirocinio", "carriera reclutamento"),
        "nl": ("vacature, vacatures, salaris", "werving uitzendbureau"),
        "pt": ("emprego, vagas, salário, estágio", "carreira recrutamento"),
    },
    "people who will not pay": {
        "en": ("free, torrent, pirated", ""),
        "de": ("kostenlos, gratis", ""),
        "es": ("gratis, gratuito", ""),
        "fr": ("gratuit, gratuite", ""),
        "it": ("gratis, gratuito", ""),
        "nl": ("gratis", ""),
        "pt": ("grátis, gratuito", ""),
    },
    "people who do it themselves": {
        "en": ("diy, homemade, how to make", "craft kit supplies recipe"),
        "de": ("selber machen, selber bauen, diy", "basteln bausatz"),
        "es": ("casero, diy", "manualidades receta"),
        "fr": ("fait maison, diy", "bricolage recette"),
        "it": ("fai da te", "bricolage ricetta"),
        "nl": ("zelf maken, diy", "klussen recept"),
        "pt": ("caseiro, diy", "artesanato receita"),
    },
    "second-hand buyers": {
        "en": ("second hand, craigslist, ebay", "used refurbished vintage preowned resale"),
        "de": ("gebraucht, kleinanzeigen, ebay", "generalüberholt"),
        "es": ("segunda mano, wallapop", "usado reacondicionado"),
        "fr": ("leboncoin, seconde main", "occasion reconditionné"),
        "it": ("usato, ebay", "ricondizionato"),
        "nl": ("tweedehands, marktplaats", "gebruikt"),
        "pt": ("usado, olx", "recondicionado"),
    },
    "people looking up a word": {
        "en": ("wikipedia, definition, meaning", "dictionary"),
        "de": ("wikipedia, definition, bedeutung", "wörterbuch"),
        "es": ("wikipedia, definición, significado", "diccionario"),
        "fr": ("wikipedia, définition", "dictionnaire"),
        "it": ("wikipedia, definizione, significato", "dizionario"),
        "nl": ("wikipedia, betekenis", "woordenboek"),
        "pt": ("wikipedia, definição, significado", "dicionário"),
    },
}


def choose_negatives(
    offers: Sequence[Offer], chosen: Sequence[Candidate], exclude: Iterable[str], advice: SearchTermAdvice
) -> list[Negative]:
    wanted = [Negative(keyword_text(phrase), "Phrase", "excluded by you") for phrase in exclude]
    wanted += [*_wasteful(advice), *_usual(offers)]
    negatives: dict[str, Negative] = {}
    for negative in wanted:
        is_safe = not any(blocks(negative, own.text, own.offer.page.language) for own in chosen)
        if is_safe and not keyword_problem(negative.text):
            negatives.setdefault(negative.text, negative)
    return list(negatives.values())


def wasteful_test(advice: SearchTermAdvice, language: str) -> Callable[[str], bool]:
    """Whether the account's own results speak against bidding on a phrase."""
    negatives = list(_wasteful(advice))
    return lambda phrase: any(blocks(negative, phrase, language) for negative in negatives)


def blocks(negative: Negative, phrase: str, language: str) -> bool:
    """Judged more widely than the platforms do, so that a close variant of a keyword is safe as well."""
    if negative.match == "Exact":
        return close_variant(negative.text, language) == close_variant(phrase, language)
    stem = stemmer(language)
    return set(map(stem, words(negative.text))) <= set(map(stem, words(phrase)))


def _wasteful(advice: SearchTermAdvice) -> Iterator[Negative]:
    yield from (Negative(keyword_text(word.text), "Phrase", "wasted money") for word in advice.wasteful_words)
    yield from (Negative(keyword_text(term.text), "Exact", "wasted money") for term in advice.wasteful_terms)


def _usual(offers: Sequence[Offer]) -> Iterator[Negative]:
    for language in dict.fromkeys(offer.page.language for offer in offers):
        for reason, lists in _UNWANTED.items():
            marks, signs = lists.get(language, ("", ""))
            phrases = [phrase for phrase in marks.split(", ") if phrase]
            topics = [*phrases, *signs.split()]
            if not any(offer.variant(topic) <= offer.prominent_stems for offer in offers for topic in topics):
                # "free shipping" anywhere on a page makes "free" a word that its buyers may type.
                unused = (p for p in phrases if not any(offer.variant(p) <= offer.stems for offer in offers))
                yield from (Negative(phrase, "Phrase", reason) for phrase in unused)
