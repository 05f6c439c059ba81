"""The verbs that the price, headline and visitor models share, each with one meaning."""

from pathlib import Path
from typing import Any, Protocol, Self


class Model(Protocol):
    """A model that learns from a user's table. Each also answers questions: `predict`, `rank` or `score`."""

    @classmethod
    def fit(cls, data: Any, /) -> Self:
        """Learn a new model from the data."""

    @classmethod
    def cross_validate(cls, data: Any, /) -> object:
        """Fit on parts of the data and score the rest, beside a baseline. No model is kept."""

    def evaluate(self, data: Any, /) -> object:
        """Score this very model on data that it has not seen, beside a baseline. Nothing is refitted."""

    def save(self, folder: str | Path, /) -> None:
        """Write the model to a folder, replacing an older one in one step."""

    @classmethod
    def load(cls, folder: str | Path, /) -> Self:
        """Open a model that this or an earlier release saved."""
