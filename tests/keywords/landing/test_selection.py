import numpy as np
import pytest

from clickworth.keywords.landing.selection import REWORDING, TRUSTED, select


def picks(good, *, holds=None, core=None, sound=None):
    count = len(good)
    core = [1, 1, 1] + [0] * (count - 3) if core is None else core
    holds = np.eye(count) if holds is None else np.array(holds)
    return dict(select(holds, np.column_stack([good, core]), np.array(sound or [1] * count), count))


def test_a_rewording_yields_to_a_phrase_that_says_something_new():
    holds = np.eye(8)[:6]
    holds[3, 6] = holds[4, 3] = holds[4, 6] = 1
    chosen = picks([0.9, 0.8, 0.7, 0.5, 0.4, 0.38], holds=holds)
    assert list(chosen) == [0, 1, 2, 3, 5, 4]
    assert chosen[4] == pytest.approx(0.4 * REWORDING)


def test_an_unsound_phrase_is_dropped():
    assert list(picks([0.9, 0.8, 0.7, 0.6, 0.5], sound=[1, 1, 1, 0.2, 1])) == [0, 1, 2, 4]


def test_a_likely_core_offer_is_among_the_best_even_with_a_low_score():
    chosen = picks([*np.linspace(0.9, 0.3, 20), 0.01], core=[0.2, 0.1] + [0] * 18 + [0.3])
    assert 20 in list(chosen)[:TRUSTED]
