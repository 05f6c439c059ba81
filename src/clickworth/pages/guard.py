"""Keeping fetches away from private networks, for addresses that strangers may give."""

import asyncio
import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

from clickworth.errors import ClickworthError

# In the environment, so that it reaches every thread, and every process that is started meanwhile.
_SWITCH = "CLICKWORTH_PUBLIC_ONLY"
_holders = 0
_lock = threading.Lock()

_UNICAST_V6 = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Global to some Pythons, yet only met inside a network. The last is Azure's host agent.
_INTERNAL = tuple(map(ip_network, ("192.0.0.0/24", "192.88.99.0/24", "3fff::/20", "168.63.129.16/32")))
_SECONDS_PER_ADDRESS = 8.0


class PrivateAddress(ClickworthError):
    """A fetch was refused before anything was sent."""


@contextmanager
def public_only() -> Iterator[None]:
    """Meanwhile this process, and any that it starts, fetches from public addresses alone."""
    global _holders
    with _lock:
        _holders += 1
        os.environ[_SWITCH] = os.environ.get(_SWITCH) or str(os.getpid())
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            # What a parent process switched on stays on.
            if not _holders and os.environ.get(_SWITCH) == str(os.getpid()):
                del os.environ[_SWITCH]


def is_guarded() -> bool:
    """Say whether this process may fetch from public addresses only."""
    return bool(os.environ.get(_SWITCH))


def is_public(address: IPv4Address | IPv6Address) -> bool:
    """Say whether an address is on the open internet, looking through IPv6 that wraps IPv4."""
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if wrapped := address.ipv4_mapped or address.sixtofour or translated:
            return is_public(wrapped)
        if address not in _UNICAST_V6:
            return False
    return address.is_global and not address.is_multicast and not any(address in net for net in _INTERNAL)


class PublicTransport(httpx.AsyncBaseTransport):
    """Checks a name's addresses and connects to those very ones, so that a second look-up cannot differ."""

    def __init__(self, new_transport: Callable[[], httpx.AsyncBaseTransport]) -> None:
        self._new_transport = new_transport
        # One for each name: a connection whose certificate was checked for one must not serve another.
        self._transports: dict[str, httpx.AsyncBaseTransport] = {}
        self._addresses: dict[str, list[str]] = {}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        if request.url.scheme not in ("http", "https") or not request.url.raw_host:
            raise httpx.UnsupportedProtocol("not a web address")
        host = request.url.raw_host.decode("ascii")
        if host not in self._addresses:
            self._addresses[host] = await _public_addresses(host)
        if host not in self._transports:
            self._transports[host] = self._new_transport()
        *earlier, last = self._addresses[host]
        for address in earlier:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return await self._send(request, host, address, _SECONDS_PER_ADDRESS)
        return await self._send(request, host, last, None)

    async def _send(
        self, request: httpx.Request, host: str, address: str, patience: float | None
    ) -> httpx.Response:
        pinned = httpx.Request(
            request.method,
            request.url.copy_with(host=address),
            headers=request.headers,
            extensions={"sni_hostname": host, "timeout": {"connect": patience}},
        )
        response = await self._transports[host].handle_async_request(pinned)
        self._addresses[host] = [address]
        return response

    async def aclose(self) -> None:
        for transport in self._transports.values():
            await transport.aclose()


class BlockingPublicTransport(httpx.HTTPTransport):
    """What `PublicTransport` does, for a blocking client that calls one host."""

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        host = request.url.raw_host.decode("ascii")
        *earlier, last = (
            httpx.Request(
                request.method,
                request.url.copy_with(host=address),
                headers=request.headers,
                stream=request.stream,
                extensions={**request.extensions, "sni_hostname": host},
            )
            for address in asyncio.run(_public_addresses(host))
        )
        for pinned in earlier:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return super().handle_request(pinned)
        return super().handle_request(last)


async def _public_addresses(host: str) -> list[str]:
    addresses = _literal(host) or await _looked_up(host)
    if not all(map(is_public, addresses)):
        # The address itself is not told: it would map the network for whoever asks.
        raise PrivateAddress(
            f"{host} is a private address, which this server does not fetch. Save the page from your browser "
            "and upload it, or ask the server's operator to set allow_private_urls."
        )
    return list(dict.fromkeys(map(str, addresses)))


def _literal(host: str) -> list[IPv4Address | IPv6Address]:
    """The address that a host spells, also as "0x7f.1" or "2130706433"."""
    host = host.rstrip(".")
    if host.rpartition(".")[2] == "localhost":
        return [IPv4Address("127.0.0.1")]
    with suppress(ValueError):
        return [ip_address(host)]
    with suppress(OSError):
        return [IPv4Address(socket.inet_aton(host))]
    return []


async def _looked_up(host: str) -> list[IPv4Address | IPv6Address]:
    try:
        found = await asyncio.to_thread(socket.getaddrinfo, host, None, type=socket.SOCK_STREAM)
    except OSError as error:
        raise httpx.ConnectError(str(error)) from error
    return [ip_address(place[0]) for *_, place in found]
