import gzip
import json
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
import tantivy
from filelock import FileLock
from polars.testing import assert_frame_equal

from clickworth import AudienceIndex, ClickworthError
from clickworth.audience import Added, Removed
from clickworth.audience.indexing import shards, store
from clickworth.pages import Page
from clickworth.tables import files

PAGES = [{"url": "https://a.com/desk", "text": "oak desk"}, {"url": "https://b.com/tea", "text": "green tea"}]


def everything_in(folder):
    """All bytes, with tables unpacked and the search's dictionaries spelled out."""
    found = [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
    found += [
        pl.read_parquet(path).select(pl.col(pl.String)).write_csv().encode()
        for path in folder.rglob("*.parquet")
    ]
    for path in folder.glob("*/search"):
        found.append(str(tantivy.Index.open(str(path)).searcher().terms_with_prefix("text", "")).encode())
    return b"".join(found)


def test_unmatched_visits_are_counted_and_match_once_their_page_comes(tmp_path, caplog):
    urls = ["http://www.a.com/desk/?utm_source=x#top", "b.com/tea", "b.com/tea/", None]
    index = AudienceIndex(tmp_path)
    added = index.add(PAGES[:1], pl.DataFrame({"user_id": ["007", "7", "1" * 20, "x"], "url": urls}))
    assert added == Added(pages=1, visits=3, unmatched_visits=2)
    assert "2 of 3 visits matched no page, most often b.com/tea" in caplog.text
    assert "left out 1 row without" in caplog.text
    index.add(PAGES[1:])
    assert index.find(Page("p", "tea"), size=2)["user_id"].to_list() == ["1" * 20, "7"]
    assert index.find(Page("p", "desk"), size=1).row(0)[1::2] == ("007", ["https://a.com/desk"])


def test_adding_in_steps_or_twice_equals_adding_at_once(built, pages, visits, landing, tmp_path):
    index = AudienceIndex(tmp_path / "steps")
    index.add(pages[:10], visits[:20])
    index.add(pages[5:], [visits[10:], visits[:30]])
    assert index.describe() == built.describe() == "32 pages and 360 distinct visits by 105 users"
    assert_frame_equal(index.find(landing, size=20), built.find(landing, size=20), rel_tol=1e-3)


def test_a_table_without_text_is_indexed_by_title_and_says_so(tmp_path, caplog):
    index = AudienceIndex(tmp_path)
    index.add([{"id": "85123A", "title": "Oak desk"}])
    assert "1 pages have no text" in caplog.text
    assert index.similar(Page("p", "desk"))["url"].to_list() == ["85123A"]


def test_html_files_are_known_by_their_canonical_address(landing, tmp_path):
    index = AudienceIndex(tmp_path / "index")
    assert index.add(landing.parent, [{"user": 1, "page": "dealer.example/tractors"}]) == Added(1, 1, 0)


def test_a_removed_user_is_in_no_file_and_stays_out(index, landing):
    private = [
        {"user_id": "alice-secret", "url": url} for url in ("a.com/inbox/alice-mail", "coffee0.example/0")
    ]
    reader = AudienceIndex.load(index.folder)
    index.add(visits=private)
    assert b"alice" in everything_in(index.folder)
    assert "alice-secret" in reader.find(landing, size="100%")["user_id"]
    assert index.remove(users=["alice-secret", "stranger"]) == Removed(users=1, pages=0, visits=2)
    assert index.add(visits=private).visits == 0
    assert b"alice" not in everything_in(index.folder)
    assert "alice-secret" not in reader.find(landing, size="100%")["user_id"]


def test_a_removed_site_is_in_no_file_and_other_shards_are_untouched(pages, tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "_SHARD_BYTES", 1500)
    index, tea = AudienceIndex(tmp_path), Page("p", "guide espresso tractor")
    secret = {"url": "https://www.clinic.example/a", "title": "Oldsecret", "text": "guide"}
    index.add([[secret], pages], [{"user_id": "patient", "url": "my.clinic.example/b"}])
    index.add([secret | {"title": "Newsecret"}])
    assert b"ldsecret" not in everything_in(tmp_path) and b"newsecret" in everything_in(tmp_path)
    before = {path.name for path in tmp_path.glob("text-*")}
    assert index.remove(sites="clinic.example") == Removed(users=0, pages=1, visits=1)
    assert len(before & {path.name for path in tmp_path.glob("text-*")}) == len(before) - 1 >= 3
    assert index.add([secret]).pages == 0
    assert not [word for word in (b"secret", b"clinic", b"patient") if word in everything_in(tmp_path)]
    assert sorted(index.similar(tea, top=50)["url"]) == sorted(pages["url"])


def test_shards_rank_as_one_index_does(built, pages, landing, tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "_SHARD_BYTES", 700)
    index = AudienceIndex(tmp_path / "sharded")
    index.add(pages)
    ours, theirs = (dict(one.similar(landing)["url", "score"].rows()) for one in (index, built))
    assert ours == pytest.approx(theirs, abs=0.01)


def test_a_failed_change_leaves_the_index_as_it_was(index, landing, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    before, files = index.find(landing), set(index.folder.iterdir())
    monkeypatch.setattr(store, "write_atomically", full_disk)
    with pytest.raises(ClickworthError, match="No space left"):
        index.remove(sites="tractors0.example")
    assert set(index.folder.iterdir()) == files
    assert_frame_equal(index.find(landing), before)


def test_a_killed_write_leaves_the_index_and_the_next_one_clears_up(index, landing):
    before = index.find(landing)
    script = (
        "import os, sys; from clickworth import AudienceIndex;"
        "from clickworth.audience.indexing import store;"
        "store.write_atomically = lambda *_: os._exit(9);"
        "AudienceIndex(sys.argv[1]).add([{'id': 'x', 'text': 'halfwritten'}])"
    )
    assert subprocess.run([sys.executable, "-c", script, index.folder], check=False).returncode == 9
    assert_frame_equal(AudienceIndex.load(index.folder).find(landing), before)
    assert b"halfwritten" in everything_in(index.folder)
    index.remove(users=["busy-0"])
    assert b"halfwritten" not in everything_in(index.folder)


def test_a_first_write_that_failed_can_be_repeated(tmp_path):
    with pytest.raises(ClickworthError, match="no column for user_id"):
        AudienceIndex(tmp_path).add(PAGES, [{"url": "a.com"}])
    assert AudienceIndex(tmp_path).add(PAGES).pages == 2


@pytest.mark.parametrize("name", ["notes.txt", "index.json", ".hidden"])
def test_a_strangers_folder_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(ClickworthError, match="not an audience index"):
        AudienceIndex(tmp_path).add(PAGES)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_users_own_file_in_the_index_survives(index):
    (index.folder / "log-notes").mkdir()
    index.add(PAGES)
    assert (index.folder / "log-notes").is_dir()


def test_a_second_writer_is_turned_away(index):
    with FileLock(index.folder / store._LOCK), pytest.raises(ClickworthError, match="Another process"):
        index.add(PAGES)


@pytest.mark.parametrize(
    "pattern", ["log-*/page.npy", "log-*/by_page_links.npy", "log-*/users.*", "*/search/*.term"]
)
def test_a_cut_file_is_named_as_damage(index, landing, pattern):
    path = next(index.folder.glob(pattern))
    path.write_bytes(path.read_bytes()[:140])
    with pytest.raises(ClickworthError, match="damaged"):
        index.find(landing)


@pytest.mark.parametrize(("change", "message"), [({"version": 2}, "newer"), ({"log": "../other"}, "damaged")])
def test_a_manifest_that_cannot_be_trusted_is_refused(index, change, message):
    path = index.folder / "index.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ClickworthError, match=message):
        AudienceIndex.load(index.folder)


def test_an_index_of_format_1_opens_and_takes_changes(tmp_path):
    """The archive is never to be made again: it stands for the indexes that users hold."""
    shutil.unpack_archive(Path(__file__).with_name("index-format-1.zip"), tmp_path)
    index = AudienceIndex.load(tmp_path)
    assert index.find(Page("p", "desks"), size=1).row(0)[1::2] == ("007", ["https://a.com/desk"])
    assert index.add(visits=[{"user_id": user, "url": "a.com/desk"} for user in ("gone", "new")]) == Added(
        0, 1, 0
    )
    assert index.remove(sites="b.com") == Removed(users=0, pages=1, visits=1)
    assert index.similar(Page("p", "oak tea"))["url"].to_list() == ["https://a.com/desk"]
    index.add([{"url": "c.com/tea", "text": "Green tea"}], [{"user_id": "sipper", "url": "c.com/tea"}])
    assert index.find(Page("p", "tea"), size=1).row(0)[1::2] == ("sipper", ["c.com/tea"])


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "jsonl", "parquet"])
def test_a_large_table_read_in_parts_gives_the_same_index(
    built, pages, visits, landing, tmp_path, monkeypatch, suffix
):
    monkeypatch.setattr(files, "PART_BYTES", 2000)
    quoted = pages.with_columns(pl.col("text").str.replace_all(" and ", ',\n"and" '))
    for name, frame in {"pages": quoted, "visits": visits}.items():
        path = tmp_path / f"{name}.{suffix}"
        {"jsonl": frame.write_ndjson, "parquet": frame.write_parquet}.get(suffix, frame.write_csv)(
            tmp_path / "x"
        )
        path.write_bytes((gzip.compress if "gz" in suffix else bytes)((tmp_path / "x").read_bytes()))
    index = AudienceIndex(tmp_path / "index")
    assert index.add(tmp_path / f"pages.{suffix}", tmp_path / f"visits.{suffix}") == Added(32, 360, 0)
    assert_frame_equal(index.find(landing), built.find(landing), rel_tol=1e-3)


def test_a_fault_in_a_later_part_names_its_row(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "PART_BYTES", 50)
    (tmp_path / "v.csv").write_text("user;url;time\n" + "u;a.com;2025-01-01\n" * 9 + "u;a.com;soon\n")
    with pytest.raises(ClickworthError, match=r"v\.csv, row 11, column 'time'"):
        AudienceIndex(tmp_path / "index").add(visits=tmp_path / "v.csv")
