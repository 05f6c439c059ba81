"""One order over the results of many parts, with only a few rows of each in memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from clickworth.cluster.results import PartResult, Result, gathered, joined

BLOCK_ROWS = 4096
_LEAST_BLOCKS = 32


@dataclass(frozen=True)
class Order:
    """A sort order. No two rows may agree in all the `columns`."""

    columns: Sequence[str]
    descending: Sequence[bool]

    def blocks(self, frame: pl.DataFrame) -> PartResult:
        """Sort a part's rows, and yield them in blocks with the first row of each."""
        frame = self._sorted(frame)
        yield "heads", frame.select(self.columns).gather_every(BLOCK_ROWS)
        yield from (("blocks", block) for block in frame.iter_slices(BLOCK_ROWS))

    def merged(self, results: Sequence[Result]) -> Iterator[pl.DataFrame]:
        """Merge all parts' blocks into one sorted stream, reading them in the order of their first rows."""
        blocks = gathered(results, "blocks")
        heads = self._sorted(joined(gathered(results, "heads")).with_row_index())
        step, waiting = max(len(results), _LEAST_BLOCKS), list[pl.DataFrame]()
        for start in range(0, len(blocks), step):
            fresh = [blocks[number].load() for number in heads["index"][start : start + step]]
            following = heads[start + step : start + step + 1]  # the only row with an `index`
            rows = self._sorted(pl.concat([*waiting, *fresh, following], how="diagonal"))
            end = rows["index"].arg_max() if following.height else rows.height
            assert end is not None
            yield rows[:end].drop("index")
            waiting = [rows[end + 1 :]]

    def _sorted(self, frame: pl.DataFrame) -> pl.DataFrame:
        return frame.sort(self.columns, descending=self.descending)
