"""Who is who. A person is an account where one is known, else a browser, in every export and in lift."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import polars as pl

from clickworth.holdout import Holdout, person_id
from clickworth.platforms.customer_lists import Customers, Withdrawn, person_key
from clickworth.visitors.events.reading import People


@dataclass(frozen=True)
class Identities:
    """The accounts that each visitor was seen with: `user_id, account, time`, the earliest first."""

    links: pl.DataFrame
    opted_out: frozenset[str]
    written: pl.Series
    """Every id in the log, as it is written there."""

    @classmethod
    def of(cls, people: People) -> Self:
        links = people.links.select(person_key("user_id"), person_key("account"), "time")
        written = pl.concat([people.log.frame["user_id"].unique(), people.links["account"].alias("user_id")])
        return cls(links, people.opted_out, written)

    def known_by(self, time: int, accounts: pl.Series) -> Self:
        """Forget the accounts that were opened after `time`, unless they are among these."""
        is_old = pl.col("time").min().over("account") <= time
        return replace(
            self, links=self.links.filter(is_old | pl.col("account").is_in(accounts.drop_nulls().implode()))
        )

    def named(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Turn each `user_id` into its person's. A shared browser is its newest account's."""
        latest = self._browsers.unique("user_id", keep="last", maintain_order=True)
        return frame.with_columns(person_key("user_id").replace(latest["user_id"], latest["account"]))

    def customers(self, customers: Customers) -> Customers:
        """Key a customer table by person, even if it holds browsers' ids, or the log goes by email."""
        return Customers(self.named(customers.keyed_like(self.written).frame))

    def ranked(self, worth: pl.DataFrame) -> pl.DataFrame:
        """Add up the `value` of each person's browsers, and put the most valuable first."""
        people = self.named(worth.sort("user_id")).group_by("user_id").agg(pl.sum("value"))
        return people.sort(pl.col("value").round_sig_figs(9), "user_id", descending=[True, False])

    def held(self, visitors: Iterable[str], holdout: Holdout) -> list[str]:
        """Give those of the visitors who are in the control group."""
        accounts = dict(self._browsers.group_by("user_id").agg("account").iter_rows())
        return [one for one in visitors if holdout.holds(one, accounts.get(person_id(one), ()))]

    def withdrawn(self, more: Withdrawn | None, others: Iterable[str] = ()) -> set[str]:
        """Give everyone who opted out or was erased, with their accounts and those accounts' browsers."""
        asked = [*{*self.written, *others}]
        return self.with_browsers((*self.opted_out, *(more(asked) if more else ())))

    def with_browsers(self, ids: Iterable[str]) -> set[str]:
        """Give these ids, with their accounts and those accounts' browsers."""
        found = set(map(person_id, ids))
        found |= set(self.links.filter(pl.col("user_id").is_in(found))["account"])
        return found | set(self.links.filter(pl.col("account").is_in(found))["user_id"])

    @cached_property
    def _browsers(self) -> pl.DataFrame:
        return self.links.filter(~pl.col("user_id").is_in(pl.col("account").implode()))
