"""When a person may be neither looked up nor remembered. A signal that cannot be read restricts."""

from clickworth.bidding.openrtb import gpp
from clickworth.bidding.openrtb.countries import UNDER_GDPR
from clickworth.bidding.openrtb.parsing import Parsed
from clickworth.bidding.openrtb.request import NO_EXT, NO_REGS, Signals


def restriction(parsed: Parsed) -> str:
    """Name the signal that rules out identity, if there is one."""
    request = parsed.request
    device, user, regs = request.device, request.user, request.regs
    if parsed.unread_signals:
        return f"{parsed.unread_signals[0]} could not be read"
    if device.dnt or device.lmt:
        return "dnt" if device.dnt else "lmt"
    is_outside_gdpr = False
    if regs is not NO_REGS or request.ext is not NO_EXT:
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
    if signals.us_privacy and not gpp.us_privacy_allows(signals.us_privacy):
        return "us_privacy"
    if (signals.gpp or signals.gpp_sid) and not gpp.allows(signals.gpp, signals.gpp_sid):
        return "gpp"
    return "gpc" if signals.gpc else ""
