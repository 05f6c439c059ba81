"""The settings for following visitors."""

import re
from pathlib import Path

import msgspec

_ORIGIN = re.compile(r"https?://([a-z0-9.-]+|\[[0-9a-f:]+\])(:[0-9]{1,5})?")
_LONGEST_RETENTION_DAYS = 3650


class Live(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The settings for following visitors."""

    visitor_model: Path | None = None
    """A folder made by `visitors fit`. Without one, events are only collected."""
    origins: tuple[str, ...] = ()
    """The sites whose pages may send events."""
    retention_days: float = 180
    """How long an event is kept, from the moment when it arrives."""

    def __post_init__(self) -> None:
        for origin in self.origins:
            # A browser names a page's origin in exactly this form, so any other would never match.
            if not _ORIGIN.fullmatch(origin) or re.fullmatch(r"http:.*:80|https:.*:443", origin):
                raise ValueError(
                    f"origins holds {origin!r}. Write each like https://shop.example.com: in lower case, "
                    "with no path or closing slash, and with a port only if it is not the usual one"
                )
        if not 0 < self.retention_days <= _LONGEST_RETENTION_DAYS:
            raise ValueError(f"retention_days must be above 0 and at most {_LONGEST_RETENTION_DAYS}")
