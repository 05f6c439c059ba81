"""Bringing saved states up to date with the events that have arrived since."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import cast

import msgspec

from clickworth.live import histories
from clickworth.live.backend import Backend, Head
from clickworth.live.histories import Family, Read
from clickworth.live.orders import Trust
from clickworth.visitors import Event, LiveVisitors


class State(msgspec.Struct, array_like=True, gc=False):
    """A visitor after their events numbered `first` to `latest`. The order of the fields is stored."""

    first: int
    latest: int
    family: bytes
    """A digest of the events that were looked through for those with an account alone; empty if none."""
    events: int
    """0 for an account whose events have all joined browsers."""
    last_seen: int
    content: bytes
    format: int = 1
    """States of format 1 counted each line of an order, and are made anew."""
    without_token: int = 0
    """How many of the events came without the token."""
    account: str | None = None
    """The last one that an event named."""
    claims: tuple[str, ...] = ()
    """The names of the orders without the token. They stop counting once the site sends some with it."""


FORMAT = 2

encode_state = msgspec.msgpack.Encoder().encode
_decode_state = msgspec.msgpack.Decoder(State).decode


@dataclass
class States:
    """Of the holders that have events."""

    current: dict[str, State] = field(default_factory=dict)
    behind: dict[str, State | None] = field(default_factory=dict)
    """Those that have too many events to read, with their saved states if this model can use them."""
    relatives: set[str] = field(default_factory=set)
    """The ids whose histories may have changed along with these."""

    @property
    def usable(self) -> dict[str, State]:
        return {holder: one for holder, one in (self.behind | self.current).items() if one and one.events}


def caught_up(backend: Backend, live: LiveVisitors, holders: Sequence[str], most: float) -> States:
    """Step what can be stepped, and replay the rest, reading at most `most` events under any one id."""
    heads = backend.heads(list(dict.fromkeys(holders)))
    families, stamps = _joining(backend, heads)
    found, due, trust = States(), {}, Trust(backend, live.conversions)
    for holder, head in heads.items():
        saved = found.behind[holder] = _saved(head, live)
        if saved and saved.family == stamps.get(holder, b"") and not trust.distrusted(saved.claims):
            if saved.latest >= head.latest:
                found.current[holder] = saved
            else:
                due[holder] = saved
    new = histories.read(backend, {holder: saved.latest for holder, saved in due.items()}, most)
    found.current |= _advanced(live, trust, {holder: (due[holder], read) for holder, read in new.items()})
    if rest := {holder: families.get(holder, {}) for holder in heads.keys() - found.current.keys()}:
        blank = {
            holder: State(heads[holder].first, 0, stamps.get(holder, b""), 0, 0, b"", FORMAT)
            for holder in rest
        }
        whole = histories.whole_histories(backend, rest, most, live.conversions)
        found.current |= _advanced(
            live, trust, {holder: (blank[holder], read) for holder, read in whole.items()}
        )
    found.behind = {holder: saved for holder, saved in found.behind.items() if holder not in found.current}
    found.relatives = _everyone(families)
    return found


def _everyone(families: dict[str, Family]) -> set[str]:
    return {member for family in families.values() for member in histories.members(family)}


def _saved(head: Head, live: LiveVisitors) -> State | None:
    saved = _decode_state(head.saved) if head.saved else None
    is_usable = saved and saved.format == FORMAT and saved.first == head.first
    return saved if saved and is_usable and live.is_current(saved.content) else None


def _joining(backend: Backend, heads: dict[str, Head]) -> tuple[dict[str, Family], dict[str, bytes]]:
    """The families in which an account has events of its own, and for each a stamp that any event changes."""
    families = histories.families(backend, [holder for holder, head in heads.items() if head.is_tied])
    if others := _everyone(families) - heads.keys():
        heads = heads | backend.heads(list(others))
    joining, stamps = {}, {}
    for holder, whole in families.items():
        if family := {account: browsers for account, browsers in whole.items() if account in heads}:
            members = sorted(heads.keys() & histories.members(family))
            spans = msgspec.msgpack.encode([(one, heads[one].first, heads[one].latest) for one in members])
            joining[holder], stamps[holder] = family, blake2b(spans, digest_size=8).digest()
    return joining, stamps


def _advanced(live: LiveVisitors, trust: Trust, work: dict[str, tuple[State, Read]]) -> dict[str, State]:
    """Leaves out the states that cannot take their events, because one is late or is an order."""
    if not work:
        return {}
    work = {
        holder: (state, Read(trust.believed(rows), latest))
        for holder, (state, (rows, latest)) in work.items()
    }
    before = [state.content or None for state, _ in work.values()]
    contents = live.step(before, [cast(list[Event], read.rows) for _, read in work.values()])
    return {
        holder: msgspec.structs.replace(
            state,
            latest=read.latest,
            events=state.events + len(read.rows),
            last_seen=max([state.last_seen, *(row.time for row in read.rows)]),
            content=content,
            without_token=state.without_token + sum(row.has_token is False for row in read.rows),
            account=next((row.user_id for row in reversed(read.rows) if row.user_id), state.account),
            claims=state.claims or trust.claims(read.rows),
        )
        for (holder, (state, read)), content in zip(work.items(), contents, strict=True)
        if content
    }
