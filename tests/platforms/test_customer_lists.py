import hashlib
import logging

import polars as pl
import pytest

from clickworth.errors import ClickworthError
from clickworth.holdout import KEY_VARIABLE, Holdout
from clickworth.platforms.customer_lists import customer_list, read_customers


def sha(text):
    return hashlib.sha256(text.encode()).hexdigest()


def listed(rows, platform="google", holdout=0, country=None, columns=None, **options):
    people = pl.DataFrame({"user_id": [str(row["id"]) for row in rows], "value": 2.5}).unique(
        maintain_order=True
    )
    customers = read_customers(rows, country=country, columns=columns)
    return customer_list(people, customers, platform, holdout=holdout, **options)


def many(count):
    return [{"id": f"u{n}", "email": f"p{n}@example.com"} for n in range(count)]


def test_each_platform_gets_its_own_form():
    rows = [
        {"id": 1, "email": " Ann.Lee+shop@Gmail.com", "phone": "+1 (415) 555-2671"},
        {"id": 2, "email": "Bo Li <bo.li@example.com>", "phone": None},
    ]
    assert listed(rows).rows.to_dicts() == [
        {"Email": sha("annlee@gmail.com"), "Phone": sha("+14155552671")},
        {"Email": sha("bo.li@example.com"), "Phone": None},
    ]
    first = {"email": sha("ann.lee+shop@gmail.com"), "phone": sha("14155552671"), "value": 2.5}
    assert listed(rows, "meta").rows.row(0, named=True) == first


@pytest.mark.parametrize(
    ("phone", "own", "given", "expected"),
    [
        ("020 7031 3000", "United Kingdom", "US", "+442070313000"),
        ("020 7031 3000", None, "uk", "+442070313000"),
        ("0044 20 7031 3000", None, None, "+442070313000"),
        ("442070313000", None, None, "+442070313000"),
        ("442070313000", None, "US", "+442070313000"),
        (4155552671.0, None, "US", "+14155552671"),
        ("(415) 555-2671", None, None, None),
        ("1.41556E+10", None, "US", None),
        ("555-2671", None, "US", None),
    ],
)
def test_phones(phone, own, given, expected):
    found = listed([{"id": 1, "email": "a@example.com", "phone": phone, "country": own}], country=given)
    assert found.rows["Phone"].item() == (expected and sha(expected))


def test_a_hash_is_not_hashed_again():
    assert listed([{"id": 1, "email": sha("a@example.com").upper()}]).rows["Email"].item() == sha(
        "a@example.com"
    )


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("consent", [True, False, None]),
        ("Accepts Email Marketing", ["yes", "no", ""]),
        ("ad_consent", ["GRANTED", "DENIED", "ask later"]),
        ("marketing_opt_in", [1, 0, None]),
        ("Opted out", [None, "TRUE", "2024-05-01"]),
        ("unsubscribed_at", [None, "2024-05-01", "2024-05-02"]),
    ],
)
def test_only_those_who_agreed_are_listed(header, cells):
    found = listed([row | {header: cell} for row, cell in zip(many(3), cells, strict=True)])
    assert found.rows["Email"].to_list() == [sha("p0@example.com")]
    assert found.left_out["without consent"] == 2


def test_a_consent_column_can_be_named():
    rows = [row | {"ok": cell} for row, cell in zip(many(2), "ny", strict=True)]
    assert listed(rows, columns={"consent": "ok"}).rows["Email"].to_list() == [sha("p1@example.com")]


def test_a_refusal_covers_the_persons_other_rows_and_ids():
    rows = [
        {"id": 1, "email": "a.b@gmail.com", "consent": "yes"},
        {"id": 2, "email": "AB@gmail.com", "consent": "no"},
        {"id": 3, "email": "c@example.com", "consent": "yes"},
        {"id": 3, "email": "d@example.com", "consent": "no"},
        {"id": 4, "email": "e@example.com", "consent": "yes"},
        {"id": 5, "email": "f@example.com", "consent": "yes"},
    ]
    found = listed(rows, "meta", withdrawn=lambda ids: {"5"} & {*ids})
    assert found.rows["email"].to_list() == [sha("e@example.com")]


def test_the_control_group_is_stable_nested_and_keyed(monkeypatch):
    def missing(holdout):
        kept = set(listed(many(1000), holdout=holdout).rows["Email"])
        return {row["id"] for row in many(1000) if sha(row["email"]) not in kept}

    tenth = missing("10%")
    assert 75 < len(tenth) < 125
    assert tenth == {row["id"] for row in many(1000) if Holdout().holds(row["id"])}
    assert missing(0.05) < tenth
    monkeypatch.setenv(KEY_VARIABLE, "spring")
    assert len(missing("10%") & tenth) < 25


@pytest.mark.parametrize("share", ["10", "60%", "-1", "some"])
def test_a_bad_share_is_refused(share):
    with pytest.raises(ClickworthError) as error:
        Holdout.of(share)
    assert error.value.fields == ("holdout",)


def test_a_short_list_is_warned_of_and_no_contact_is_logged(caplog, tmp_path):
    caplog.set_level(logging.INFO)
    found = listed(many(200), top="25%")
    found.save(tmp_path / "list.csv")
    assert (found.matched, found.rows.height) == (50, 50)
    assert "at least 100" in caplog.text
    assert "@" not in caplog.text + repr(found) + found._repr_html_() + (tmp_path / "list.csv").read_text()
