"""When a person may be neither looked up nor remembered. Consent strings, undecoded, restrict."""

import re

from clickworth.bidding.openrtb.countries import UNDER_GDPR
from clickworth.bidding.openrtb.parsing import Parsed
from clickworth.bidding.openrtb.request import NO_REGS, NO_SIGNALS, Signals

# The third letter says whether the person has opted out; a dash, that the law does not apply.
_NOT_OPTED_OUT = re.compile(r"1[YN-][N-][YN-]", re.IGNORECASE)
_NO_GPP_SECTION = {0, -1}


def restriction(parsed: Parsed) -> str:
    """The signal that rules out identity, or nothing."""
    request = parsed.request
    device, user, regs = request.device, request.user, request.regs
    if parsed.unread_signals:
        return f"{parsed.unread_signals[0]} could not be read"
    if device.dnt or device.lmt:
        return "dnt" if device.dnt else "lmt"
    is_outside_gdpr = False
    if regs is not NO_REGS or request.ext is not NO_SIGNALS:
        for signals in (regs, regs.ext, request.ext):
            if found := restricting(signals):
                return found
            is_outside_gdpr |= signals.gdpr == 0
    if is_outside_gdpr:
        return ""
    if user.consent or user.ext.consent:
        return "a consent string"
    if request.country in UNDER_GDPR or user.geo.country.upper() in UNDER_GDPR:
        return "a country under the GDPR"
    return ""


def restricting(signals: Signals) -> str:
    if signals.coppa:
        return "coppa"
    if signals.gdpr:
        return "gdpr"
    if signals.us_privacy and not _NOT_OPTED_OUT.fullmatch(signals.us_privacy):
        return "us_privacy"
    if signals.gpp or not _NO_GPP_SECTION.issuperset(signals.gpp_sid):
        return "gpp"
    return "gpc" if signals.gpc else ""
