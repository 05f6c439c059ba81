"""What exports and lift start from: a log with its people, its orders, and perhaps a model."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import polars as pl

from clickworth.errors import ClickworthError, Message
from clickworth.visitors.durations import read_time
from clickworth.visitors.events.reading import EventSource, People, read_people
from clickworth.visitors.model import Columns, Time, VisitorModel
from clickworth.visitors.value.fitting import choose_conversions

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Inputs:
    """The log, model and time that exports and lift work from."""

    people: People
    model: VisitorModel | None
    conversions: Sequence[str]
    time: int
    """The time that was asked for, or else that of the last event."""

    @cached_property
    def orders(self) -> pl.DataFrame:
        return self.people.log.orders(self.conversions)

    def worth(self, asked: pl.DataFrame) -> pl.DataFrame:
        """Add the model's `value` to rows of `user_id` and `time`. Values in another unit are refused."""
        assert self.model
        for drift in self.model.drifts(self.people.log):
            if drift.kind == "unit":
                raise ClickworthError(f"{drift.text} Mend them, or fit the model again.")
            log.warning("%s", drift.text)
        return self.model.worth(self.people.log, asked)

    def worth_at(self, time: int) -> pl.DataFrame:
        """Give the `value` of every visitor who is known by then."""
        known = self.people.log.until(time).frame.select(pl.col("user_id").unique())
        return self.worth(known.with_columns(time=pl.lit(time, pl.Int64)))


def read_inputs(
    events: EventSource,
    model: VisitorModel | str | Path | None,
    conversion: str | Sequence[str] | None,
    columns: Columns,
    at: Time,
) -> Inputs:
    """Read the events until `at`."""
    if model is not None and conversion:
        raise ClickworthError(Message("A {@model} has its own {@conversion}. Give only one of them."))
    loaded = model if model is None or isinstance(model, VisitorModel) else VisitorModel.load(model)
    time, names = read_time(at, "at"), loaded.profile.conversions if loaded else conversion
    people = read_people(events, columns, time, conversions=names)
    people = replace(people, log=people.log.without_strays())
    conversions = loaded.profile.conversions if loaded else choose_conversions(people.log, conversion)
    return Inputs(people, loaded, conversions, people.log.end if time is None else time)
