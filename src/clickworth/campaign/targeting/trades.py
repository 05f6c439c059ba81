"""Whether people look for a thing near them, as they do a dentist and do not a payroll program."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from clickworth.storage.models import load_model
from clickworth.text.vectors import embed

KIND = "local trades"
WEIGHTS = Path(__file__).parent / "weights" / "local_trades"


def nearby_odds(phrases: Sequence[str]) -> NDArray[np.float32]:
    """Score English phrases by the log odds that a search for them adds "near me" or a town.

    >>> dentist, software = nearby_odds(["emergency dentist", "crm software"])
    >>> bool(dentist > 0 > software)
    True
    """
    weights = _weights()
    return np.asarray(embed([phrase.lower() for phrase in phrases]) @ weights[:-1] + weights[-1])


@cache
def _weights() -> NDArray[np.float32]:
    return load_model(WEIGHTS, KIND, 1).arrays["weights"]
