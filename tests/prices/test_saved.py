from pathlib import Path

import pytest

from clickworth import PriceModel


def test_a_model_saved_in_format_1_opens_whole():
    """The fixture is synthetic, and stands for users' saved models: never make it anew."""
    model = PriceModel.load(Path(__file__).with_name("format-1"))
    assert model.known.height == 36
    prices = model.predict(["pine chairs", "walnut desks", "cheap beds"])["cpc"].to_list()
    assert prices == pytest.approx([2.2, 2.08, 6.04], rel=0.05)
