"""Count which words real searchers put beside a trade's words: python training/negatives.py DATA

DATA/prices/broad.parquet holds real searches with their prices. The table has a row for a term (a word or
two, stemmed) and a word that several different searches add to it, if that word is in one of our lists of
unwanted searchers or subjects, or makes the search far cheaper. It holds counts, and no search.
"""

import sys
from pathlib import Path

import polars as pl

from clickworth.campaign.targeting.trade_negatives import CHEAP, COMPANIONS, SEARCHERS, SUBJECTS, trade_terms
from clickworth.text.languages import entries, stop_words
from clickworth.text.tagging import is_english_word

FEWEST_OF_TERM, FEWEST_LISTED, FEWEST_CHEAP, LEAST_PRICE = 5, 2, 3, 1.0
LEAST_SHARE = 0.005


def main(data):
    searches = pl.read_parquet(data / "prices" / "broad.parquet").drop_nulls("keyword").unique("keyword")
    lists = [*(f"maybe_{kind}" for kind in SEARCHERS), *(f"about_{subject}" for subject in SUBJECTS)]
    listed = [word for name in lists for word in entries(name, "en")]
    keys = ["|".join({key for key, _ in trade_terms(search)}) for search in searches["keyword"]]
    searches = searches.with_columns(
        term=pl.Series(keys).str.split("|"), word=pl.col("keyword").str.split(" ")
    )
    terms = searches.select("term", "word", "cpc").explode("term")
    terms = terms.with_columns(total=pl.len().over("term"), usual=pl.col("cpc").median().over("term"))
    terms = terms.filter(pl.col("total") >= FEWEST_OF_TERM, pl.col("usual") > 0)
    pairs = terms.lazy().with_columns(pl.col("word").list.unique()).explode("word").group_by("term", "word")
    price = (pl.col("cpc").mean() / pl.col("usual").first()).round(1).cast(pl.Float32)
    pairs = pairs.agg(pl.col("total", "usual").first(), searches=pl.len().cast(pl.Int32), price=price)
    # The words of one subject count together: "car ac repair" and "automobile ac repair" make two.
    subjects = {word: subject for subject in SUBJECTS for word in entries(f"about_{subject}", "en")}
    pairs = pairs.filter((pl.col("searches") >= FEWEST_LISTED) | pl.col("word").is_in(list(subjects)))
    pairs = pairs.collect(engine="streaming")
    together = pl.col("searches").sum().over("term", pl.col("word").replace(subjects))
    pairs = pairs.filter(together >= pl.max_horizontal(FEWEST_LISTED, LEAST_SHARE * pl.col("total")))
    ordinary = [
        w for w in pairs["word"].unique() if len(w) > 2 and is_english_word(w) and w not in stop_words("en")
    ]
    is_cheap = pl.all_horizontal(
        pl.col("price") < CHEAP,
        pl.col("searches") >= FEWEST_CHEAP,
        pl.col("usual") >= LEAST_PRICE,
        pl.col("term").str.contains(" "),
        pl.col("word").is_in(ordinary),
    )
    table = pairs.filter(pl.col("word").is_in(listed) | is_cheap).select("term", "word", "searches", "price")
    table.sort("term", "word").write_parquet(COMPANIONS, compression_level=19)
    print(
        f"{table.height:,} rows for {table['term'].n_unique():,} terms, {COMPANIONS.stat().st_size:,} bytes"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
