"""Who may call a route: host names, other sites' pages, the token and its cookie."""

import hmac
from enum import Enum
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.requests import cookie_parser

from clickworth.config import Config
from clickworth.server.http import Refusal, Request
from clickworth.server.rates import RateLimit
from clickworth.server.sessions import Sessions
from clickworth.text.hosts import is_loopback

_OWN_PAGE = (None, b"same-origin", b"none")


class Access(Enum):
    PUBLIC = "Anyone, at a limited rate. The token lifts the limit."
    OWN = "The route checks its own secret or signature."
    TOKEN = "Needs the token."
    OWNER = "Needs the token, unless the server has no configuration and the caller is on its machine."


class Gate:
    def __init__(self, config: Config, token: str, *, open_locally: bool) -> None:
        self.rates = RateLimit()
        self._token, self.is_open_locally = token.encode(), open_locally and config.on_loopback
        self.sessions = Sessions(config.data / "sessions", self._token)
        public = urlsplit(config.public_url or "")
        self._public_host = public.netloc.lower().encode()
        self._names = {
            name.lower() for name in (config.host, public.hostname or "", *config.host_names) if name
        }
        self._on_loopback = config.on_loopback
        self._is_ours = lru_cache(64)(self._is_our_host)

    def admit(
        self, request: Request, access: Access, *, cross_site: bool = False, write_key: bool = False
    ) -> None:
        """Raise a `Refusal`, or set `request.has_token`. `cross_site` lets other sites' pages call.

        With `write_key`, the token may also be the user of Basic authentication. A wrong one is no token.
        """
        headers = request.headers
        if not self._is_ours(headers.get(b"host", b"localhost")):
            raise Refusal(403, "This server does not go by that name. Add the name to host_names.")
        foreign = (b"origin" in headers or b"sec-fetch-site" in headers) and self._is_foreign(request)
        if foreign and not cross_site and (access is not Access.PUBLIC or request.scope["method"] != "GET"):
            raise Refusal(403, "Pages of other sites may not call this. Open clickworth's own page.")
        if access is Access.OWN:
            return
        request.has_token = self._has_token(request, write_key) or (
            not (foreign or cross_site) and self._has_cookie(request)
        )
        if request.has_token or (access is Access.OWNER and self.is_local_owner(request)):
            return
        self.rates.charge(request.client)
        if access is not Access.PUBLIC:
            message = "This needs the server's token. Send it as 'Authorization: Bearer TOKEN', or sign in."
            raise Refusal(401, message, {"www-authenticate": "Bearer"})

    def is_local_owner(self, request: Request) -> bool:
        return self.is_open_locally and is_loopback(request.client) and not request.is_forwarded

    def _has_token(self, request: Request, write_key: bool) -> bool:
        given = request.bearer or (request.basic_user if write_key else None)
        return given is not None and self.is_token(given)

    def is_token(self, given: bytes) -> bool:
        return hmac.compare_digest(given, self._token)

    def _has_cookie(self, request: Request) -> bool:
        if b"cookie" not in request.headers:
            return False
        value = cookie_parser(request.headers[b"cookie"].decode("latin-1")).get(self.sessions.cookie_name, "")
        return self.sessions.is_open(value)

    def _is_foreign(self, request: Request) -> bool:
        if (site := request.headers.get(b"sec-fetch-site")) not in _OWN_PAGE:
            return True
        if (origin := request.headers.get(b"origin")) is None or site == b"same-origin":
            return False
        own = (request.headers.get(b"host", b"").lower(), self._public_host)
        return (origin.lower().partition(b"://")[2] or b"null") not in own

    def _is_our_host(self, header: bytes) -> bool:
        """A stranger can point a name of theirs at this machine, and their page would then count as ours."""
        try:
            name = (urlsplit(f"//{header.decode('latin-1')}").hostname or "").removesuffix(".")
            return (
                is_loopback(name) or name in self._names or (not self._on_loopback and bool(ip_address(name)))
            )
        except ValueError:
            return False
