"""The platforms' limits and editorial rules for the text of an ad."""

import re

from clickworth.campaign.ads.casing import Casing
from clickworth.campaign.drafts.draft import Kind
from clickworth.platforms import limits
from clickworth.tables.write import FORMULA_START
from clickworth.text.tokens import JOINERS, VOWEL_SIGNS

WIDTHS: dict[Kind, int] = {
    "headline": limits.HEADLINE_WIDTH,
    "description": limits.DESCRIPTION_WIDTH,
    "callout": limits.CALLOUT_WIDTH,
}
_SIGNS = r""" .,:;!?%&+/'’"“”()$€£¥₹#°×¿¡。、，–—\-"""
_RULES = {
    "ad platforms refuse the sign {!r}": rf"[^\w{VOWEL_SIGNS}{JOINERS}\u0e00-\u0e4e{_SIGNS}]|[_¹]",
    "ad platforms refuse repeated punctuation": r"[!?,;:]{2}|\.\.|--|!.*!",
    "ad platforms refuse a phone number in the text": r"(?<![\w-])(?!\d{9}\b)\+?\(?\d(?:[ ().-]{0,2}\d){8}",
    "it holds an address, which belongs in the final URL": r"(?i)https?:|www\.",
    'ad platforms refuse "click here"': r"(?i)\bclick (?:here|now|this)\b",
    "ad platforms refuse a repeated word": r"(?i)\b([^\W\d]{3,})[ ,]+\1\b",
    "its spacing is broken": r"[a-z]{3}[!?,:][A-Z]|[a-z]{3}\.[A-Z][a-z]|\s[,.](?!\w)|\w{31}",
    "a bracket is left open": r"^[^(]*\)|\([^)]*$",
}
_COMPILED = {reason: re.compile(rule) for reason, rule in _RULES.items()}


def editorial_problem(line: str, kind: Kind, casing: Casing) -> str | None:
    """Say why the platforms would refuse a line, if they would."""
    if re.match(FORMULA_START, line):
        return "a spreadsheet would run it as a formula"
    if (length := limits.width(line)) > WIDTHS[kind]:
        return f"it has {length} characters, and a {kind} has at most {WIDTHS[kind]}"
    if not any(map(str.isalnum, line)):
        return "it holds no word"
    if "!" in line and kind != "description":
        return f"ad platforms refuse an exclamation mark in a {kind}"
    for reason, rule in _COMPILED.items():
        if found := rule.search(line):
            return reason.format(found[0])
    if shouted := casing.shouted(line):
        return f"ad platforms refuse capitals for emphasis, as in {shouted}"
    return None
