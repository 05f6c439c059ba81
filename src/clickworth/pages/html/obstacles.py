"""Pages that stand in for the real one: bot walls, error pages, logins, forwards and empty shells."""

import re

from selectolax.lexbor import LexborHTMLParser

from clickworth.errors import ClickworthError
from clickworth.pages.html.layout import Layout

SAVE_IT = 'Open it in a browser, save the page from there ("Webpage, Complete"), and give that file instead.'

# A real page may well speak of captchas or of errors, but says more than a stand-in does.
_STAND_IN_LENGTH = 1200
_SHELL_LENGTH = 60
_WALL_TITLE = re.compile(
    r"(?:just a moment|one moment, please|attention required|access denied"
    r"|access to this page has been denied"
    r"|pardon our interruption|robot or human|robot check|are you a (?:robot|human)|security check(?:point)?"
    r"|(?:human|bot) verification|request rejected|(?:403 )?forbidden|403|ddos-guard|captcha)"
    r"\s*(?:$|[.…!?|:–-])"
)
_WALL_TEXT = re.compile(
    r"(?:verify|verifying|confirm|prove|make sure) (?:that )?you(?: are|'re|’re) "
    r"(?:a human|human|not a (?:ro)?bot)"
    r"|checking (?:your browser|if the site connection)|enable javascript and cookies to continue"
    r"|unusual traffic from your|you have been blocked|incapsula incident"
    r"|complete the (?:security check|captcha)"
    r"|please enable js and disable any ad blocker"
)
_MISSING_TITLE = re.compile(
    r"(?:^|[|:–—-] )(?:(?:error |fehler |erreur )?404(?: error)?|(?:404 )?(?:page )?not found"
    r"|seite nicht gefunden|página no encontrada|página não encontrada|page (?:introuvable|non trouvée))"
    r"[.!]?(?:$| ?[|:–—-] )"
)
_MISSING_HEADING = re.compile(
    r"\bpage (?:you(?: are| were|['’]re)? (?:looking for|requested) )?"
    r"(?:(?:can['’]?t|cannot|could ?n['’o]t) be found|(?:was |is )?not found|does ?n['’o]t exist)"
    r"|(?:can['’]?t|cannot|could ?n['’o]t) (?:seem to )?find (?:that|this|the) page"
)
_FAILURE_TITLE = re.compile(
    r"(?:^|[|:–—-] )(?:(?:error |http )?5\d\d\W+)?"
    r"(?:internal server error|bad gateway|service (?:temporarily )?unavailable|gateway time-?out"
    r"|(?:site |website )?(?:under|down for) maintenance|error establishing a database connection)"
    r"[.!]?(?:$| ?[|:–—-] )"
)
_LOGIN_TITLE = re.compile(r"(?:^|[|:–—-] )(?:(?:log|sign) ?-?in|password)(?:$| to | ?[|:–—-] )")
_FORWARD = re.compile(r"\s*\d\s*[;,]\s*(?:url\s*=\s*)?['\"]?([^'\"\s]+)", re.IGNORECASE)
_NEEDS_SCRIPTS = re.compile(
    r"(?:enable|requires?|turn on|activate|without|needs?) javascript"
    r"|javascript (?:is )?(?:disabled|required|enabled)"
)
_LOADING = re.compile(r"^(?:loading|please wait)\b")
_APP_ROOTS = "#root, #app, #__next, #__nuxt, #___gatsby, app-root"


def check_obstacles(tree: LexborHTMLParser, layout: Layout, title: str, name: str) -> None:
    """Stop, naming the cause, unless this is a page with something to read."""
    h1 = next((block.text for block in layout.blocks if block.heading == 1), "")
    names = (title.lower(), h1.lower())
    if sum(len(block.text) - block.linked for block in layout.blocks) > _STAND_IN_LENGTH:
        return
    text = " ".join(block.text for block in layout.blocks).lower()
    if any(map(_WALL_TITLE.match, names)) or _WALL_TEXT.search(text):
        raise ClickworthError(
            f"{name} is a bot wall, which checks for a human, not the page itself. {SAVE_IT}"
        )
    if any(_MISSING_TITLE.search(line) or _MISSING_HEADING.search(line) for line in names):
        raise ClickworthError(
            f"{name} is an error page: it says that the page was not found (404). Check the address."
        )
    if any(map(_FAILURE_TITLE.search, names)):
        raise ClickworthError(f"{name} is an error page: it says that the site is down. Try again later.")
    if any(map(_LOGIN_TITLE.search, names)) and tree.css_first("input[type=password i]"):
        raise ClickworthError(f"{name} is a login form, not the page behind it. {SAVE_IT}")
    if target := forward_target(tree):
        raise ClickworthError(f"{name} only forwards to {target[:200]}. Give that page instead.")
    if _is_shell(tree, layout):
        raise ClickworthError(f"{name} has no text until its scripts run and fill it in. {SAVE_IT}")
    if not text:
        raise no_text(name)


def no_text(name: str) -> ClickworthError:
    """Make the error for a page without words."""
    return ClickworthError(f"{name} has no text to read. Give a page that describes the offer in words.")


def forward_target(tree: LexborHTMLParser) -> str:
    """Where a browser would go within seconds. With scripts on, tags in <noscript> are mere text."""
    tag = tree.css_first("meta[http-equiv=refresh i]")
    match = _FORWARD.match(tag.attributes.get("content") or "") if tag else None
    return match[1] if match else ""


def _is_shell(tree: LexborHTMLParser, layout: Layout) -> bool:
    texts = [block.text.lower() for block in layout.blocks if block.linked < len(block.text) / 2]
    real = [text for text in texts if not (_NEEDS_SCRIPTS.search(text) or _LOADING.match(text))]
    if sum(map(len, real)) > _SHELL_LENGTH:
        return False
    if len(real) < len(texts) or any(not root.text(strip=True) for root in tree.css(_APP_ROOTS)):
        return True
    return not layout.blocks and tree.css_first("script:not([type*=json])") is not None
