"""uvicorn's fast HTTP parser, with the limit on headers that it lacks."""

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 100_000
_TOO_LONG = "The address and headers are too long."


class LimitedHttp(HttpToolsProtocol):
    """Answers 400 to a request whose address and headers are too long."""

    _head_bytes = 0
    _may_be_long = False

    def data_received(self, data: bytes) -> None:
        self._may_be_long = self._head_bytes > 0 or len(data) > MAX_HEAD_BYTES
        super().data_received(data)
        if self.cycle is not None and self.cycle.scope is self.scope:  # the headers are whole
            self._head_bytes = 0
        elif self._head_bytes > MAX_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response(_TOO_LONG)
        else:
            # The first piece may be mostly the body of the request before.
            self._head_bytes += len(data) if self._head_bytes else 1

    def on_headers_complete(self) -> None:
        if self._may_be_long and len(self.url) + sum(map(len, map(b"".join, self.headers))) > MAX_HEAD_BYTES:
            raise ValueError(_TOO_LONG)  # uvicorn answers 400
        super().on_headers_complete()
