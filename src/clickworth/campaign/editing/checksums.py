"""Checksums in `plan.json`, by which what was edited by hand is told from what clickworth worked out."""

import json
import zlib
from collections.abc import Mapping
from typing import Any

SEALED = ("text", "bid", "paused")
"""A keyword's fields that have a checksum each."""


def checksum(value: object) -> str:
    """The same for 40 and 40.0, as an editor may write either."""
    plain = json.loads(json.dumps(value), parse_int=float)
    return f"{zlib.crc32(json.dumps(plain, sort_keys=True).encode()):08x}"


def keyword_seal(keyword: Mapping[str, Any]) -> str:
    return "-".join(checksum(keyword[name]) for name in SEALED)


def edited_fields(keyword: Mapping[str, Any], seal: str) -> set[str]:
    return {name for name in SEALED if checksum(keyword[name]) not in seal.split("-")}
