"""The control group: people who are kept away from ads, so that the ads' effect can be measured."""

import hashlib
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from clickworth.errors import ClickworthError, Message

KEY_VARIABLE = "CLICKWORTH_HOLDOUT_KEY"
_LARGEST_SHARE = 0.5


@dataclass(frozen=True)
class Holdout:
    """A share of people, chosen by a keyed hash of each one's id.

    The choice is the same on every machine and after every refit, and a larger share contains a smaller one.
    Another key draws a new group. The key comes from the environment, so that exports and the bidder agree.

    >>> holdout = Holdout.of("10%")
    >>> sum(holdout.holds(f"user{n}") for n in range(10_000))
    1011
    """

    share: float = 0.1
    key: str = field(default_factory=lambda: os.environ.get(KEY_VARIABLE) or "clickworth", repr=False)

    @classmethod
    def of(cls, given: "Holdout | str | float") -> "Holdout":
        """Read a share such as "10%" or 0.1. Zero holds nobody out."""
        if isinstance(given, Holdout):
            return given
        match = re.fullmatch(r"\s*([0-9]*\.?[0-9]+)\s*(%?)\s*", str(given))
        if not match or (share := float(match[1]) / (100 if match[2] else 1)) > _LARGEST_SHARE:
            problem = "{@holdout} takes a share from 0 to 50%, such as 10%, not {given!r}."
            raise ClickworthError(Message(problem, given=given))
        return cls(share)

    def holds(self, visitor: str, accounts: Iterable[str] = ()) -> bool:
        """Say whether a visitor is in the control group, given every account that they were seen with.

        An account decides for all of its browsers. A shared browser is held if any of its accounts is, as an
        ad there could reach that person. Without accounts, the visitor's own id decides.

        >>> holdout = Holdout.of("10%")
        >>> all(holdout.holds("laptop", [f"user{n}"]) == holdout.holds(f"user{n}") for n in range(100))
        True
        """
        return any(map(self._draws, list(accounts) or [visitor]))

    def _draws(self, person: str) -> bool:
        # Users' running tests depend on this hash: it must never change.
        text = f"{self.key}\0{person_id(person)}"
        return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:8]) < self.share * 2**64


def person_id(written: str) -> str:
    """Give an id as it is compared: as written, but an email address in any case."""
    return written.lower() if "@" in written else written
