"""Errors and notes that users are meant to read."""

from collections.abc import Callable
from importlib.util import find_spec
from logging import LogRecord
from string import Formatter

FieldNamer = Callable[[str], str]
"""Gives an interface's own name for a field: `--max-cpc` on the command line, a label on the web page."""


class Message:
    """A sentence that refers to fields of the user's request, which each interface names in its own way.

    In the template, `{@name}` is a field and `{name}` is a fact. A fact may be another message or an error.
    Users' text belongs in the facts, where braces have no meaning.

    >>> message = Message("{@max_cpc} must be above 0, not {given}.", given=-1)
    >>> print(message)
    `max_cpc` must be above 0, not -1.
    >>> message.worded(lambda field: "--" + field.replace("_", "-"))
    '--max-cpc must be above 0, not -1.'
    >>> message.fields, message.facts
    (('max_cpc',), {'given': -1})
    """

    def __init__(self, template: str, /, **facts: object) -> None:
        self.template, self.facts = template, facts

    @property
    def fields(self) -> tuple[str, ...]:
        """The fields that the message refers to, in order."""
        found: dict[str, str] = {}
        self.worded(lambda field: found.setdefault(field, field))
        return tuple(found)

    def worded(self, name: FieldNamer) -> str:
        """Write the sentence out, with each field as `name` calls it."""
        used = (key for _, key, _, _ in Formatter().parse(self.template) if key)
        fields = {key: name(key[1:]) for key in used if key.startswith("@")}
        facts = {
            key: worded(fact, name) if isinstance(fact, Message | ClickworthError) else fact
            for key, fact in self.facts.items()
        }
        return self.template.format_map(facts | fields)

    def __str__(self) -> str:
        return self.worded("`{}`".format)

    def __repr__(self) -> str:
        return f"Message({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and (self.template, self.facts) == (other.template, other.facts)

    def __hash__(self) -> int:
        return hash(self.template)


class ClickworthError(Exception):
    """Something the user can put right. The message, text or a `Message`, names the cause and the remedy.

    >>> ClickworthError(Message("Give the ads' address with {@final_url}.")).fields
    ('final_url',)
    """

    @property
    def message(self) -> Message:
        first = self.args[0] if self.args else ""
        return first if isinstance(first, Message) else Message("{text}", text=str(self))

    @property
    def fields(self) -> tuple[str, ...]:
        """The fields of the request that the user should look at."""
        return self.message.fields


def worded(said: object, name: FieldNamer) -> str:
    """Write out a message, an error, a log record or plain text, with each field as `name` calls it."""
    if isinstance(said, LogRecord):
        said = message_of(said)
    if isinstance(said, ClickworthError):
        said = said.message
    return said.worded(name) if isinstance(said, Message) else str(said)


def message_of(record: LogRecord) -> Message | str:
    """Give what a note says. A note that refers to a field is logged as a `Message`, with no arguments."""
    return record.msg if isinstance(record.msg, Message) else record.getMessage()


class StoreDown(ClickworthError):
    """A store of live state did not answer or could not write. The same call may work later."""


def check_version(place: object, found: int, newest: int) -> None:
    """Refuse what a later release has stored, which this one might misread."""
    if found > newest:
        raise ClickworthError(
            f"{place} was written by a newer clickworth (format {found}). Upgrade to open it."
        )


def require_extra(extra: str, module: str, purpose: str) -> None:
    """Stop, naming the extra to install, unless `module` can be imported."""
    if find_spec(module) is None:
        raise ClickworthError(
            f"{purpose} needs the '{extra}' extra. In the clickworth folder, run: pip install \".[{extra}]\""
        )
