"""Requests and replies on bare ASGI, for the routes where a framework would cost more than the work."""

import binascii
import zlib
from base64 import b64decode
from collections.abc import AsyncIterator, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import parse_qsl

import msgspec
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from clickworth.storage.unpacking import Unpacker

JSON = (b"content-type", b"application/json")
_encode = msgspec.json.Encoder().encode


class Refusal(HTTPException):
    """Raise it in any route, to answer `{"detail": message}` with this status."""

    def __init__(self, status: int, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(status, message, headers)


class Reply(NamedTuple):
    """An HTTP response of a plain route."""

    status: int
    body: bytes = b""
    headers: Sequence[tuple[bytes, bytes]] = ()

    async def send(self, send: Send) -> None:
        headers = self.headers
        if self.status != 204:
            headers = [*headers, (b"content-length", b"%d" % len(self.body))]
        await send({"type": "http.response.start", "status": self.status, "headers": headers})
        await send({"type": "http.response.body", "body": self.body})


def json_reply(content: object, status: int = 200, headers: Sequence[tuple[bytes, bytes]] = ()) -> Reply:
    return Reply(status, _encode(content), (JSON, *headers))


class Request:
    """An HTTP request to a plain route."""

    __slots__ = ("_receive", "has_token", "headers", "scope")

    def __init__(self, scope: Scope, receive: Receive) -> None:
        self.scope, self._receive = scope, receive
        self.headers: dict[bytes, bytes] = dict(scope["headers"])
        """By lower-case name."""
        self.has_token = False

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self.scope["query_string"].decode("latin-1"), keep_blank_values=True))

    @property
    def bearer(self) -> bytes | None:
        """The token in an `Authorization: Bearer` header, or None if there is no such header."""
        return self._credentials(b"bearer")

    @property
    def basic_user(self) -> bytes | None:
        """The user name in an `Authorization: Basic` header, where Segment's libraries put their key."""
        try:
            return b64decode(self._credentials(b"basic") or b"").partition(b":")[0] or None
        except binascii.Error:
            return None

    def _credentials(self, scheme: bytes) -> bytes | None:
        given, _, credentials = self.headers.get(b"authorization", b"").partition(b" ")
        return credentials.strip() if given.lower() == scheme else None

    @property
    def client(self) -> str:
        """The sender's address; behind a trusted proxy, the one that the proxy reports."""
        return str((self.scope.get("client") or ("",))[0])

    @property
    def is_forwarded(self) -> bool:
        """Whether a proxy says that it passed the request on."""
        return any(
            name.startswith((b"x-forwarded-", b"forwarded", b"x-real-ip", b"via")) for name in self.headers
        )

    async def body(self, limit: int) -> bytes:
        """The whole body, unpacked. It is refused past `limit` bytes, as sent or as unpacked."""
        length = self.headers.get(b"content-length")
        if length is None or b"content-encoding" in self.headers or int(length) > limit:
            return b"".join([chunk async for chunk in self.chunks(limit)])
        chunk, more = await self._next()
        return chunk + b"".join([rest async for rest in self._sent(limit)]) if more else chunk

    async def chunks(self, limit: int) -> AsyncIterator[bytes]:
        encoding = self.headers.get(b"content-encoding", b"").strip().lower()
        if encoding not in (b"", b"identity", b"gzip", b"x-gzip"):
            raise Refusal(415, "Send the body plain, or packed with gzip.")
        if int(self.headers.get(b"content-length", 0)) > limit:
            raise _too_large(limit)
        sent = self._sent(limit)
        async for chunk in _unpacked(sent, limit) if encoding.endswith(b"gzip") else sent:
            yield chunk

    async def _sent(self, limit: int) -> AsyncIterator[bytes]:
        size, more = 0, True
        while more:
            chunk, more = await self._next()
            if (size := size + len(chunk)) > limit:
                raise _too_large(limit)
            yield chunk

    async def _next(self) -> tuple[bytes, bool]:
        message = await self._receive()
        if message["type"] != "http.request":
            raise Refusal(400, "The connection closed before the body was whole.")
        return message.get("body", b""), message.get("more_body", False)


async def _unpacked(chunks: AsyncIterator[bytes], limit: int) -> AsyncIterator[bytes]:
    unpacker, size = Unpacker(), 0
    try:
        async for packed in chunks:
            for chunk in unpacker.blocks(packed):
                if (size := size + len(chunk)) > limit:
                    raise _too_large(limit)
                yield chunk
            if unpacker.has_leftovers:
                raise zlib.error("data follows the stream")
        unpacker.finish()
    except zlib.error:
        raise Refusal(400, "The body is labelled gzip, but is not one whole gzip stream.") from None


def _too_large(limit: int) -> Refusal:
    size = f"{limit / 1e6:,g} MB" if limit >= 1e6 else f"{limit / 1e3:,g} kB"
    return Refusal(413, f"The body is larger than the limit of {size}. Send it in smaller parts.")
