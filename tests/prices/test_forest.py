import numpy as np
import pytest
from polars.testing import assert_frame_equal
from sklearn.ensemble import RandomForestRegressor

from clickworth.errors import ClickworthError
from clickworth.prices import PriceModel
from clickworth.prices.pooling import fit_pooler

NEW = ["buy yellow kayaks", "repair yellow socks"]


@pytest.fixture
def vectors(save):
    return save("socks 1 0\nkayaks 0 1\nbuy 2 2\nrepair -2 -2\n", "vectors.txt")


def test_an_unknown_word_counts_as_zeros(vectors):
    pooled = fit_pooler(["buy socks"], "mean", vectors).pool(["socks zzz", "buy kayaks", "?"])
    assert pooled.tolist() == [[0.5, 0], [1, 1.5], [0, 0]]


def test_idf_favours_the_rarer_word(vectors):
    socks, kayaks = fit_pooler(["socks", "red socks", "socks kayaks"], "idf", vectors).pool(["socks kayaks"])[
        0
    ]
    assert (socks + kayaks, kayaks / socks) == pytest.approx((1, 1 + np.log(2)))


def test_it_is_scikit_learns_forest(market, vectors):
    pooler = fit_pooler(market["keyword"], "mean", vectors)
    forest = RandomForestRegressor(random_state=0).fit(
        pooler.pool(market["keyword"]), market["cpc"].to_numpy()
    )
    ours = PriceModel.fit(market, method="forest", vectors=vectors).predict(NEW)["cpc"]
    np.testing.assert_allclose(ours, forest.predict(pooler.pool(NEW)), atol=0.005)


@pytest.mark.parametrize("pooling", ["mean", "idf", "doc2vec"])
def test_each_pooling_learns_and_survives_saving(market, pooling, tmp_path):
    model = PriceModel.fit(market, method="forest", pooling=pooling)
    model.save(tmp_path)
    rows = PriceModel.load(tmp_path).predict(NEW)
    assert_frame_equal(rows, model.predict(NEW[::-1]).reverse())
    assert rows["cpc"][0] > 2 * rows["cpc"][1]


def test_pooling_belongs_to_the_forest(market):
    with pytest.raises(ClickworthError, match="belong to the `method` forest"):
        PriceModel.fit(market, pooling="idf")
