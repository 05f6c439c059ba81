"""Searches to stay out of. No negative blocks one of the campaign's own keywords."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from clickworth.campaign.budget.account import Account
from clickworth.campaign.offers.offer import Candidate, Offer
from clickworth.campaign.plan import EXCLUDED, Negative, Plan, SearchTermAdvice
from clickworth.platforms.limits import keyword_problem, negative_text
from clickworth.text.phrases import close_variant, stemmer, words

# On a large site, one page or another has any word.
_SOME_PAGES = 0.05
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
    offers: Sequence[Offer],
    chosen: Sequence[Candidate],
    exclude: Iterable[str],
    account: Account,
    site_wide: str = "",
) -> list[Negative]:
    """`site_wide` is the text that was taken out of the pages because they all have it."""
    wanted = [Negative(negative_text(phrase), "Phrase", EXCLUDED) for phrase in exclude]
    negatives: dict[str, Negative] = {}
    for negative in (*wanted, *_from_account(account), *_usual(offers, site_wide)):
        if not keyword_problem(negative.text):
            negatives.setdefault(negative.text, negative)
    blocking: set[Negative] = set()
    for language in {own.offer.page.language for own in chosen}:
        blockers = _blockers(negatives.values(), language)
        blocking.update(
            n for own in chosen if own.offer.page.language == language for n in blockers(own.text)
        )
    return [negative for negative in negatives.values() if negative not in blocking]


def is_usual(negative: Negative) -> bool:
    return negative.reason in _UNWANTED


def usable_negatives(plan: Plan) -> tuple[tuple[Negative, ...], tuple[Negative, ...]]:
    """The plan's negatives that block none of its campaign's keywords, and those that do."""
    distinct: dict[tuple[str, str], Negative] = {}
    for negative in (*plan.negatives, *plan.lifted_negatives):
        distinct.setdefault((negative.text, negative.match), negative)
    keywords = [keyword.text for keyword in plan.keywords]
    if plan.running:
        keywords += plan.running.keywords
        for negative in plan.running.negatives:
            distinct.pop((negative.text, negative.match), None)
    lifted = blocked_keywords(distinct.values(), keywords, plan.languages)
    usable = tuple(n for n in distinct.values() if n not in lifted)
    return usable, tuple(n for n in distinct.values() if n in lifted)


def blocked_keywords(
    negatives: Collection[Negative], keywords: Sequence[str], languages: Sequence[str]
) -> dict[Negative, str]:
    """For each negative that blocks a keyword, one that it blocks."""
    blockers = blocking_test(negatives, languages)
    return {negative: keyword for keyword in keywords for negative in blockers(keyword)}


def blocking_test(
    negatives: Collection[Negative], languages: Sequence[str]
) -> Callable[[str], list[Negative]]:
    """Those that block a phrase, whichever of the languages it is in."""
    first, *others = (_blockers(negatives, language) for language in languages)
    return lambda phrase: [n for n in first(phrase) if all(n in blockers(phrase) for blockers in others)]


def unwanted_test(account: Account, language: str) -> Callable[[str], bool]:
    """Whether the account has excluded a phrase, or its results speak against it."""
    blockers = _blockers(_from_account(account), language)
    return lambda phrase: bool(blockers(phrase))


def _blockers(negatives: Iterable[Negative], language: str) -> Callable[[str], list[Negative]]:
    """Those that block a phrase. Judged more widely than platforms do, so close variants are safe."""
    stem = stemmer(language)
    exact: defaultdict[frozenset[str], list[Negative]] = defaultdict(list)
    # Each under one of its words, so that a phrase meets only the negatives that may block it.
    partial: defaultdict[str, list[tuple[set[str], Negative]]] = defaultdict(list)
    for negative in negatives:
        if negative.match == "Exact":
            exact[close_variant(negative.text, language)].append(negative)
        elif needed := set(map(stem, words(negative.text))):
            partial[max(needed, key=lambda word: (len(word), word))].append((needed, negative))

    def blockers(phrase: str) -> list[Negative]:
        stems = set(map(stem, words(phrase)))
        return exact.get(close_variant(phrase, language), []) + [
            n for word in sorted(stems) for needed, n in partial.get(word, ()) if needed <= stems
        ]

    return blockers


def _from_account(account: Account) -> Iterator[Negative]:
    advice = account.advice or SearchTermAdvice()
    yield from (
        Negative(negative_text(word.text), "Phrase", "wasted money") for word in advice.wasteful_words
    )
    yield from (Negative(negative_text(term.text), "Exact", "wasted money") for term in advice.wasteful_terms)
    yield from (Negative(negative_text(term), "Exact", "already excluded") for term in account.excluded)


def _usual(offers: Sequence[Offer], site_wide: str) -> Iterator[Negative]:
    for language in dict.fromkeys(offer.page.language for offer in offers):
        said = close_variant(site_wide, language)
        for reason, lists in _UNWANTED.items():
            marks, signs = lists.get(language, ("", ""))
            phrases = [phrase for phrase in marks.split(", ") if phrase]
            topics = [*phrases, *signs.split()]
            if not any(offer.variant(topic) <= offer.prominent_stems for offer in offers for topic in topics):
                # "free shipping" anywhere on a page makes "free" a word that its buyers may type.
                for phrase in phrases:
                    stems = close_variant(phrase, language)
                    uses = sum(stems <= offer.stems for offer in offers)
                    if uses < _SOME_PAGES * len(offers) and not stems <= said:
                        yield Negative(phrase, "Phrase", reason)
