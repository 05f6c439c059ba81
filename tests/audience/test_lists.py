import pandas as pd
import polars as pl
import pytest

from clickworth import AudienceIndex, ClickworthError
from clickworth.audience.lists import read_ids, read_sites
from clickworth.pages import Page

DESK = Page("p", "desk")
DEVICE = "AEBE52E7-03EE-455A-B3C4-E57283966239"


def index_of(folder, *users):
    index = AudienceIndex(folder)
    index.add([{"id": "a", "text": "desk"}], [{"user_id": user, "url": "a"} for user in users])
    return index


@pytest.mark.parametrize(
    "layout",
    [
        "{}\n{}\n",
        "User ID\r\n{}\r\n{}",
        '"{}",\n"{}",\n',
        "why;user\nx;{}\ny; {}",
        "user,date\n{},last week\n{},by phone",
    ],
)
def test_opted_out_users_give_their_places_to_others(built, landing, tmp_path, layout):
    ranked = built.find(landing, size=7)["user_id"].to_list()
    (tmp_path / "out.csv").write_text(layout.format(*ranked[:2]), newline="")
    assert built.find(landing, size=5, opt_out=tmp_path / "out.csv")["user_id"].to_list() == ranked[2:]


@pytest.mark.parametrize(
    "ids", [[7], [None, 7], pd.Series([7, None]), pd.DataFrame({"user": [7, None]}), pl.Series(["7"])]
)
def test_ids_in_any_collection_are_opted_out(tmp_path, ids):
    found = index_of(tmp_path, "7", "007").find(DESK, size=2, opt_out=ids)
    assert found["user_id"].to_list() == ["007"]


def test_an_opt_out_survives_a_change_of_case_and_lost_zeros(tmp_path):
    found = index_of(tmp_path, DEVICE, "007", "70").find(DESK, size=3, opt_out=[DEVICE.lower(), 7])
    assert found["user_id"].to_list() == ["70"]


def test_a_removal_names_the_user_whom_it_narrowly_missed(tmp_path, caplog):
    assert index_of(tmp_path, DEVICE, "b").remove(users=[DEVICE.lower(), "b"]).users == 1
    assert "1 of the 2 users named were not in the index" in caplog.text and DEVICE in caplog.text


def test_files_and_values_mix_in_a_list(tmp_path):
    (tmp_path / "a.csv").write_text("user_id\n1\n")
    (tmp_path / "b.txt").write_text('\'+k\n"x,y"\n')
    found = read_ids([tmp_path / "a.csv", str(tmp_path / "b.txt"), "GA1.2.3", "me@a.com"])
    assert set(found) == {"1", "+k", "x,y", "GA1.2.3", "me@a.com"}
    assert read_ids(None).is_empty()


def test_sites_come_in_any_form(tmp_path):
    (path := tmp_path / "sites.txt").write_text("a.com\n")
    frame = pd.DataFrame({"Domain": ["a.com"]})
    for form in ("a.com", ["a.com"], path, str(path), frame, pl.DataFrame({"site": ["a.com"]})):
        assert read_sites(form) == ["a.com"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("user_id\n1.23457E+19\n", r"row 2.*lost its last digits"),
        ("a\nb,2025-01-01\n", r"row 2.*several values"),
        ("a; b; c\n", r"row 1.*several values"),
    ],
)
def test_a_list_that_would_match_nobody_is_refused(tmp_path, content, message):
    (tmp_path / "out.txt").write_text(content)
    with pytest.raises(ClickworthError, match=message):
        read_ids(tmp_path / "out.txt")


def test_a_list_without_ids_says_so(tmp_path, caplog):
    (tmp_path / "out.csv").write_text("user,email\n,me@a.com\n")
    assert read_ids(tmp_path / "out.csv").is_empty() and "column 'user' is empty" in caplog.text


def test_those_who_refused_tracking_are_no_user(tmp_path):
    index = index_of(tmp_path, "00000000-0000-0000-0000-000000000000", "-", "a")
    assert index.find(DESK, size=3)["user_id"].to_list() == ["a"]
