import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickworth import ClickworthError
from clickworth.audience.urls import at_addresses, on_sites, site_names, url_keys
from clickworth.text.counts import parse_size
from clickworth.text.urls import untracked, url_key


@pytest.mark.parametrize(
    "spelling",
    [
        "http://example.com/café/desks",
        "https://www.example.com/cafe\u0301/desks/",
        "HTTPS://WWW.Example.COM:443/caf%C3%A9/desks#top",
        "example.com/café/desks?utm_source=mail&gclid=1&fbclid=2",
        "//user:secret@example.com./café/desks/?UTM_Medium=x#a?b",
    ],
)
def test_spellings_of_one_address_match(spelling):
    assert url_key(spelling) == "example.com/café/desks"


def test_what_tells_pages_apart_is_kept():
    names = [
        "a.com/p?id=1",
        "a.com/p?id=2",
        "a.com/p",
        "a.com/P",
        "b.a.com/p",
        "a.com:8123/p",
        "a.com/p?utm=1",
    ]
    names += ["Tee #1", "Tee #2", "85123A", "85123a"]
    assert len(set(map(url_key, names))) == len(names)
    assert url_key("a.com/p?b=2&utm_id=9&a=1") == url_key("a.com/p/?a=1&b=2")


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["", "http://", "https://www.", "HTTP://", "https://www.www.", "/"]),
            st.text("aZw.-:1é\u0301/?#%=& ", max_size=12),
        ).map("".join),
        min_size=1,
    )
)
def test_the_bulk_path_agrees_with_the_definition(urls):
    assert url_keys(pl.Series(urls)).to_list() == [url_key(url) for url in urls]


def test_an_exported_address_has_no_password_tracking_or_fragment():
    assert untracked("https://me:pw@www.a.com/p/?id=7&gclid=x#top") == "https://www.a.com/p/?id=7"


def test_a_page_is_known_with_further_parameters_and_as_a_bare_path():
    own = ["a.com/p?id=5", "a.com/p?colour=red&id=5&size=s", "/p?id=5"]
    others = ["a.com/p?id=50", "a.com/p?pid=5", "a.com/p", "a.com/p/q?id=5", "b.com/p?id=5", None]
    found = at_addresses(pl.Series(own + others), ["https://www.a.com/p/?id=5&gclid=x"])
    assert found.to_list() == [True] * len(own) + [False] * len(others)


def test_a_site_covers_its_subdomains_and_no_lookalikes():
    keys = pl.Series(["a.com", "a.com:81/x", "shop.a.com/x", "nota.com/x", "a.com.au/x", "b.com/a.com", None])
    for typed in ("a.com", "https://www.A.com/page", "*.a.com"):
        assert on_sites(keys, site_names([typed])).to_list() == [True] * 3 + [False] * 4
    with pytest.raises(ClickworthError, match="'com' is not a site"):
        site_names(["com"])


@pytest.mark.parametrize(
    ("size", "count"),
    [
        ("5%", 100),
        ("7%", 140),
        (0.07, 140),
        ("0.01%", 1),
        ("1,500", 1500),
        (1, 1),
        ("100%", 2000),
        (10**6, 2000),
    ],
)
def test_sizes(size, count):
    assert parse_size(size, 2000) == count


@pytest.mark.parametrize("size", ["0", "0%", "-5", "150%", "many", "2.5", "nan", "1,5"])
def test_bad_sizes(size):
    with pytest.raises(ClickworthError, match="is not a count"):
        parse_size(size, 2000)
