"""Visitors in Valkey or Redis. Each change is one Lua script, which the server runs whole.

Keys, under `clickworth:visitors:`
    head:ID          hash: `saved`, `latest` and `model` of the state, and a field for each event's key,
                     which holds its number if it came without the token
    events:ID        sorted set: `[number,row]` followed by the key in hex, by number
    accounts:ID, browsers:ID   sorted sets: the ties, by the number of their last event
    links:ID         set: the pairs that were linked to the visitor
    link             hash from pair to visitor;  link-ages   sorted set of pairs, by time
    ages             sorted set: every holder, by the number of its oldest event
    waiting          set of holders;  models   set of the models that have a `rank:MODEL`
    rank:MODEL       sorted set: holders by ceiling
    token-events     sorted set: the names of orders that came with the token, by time
    withdrawn        set: the digests of those who opted out or were erased
"""

import logging
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress, islice
from time import monotonic, sleep
from typing import Any

import msgspec

from clickworth.errors import StoreDown
from clickworth.live.backend import (
    AT_ONCE,
    HOLDERS_AT_ONCE,
    KIND,
    Change,
    Head,
    Save,
    Ties,
    decode_rows,
    encode_json,
)
from clickworth.live.rows import KEY_BYTES, Entry, Row
from clickworth.storage.redis import connect, reaching

log = logging.getLogger(__name__)

_VERSION = 2
_REWRITE_PATIENCE = 120
_PREFIX = f"clickworth:{KIND}:"
# Lua's own way of writing a number keeps only 14 digits, so `whole` does it.
_COMMON = f"""
local key_length = {2 * KEY_BYTES}
local function at(command, name, ...) return redis.call(command, '{_PREFIX}' .. name, ...) end
local function whole(number) return string.format('%.0f', number) end
local function number_at(holder, place)
    return tonumber(at('ZRANGE', 'events:' .. holder, place, place, 'WITHSCORES')[2])
end
local function drop_state(holder)
    local model = at('HGET', 'head:' .. holder, 'model')
    if model then at('ZREM', 'rank:' .. model, holder) end
    at('HDEL', 'head:' .. holder, 'saved', 'latest', 'model')
end
local function untie(holder, own, other, last)
    for _, tied in ipairs(at('ZRANGEBYSCORE', own .. holder, '-inf', last)) do
        at('ZREM', other .. tied, holder)
        at('ZREM', own .. holder, tied)
    end
end
local function unlink(pair)
    local visitor = at('HGET', 'link', pair)
    if visitor then at('SREM', 'links:' .. visitor, pair) end
    at('HDEL', 'link', pair)
    at('ZREM', 'link-ages', pair)
end
local function forget(holder)
    drop_state(holder)
    at('UNLINK', 'head:' .. holder)
    at('UNLINK', 'events:' .. holder)
    at('ZREM', 'ages', holder)
    at('SREM', 'waiting', holder)
end
local function restate(holder)
    local first = number_at(holder, 0)
    if not first then return forget(holder) end
    drop_state(holder)
    at('ZADD', 'ages', whole(first), holder)
    at('SADD', 'waiting', holder)
end
local function remove(holder, number)
    local row = at('ZRANGEBYSCORE', 'events:' .. holder, number, number)[1]
    if not row then return end
    at('ZREM', 'events:' .. holder, row)
    return string.sub(row, -key_length)
end
"""
_SCRIPTS = {
    "append": """
local new = 0
for _, entry in ipairs(cjson.decode(ARGV[2])) do
    local holder, key, row, account, has_token = unpack(entry)
    local held = at('HGET', 'head:' .. holder, key)
    if not held or (held ~= '' and has_token == true) then
        local number = whole(math.max(tonumber(ARGV[1]), (number_at(holder, -1) or 0) + 1))
        at('ZADD', 'events:' .. holder, number, '[' .. number .. ',' .. row .. ']' .. key)
        at('HSET', 'head:' .. holder, key, has_token == false and number or '')
        if held then
            remove(holder, held)
            restate(holder)
        end
        at('ZADD', 'ages', 'NX', number, holder)
        at('SADD', 'waiting', holder)
        if account ~= '' then
            at('ZADD', 'accounts:' .. holder, number, account)
            at('ZADD', 'browsers:' .. account, number, holder)
        end
        new = new + 1
    end
end
return new""",
    "heads": """
local heads = {}
for place, holder in ipairs(ARGV) do
    local tied = at('EXISTS', 'accounts:' .. holder) + at('EXISTS', 'browsers:' .. holder)
    local saved = at('HGET', 'head:' .. holder, 'saved')
    heads[place] = {number_at(holder, 0) or 0, number_at(holder, -1) or 0, tied, saved}
end
return heads""",
    "rows": """
local rows = {}
for i = 2, #ARGV, 2 do
    local own = at('ZRANGEBYSCORE', 'events:' .. ARGV[i], '(' .. ARGV[i + 1], '+inf', 'LIMIT', 0, ARGV[1])
    for _, row in ipairs(own) do rows[#rows + 1] = string.sub(row, 1, -key_length - 1) end
end
return '[' .. table.concat(rows, ',') .. ']'""",
    "ties": """
local function some(name) return at('ZRANGEBYSCORE', name, '-inf', '+inf', 'LIMIT', 0, ARGV[1]) end
local ties = {}
for i = 2, #ARGV do
    ties[i - 1] = {some('accounts:' .. ARGV[i]), some('browsers:' .. ARGV[i])}
end
return ties""",
    "save": """
local model = ARGV[1]
at('SADD', 'models', model)
for i = 2, #ARGV, 5 do
    local holder, first, latest, ceiling, saved = unpack(ARGV, i, i + 4)
    local before = tonumber(at('HGET', 'head:' .. holder, 'latest')) or 0
    if number_at(holder, 0) == tonumber(first) and tonumber(latest) >= before then
        drop_state(holder)
        at('HSET', 'head:' .. holder, 'saved', saved, 'latest', latest, 'model', model)
        at('ZADD', 'rank:' .. model, ceiling, holder)
        if number_at(holder, -1) == tonumber(latest) then at('SREM', 'waiting', holder) end
    end
end""",
    "models": """
for _, model in ipairs(at('SMEMBERS', 'models')) do
    if at('EXISTS', 'rank:' .. model) == 0 then at('SREM', 'models', model) end
end
return at('SMEMBERS', 'models')""",
    "expire": """
local before, left = '(' .. ARGV[1], tonumber(ARGV[2])
for _, holder in ipairs(at('ZRANGEBYSCORE', 'ages', '-inf', before, 'LIMIT', 0, left)) do
    if left <= 0 then break end
    for _, row in ipairs(at('ZRANGEBYSCORE', 'events:' .. holder, '-inf', before, 'LIMIT', 0, left)) do
        at('ZREM', 'events:' .. holder, row)
        at('HDEL', 'head:' .. holder, string.sub(row, -key_length))
        left = left - 1
    end
    local first = number_at(holder, 0)
    untie(holder, 'accounts:', 'browsers:', first and '(' .. whole(first) or '+inf')
    restate(holder)
end
at('ZREMRANGEBYSCORE', 'token-events', '-inf', before)
local old = at('ZRANGEBYSCORE', 'link-ages', '-inf', before, 'LIMIT', 0, ARGV[2])
for _, pair in ipairs(old) do unlink(pair) end
return ARGV[2] - left + #old""",
    "erase": """
for _, holder in ipairs(ARGV) do
    untie(holder, 'accounts:', 'browsers:', '+inf')
    untie(holder, 'browsers:', 'accounts:', '+inf')
    for _, pair in ipairs(at('SMEMBERS', 'links:' .. holder)) do unlink(pair) end
    forget(holder)
end""",
    "rewrite": """
for i = 1, #ARGV, 3 do
    local holder, number, row = unpack(ARGV, i, i + 2)
    local key = remove(holder, number)
    if key and row ~= 'null' then
        at('ZADD', 'events:' .. holder, number, '[' .. number .. ',' .. row .. ']' .. key)
    elseif key then
        at('HDEL', 'head:' .. holder, key)
    end
    restate(holder)
end""",
    "link": """
local pair, visitor, now = unpack(ARGV)
unlink(pair)
at('HSET', 'link', pair, visitor)
at('SADD', 'links:' .. visitor, pair)
at('ZADD', 'link-ages', now, pair)""",
}


class RedisBackend:
    """A `Backend` that several machines can share."""

    def __init__(self, url: str) -> None:
        self._client: Any = connect(url, KIND, _VERSION)
        with reaching():  # format 2 only adds keys, and fields at the end of a row
            if int(self._client.get(f"{_PREFIX}version") or 0) < _VERSION:
                self._client.set(f"{_PREFIX}version", _VERSION)
        self._scripts = {
            name: self._client.register_script(_COMMON + code) for name, code in _SCRIPTS.items()
        }

    def append(self, entries: Sequence[Entry], now: int) -> int:
        rows = [
            (row.holder, key.hex(), encode_json(row).decode(), row.account or "", row.has_token)
            for key, row in entries
        ]
        return int(self._run("append", now, msgspec.json.encode(rows)))

    def heads(self, holders: Sequence[str]) -> dict[str, Head]:
        found = zip(holders, self._run("heads", *holders), strict=True)
        return {holder: Head(*head) for holder, head in found if head[0]}

    def rows(self, after: Mapping[str, int], limit: int) -> list[tuple[int, Row]]:
        return decode_rows(self._run("rows", limit, *(part for pair in after.items() for part in pair)))

    def ties(self, holders: Sequence[str], limit: int) -> dict[str, Ties]:
        found = zip(holders, self._run("ties", limit, *holders), strict=True)
        return {holder: Ties(_texts(accounts), _texts(browsers)) for holder, (accounts, browsers) in found}

    def save(self, model: str, saves: Sequence[Save]) -> None:
        self._run("save", model, *(part for save in saves for part in save))

    def waiting(self) -> Iterator[list[str]]:
        return _pages(self._client.sscan_iter(f"{_PREFIX}waiting", count=HOLDERS_AT_ONCE))

    def models(self) -> list[str]:
        return _texts(self._run("models"))

    def ranked(self, model: str, below: float) -> list[tuple[str, float]]:
        with reaching():
            page = self._client.zrevrangebyscore(
                f"{_PREFIX}rank:{model}", f"({below!r}", "-inf", 0, HOLDERS_AT_ONCE, withscores=True
            )
        return [(holder.decode(), ceiling) for holder, ceiling in page]

    def holders(self) -> Iterator[list[str]]:
        with reaching():  # a scan may give one twice
            names = {name for name, _ in self._client.zscan_iter(f"{_PREFIX}ages", count=AT_ONCE)}
        return _pages(iter(sorted(names)))

    def expire(self, before: int) -> bool:
        return bool(self._run("expire", before, AT_ONCE))

    def erase(self, holders: Sequence[str]) -> None:
        self._run("erase", *holders)

    def rewrite(self, changes: Sequence[Change]) -> None:
        self._run("rewrite", *(part for holder, n, row in changes for part in (holder, n, encode_json(row))))

    def note_token_events(self, names: Sequence[str], now: int) -> None:
        with reaching():
            self._client.zadd(f"{_PREFIX}token-events", dict.fromkeys(names, now))

    def token_events(self) -> list[str]:
        with reaching():
            return _texts(self._client.zrange(f"{_PREFIX}token-events", 0, -1))

    def set_withdrawn(self, digests: Sequence[bytes], withdrawn: bool) -> None:
        with reaching():
            (self._client.sadd if withdrawn else self._client.srem)(f"{_PREFIX}withdrawn", *digests)

    def withdrawn(self, digests: Sequence[bytes]) -> set[bytes]:
        with reaching():
            return set(compress(digests, self._client.smismember(f"{_PREFIX}withdrawn", digests)))

    def compact(self) -> None:
        """A file that was being written already may hold what was removed, so that is waited for first."""
        from redis import ResponseError

        with reaching():
            files = self._at_rest()
            # The server rewrites its append-only file, and its snapshot if it may have one.
            commands = ["BGREWRITEAOF"] if files.get("aof_enabled") else []
            if files.get("rdb_saves", 1) or files.get("rdb_last_load_keys_loaded", 1):
                commands.append("BGSAVE")
            for command in commands:
                try:
                    self._client.execute_command(command)
                except ResponseError as error:  # a hosted service may keep these commands to itself
                    log.warning("The store's files may still hold erased data. It answered: %s", error)
                files = self._at_rest()
            if "err" in (files.get("aof_last_bgrewrite_status"), files.get("rdb_last_bgsave_status")):
                raise StoreDown("The Valkey or Redis store could not write its files anew. Its log says why.")

    def link(self, source: str, their_id: str, visitor: str, now: int) -> None:
        self._run("link", encode_json((source, their_id)), visitor, now)

    def resolve(self, pairs: Sequence[tuple[str, str]]) -> list[str | None]:
        with reaching():
            found = self._client.hmget(f"{_PREFIX}link", list(map(encode_json, pairs))) if pairs else []
        return [visitor and visitor.decode() for visitor in found]

    def ping(self) -> None:
        with reaching():
            self._client.setnx(f"{_PREFIX}version", _VERSION)

    def close(self) -> None:
        self._client.close()

    def _at_rest(self) -> dict[str, Any]:
        """Wait until the server is writing none of its files, and give its account of them."""
        deadline = monotonic() + _REWRITE_PATIENCE
        while True:
            files: dict[str, Any] = self._client.info("persistence")
            if not any(
                map(files.get, ("aof_rewrite_in_progress", "aof_rewrite_scheduled", "rdb_bgsave_in_progress"))
            ):
                return files
            if monotonic() > deadline:
                raise StoreDown("The Valkey or Redis store is still writing its files. Try again after that.")
            sleep(0.02)

    def _run(self, script: str, *arguments: bytes | str | float) -> Any:
        with reaching():
            return self._scripts[script](args=arguments)


def _texts(names: Sequence[bytes]) -> list[str]:
    return [name.decode() for name in names]


def _pages(names: Iterator[bytes]) -> Iterator[list[str]]:
    with reaching():
        while page := list(islice(names, HOLDERS_AT_ONCE)):
            yield _texts(page)
