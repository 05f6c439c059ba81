import io
from hashlib import sha256

import polars as pl
import pytest

from clickworth.audience.export import export_files
from clickworth.holdout import Holdout
from clickworth.pages import Page


def rows(outcome):
    assert outcome.code == 0, outcome.err
    return pl.read_csv(io.StringIO(outcome.out), infer_schema=False)


def test_index_find_and_remove_keep_ids_as_written(cli, landing, tmp_path):
    index = tmp_path / "index"
    (tmp_path / "pages.csv").write_text("url,text\na.com/1,tractor mower\na.com/2,espresso\n")
    (tmp_path / "log.csv").write_text("Who;Where\n007;a.com/1\n7;a.com/2\n12345678901234567890;a.com/1\n")
    columns = ["--column", "user_id=Who", "--column", "url=Where"]
    made = cli(
        "audience", "index", tmp_path / "pages.csv", "--visits", tmp_path / "log.csv", "-o", index, *columns
    )
    assert (made.code, made.out) == (0, "") and "All 3 visits matched" in made.err
    find = ("audience", "find", landing, "--index", index, "--size", "2", "--format", "csv")
    found = rows(cli(*find))
    assert found.columns == ["page", "user_id", "score", "visited"]
    assert found["user_id"].to_list() == ["007", "12345678901234567890"]
    assert (
        "Users: 1. Pages: 0. Visits: 1." in cli("audience", "remove", "--index", index, "--user", "007").err
    )
    assert rows(cli(*find))["user_id"].to_list() == ["12345678901234567890", "7"]


def test_every_file_of_a_repeated_option_counts(cli, index, landing, tmp_path):
    def files(option, *values):
        for value in values:
            (tmp_path / f"{value}.txt").write_text(value)
        return [word for value in values for word in (option, tmp_path / f"{value}.txt")]

    removal = cli("audience", "remove", "--index", index.folder, *files("--users", "busy-0", "busy-1"))
    assert "Users: 2." in removal.err
    find = ("audience", "find", landing, "--index", index.folder, "--size", "100%", "--format", "csv")
    assert len(rows(cli(*find, *files("--seeds", "busy-2", "busy-3")))) == 101
    blocks = files("--block-sites", "tractors0.example", "coffee0.example")
    visited = rows(cli(*find, *blocks, *files("--block-words", "running0", "guitars0")))["visited"]
    assert not visited.str.contains("0.example", literal=True).any()


@pytest.mark.parametrize("keywords", ["tfidf", "textrank"])
def test_the_classic_search(cli, built, landing, keywords):
    options = ("--index", built.folder, "--method", "search", "--keywords", keywords, "--format", "csv")
    assert rows(cli("audience", "find", landing, *options))["user_id"].str.starts_with("tractors").all()


def test_sites_with_a_block_list(cli, built, landing, tmp_path):
    (tmp_path / "sites.txt").write_text("https://www.tractors1.example/\n\nother.example\n")
    options = ("--index", built.folder, "--block-sites", tmp_path / "sites.txt", "--format", "csv")
    assert rows(cli("audience", "pages", landing, "--sites", *options))["site"].to_list() == [
        "tractors0.example"
    ]


def test_exports_honour_opt_outs_and_blocks(cli, built, landing, tmp_path):
    blocks = {"block_sites": "tractors1.example", "block_words": "diesel"}
    (tmp_path / "out.txt").write_text(best := built.find(landing, **blocks)["user_id"][0])
    options = (
        "--opt-out",
        tmp_path / "out.txt",
        "--block-site",
        "tractors1.example",
        "--block-word",
        "diesel",
        "--holdout",
        "0",
    )
    done = cli("audience", "find", landing, "--index", built.folder, *options, "--export", tmp_path / "ads")
    assert done.code == 0, done.err
    files = {path.stem: pl.read_csv(path).to_series() for path in (tmp_path / "ads").glob("*.csv")}
    assert len(files["users"]) == 6 and best not in files["users"]
    for name in ("placements", "segment-urls"):
        assert len(files[name]) and files[name].str.contains("tractors0.example").all()
    assert files["segment-keywords"].str.contains("tractor").any()
    assert not files["segment-keywords"].str.contains("diesel").any()


def test_the_control_group_is_in_no_export(cli, built, landing, tmp_path):
    everyone = built.find(landing, size=60)["user_id"]
    cli("audience", "find", landing, "--index", built.folder, "--size", "60", "--export", tmp_path / "ads")
    left_out = set(everyone) - set(pl.read_csv(tmp_path / "ads" / "users.csv")["user_id"])
    assert left_out and left_out == set(filter(Holdout().holds, everyone))


def test_a_customer_list_has_nobody_who_shares_a_mailbox_with_an_erased_user(cli, index, landing, tmp_path):
    index.remove(users=["coffee-01"])
    first, second = index.find(landing, size=2)["user_id"]
    emails = {first: "ann@a.example", second: "bo@a.example", "coffee-01": "Bo@a.example"}
    pl.DataFrame({"id": list(emails), "email": list(emails.values())}).write_csv(tmp_path / "customers.csv")
    options = ("--customers", tmp_path / "customers.csv", "--for", "google", "--holdout", "0", "--size", "2")
    done = cli("audience", "find", landing, "--index", index.folder, *options, "-o", tmp_path / "list.csv")
    assert done.code == 0, done.err
    assert pl.read_csv(tmp_path / "list.csv")["Email"].to_list() == [sha256(b"ann@a.example").hexdigest()]
    assert "-o FILE" in cli("audience", "find", landing, "--index", index.folder, *options).err


def test_exports_keep_to_googles_limits_and_off_the_own_site(built, monkeypatch):
    from clickworth import keywords

    phrases = ["tractor", "x" * 81, "a b c d e f g h i j k", "50% off", "y" * 80]
    found = [keywords.Keyword(phrase, 1) for phrase in phrases]
    monkeypatch.setattr(keywords, "extract_keywords", lambda *_, **__: found)
    page = Page("p", "tractor mower farm plough", url="https://www.tractors0.example/sale")
    files = export_files(built, [page], built.find(page))
    assert files["segment-keywords.csv"].decode().split() == ["Keyword", "tractor", "y" * 80]
    assert b"tractors1" in files["placements.csv"] and b"tractors0" not in files["placements.csv"]


def test_evaluate_prints_a_table_and_draws_the_gains(cli, built, tmp_path):
    (tmp_path / "page.csv").write_text("id,text\n<b>farm</b>,A diesel tractor with a mower and a plough\n")
    (tmp_path / "bought.txt").write_text("tractors-01\ntractors-02\n")
    options = (
        "--converters",
        tmp_path / "bought.txt",
        "--keywords",
        "textrank",
        "--chart",
        tmp_path / "g.html",
    )
    table = rows(
        cli(
            "audience",
            "evaluate",
            tmp_path / "page.csv",
            "--index",
            built.folder,
            *options,
            "--format",
            "csv",
        )
    )
    assert (
        table["method"].to_list() == ["default", "search: textrank", "most active users", "random users"] * 4
    )
    html = (tmp_path / "g.html").read_text()
    assert html.count("<polyline") == 4 and "&lt;b&gt;farm" in html and "<b>farm" not in html


def test_evaluate_needs_only_an_index_and_prints_percentages(cli, built):
    outcome = cli("audience", "evaluate", "--index", built.folder, "--size", "21", "--keywords", "textrank")
    assert outcome.code == 0 and "held-out pages" in outcome.err
    assert outcome.out.splitlines()[-1].split()[:4] == ["21.0%", "21", "random", "users"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("find {page} --index {folder}", "not an audience index"),
        ("find {page} --index {index} --size lots", "is not a count"),
        ("find {page} --index {index} --method magic", "no method 'magic'"),
        ("find {page} --index {index} --keywords tfidf", "--method search only"),
        ("find {page} --index {index} --opt-out {folder}/missing.csv", "Cannot read"),
        ("find {page} --index {index} --block-word ...", "holds no word"),
        ("pages {page} --index {index} --top 0", "--top must be"),
        ("evaluate --index {index} --chart {page}", "not a clickworth report"),
        ("remove --index {index}", "nothing to remove"),
        ("remove --index {index} --site https://coffee0.example/0", "Only whole sites"),
        ("index -o {folder}/new", "nothing to add"),
        ("index {page} -o {page}", "not an audience index"),
    ],
)
def test_mistakes_exit_with_2(cli, built, landing, tmp_path, arguments, message):
    words = [word.format(page=landing, index=built.folder, folder=tmp_path) for word in arguments.split()]
    outcome = cli("audience", *words)
    assert (outcome.code, outcome.out) == (2, "") and message in outcome.err
