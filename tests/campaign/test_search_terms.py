import numpy as np
import polars as pl

from clickworth import plan_campaign
from clickworth.review.advice import search_term_advice

ROWS = [
    ("standing desk", 1000, 2000.0, 50.0, True),
    ("walnut standing desk", 30, 60.0, 3.0, False),
    ("unlucky desk", 3, 90.0, 0.0, False),
    ("electric standing desk", 150, 300.0, 0.0, False),
    ("desk plans pdf", 40, 80.0, 0.0, False),
    ("standing desk plans", 45, 90.0, 0.0, False),
    ("oak desk plans", 200, 400.0, 0.0, False),
]


def review(rows, value=None):
    columns = ["keyword", "clicks", "cost", "conversions", "added"]
    report = pl.DataFrame(rows, schema=columns, orient="row").with_columns(excluded=False)
    return search_term_advice(report, value, "en")


def texts(results):
    return [text for text, *_ in results]


def test_waste_needs_evidence_and_converting_terms_are_proposed():
    advice = review(ROWS)
    assert texts(advice.wasteful_terms) == ["electric standing desk"]
    assert texts(advice.wasteful_words) == ["plans"]
    assert texts(advice.new_converting_terms) == ["walnut standing desk"]


def test_close_variants_share_their_luck():
    advice = review([*ROWS[:2], ("standing desks", 200, 400.0, 0.0, False)])
    assert (advice.wasteful_terms, advice.wasteful_words) == ([], [])


def test_a_valuable_conversion_raises_the_patience():
    assert not review(ROWS, value=5000).wasteful_terms


def test_terms_that_all_convert_alike_are_not_condemned():
    random = np.random.default_rng(0)
    clicks = random.integers(1, 200, 1000)
    rows = [
        (f"term{i}", n, 2.0 * n, float(random.binomial(n, 0.04)), False)
        for i, n in enumerate(clicks.tolist())
    ]
    assert review(rows).wasteful_terms == []


def test_a_report_shapes_the_plan(desks, tmp_path):
    lines = [f"{t},{'Added' if added else 'None'},{n},USD,{cost},{won}" for t, n, cost, won, added in ROWS]
    header = "Search terms report\nAll time\nSearch term,Added/Excluded,Clicks,Currency code,Cost,Conversions"
    (tmp_path / "terms.csv").write_text(
        "\n".join(
            [
                header,
                *lines,
                "standing desk frame?,Excluded,4,USD,8,0",
                "wood standing desk,Excluded,4,USD,8,0",
            ]
        )
    )
    plan = plan_campaign(desks, prices=tmp_path / "terms.csv")
    wasted = {(n.text, n.match) for n in plan.negatives if n.reason == "wasted money"}
    assert wasted == {("plans", "Phrase"), ("electric standing desk", "Exact")}
    assert "walnut standing desk" in [keyword.text for keyword in plan.keywords]
    assert {"wood standing desk", "standing desk frame"} <= {negative.text for negative in plan.negatives}


def test_what_has_converted_in_any_report_stays_in_the_plan(desks, tmp_path):
    results = "Clicks,Cost,Conversions"
    (tmp_path / "keywords.csv").write_text(f"Keyword,{results}\ncompact desk,100,150,15\n")
    (tmp_path / "terms.csv").write_text(
        f"Search term,Added/Excluded,{results}\n"
        "oak standing desks,Excluded,3,6,0\noak standing desk,None,50,100,9\n"
    )
    plan = plan_campaign(desks, prices=sorted(tmp_path.iterdir()))
    assert {"compact desk", "oak standing desk"} <= {keyword.text for keyword in plan.keywords}
