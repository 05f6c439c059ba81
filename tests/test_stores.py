import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from clickworth.errors import ClickworthError, StoreDown
from clickworth.storage.redis import connect, reaching
from clickworth.storage.sqlite import Database

FIRST = "CREATE TABLE counts (n INTEGER); INSERT INTO counts VALUES (0)"
SECOND = "ALTER TABLE counts ADD COLUMN name TEXT DEFAULT 'old'"


def rows(database):
    with database.read() as connection:
        return connection.execute("SELECT * FROM counts").fetchall()


def add_one(database):
    with database.write() as connection:
        (n,) = connection.execute("SELECT n FROM counts").fetchone()
        connection.execute("UPDATE counts SET n = ?", [n + 1])


def test_writers_on_many_connections_lose_nothing(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        databases = list(
            pool.map(lambda _: Database(tmp_path / "a.db", "test", [FIRST], patience=60), range(4))
        )
        list(pool.map(add_one, databases * 50))
    assert rows(databases[0]) == [(200,)]
    assert {stat.S_IMODE(file.stat().st_mode) for file in tmp_path.glob("a.db*")} == {0o600}


def test_old_files_are_migrated_whole_and_newer_or_foreign_ones_refused(tmp_path):
    path = tmp_path / "a.db"
    add_one(Database(path, "test", [FIRST]))
    with pytest.raises(StoreDown):
        Database(path, "test", [FIRST, f"{SECOND}; nonsense"])
    assert rows(Database(path, "test", [FIRST, SECOND])) == [(1, "old")]
    with pytest.raises(ClickworthError, match="newer clickworth"):
        Database(path, "test", [FIRST])
    with pytest.raises(ClickworthError, match="not clickworth's other store"):
        Database(path, "other", [FIRST])
    (tmp_path / "b.db").write_text("some other file " * 100)
    with pytest.raises(ClickworthError, match="not a database"):
        Database(tmp_path / "b.db", "test", [FIRST])


def test_a_full_or_locked_file_is_down_and_keeps_what_it_had(tmp_path):
    database = Database(
        tmp_path / "a.db", "test", [FIRST], pragmas="PRAGMA max_page_count = 8", patience=0.01
    )
    with pytest.raises(StoreDown, match="full"), database.write() as connection:
        connection.execute("UPDATE counts SET n = 7")
        connection.execute("INSERT INTO counts VALUES (zeroblob(1000000))")
    other = sqlite3.connect(tmp_path / "a.db", isolation_level=None)
    other.execute("BEGIN IMMEDIATE")
    with pytest.raises(StoreDown, match="locked"):
        add_one(database)
    other.close()
    add_one(database)
    assert rows(database) == [(1,)]


def test_redis_is_stamped_and_comes_back_after_a_crash(redis_server):
    client = connect(redis_server.url.replace("redis", "valkey"), "test", 2)
    with pytest.raises(ClickworthError, match="newer clickworth"):
        connect(redis_server.url, "test", 1)
    redis_server.stop()
    with pytest.raises(StoreDown), reaching():
        client.ping()
    redis_server.start()
    assert client.get("clickworth:test:version") == b"2"


def test_a_redis_that_drops_keys_is_refused(redis_server):
    redis_server.client.config_set("maxmemory", "1gb", "maxmemory-policy", "allkeys-lru")
    try:
        with pytest.raises(ClickworthError, match="noeviction"):
            connect(redis_server.url, "test", 1)
    finally:
        redis_server.client.config_set("maxmemory", "0", "maxmemory-policy", "noeviction")
