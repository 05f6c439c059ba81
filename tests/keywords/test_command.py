import csv
import io
import json

import pandas as pd
import pytest

from clickworth import ClickworthError, evaluate_keywords, keyword_table
from clickworth.keywords.evaluation import mark, summarise
from clickworth.keywords.labels import Labels, read_labels
from clickworth.text.phrases import close_variant
from clickworth.text.wordvectors import load_vectors

PAGES = [
    {"id": "007", "text": "Oak desks for the home office.", "keywords": ["oak desk", "sofa"]},
    {
        "id": "b",
        "text": "Zorblatt grinders for fresh coffee.",
        "keywords": ["zorblatt grinder", "fresh coffee"],
    },
]


def rows(outcome):
    assert outcome.code == 0, outcome.err
    return list(csv.DictReader(io.StringIO(outcome.out)))


@pytest.fixture
def pages(tmp_path):
    path = tmp_path / "pages.jsonl"
    path.write_text("\n".join(map(json.dumps, PAGES)))
    return path


@pytest.fixture
def glove(tmp_path):
    path = tmp_path / "glove.txt"
    path.write_text("oak 1 0\ndesk 1 1\nhome 0 1\noffice 1 2\ngrinder 2 1\nfresh 1 3\ncoffee 3 1\n")
    return path


def test_options_may_come_before_or_after_the_pages(cli, pages):
    found = rows(cli("keywords", pages, "--top", 1, "--format", "csv"))
    assert [(row["page"], row["keyword"]) for row in found] == [
        ("007", "oak desks"),
        ("b", "zorblatt grinders"),
    ]
    assert list(found[0]) == ["page", "keyword", "score", "found_in", "expanded"]
    assert rows(cli("keywords", "--format", "csv", "--top", 1, pages)) == found


def test_help_names_the_options_and_the_other_commands(cli):
    assert all(word in cli("keywords", "--help").out for word in ("--method", "evaluate", "coverage"))


def test_a_bad_page_is_reported_and_the_rest_go_on(cli, pages, tmp_path):
    (tmp_path / "zh.txt").write_text("我们出售升降桌和办公椅。", "utf-8")
    outcome = cli("keywords", tmp_path / "zh.txt", pages, "--method", "tfidf", "--format", "csv")
    assert {row["page"] for row in rows(outcome)} == {"007", "b"}
    assert "Chinese" in outcome.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "lda"], "no method 'lda'"),
        (["--top", "0"], "at least 1"),
        (["--vectors", "a.bin"], "--vectors works with"),
        (["--corpus", "pages"], "--corpus works with"),
        (["--method", "tfidf", "--expand"], "--expand works with"),
        (["--method", "clusters", "--vectors", "absent.bin"], "Cannot read absent.bin"),
        (["--exclude", "?"], "holds no word"),
    ],
)
def test_a_mistake_exits_with_2(cli, pages, options, message):
    outcome = cli("keywords", pages, *options)
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err


def test_coverage_gives_both_figures_and_the_missing_words(cli, pages, glove):
    found = rows(cli("keywords", "coverage", pages, "--vectors", glove, "--format", "csv"))
    figures = [(float(row["words_known"]), float(row["keywords_known"]), row["unknown"]) for row in found]
    assert figures == [(100, 100, ""), (75, 50, "zorblatt")]


def test_own_vectors_come_with_a_note_of_their_coverage(cli, pages, glove):
    outcome = cli("keywords", pages, "--method", "word2vec-textrank", "--vectors", glove)
    assert "88% of the words and 75% of the keywords" in outcome.err


def test_trained_vectors_learn_which_words_go_together(cli, tmp_path):
    text = (
        "The zorblatt grinds espresso beans. A quuxly grinds espresso beans. The flimflam mows wet lawns.\n"
    )
    (tmp_path / "a.txt").write_text(text * 200)
    for name in ("first.bin", "second.bin"):
        assert cli("keywords", "vectors", tmp_path / "a.txt", "-o", tmp_path / name).code == 0
    assert (tmp_path / "first.bin").read_bytes() == (tmp_path / "second.bin").read_bytes()
    zorblatt, quuxly, flimflam = load_vectors(tmp_path / "first.bin").lookup(
        ["zorblatt", "quuxly", "flimflam"]
    )
    assert sum((zorblatt - quuxly) ** 2) < sum((zorblatt - flimflam) ** 2)


def test_too_little_text_trains_no_vectors(cli, pages, tmp_path):
    outcome = cli("keywords", "vectors", pages, "-o", tmp_path / "a.bin")
    assert outcome.code == 2
    assert "hold 8 words" in outcome.err


def test_evaluate_shows_every_method_beside_the_baseline(cli, pages):
    found = rows(cli("keywords", "evaluate", pages, "--top", 2, "--format", "csv"))
    assert (found[0]["method"], found[-1]["method"], len(found)) == (
        "default",
        "baseline (commonest pairs)",
        8,
    )
    assert [float(found[0][name]) for name in ("pages", "f1", "low", "high", "core")] == [2, 75, 50, 100, 100]


def test_evaluate_finds_pages_by_file_name_and_reports_the_unmatched(cli, tmp_path):
    (tmp_path / "desks.txt").write_text(PAGES[0]["text"])
    (tmp_path / "labels.csv").write_text("Page,Keyword,Bad\ndesks,oak desks,home office\nchairs,chairs,\n")
    options = ["--labels", tmp_path / "labels.csv", "--method", "prose", "--top", 2, "--format", "csv"]
    outcome = cli("keywords", "evaluate", tmp_path / "desks.txt", *options)
    assert [rows(outcome)[0][name] for name in ("recall", "wasteful", "low")] == ["100.0", "50.0", ""]
    assert "1 of 2 labelled pages" in outcome.err


def test_evaluate_takes_the_users_own_headers(cli, tmp_path):
    (tmp_path / "a.csv").write_text("SKU,Copy,Bids\n7,Oak desks for the home.,oak desk\n")
    columns = ["--column", "id=SKU", "--column", "text=Copy", "--column", "keywords=Bids"]
    found = rows(cli("keywords", "evaluate", tmp_path / "a.csv", *columns, "--top", 1, "--format", "csv"))
    assert found[0]["f1"] == "100.0"


def test_labels_for_other_pages_are_refused(cli, pages, tmp_path):
    (tmp_path / "labels.csv").write_text("page,keyword\nother,desks\n")
    outcome = cli("keywords", "evaluate", pages, "--labels", tmp_path / "labels.csv")
    assert outcome.code == 2
    assert "name none of the pages" in outcome.err


def test_a_cell_may_list_keywords():
    labels = read_labels(
        [{"id": "a", "keywords": "10,000 btu heater, fan; stove"}, {"id": "a", "keywords": "oven"}]
    )
    assert labels == {"a": Labels(["10,000 btu heater", "fan", "stove", "oven"])}


def test_close_variants_match_and_count_once():
    labels = Labels(["standing desk", "oak desk"], ["free shipping"])
    marks = mark(["desks standing", "standing desk", "free shipping", "oak desk"], labels, 2, close_variant)
    assert marks == (0.5, 0.5, 0.5, True, 0.5)
    assert summarise([marks, mark([], labels, 2, close_variant)])["f1"] == 25


@pytest.mark.parametrize("frame", [list, pd.DataFrame])
def test_evaluate_takes_labels_from_any_table_of_pages_and_one_method(frame):
    assert evaluate_keywords(frame(PAGES), methods="prose", top=2).row(0)[:3] == ("prose", 2, 75)


def test_labels_match_an_address_however_it_is_written():
    pages = [{"url": "https://www.heron.example/desks/", "text": "Oak desks."}]
    labels = [{"Final URL": "http://heron.example/desks?utm_source=ads", "Keyword": "oak desk"}]
    assert evaluate_keywords(pages, labels, methods="prose", top=1)["f1"][0] == 100


def test_a_file_name_that_two_pages_share_needs_its_folder(tmp_path):
    for folder, page in zip("ab", PAGES, strict=True):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "index.txt").write_text(page["text"])
    found = evaluate_keywords(tmp_path, [{"page": "a/index.txt", "keyword": "oak desk"}], methods="prose")
    assert (found["pages"][0], found["recall"][0]) == (1, 100)
    with pytest.raises(ClickworthError, match="fits 2 pages"):
        evaluate_keywords(tmp_path, [{"page": "index.txt", "keyword": "oak desk"}], methods="prose")


def test_other_headers_hold_for_the_corpus_too():
    found = keyword_table(
        [{"Copy": "Oak desks"}], method="tfidf", corpus=[{"Copy": "Oak chairs"}], columns={"text": "Copy"}
    )
    assert found["keyword"][0] == "desks"


def test_one_exclusion_may_list_several():
    assert set(keyword_table(PAGES, exclude="oak, coffee")["keyword"]) == {"home office", "zorblatt grinders"}


def test_vectors_of_an_unknown_kind_are_refused():
    with pytest.raises(ClickworthError, match="GloVe file, not as dict"):
        keyword_table(PAGES, method="clusters", vectors={"oak": [1.0]})
