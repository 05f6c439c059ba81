"""Lines that belong to a site's controls and notices, whatever their markup."""

import re

_CONTROL = re.compile(
    r"add(?:ed)? to (?:your )?(?:cart|bag|basket|wish ?list|list|registry|favou?rites|compare)"
    r"|add .{1,80} to compare|(?:skip|jump) to .{1,24}|back to top"
    r"|(?:open|close|toggle|main) (?:menu|navigation|form)"
    r"|menu|close|search|previous|next|loading|share|compare|added|log ?in|sign (?:in|up)|register|my account"
    r"|(?:shop|buy|order|register|apply|join) now|(?:learn|read|see|view|show|load) (?:more|less|all|details)"
    r"|quick (?:view|add|shop)|(?:select|choose) (?:options?|a size)|filters?|filter and sort|sort by"
    r"|contact (?:us|sales)|get started|(?:request|schedule|book) (?:a )?demo|play video|write a review"
    r"|privacy policy|terms (?:of (?:use|service)|(?:and|&) conditions)|advertisement"
    r"|you (?:may|might) also like|related products|recently viewed"
    r"|in den warenkorb(?: legen)?|mehr (?:erfahren|anzeigen)|weiterlesen|anmelden|jetzt kaufen|anzeige"
    r"|ajouter au panier|en savoir plus|lire la suite|se connecter|publicité"
    r"|(?:añadir|agregar) al carrito|añadir a la cesta|(?:leer|ver) más|iniciar sesión|publicidad"
    r"|adicionar ao carrinho|(?:saiba|leia|ver) mais|publicidade|aggiungi al carrello|in winkelwagen"
)
_LONGEST_CONTROL = 100
_DECORATION = " .…!:›»→>+"
_COOKIE_NOTICE = re.compile(
    r"\b(?:we|site|website)(?: and our partners)? (?:also )?uses? (?:\w+ )?cookies|use of cookies"
    r"|(?:accept|reject|allow|manage) (?:all )?cookies|cookie (?:policy|settings|preferences)"
    r"|(?:verwende[nt]|nutz(?:en|t)) (?:wir )?cookies|utilis(?:e|ons) des cookies"
    r"|(?:utiliza|usa)(?:mos)? cookies"
)
_COPYRIGHT = re.compile(r"(?:copyright|©) ?©? ?(?:\d{4}|by)")
_RIGHTS = ("all rights reserved", "alle rechte vorbehalten", "tous droits réservés")
_LONGEST_COPYRIGHT = 250
# Data and templates that were meant for the page's scripts.
_CODE = ('{"', '[{"', "{{")


def is_furniture(line: str) -> bool:
    line = line.lower()
    return bool(
        (len(line) <= _LONGEST_CONTROL and _CONTROL.fullmatch(line.strip(_DECORATION)))
        or line.startswith(_CODE)
        or ("cookie" in line and _COOKIE_NOTICE.search(line))
        or (
            len(line) <= _LONGEST_COPYRIGHT
            and (_COPYRIGHT.match(line) or any(map(line.__contains__, _RIGHTS)))
        )
    )
