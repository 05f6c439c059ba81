"""Results that show themselves in a notebook."""

from pathlib import Path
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
    """A result with `rows` and a `summary`, which a notebook shows as sentences, a table and charts."""

    if TYPE_CHECKING:  # a field in some results, a property in others

        @property
        def rows(self) -> "pl.DataFrame": ...

    @property
    def summary(self) -> str:
        """The result in a few sentences."""
        raise NotImplementedError

    @property
    def table(self) -> "pl.DataFrame":
        """The rows as a person would read them."""
        return self.rows

    def charts(self) -> list[str]:
        """Give the result's figures, as HTML."""
        return []

    def to_pandas(self) -> Any:
        """Give the rows as a pandas frame."""
        return as_pandas(self.rows)

    def write_page(self, path: str | Path, title: str) -> None:
        """Save what a notebook shows as a page of its own."""
        from clickworth.storage import write_atomically

        write_atomically(Path(path), self._rendered("result_page.html", title=title).encode())

    def _repr_html_(self) -> str:
        return self._rendered("result.html")

    def _rendered(self, template: str, **more: str) -> str:
        from clickworth.rendering.html import render

        shown = {"lines": self.summary.splitlines(), "table": self.table, "charts": self.charts()}
        return render(f"rendering/templates/{template}", **shown, **more)
