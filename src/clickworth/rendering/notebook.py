"""Results that show themselves in a notebook."""

from typing import TYPE_CHECKING, Any

from clickworth.errors import ClickworthError

if TYPE_CHECKING:
    import polars as pl


def as_pandas(frame: "pl.DataFrame") -> Any:
    """Give a frame to pandas. Polars' own conversion would need pyarrow as well."""
    try:
        import pandas
    except ImportError:
        raise ClickworthError("This needs pandas. Run: pip install pandas") from None
    return pandas.DataFrame(frame.to_dict(as_series=False))


class Shown:
    """A result with `rows` and a `summary`, which a notebook shows as a sentence over a table."""

    rows: "pl.DataFrame"

    @property
    def summary(self) -> str:
        """The result in a few sentences."""
        raise NotImplementedError

    def to_pandas(self) -> Any:
        """Give the rows as a pandas frame."""
        return as_pandas(self.rows)

    def _repr_html_(self) -> str:
        from markupsafe import escape

        return f"<p>{escape(self.summary)}</p>{self.rows._repr_html_()}"
