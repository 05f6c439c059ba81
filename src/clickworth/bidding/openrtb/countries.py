"""Countries, by either of their ISO 3166 codes: OpenRTB asks for three letters, and exchanges send both."""

from collections.abc import Iterable

import pycountry

_EURO_AREA = "AT BE BG CY DE EE ES FI FR GR HR IE IT LT LU LV MT NL PT SI SK".split()
# The European Economic Area with its overseas parts, and neighbours whose law is like the GDPR.
_OTHERS_UNDER_GDPR = "CZ DK HU PL RO SE IS LI NO AX GF GP MF MQ RE YT GB GG GI IM JE CH".split()


def spellings(codes: Iterable[str]) -> frozenset[str]:
    found = (pycountry.countries.get(alpha_2=c) or pycountry.countries.get(alpha_3=c) for c in codes)
    both = frozenset(code for country in found if country for code in (country.alpha_2, country.alpha_3))
    return both | {"UK"} if "GB" in both else both


def home_of(currency: str) -> list[str]:
    """Where a currency is issued. Its code begins with the country's."""
    return _EURO_AREA if currency.upper() == "EUR" else [currency[:2].upper()]


UNDER_GDPR = spellings([*_EURO_AREA, *_OTHERS_UNDER_GDPR]) | {"EU", "EL"}
