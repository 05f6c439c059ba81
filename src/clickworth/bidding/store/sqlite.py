"""The bidder's state in an SQLite file, shared by the workers of one machine."""

import json
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from clickworth.bidding.store.base import FORMAT, PATIENCE_SECONDS, Changes, Tally, lifetime
from clickworth.storage.sqlite import Database

_TABLES = """
CREATE TABLE secret (id INTEGER PRIMARY KEY CHECK (id = 1), value BLOB NOT NULL);
CREATE TABLE numbers (key TEXT PRIMARY KEY, value INTEGER NOT NULL, expires INTEGER NOT NULL) WITHOUT ROWID;
CREATE INDEX numbers_by_expiry ON numbers (expires);
CREATE TABLE tallies (
    key TEXT, field TEXT, value INTEGER NOT NULL, expires INTEGER NOT NULL, PRIMARY KEY (key, field)
) WITHOUT ROWID;
CREATE INDEX tallies_by_expiry ON tallies (expires)
"""
# Rows go in and out as JSON, because at each row the interpreter passes to other threads and is waited for.
_COLUMNS = [f"json_extract(value, '$[{place}]')" for place in range(4)]
_WRITE = (
    f"INSERT INTO numbers SELECT {', '.join(_COLUMNS[:3])} FROM json_each(?) WHERE true "
    "ON CONFLICT DO UPDATE SET expires = excluded.expires, value = excluded.value"
)
_TALLY = (
    f"INSERT INTO tallies SELECT {', '.join(_COLUMNS)} FROM json_each(?) WHERE true "
    "ON CONFLICT DO UPDATE SET value = excluded.value + tallies.value"
)
_PRAGMAS = "PRAGMA wal_autocheckpoint = 8000"  # each checkpoint waits for the disk
_SWEPT_AT_ONCE, _WRITES_PER_CHECKPOINT = 200, 500


class SqliteStore:
    def __init__(self, path: Path, clock: Callable[[], float]) -> None:
        migrations = [_TABLES] + [""] * (FORMAT - 1)  # the tables have not changed
        self._database = Database(path, "bids", migrations, pragmas=_PRAGMAS, patience=PATIENCE_SECONDS)
        self._clock, self._writes = clock, 0

    def secret(self, proposed: bytes) -> bytes:
        with self._database.write() as connection:
            connection.execute("INSERT OR IGNORE INTO secret VALUES (1, ?)", (proposed,))
            return bytes(connection.execute("SELECT value FROM secret").fetchone()[0])

    def numbers(self, keys: Sequence[str]) -> dict[str, int]:
        with self._database.read() as connection:
            return _numbers(connection, keys)

    def tallies(self, keys: Sequence[str]) -> list[Tally]:
        query = (
            "SELECT (SELECT json_group_object(t.field, t.value) FROM tallies t WHERE t.key = k.value) "
            "FROM json_each(?) k ORDER BY k.key"
        )
        with self._database.read() as connection:
            return [json.loads(tally) for (tally,) in connection.execute(query, (json.dumps(keys),))]

    def add(self, tallied: Mapping[str, Tally]) -> dict[str, Tally]:
        rows, self._writes = self._rows(tallied), self._writes + 1
        query = (
            "SELECT json_group_array(json_array(t.key, t.field, t.value)) FROM json_each(?) k "
            "CROSS JOIN tallies t "
            "ON t.key = json_extract(k.value, '$[0]') AND t.field = json_extract(k.value, '$[1]')"
        )
        with self._database.write() as connection:
            connection.execute(_TALLY, (rows,))
            (found,) = connection.execute(query, (rows,)).fetchone()
        totals: dict[str, dict[str, int]] = {key: {} for key in tallied}
        for key, field, value in json.loads(found):
            totals[key][field] = value
        return dict(totals)

    def change(self, keys: Sequence[str], decide: Callable[[dict[str, int]], Changes]) -> None:
        now, self._writes = int(self._clock()), self._writes + 1
        with self._database.write() as connection:
            changes = decide(_numbers(connection, keys))
            for numbers, statement in ((changes.put, _WRITE), (changes.added, f"{_WRITE} + numbers.value")):
                rows = [(key, number, now + lifetime(key)) for key, number in numbers.items()]
                connection.execute(statement, (json.dumps(rows),))
            connection.execute(_TALLY, (self._rows(changes.tallied),))
            self._sweep(connection, 2 * (len(changes.put) + len(changes.added)))  # faster than it grows

    def check_durability(self) -> None:
        """A commit survives any crash of the process."""

    def sweep(self) -> None:
        with self._database.write() as connection:
            self._sweep(connection, _SWEPT_AT_ONCE)
            connection.execute(
                "DELETE FROM tallies WHERE (key, field) IN "
                "(SELECT key, field FROM tallies WHERE expires < ? LIMIT ?)",
                (self._clock(), _SWEPT_AT_ONCE),
            )
        # This blocks no writer, and leaves little for the bid that sets off the automatic checkpoint.
        if self._writes >= _WRITES_PER_CHECKPOINT:
            self._writes = 0
            with self._database.read() as connection:
                connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    def close(self) -> None:
        self._database.close()

    def _rows(self, tallied: Mapping[str, Tally]) -> str:
        now = int(self._clock())
        rows = [
            (key, *entry, now + lifetime(key)) for key, tally in tallied.items() for entry in tally.items()
        ]
        return json.dumps(rows)

    def _sweep(self, connection: sqlite3.Connection, most: int) -> None:
        connection.execute(
            "DELETE FROM numbers WHERE key IN (SELECT key FROM numbers WHERE expires < ? LIMIT ?)",
            (self._clock(), most),
        )


def _numbers(connection: sqlite3.Connection, keys: Sequence[str]) -> dict[str, int]:
    query = "SELECT json_group_object(n.key, n.value) FROM json_each(?) k JOIN numbers n ON n.key = k.value"
    return dict(json.loads(connection.execute(query, (json.dumps(keys),)).fetchone()[0]))
