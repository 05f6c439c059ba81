"""What keyword tools and ad platforms call their columns, the preferred spelling first."""

import re
from collections.abc import Mapping
from difflib import get_close_matches

from clickworth.errors import ClickworthError
from clickworth.tables import Column, Table, TableSource, read_table
from clickworth.tables.columns import header_key


def _column(name: str, aliases: str) -> Column:
    return Column(name, tuple(aliases.split(";")))


COLUMNS = (
    _column(
        "search_term",
        "search terms;search query;customer search term;suchbegriff;suchanfrage;terme de recherche;"
        "término de búsqueda;termine di ricerca;termo de pesquisa;zoekterm;поисковый запрос",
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
        "klickpreis;kosten pro klick;coût par clic;coste por clic;costo por clic;costo per clic;цена клика;"
        "price;preis;prix;precio;prezzo;preço;prijs;pris;цена",
    ),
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
    _column("match_type", "criterion type;keyword-option;type de correspondance;tipo de concordancia"),
    _column("added", "added/excluded;hinzugefügt/ausgeschlossen;ajouté/exclu;añadido/excluido"),
    Column("kind"),
)

KEYWORD = (["keyword"], ["search_term"])
PRICES = (
    ["avg_cpc"],
    ["cost", "clicks"],
    ["cpc_dollars"],
    ["cpc"],
    ["low", "high"],
    ["suggested_bid"],
    ["high"],
    ["low"],
)
"""The columns that can give a price, the closest to a price paid first."""
_LIKE_A_PRICE = re.compile(r"(?i)(?<![a-z])cpc(?![a-z])|per click|klickpreis")
_NOT_THE_PRICE = re.compile(r"(?i)max|min|converted|target|first|top|page|bid|enhanced|change|%")


def read_columns(source: TableSource, overrides: Mapping[str, str]) -> Table:
    """The export's columns, also where a person has renamed the price or mistyped the volume."""
    one_of = [keyword + price for keyword in KEYWORD for price in PRICES]
    try:
        table = read_table(source, COLUMNS, overrides=overrides, one_of=one_of)
    except ClickworthError:
        table = read_table(source, COLUMNS, overrides=overrides, one_of=KEYWORD)
        if any(all(name in table for name in names) for names in PRICES):
            raise
        return read_columns(source, {**overrides, "cpc": _renamed_price(table)})
    free = {
        header_key(header): header for header in table.all_headers if header not in table.headers.values()
    }
    if "volume" not in table and (close := get_close_matches("avgmonthlysearches", free, n=1, cutoff=0.88)):
        return read_table(source, COLUMNS, overrides={**overrides, "volume": free[close[0]]}, one_of=one_of)
    return table


def _renamed_price(table: Table) -> str:
    """The one header such as "CPC EUR" or "Google CPC (US)"."""
    likely = [h for h in table.all_headers if _LIKE_A_PRICE.search(h) and not _NOT_THE_PRICE.search(h)]
    if len(likely) != 1:
        shown = ", ".join(repr(header[:40]) for header in (likely or table.all_headers)[:20] if header)
        raise ClickworthError(
            f"{table.source} has {'several columns' if likely else 'no column'} for the price of a click, "
            f"among {shown}. Export CPC, or Cost and Clicks, or choose one with --column cpc=Header."
        )
    return likely[0]
