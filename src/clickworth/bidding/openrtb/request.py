"""The parts of an OpenRTB 2.5 or 2.6 bid request that a decision reads. Other fields are skipped."""

from msgspec import Struct

Texts = tuple[str, ...]
Codes = tuple[int, ...]


class _Object(Struct, frozen=True, gc=False):
    pass


class Format(_Object, frozen=True):
    w: int = 0
    h: int = 0
    wratio: int = 0
    hratio: int = 0
    wmin: int = 0


class Banner(_Object, frozen=True):
    format: tuple[Format, ...] = ()
    w: int = 0
    h: int = 0
    pos: int = 0
    btype: Codes = ()
    battr: Codes = ()
    mimes: Texts = ()


class Deal(_Object, frozen=True):
    id: str = ""
    bidfloor: float = 0.0
    bidfloorcur: str = ""
    at: int | None = None
    wseat: Texts = ()
    wadomain: Texts = ()
    guar: int = 0


class Pmp(_Object, frozen=True):
    private_auction: int = 0
    deals: tuple[Deal, ...] = ()


class Quantity(_Object, frozen=True):
    multiplier: float = 1.0


class ImpExt(_Object, frozen=True):
    billing_id: tuple[str | int, ...] = ()


class Imp(_Object, frozen=True):
    id: str
    banner: Banner | None = None
    bidfloor: float = 0.0
    bidfloorcur: str = ""
    pmp: Pmp | None = None
    secure: int = 0
    instl: int = 0
    exp: int = 0
    ext: ImpExt = ImpExt()
    qty: Quantity | None = None
    battr: Codes = ()
    """Misplaced: it belongs in the banner."""


class Content(_Object, frozen=True):
    title: str = ""
    keywords: str = ""
    kwarray: Texts = ()


class Place(_Object, frozen=True):
    """A site or an app."""

    name: str = ""
    domain: str = ""
    bundle: str = ""
    page: str = ""
    search: str = ""
    keywords: str = ""
    kwarray: Texts = ()
    content: Content = Content()


class Geo(_Object, frozen=True):
    country: str = ""
    lat: float = 0.0
    lon: float = 0.0


class Device(_Object, frozen=True):
    geo: Geo = Geo()
    dnt: int = 0
    lmt: int = 0
    ifa: str = ""


class Uid(_Object, frozen=True):
    id: str = ""


class Eid(_Object, frozen=True):
    source: str = ""
    uids: tuple[Uid, ...] = ()


class UserExt(_Object, frozen=True):
    consent: str = ""
    eids: tuple[Eid, ...] = ()


class User(UserExt, frozen=True):
    id: str = ""
    buyeruid: str = ""
    geo: Geo = Geo()
    ext: UserExt = UserExt()


class Dsa(_Object, frozen=True):
    """What the EU's Digital Services Act asks of a bid."""

    dsarequired: int = 0
    pubrender: int | None = None


class Signals(_Object, frozen=True):
    dsa: Dsa | None = None
    coppa: int = 0
    gdpr: int | None = None
    us_privacy: str = ""
    gpp: str = ""
    gpp_sid: Codes = ()
    gpc: int = 0


NO_SIGNALS = Signals()


class Regs(Signals, frozen=True):
    ext: Signals = NO_SIGNALS


class RequestExt(Signals, frozen=True):
    """Misplaced privacy signals, and BidSwitch's sign that the supplier requires its own click tracker."""

    clktrkrq: int = 0


NO_REGS, NO_EXT, _NOWHERE = Regs(), RequestExt(), Place()


class BidRequest(_Object, frozen=True):
    id: str
    imp: tuple[Imp, ...]
    site: Place | None = None
    app: Place | None = None
    dooh: Place | None = None
    device: Device = Device()
    user: User = User()
    regs: Regs = NO_REGS
    test: int = 0
    at: int = 2
    tmax: float = 0.0
    cur: Texts = ()
    wseat: Texts = ()
    bseat: Texts = ()
    wlang: Texts = ()
    wlangb: Texts = ()
    acat: Texts = ()
    bcat: Texts = ()
    badv: Texts = ()
    bapp: Texts = ()
    pmp: Pmp | None = None
    """Misplaced: it belongs in each imp."""
    ext: RequestExt = NO_EXT

    @property
    def place(self) -> Place:
        return self.site or self.app or _NOWHERE

    @property
    def dsa(self) -> Dsa | None:
        return self.regs.ext.dsa or self.regs.dsa

    @property
    def country(self) -> str:
        return (self.device.geo.country or self.user.geo.country).strip().upper()

    @property
    def coordinates(self) -> tuple[float, float] | None:
        """Where the device is, or else where its user lives. Zeros stand for an unknown place."""
        places = (self.device.geo, self.user.geo)
        return next(((geo.lat, geo.lon) for geo in places if 0 < abs(geo.lat) <= 90 and geo.lon), None)
