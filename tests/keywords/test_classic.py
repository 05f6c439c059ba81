import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickworth.errors import ClickworthError
from clickworth.keywords import extract_keywords
from clickworth.keywords.batch import keyword_table
from clickworth.keywords.classic.textrank import pagerank
from clickworth.pages import Page
from clickworth.text.wordvectors import VectorTable

LINKS = [
    *[("geico", word) for word in ("service", "call", "auto", "insurance", "policy")],
    *[("insurance", word) for word in ("auto", "policy", "car", "coverage")],
    *[("policy", word) for word in ("find", "privacy")],
]
GROUPS = ["geico insurance", "policy", "auto", "find privacy", "service call car coverage"]
ONE_ROUND = [2.658, 2.190, 0.490, 0.362, 0.320]
CONVERGED = [2.130, 1.768, 0.874, 0.526, 0.512]
GEICO = " ".join(f"The {first} of the {second}." for first, second in LINKS)


def prose(text, id="page"):
    return Page(id, text, is_html=False)


def scores(text, method, **options):
    return {k.text: k.score for k in extract_keywords(prose(text), method=method, top=1000, **options)}


def expected(values):
    by_word = {word: value for group, value in zip(GROUPS, values, strict=True) for word in group.split()}
    return pytest.approx(by_word, abs=6e-4)


def table(**vectors):
    return VectorTable({w: n for n, w in enumerate(vectors)}, np.array(list(vectors.values()), np.float16))


DOCUMENTS = [
    prose("The tractor. " * 13 + "The tractors of the farm.", "a"),
    prose("A tractor on a farm.", "b"),
    prose("The barn of the farm.", "c"),
]


def test_tfidf_worked_example_over_the_given_pages():
    first = keyword_table(DOCUMENTS, method="tfidf").filter(page="a")
    assert dict(first.select("keyword", "score").rows()) == pytest.approx(
        {"tractor": 5.676, "farm": 0}, abs=6e-4
    )


@pytest.mark.parametrize("corpus", [DOCUMENTS, DOCUMENTS[1:]])
def test_tfidf_counts_the_page_once_whether_or_not_the_corpus_holds_it(corpus):
    assert scores(DOCUMENTS[0].text, "tfidf", corpus=corpus)["tractor"] == pytest.approx(14 * math.log(1.5))


def test_tfidf_of_a_lone_page_prefers_words_that_are_rare_at_large():
    found = keyword_table([prose("The time of the year. The skillet of the day.")], method="tfidf")
    assert found["keyword"][0] == "skillet"
    assert found["score"].min() > 0


def test_textrank_worked_example_after_one_round():
    words = " ".join(GROUPS).split()
    links = np.array([[words.index(word) for word in link] for link in LINKS])
    assert dict(zip(words, pagerank(len(words), links, rounds=1), strict=True)) == expected(ONE_ROUND)


def test_textrank_worked_example_at_convergence():
    assert scores(GEICO, "textrank") == expected(CONVERGED)


@given(st.sets(st.tuples(st.integers(0, 4), st.integers(5, 9))))
def test_textrank_shares_out_one_for_each_linked_word(links):
    linked = len({node for link in links for node in link})
    total = pagerank(10, np.array(sorted(links), int).reshape(-1, 2)).sum()
    assert total == pytest.approx(linked + 0.15 * (10 - linked))


def test_a_phrase_scores_the_sum_of_its_words_over_the_root_of_their_number():
    found = scores("Car insurance is a policy. The insurance of a home.", "textrank")
    assert found["car insurance"] == pytest.approx((found["car"] + found["insurance"]) / math.sqrt(2))


def test_a_neighbour_scores_its_word_times_their_similarity():
    similarity = 0.7708
    vectors = table(tractor=[1, 0], mower=[similarity, math.sqrt(1 - similarity**2)], opera=[-1, 0])
    page = prose("The tractor of the farm.")
    found = {k.text: k for k in extract_keywords(page, method="textrank-word2vec", vectors=vectors)}
    assert found.keys() == {"tractor", "farm", "mower"}
    assert 0.015847 * found["mower"].score / found["tractor"].score == pytest.approx(0.012215, abs=3e-6)
    assert [text for text, keyword in found.items() if keyword.expanded] == ["mower"]


def test_tractor_brings_mower_with_the_general_vectors():
    assert "mower" in scores("The tractors of the farm.", "textrank-word2vec")


def test_the_semantically_central_word_leads_however_rare():
    angles = {"vehicle": 0, "truck": 0.7, "car": -0.7, "cheese": 3}
    vectors = table(**{word: [math.cos(angle), math.sin(angle)] for word, angle in angles.items()})
    found = list(scores("Cheese, cheese, cheese, truck, car, vehicle.", "word2vec-textrank", vectors=vectors))
    assert (found[0], found[-1]) == ("vehicle", "cheese")


@pytest.mark.parametrize("method", ["clusters", "clusters-dbscan"])
def test_every_topic_has_a_word_near_the_top(method):
    topics = [
        "guitar piano violin cello flute drum trumpet saxophone harp banjo",
        "apple pear cherry peach plum mango banana grape melon lemon",
    ]
    top = set(list(scores(", ".join(" ".join(topics).split()), method))[:5])
    assert all(top & set(topic.split()) for topic in topics)


def test_dbscan_takes_the_centre_of_each_dense_group():
    angles = {"car": 0, "truck": 0.1, "bus": -0.1, "pear": 2, "apple": 2.1, "plum": 1.9, "opera": 4}
    vectors = table(**{word: [math.cos(angle), math.sin(angle)] for word, angle in angles.items()})
    found = list(
        scores("Opera, truck, bus, car, car, plum, apple, pear.", "clusters-dbscan", vectors=vectors)
    )
    assert (found[:2], found[-1]) == (["car", "pear"], "opera")


def test_vectors_that_know_no_word_are_refused():
    with pytest.raises(ClickworthError, match="no word that the vectors know"):
        scores("The tractor.", "clusters", vectors=table(traktor=[1, 0]))
