"""Whether a piece of a page can stand on its own in an ad."""

import re

from clickworth.text.phrases import linking_words, words
from clickworth.text.stopwords import stop_words


def _any_of(alternatives: str, before: str = r"\b", after: str = r"\b") -> re.Pattern[str]:
    return re.compile(f"{before}(?:{'|'.join(alternatives.split())}){after}".replace("_", " "), re.IGNORECASE)


# What follows a claim and narrows it. A claim is never cut away from this.
CONDITION = _any_of(
    r"""if when unless until only except excluding excludes with(?:_purchase|_code|_any|_every|_qualifying)
    (?:on|for)_(?:[\w-]+_){0,2}(?:orders?|purchases?|items?|members|customers) over_\W?\d+ above_\W?\d+
    subject_to terms_apply while minimum after but ab nur wenn bei desde a_partir solo dès à_partir
    seulement vanaf oltre acima""",
    after=r"(?!\w)",
)
# Words that promise something. A headline made from a keyword has them only where the page does.
CLAIM = _any_of(
    r"""free best top cheap\w* affordable budget discount\w* sale deals? coupons? lowest low_cost official
    certified licensed guarantee\w* unlimited leading fast\w* same_day emergency organic wholesale used
    kostenlos\w* gratis gratuit\w* beste\w* günstig\w* mejor\w* barat\w+ meilleur\w* pas_cher melhor\w*
    miglior\w*"""
)
SELLING_POINT = _any_of(
    r"""free_(?:[\w-]+_){0,2}(?:shipping|delivery|returns?|trial|quotes?|estimates?|consultation|installation|demo)
    (?:lifetime|\d+[-_](?:day|month|year)s?|satisfaction|price[-_]match)_(?:\w+_)?(?:warranty|guaranteed?)
    money[-_]back \d+[-_](?:day|night)_(?:[\w-]+_)?(?:returns?|trial) (?:same|next)[-_]day
    since_(?:18|19|20)\d\d \d+\+?_years_(?:of|in|experience) 24/7 (?:hand)?made_in family[-_]owned
    locally_owned licensed insured accredited award[-_]winning cancel_any_?time
    no_(?:credit_card|hidden_fees|contracts?) trusted_by_(?:over_)?\d+
    [\d,]+\+_(?:happy_)?(?:customers|clients|businesses|learners|students|users) kostenloser_versand
    versandkostenfrei \d+_jahre_garantie seit_\d{4} envío_gratis garantía desde_\d{4} livraison_gratuite
    livraison_offerte depuis_\d{4} frete_grátis garantia spedizione_gratuita garanzia gratis_verzending"""
)
NEGATION = _any_of(r"not never cannot \w+n['’]t no non without unlike instead_of nicht keine? sin pas não")
# How an English sentence that sells begins: with what the reader can do, what "we" do, or how it is made.
PITCH = _any_of(
    r"""shop buy get find discover explore browse enjoy experience choose pick compare save order book build
    create make design protect keep stay upgrade boost grow improve increase reduce cut simplify streamline
    automate manage track run launch start try turn unlock elevate transform bring add connect accept
    deliver drive reach organi[sz]e secure scale optimi[sz]e maximi[sz]e accelerate access trust count_on
    rely_on hire send sell earn deploy power our every each
    we_(?:offer|provide|help|deliver|speciali[sz]e|build|make|design|serve|handle|carry|install) made
    designed built crafted handcrafted handmade engineered perfect ideal available backed trusted serving""",
    before="^",
    after=" ",
)
# Words of a site's own machinery, of its reviews, and of offers that will have lapsed when the ad runs.
_FURNITURE = _any_of(
    r"""click cookies? log_?in sign_in cart basket checkout wishlist newsletter subscribe javascript browser
    privacy_policy terms_(?:of|and|apply) copyright rights_reserved faqs? frequently questions related
    recently also_(?:like|bought|viewed) reviews? ratings? stars testimonials? are_saying customers_say
    filters? sort results? showing (?:out_of|in)_stock sold_out unavailable discontinued pre-?order sorry
    error loading skip (?:read|learn|see|show|view|load)_(?:more|all|less)
    this_(?:page|article|guide|post|form|site|website|review) below above here scroll home_?page welcome sku
    qty quantity menu coupon promo_code affiliate disclaimer warning caution
    not_(?:included|available|eligible|intended) sold_separately today_only ends expires black_friday
    cyber_monday overview description specifications? details contact_us about_us policy meet_(?:our|the)
    follow blog stories recommend competitors? rivals? impressum datenschutz warenkorb hier carrito aquí
    panier ici carrinho aqui startseite inicio accueil"""
)
# An opening that leans on the sentence before.
_LEANS_BACK = _any_of(
    r"""it its they their them these those that he she his her and but or so also however plus then because
    yes no instead therefore otherwise additionally moreover furthermore finally first second third next
    lastly for_(?:example|instance) in_(?:addition|fact|contrast) as_(?:a_result|such) such both either
    which including there this_(?:is|means|allows|makes|helps|includes|ensures|way|can|will|may) although
    though some others er es sie das dies aber und doch denn auch dabei daher pero y esto además mais et
    cela il elle mas e isso""",
    before="^",
    after=r"(?![\w-])",
)
_ONE_PERSONS_VOICE = re.compile(r"\b(?:I(?=[ '’][a-z])|[Mm]y|me|[Ii]ch|mein\w*|[Jj]e|[Jj]['’]ai)\b")
_UNFIT = re.compile(
    r"""[^\w\s.,:;!?%&+/'’()$€£¥\#°¿¡\u0300-\u036f\u0900-\u0e4e。、，–—-]  # emoji, and braces, which are code
    | [_¹²³] | \.\. | [!?]{2} | \bvs\.$ | \(\)                         # footnotes and cut-off text
    | https?: | www\. | \d(?:[ ().-]{0,2}\d){8}                        # addresses and phone numbers
    | [a-z]{3}[.!?,:][A-Z] | [a-z]{3}\d+\.?$ | \w{31} | \s[.,]         # text run together or torn apart
    """,
    re.VERBOSE,
)
_OPENING = re.compile(r"[\w$€£#¿¡“\"'‘(*]")
_LOOSE_END = _any_of("your our or is are we that how why what as into approx incl zzgl inkl bzw", after="$")


def tidy(text: str) -> str:
    """Without bullets, trademark signs and marks of decoration at either end."""
    text = " ".join((text if text.isascii() else re.sub("[®™©\u200b\xad]", "", text)).split())
    return (text[start.start() :] if (start := _OPENING.search(text)) else "").rstrip(" →›»>")


def is_whole(text: str, language: str) -> bool:
    """It starts and ends where a phrase does, and has nothing that an ad may not."""
    parts = words(text)
    return bool(
        parts
        and (text[0].isalnum() or text[0] in "$€£#¿¡")
        and text[-1] not in ",:;&/-–—("
        and text.count("(") == text.count(")")
        and parts[-1] not in (linking_words("en") - {"s"} if language == "en" else stop_words(language))
        and not (_UNFIT.search(text) or _LOOSE_END.search(text))
    )


def speaks_for_the_offer(text: str) -> bool:
    """Not the site's machinery, a customer's own story, or the second half of a thought."""
    leans_back = _LEANS_BACK.match(text) and not SELLING_POINT.match(text)
    return not (_FURNITURE.search(text) or _ONE_PERSONS_VOICE.search(text) or leans_back)
