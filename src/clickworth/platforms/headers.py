"""What keyword tools and ad platforms call their columns, the preferred spelling first."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches

from clickworth.errors import ClickworthError
from clickworth.tables import Column, Table, TableSource, read_table
from clickworth.tables.columns import header_key


def _column(name: str, aliases: str) -> Column:
    return Column(name, tuple(aliases.split(";")))


COLUMNS = (
    _column(
        "search_term",
        "search terms;search query;customer search term;suchbegriff;suchbegriffe;suchanfrage;"
        "terme de recherche;término de búsqueda;termine di ricerca;termo de pesquisa;zoekterm;"
        "поисковый запрос",
    ),
    _column(
        "keyword",
        "keywords;search keyword;keyword text;key phrase;keyword phrase;query;phrase;term;kw;"
        "schlüsselwort;suchwort;mot clé;mots clés;palabra clave;palabras clave;parola chiave;palavra-chave;"
        "zoekwoord;søgeord;sökord;słowo kluczowe;ключевое слово;キーワード",
    ),
    _column("cpc_dollars", "cpc usd"),
    _column(
        "avg_cpc",
        "average cpc;avg. cost per click;average cost per click;actual cpc;durchschn. cpc;"
        "durchschnittlicher cpc;cpc moy.;cpc moyen;cpc medio;cpc prom.;cpc méd.;cpc médio;gem. cpc;"
        "śr. cpc;сред. цена за клик;平均クリック単価",
    ),
    _column(
        "cpc",
        "cost per click;cost/click;price per click;click price;est. cpc;estimated cpc;estimated average cpc;"
        "klickpreis;kosten pro klick;coût par clic;coste por clic;costo por clic;costo per clic;цена клика",
    ),
    _column("price", "preis;prix;precio;prezzo;preço;prijs;pris;цена"),
    _column("suggested_bid", "vorgeschlagenes gebot"),
    _column(
        "low",
        "top of page bid (low range);low top of page bid;top of page bid (low);low bid;"
        "gebot für obere positionen (unterer bereich);enchère de haut de page (fourchette basse);"
        "puja por la parte superior de la página (intervalo bajo)",
    ),
    _column(
        "high",
        "top of page bid (high range);high top of page bid;top of page bid (high);high bid;"
        "gebot für obere positionen (oberer bereich);enchère de haut de page (fourchette haute);"
        "puja por la parte superior de la página (intervalo alto)",
    ),
    _column(
        "volume",
        "avg. monthly searches;avg. monthly searches (exact match only);average monthly searches;"
        "search volume;monthly searches;monthly search volume;monthly volume;searches;vol;suchvolumen;"
        "durchschnittl. suchanfragen pro monat;durchschn. suchanfragen pro monat;volumen;volume de recherche",
    ),
    _column("min_volume", "min search volume"),
    _column("max_volume", "max search volume"),
    _column(
        "currency", "currency code;währung;währungscode;devise;code de la devise;moneda;código de moneda"
    ),
    _column("clicks", "klicks;clics;clic;cliques;klikken;kliknięcia;клики;クリック数"),
    _column("cost", "spend;click charges;total cost;kosten;coût;coste;costo;custo;koszt;стоимость;費用"),
    _column("impressions", "impr.;impressionen;impresiones;impressioni;vertoningen;показы"),
    _column("conversions", "conv.;conversiones;conversioni;conversões;conversies;конверсии"),
    _column(
        "conversion_value",
        "conv. value;total conv. value;revenue;conv.-wert;conversion-wert;valeur de conv.;valor de conv.",
    ),
    _column(
        "match_type",
        "criterion type;keyword-option;übereinstimmungstyp;type de correspondance;tipo de concordancia",
    ),
    _column("added", "added/excluded;hinzugefügt/ausgeschlossen;ajouté/exclu;añadido/excluido"),
    Column("kind"),
)

KEYWORD = (["keyword"], ["search_term"])
PAID_PRICES = (["avg_cpc"], ["cost", "clicks"])
PRICES = (
    *PAID_PRICES,
    ["cpc_dollars"],
    ["cpc"],
    ["low", "high"],
    ["suggested_bid"],
    ["high"],
    ["low"],
    ["price"],
)
"""The columns that can give a price, the closest to a price paid first. "Price" may be a product's."""
_LIKE_A_PRICE = re.compile(r"(?i)(?<![a-z])cpc(?![a-z])|per click|klickpreis")
_NOT_THE_PRICE = re.compile(r"(?i)max|min|converted|target|first|top|page|bid|enhanced|change|%|micro|cent")
_LIKE_A_KEYWORD = re.compile(
    r"(?i)^(?:\w+ )?(?:key ?word|phrase|quer(?:y|ie))s?(?: (?:ideas?|name|list|\(.*\)))?$"
)
_GERMAN_HEADERS = {
    "suchbegriff",
    "klicks",
    "kosten",
    "durchschncpc",
    "klickpreis",
    "suchvolumen",
    "währungscode",
}


def read_columns(source: TableSource, overrides: Mapping[str, str]) -> Table:
    """The export's columns, also where a person has renamed or mistyped some."""
    one_of = [keyword + price for keyword in KEYWORD for price in PRICES]
    try:
        table = read_table(source, COLUMNS, overrides=overrides, one_of=one_of)
    except ClickworthError:
        table = _read_in_part(source, overrides)
        if _has(table, KEYWORD) and _has(table, PRICES):
            raise
    if renamed := _renamed(table, overrides):
        table = read_table(source, COLUMNS, overrides={**overrides, **renamed}, one_of=one_of)
    is_german = not _GERMAN_HEADERS.isdisjoint(map(header_key, table.all_headers))
    return replace(table, decimal=",") if is_german else table


def _read_in_part(source: TableSource, overrides: Mapping[str, str]) -> Table:
    """By its keyword's header, or else by its price's."""
    try:
        return read_table(source, COLUMNS, overrides=overrides, one_of=KEYWORD)
    except ClickworthError:
        with suppress(ClickworthError):
            return read_table(source, COLUMNS, overrides=overrides, one_of=PRICES)
        raise


def _has(table: Table, choices: Sequence[Sequence[str]]) -> bool:
    return any(all(name in table for name in names) for names in choices)


def _renamed(table: Table, overrides: Mapping[str, str]) -> dict[str, str]:
    """Headers such as "Target keyword", "Google CPC (US)" or "Avg. montly searches", for what is lacking."""
    free = [header for header in table.all_headers if header and header not in table.headers.values()]
    prices = [header for header in free if _LIKE_A_PRICE.search(header) and not _NOT_THE_PRICE.search(header)]
    renamed = {}
    if not _has(table, KEYWORD):
        renamed["keyword"] = _only(table, list(filter(_LIKE_A_KEYWORD.match, free)), "keyword")
    if not _has(table, PRICES[:-1]) and ("price" not in table or (prices and "price" not in overrides)):
        renamed["cpc"] = _only(table, prices, "cpc")
    keys = {header_key(header): header for header in free}
    if "volume" not in table and (close := get_close_matches("avgmonthlysearches", keys, n=1, cutoff=0.88)):
        renamed["volume"] = keys[close[0]]
    return renamed


def _only(table: Table, likely: Sequence[str], name: str) -> str:
    if len(likely) != 1:
        shown = ", ".join(repr(header[:40]) for header in (likely or table.all_headers)[:20] if header)
        what, remedy = (
            ("the price of a click", "Export CPC, or Cost and Clicks, or choose")
            if name == "cpc"
            else ("the keyword", "Choose")
        )
        raise ClickworthError(
            f"{table.source} has {'several columns' if likely else 'no column'} for {what}, "
            f"among {shown}. {remedy} one with --column {name}=Header."
        )
    return likely[0]
