"""An SQLite file that threads and processes share."""

import sqlite3
import threading
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from clickworth.errors import ClickworthError, StoreDown, check_version
from clickworth.storage import writing


class Database:
    """A versioned SQLite file.

    A commit survives the death of the process; a power cut may lose the last ones, but never the file.

    `migrations` holds one SQL script for each format version, the first of which makes the tables. `pragmas`
    run on each connection. A writer waits `patience` seconds for another before the store counts as down.
    """

    def __init__(
        self, path: Path, kind: str, migrations: Sequence[str], *, pragmas: str = "", patience: float = 5
    ) -> None:
        self.path, self._pragmas, self._patience = path, pragmas, patience
        self._local, self._writer = threading.local(), threading.Lock()
        self._connections: list[tuple[threading.Thread, sqlite3.Connection]] = []
        with writing(path):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Workers start together, and SQLite does not wait for a lock when it changes its journal mode.
            with FileLock(path.with_suffix(".lock")):
                if not path.exists():  # closing any handle to an open database would drop its locks
                    path.touch(mode=0o600)
                self._migrate(kind, migrations)

    @contextmanager
    def read(self) -> Iterator[sqlite3.Connection]:
        """This thread's connection, outside any transaction. Readers never wait for writers."""
        try:
            yield getattr(self._local, "connection", None) or self._connect()
        except sqlite3.DatabaseError as error:
            if type(error) not in (sqlite3.OperationalError, sqlite3.DatabaseError):
                raise
            raise StoreDown(f"Cannot use {self.path}: {error}.") from error

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        """One transaction, alone among all writers: committed whole, or after an exception not at all."""
        # Threads queue on a lock, because SQLite's own waiting sleeps for milliseconds at a time.
        if not self._writer.acquire(timeout=self._patience):
            raise StoreDown(f"Cannot use {self.path}: it is busy.")
        try:
            with self.read() as connection, connection:
                connection.execute("BEGIN IMMEDIATE")
                yield connection
        finally:
            self._writer.release()

    def close(self) -> None:
        while self._connections:
            self._connections.pop()[1].close()

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.path, timeout=self._patience, isolation_level=None, check_same_thread=False
        )
        for thread, old in list(self._connections):
            if not thread.is_alive():  # pools replace their idle threads
                old.close()
                with suppress(ValueError):
                    self._connections.remove((thread, old))
        self._connections.append((threading.current_thread(), connection))
        connection.executescript(f"PRAGMA synchronous = NORMAL; {self._pragmas}")
        self._local.connection = connection
        return connection

    def _migrate(self, kind: str, migrations: Sequence[str]) -> None:
        stamp = zlib.crc32(f"clickworth/{kind}".encode()) >> 1
        with self.read() as connection:
            found, version, tables = connection.execute(
                "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
                "FROM pragma_application_id, pragma_user_version"
            ).fetchone()
            if tables and found != stamp:
                raise ClickworthError(f"{self.path} is not clickworth's {kind} store. Move it away.")
            check_version(self.path, version, len(migrations))
            connection.execute("PRAGMA journal_mode = WAL")
            for number, script in enumerate(migrations[version:], version + 1):
                stamps = f"PRAGMA application_id = {stamp}; PRAGMA user_version = {number}"
                with connection:
                    connection.executescript(f"BEGIN IMMEDIATE; {script}; {stamps}")
