"""Visitors in one SQLite file.

Python hands other threads a turn at every row that goes in or out, which beside a busy event loop costs more
than the row. So a batch is one statement, and rows come back as one JSON text.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from sqlite3 import Connection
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
from clickworth.live.rows import Entry, Row
from clickworth.storage.sqlite import Database

FILE_NAME = f"{KIND}.sqlite"
_LOG_PATIENCE = 5
_FORMAT_1 = """
CREATE TABLE events (number INTEGER PRIMARY KEY, holder TEXT NOT NULL, key BLOB NOT NULL, row TEXT NOT NULL);
CREATE UNIQUE INDEX events_by_key ON events (key);
CREATE INDEX events_in_order ON events (holder);
CREATE TABLE waiting (holder TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE states (holder TEXT NOT NULL UNIQUE, latest INTEGER, model TEXT, ceiling REAL, saved BLOB);
CREATE INDEX states_by_rank ON states (model, ceiling);
CREATE TABLE ties (browser TEXT, account TEXT, number INTEGER, PRIMARY KEY (browser, account)) WITHOUT ROWID;
CREATE INDEX ties_by_account ON ties (account);
CREATE TABLE links (
    source TEXT, their_id TEXT, visitor TEXT, number INTEGER, PRIMARY KEY (source, their_id)
) WITHOUT ROWID;
CREATE INDEX links_by_visitor ON links (visitor);
CREATE INDEX links_by_age ON links (number)
"""
# Rows also gained fields, at their end.
_FORMAT_2 = """
CREATE TABLE token_events (name TEXT PRIMARY KEY, number INTEGER) WITHOUT ROWID;
CREATE TABLE withdrawn (digest BLOB PRIMARY KEY) WITHOUT ROWID
"""
# With temp_store on disk, a batch would first copy each page that it changes to a scratch file.
# mmap would be slower: SQLite maps the file anew after each commit by another connection.
_PRAGMAS = """
PRAGMA secure_delete = ON; PRAGMA cache_size = -16000; PRAGMA temp_store = MEMORY;
PRAGMA wal_autocheckpoint = 8000; PRAGMA journal_size_limit = 64000000
"""
_GIVEN = "(SELECT value FROM json_each(:holders))"
_RESTATE = f"""DELETE FROM states WHERE holder IN {_GIVEN};
DELETE FROM waiting WHERE holder IN {_GIVEN};
INSERT INTO waiting SELECT value FROM {_GIVEN} WHERE EXISTS (SELECT 1 FROM events WHERE holder = value)"""
_HAS_TOKEN = f"json_extract(row, '$[{Row.__struct_fields__.index('has_token')}]')"


class SqliteBackend:
    """A `Backend` for the workers of one machine."""

    def __init__(self, folder: Path) -> None:
        self._database = Database(folder / FILE_NAME, KIND, [_FORMAT_1, _FORMAT_2], pragmas=_PRAGMAS)

    def append(self, entries: Sequence[Entry], now: int) -> int:
        with self._database.write() as connection:
            (start,) = connection.execute(
                "SELECT max(?, coalesce(max(number), 0) + 1) FROM events", [now]
            ).fetchone()
            events = [(n, row.holder, key, _json(row)) for n, (key, row) in enumerate(entries, start)]
            new = _with_values(connection, "INSERT OR IGNORE INTO events {values}", events)
            if new < len(events):
                with_token = [one for one, (_, row) in zip(events, entries, strict=True) if row.has_token]
                new += _displace(connection, with_token) if with_token else 0
            connection.execute(
                "INSERT OR IGNORE INTO waiting SELECT holder FROM events WHERE number >= ?", [start]
            )
            if ties := [
                (n, row.holder, row.account) for n, (_, row) in enumerate(entries, start) if row.account
            ]:
                statement = """REPLACE INTO ties SELECT column2, column3, number
                    FROM ({values}) JOIN events ON number = column1 ORDER BY number"""
                _with_values(connection, statement, ties)
        return new

    def heads(self, holders: Sequence[str]) -> dict[str, Head]:
        found = self._all(
            """SELECT given.value,
                (SELECT min(number) FROM events WHERE holder = given.value),
                (SELECT max(number) FROM events WHERE holder = given.value),
                EXISTS (SELECT 1 FROM ties WHERE browser = given.value)
                    OR EXISTS (SELECT 1 FROM ties WHERE account = given.value),
                (SELECT saved FROM states WHERE holder = given.value)
            FROM json_each(?) AS given""",
            _json(holders),
        )
        return {holder: Head(first, *rest) for holder, first, *rest in found if first}

    def rows(self, after: Mapping[str, int], limit: int) -> list[tuple[int, Row]]:
        [(found,)] = self._all(
            """SELECT group_concat('[' || number || ',' || row || ']')
            FROM json_each(?) AS given CROSS JOIN events ON events.number IN (
                SELECT number FROM events AS own WHERE holder = given.key AND number > given.value
                ORDER BY number LIMIT ?
            )""",
            _json(after),
            limit,
        )
        return decode_rows(f"[{found or ''}]")

    def ties(self, holders: Sequence[str], limit: int) -> dict[str, Ties]:
        [(found,)] = self._all(
            """SELECT json_group_object(given.value, json_array(
                json((SELECT json_group_array(account)
                    FROM (SELECT account FROM ties WHERE browser = given.value LIMIT ?2))),
                json((SELECT json_group_array(browser)
                    FROM (SELECT browser FROM ties WHERE account = given.value LIMIT ?2)))
            )) FROM json_each(?1) AS given""",
            _json(holders),
            limit,
        )
        return msgspec.json.decode(found, type=dict[str, Ties])

    def save(self, model: str, saves: Sequence[Save]) -> None:
        with self._database.write() as connection:
            statement = """INSERT INTO states SELECT column1, column3, column6, column4, column5
                FROM ({values}) CROSS JOIN events WHERE number = column2 AND holder = column1
                ON CONFLICT (holder) DO UPDATE SET (latest, model, ceiling, saved)
                    = (excluded.latest, excluded.model, excluded.ceiling, excluded.saved)
                WHERE excluded.latest >= latest"""
            _with_values(connection, statement, [(*save, model) for save in saves])
            connection.execute(
                """DELETE FROM waiting WHERE holder IN (SELECT key FROM json_each(?) AS given
                WHERE given.value = (SELECT max(number) FROM events WHERE holder = given.key)
                    AND EXISTS (SELECT 1 FROM states WHERE holder = given.key))""",
                [_json({save.holder: save.latest for save in saves})],
            )

    def waiting(self) -> Iterator[list[str]]:
        return self._holders_in("waiting")

    def models(self) -> list[str]:
        found = [""]
        while model := self._all("SELECT min(model) FROM states WHERE model > ?", found[-1])[0][0]:
            found.append(model)
        return found[1:]

    def ranked(self, model: str, below: float) -> list[tuple[str, float]]:
        query = "SELECT holder, ceiling FROM states WHERE model = ? AND ceiling < ? ORDER BY 2 DESC LIMIT ?"
        return self._all(query, model, below, HOLDERS_AT_ONCE)

    def holders(self) -> Iterator[list[str]]:
        return self._holders_in("events")

    def expire(self, before: int) -> bool:
        any_old = (
            "SELECT 1 FROM events WHERE number < ?1 UNION ALL SELECT 1 FROM links WHERE number < ?1 LIMIT 1"
        )
        if not self._all(any_old, before):
            return False
        with self._database.write() as connection:
            old = connection.execute(
                "SELECT number, holder FROM events WHERE number < ? ORDER BY number LIMIT ?",
                (before, AT_ONCE),
            ).fetchall()
            _run(
                connection,
                f"""DELETE FROM events WHERE number <= :last;
                DELETE FROM ties WHERE browser IN {_GIVEN} AND number <= :last;
                DELETE FROM token_events WHERE number < :before;
                {_RESTATE};
                DELETE FROM links WHERE (source, their_id) IN
                    (SELECT source, their_id FROM links WHERE number < :before LIMIT {AT_ONCE})""",
                holders=_json(list({holder for _, holder in old})),
                last=old[-1][0] if old else 0,
                before=before,
            )
        return True

    def erase(self, holders: Sequence[str]) -> None:
        with self._database.write() as connection:
            _run(
                connection,
                f"""DELETE FROM events WHERE holder IN {_GIVEN};
                DELETE FROM states WHERE holder IN {_GIVEN};
                DELETE FROM waiting WHERE holder IN {_GIVEN};
                DELETE FROM ties WHERE browser IN {_GIVEN} OR account IN {_GIVEN};
                DELETE FROM links WHERE visitor IN {_GIVEN}""",
                holders=_json(holders),
            )

    def rewrite(self, changes: Sequence[Change]) -> None:
        with self._database.write() as connection:
            for holder, number, row in changes:
                change = "UPDATE events SET row = :row" if row else "DELETE FROM events"
                place = {"row": _json(row), "number": number, "holder": holder}
                connection.execute(f"{change} WHERE number = :number AND holder = :holder", place)
            _run(connection, _RESTATE, holders=_json(list({change.holder for change in changes})))

    def note_token_events(self, names: Sequence[str], now: int) -> None:
        with self._database.write() as connection:
            connection.execute(
                "REPLACE INTO token_events SELECT value, ? FROM json_each(?)", (now, _json(names))
            )

    def token_events(self) -> list[str]:
        return [name for (name,) in self._all("SELECT name FROM token_events")]

    def set_withdrawn(self, digests: Sequence[bytes], withdrawn: bool) -> None:
        change = (
            "REPLACE INTO withdrawn VALUES (?)" if withdrawn else "DELETE FROM withdrawn WHERE digest = ?"
        )
        with self._database.write() as connection:
            connection.executemany(change, zip(digests))

    def withdrawn(self, digests: Sequence[bytes]) -> set[bytes]:
        with self._database.read() as connection:
            query = "SELECT 1 FROM withdrawn WHERE digest = ?"
            return {digest for digest in digests if connection.execute(query, [digest]).fetchone()}

    def compact(self) -> None:
        """`secure_delete` zeroes a row where it lies, but not the copy left where a page was split."""
        with self._database.read() as connection:
            connection.execute("PRAGMA temp_store = FILE")  # its copy may not fit in memory
            try:
                connection.execute("VACUUM")
            finally:
                connection.executescript(_PRAGMAS)
        self._empty_log()

    def link(self, source: str, their_id: str, visitor: str, now: int) -> None:
        with self._database.write() as connection:
            connection.execute("REPLACE INTO links VALUES (?, ?, ?, ?)", (source, their_id, visitor, now))

    def resolve(self, pairs: Sequence[tuple[str, str]]) -> list[str | None]:
        query = "SELECT max(visitor) FROM links WHERE source = ? AND their_id = ?"
        with self._database.read() as connection:
            return [connection.execute(query, pair).fetchone()[0] for pair in pairs]

    def ping(self) -> None:
        with self._database.write() as connection:  # no id is empty
            _run(connection, "INSERT INTO waiting VALUES (''); DELETE FROM waiting WHERE holder = ''")

    def close(self) -> None:
        self._database.close()

    def _empty_log(self) -> None:
        """The write-ahead log holds pages as they were before."""
        deadline = monotonic() + _LOG_PATIENCE
        while self._all("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:  # it does not wait for another checkpoint
            if monotonic() > deadline:
                raise StoreDown(f"Another program is reading {self._database.path}. Erase again after it.")
            sleep(0.02)

    def _holders_in(self, table: str) -> Iterator[list[str]]:
        query = f"""SELECT json_group_array(holder)
            FROM (SELECT DISTINCT holder FROM {table} WHERE holder > ? ORDER BY holder LIMIT ?)"""
        last = ""
        while page := msgspec.json.decode(self._all(query, last, HOLDERS_AT_ONCE)[0][0]):
            last = max(page)
            yield page

    def _all(self, query: str, *parameters: object) -> list[Any]:
        with self._database.read() as connection:
            return connection.execute(query, parameters).fetchall()


def _displace(connection: Connection, events: Sequence[tuple[int, str, bytes, str]]) -> int:
    """Store those of the events whose keys are held by rows that came without the token."""
    is_held = f"key IN ({{values}}) AND {_HAS_TOKEN} = 0"
    keys = [(key,) for _, _, key, _ in events]
    _with_values(
        connection, f"DELETE FROM states WHERE holder IN (SELECT holder FROM events WHERE {is_held})", keys
    )
    if not _with_values(connection, f"DELETE FROM events WHERE {is_held}", keys):
        return 0
    return _with_values(connection, "INSERT OR IGNORE INTO events {values}", events)


def _with_values(connection: Connection, statement: str, rows: Sequence[tuple[object, ...]]) -> int:
    """Run a statement on many rows at once. It must do no more for a row that is given twice.

    sqlite3 caches each statement with its last values. So that there are few, the last row is repeated until
    the number of rows is a power of two.
    """
    rows = [*rows, *[rows[-1]] * (2 ** (len(rows) - 1).bit_length() - len(rows))]
    marks = f"({','.join('?' * len(rows[0]))})"
    values = f"VALUES {','.join([marks] * len(rows))}"
    return connection.execute(statement.format(values=values), list(chain.from_iterable(rows))).rowcount


def _run(connection: Connection, statements: str, **parameters: object) -> None:
    for statement in statements.split(";"):
        connection.execute(statement, parameters)


def _json(content: object) -> str:
    return encode_json(content).decode()
