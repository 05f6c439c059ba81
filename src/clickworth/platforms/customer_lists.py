"""Customer lists for Google's Customer Match and Meta's custom audiences, hashed by each one's rules."""

import hashlib
import logging
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TypeAlias

import polars as pl

from clickworth.errors import ClickworthError, Message
from clickworth.holdout import Holdout
from clickworth.rendering.notebook import Shown
from clickworth.tables import Column, Table, TableSource, read_table, write_table
from clickworth.tables.columns import MissingColumns, header_key
from clickworth.tables.ids import NO_ID
from clickworth.text.counts import Size, counted, parse_size

log = logging.getLogger(__name__)

Withdrawn: TypeAlias = Callable[[list[str]], Iterable[str]]
"""Given ids, returns those of people who were erased or who opted out."""


@dataclass(frozen=True)
class _Layout:
    name: str
    email: str
    phone: str
    value: str | None
    phone_prefix: str
    fewest: int
    """The platform serves no ads to a list with fewer matched people."""


_LAYOUTS = {
    "google": _Layout("Google", "Email", "Phone", None, "+", 100),
    "meta": _Layout("Meta", "email", "phone", "value", "", 100),
}
_ALIASES = {
    "user_id": "customer id, id, user, customer, account id, member id, external id, visitor id, client id, "
    "distinct id, uid, person id, contact id, customer number, user pseudo id, anonymous id",
    "email": "email address, customer email, contact email, billing email, primary email, user email, mail",
    "phone": "phone number, mobile, mobile phone, mobile number, telephone, tel, cell, cell phone, "
    "customer phone, contact phone, billing phone, default address phone",
    "country": "country code, billing country, default address country code, country region",
}
_COLUMNS = [Column(name, tuple(aliases.split(", "))) for name, aliases in _ALIASES.items()]
# Consent goes by too many names to list, and missing it would upload people who said no.
_OPT_OUT = re.compile(r"opt(?:ed|s)?out|unsubscri|donot|suppress|erased|deleted|withdr[ae]w|revoked")
_CONSENT = re.compile(
    r"consent|opt(?:ed|s)?in(?!g)|accepts\w*marketing|subscribed|gdpr|permission|einwilligung"
    r"|adpersonali[sz]ation|aduserdata|^(?:allows?)?(?:email)?marketing(?:ok|allowed|status)?$"
)
_DETAIL = re.compile(r"sms|(?:date|time|timestamp|[dtn]at|level|source|ip|reason|version|from|method|id)$")
_YES = (
    "1 1.0 true t yes y on x ✓ granted given accepted agreed allowed consented subscribed optin optedin "
    "ja oui si sí"
)
_NO = (
    "0 0.0 false f no n off denied declined refused revoked withdrawn unsubscribed notsubscribed "
    "optout optedout pending unknown unspecified none null na nan cleaned nein non"
)
_ADDRESS, _HASH = r"^[^@\s,;<>]+@[^@\s,;<>]+\.[^@\s,;<>]+$", r"^[0-9a-f]{64}$"
_SURELY_INTERNATIONAL = 0.9


@dataclass(frozen=True)
class Customers:
    """A user's customer table. Its contact details stay in memory, and are only ever written hashed."""

    frame: pl.DataFrame = field(repr=False)
    """`user_id, email, phone, agreed`, with phones in E.164. An id may have several rows."""

    def keyed_like(self, ids: pl.Series) -> "Customers":
        """Let the email stand in for the id, where `ids` holds none of the table's own."""
        known = ids.to_frame("user_id").select(person_key("user_id"))["user_id"].implode()
        if self.frame["user_id"].is_in(known).any():
            return self
        return Customers(self.frame.with_columns(user_id="email"))

    def refusing(self) -> pl.Series:
        """Give the ids of those who did not agree, and of all who share a contact with them."""
        table = self.frame.with_columns(mailbox=_mailbox(pl.col("email")))
        return table.filter(_shares_a_key(table.filter(~pl.col("agreed"))))["user_id"].drop_nulls()

    def among(self, people: pl.DataFrame, top: Size | None = None) -> pl.DataFrame:
        """Keep the `people` who are in this table, in their order, and of these the first `top`."""
        known = people.filter(person_key("user_id").is_in(self.frame["user_id"].drop_nulls().implode()))
        if known.is_empty():
            raise ClickworthError(
                Message(
                    "None of the {people} is in the customer table, by id or by email. Name the column that "
                    "holds your events' ids as user_id, with {@customer_columns}.",
                    people=counted(people.height, "visitor"),
                )
            )
        log.info("%s of %s are in the customer table.", f"{known.height:,}", f"{people.height:,} people")
        return known if top is None else known.head(parse_size(top, known.height))


@dataclass(frozen=True)
class CustomerList(Shown):
    """A list that is ready to upload, with an account of who is not on it."""

    rows: pl.DataFrame
    platform: str
    matched: int
    """How many of the people were found in the customer table, and chosen."""
    left_out: Mapping[str, int]
    """How many of those are not on the list, for each reason."""

    @property
    def summary(self) -> str:
        listed = f"The list for {_LAYOUTS[self.platform].name} has {counted(self.rows.height, 'row')}"
        return f"{listed}, from {counted(self.matched, 'customer')}.{left_out_sentence(self.left_out)}"

    def save(self, path: str | Path) -> None:
        """Write the CSV file that the platform takes."""
        check_upload_path(path)
        write_table(self.rows, path)


def left_out_sentence(left_out: Mapping[str, int], lead: str = "Left out") -> str:
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items() if count)
    return reasons and f" {lead}: {reasons}."


def check_platform(platform: str) -> None:
    if platform not in _LAYOUTS:
        raise ClickworthError(Message("{@platform} must be google or meta, not {given!r}.", given=platform))


def check_upload_path(path: str | Path) -> None:
    if Path(path).suffix.lower() != ".csv":
        raise ClickworthError(f"The platforms take CSV files, so {Path(path).name!r} must end in .csv.")


def person_key(column: str) -> pl.Expr:
    """Give ids as they are compared: as written, but an email address in any case."""
    written = pl.col(column).cast(pl.String)
    return (
        pl.when(written.str.contains("@", literal=True)).then(written.str.to_lowercase()).otherwise(written)
    )


def read_customer_ids(source: TableSource, columns: Mapping[str, str] | None = None) -> Customers:
    """Read only who is in a customer table. As in `read_customers`, the email stands in for an id."""
    named = {name: header for name, header in (columns or {}).items() if name in _ALIASES}
    table = _read(source, _COLUMNS, named, [["user_id"], ["email"]])
    return Customers(pl.DataFrame({"user_id": _ids(table), "email": _emails(table)}))


def read_customers(
    source: TableSource, *, columns: Mapping[str, str] | None = None, country: str | None = None
) -> Customers:
    """Read ids, emails, phones and consent. `country` is that of phone numbers that state none.

    Where the table records consent, only a clear yes counts.
    """
    columns, contacts = dict(columns or {}), [["email"], ["phone"]]
    named = [Column("consent"), Column("opted_out")]
    table = _read(source, [*_COLUMNS, *named], columns, contacts)
    consents = [columns["consent"]] if "consent" in columns else []
    refusals = [columns["opted_out"]] if "opted_out" in columns else []
    for header in table.all_headers:
        key = header_key(header)
        if key not in map(header_key, columns.values()):
            if _OPT_OUT.search(key) and "sms" not in key:
                refusals.append(header)
            elif _CONSENT.search(key) and not _DETAIL.search(key) and "consent" not in columns:
                consents.append(header)
    agreed = pl.repeat(True, table.frame.height, eager=True)
    if answers := {f"answer{number}": header for number, header in enumerate(consents + refusals)}:
        plain = {name: header for name, header in columns.items() if name in _ALIASES}
        table = _read(source, [*_COLUMNS, *map(Column, answers)], plain | answers, contacts)
        agreed = pl.select(
            pl.all_horizontal(_allows(table, name, answers[name] in consents) for name in answers)
        )[:, 0]
        log.info("Consent is read from %s.", ", ".join(map(repr, answers.values())))
    else:
        log.warning("The customer table has no consent column, so everyone in it is taken to have agreed.")
    contact = {"email": _emails(table), "phone": _phones(table, country)}
    return Customers(pl.DataFrame({"user_id": _ids(table), **contact, "agreed": agreed}))


def customer_list(
    people: pl.DataFrame,
    customers: Customers,
    platform: str,
    *,
    top: Size | None = None,
    holdout: Holdout | str | float = "10%",
    withdrawn: Withdrawn | None = None,
) -> CustomerList:
    """Make the list of `people`, a frame of `user_id` and perhaps `value`, the best first.

    `top` is taken before anyone is left out, so that the control group is drawn from the same people.

    >>> customers = read_customers([{"id": "7", "email": "Ann.Lee@Gmail.com", "consent": "yes"}])
    >>> found = customer_list(pl.DataFrame({"user_id": ["7"]}), customers, "google", holdout=0)
    >>> found.rows["Email"].item() == hashlib.sha256(b"annlee@gmail.com").hexdigest()
    True
    """
    check_platform(platform)
    layout, control = _LAYOUTS[platform], Holdout.of(holdout)
    chosen = (
        customers.among(people, top)
        .with_columns(person_key("user_id"))
        .unique("user_id", keep="first", maintain_order=True)
    )
    table, user = customers.frame, pl.col("user_id")
    ids = table["user_id"].drop_nulls().unique().to_list()
    barred = {
        "erased or opted out": user.is_in(list(withdrawn(ids)) if withdrawn else []),
        "without consent": ~pl.col("agreed"),
        "in the control group": user.is_in(list(filter(control.holds, ids))),
    }
    # One person may have several rows or ids: what bars one of them bars all that share a contact.
    table = table.with_columns(mailbox=_mailbox(pl.col("email")))
    rows = chosen.select("user_id", r"^value$").join(table, "user_id", maintain_order="left_right")
    rules = {
        reason: _shares_a_key(table.filter(rule)).any().over("user_id") for reason, rule in barred.items()
    }
    rules["with no usable email or phone"] = pl.col("email").is_null() & pl.col("phone").is_null()
    left_out = {}
    for reason, rule in rules.items():
        before, rows = rows["user_id"].n_unique(), rows.filter(~rule)
        left_out[reason] = before - rows["user_id"].n_unique()
    found = CustomerList(_hashed_rows(rows, layout), platform, chosen.height, left_out)
    log.info("%s", found.summary)
    if found.rows.height < layout.fewest:
        log.warning(
            "%s needs at least %d matched people to use a list, and it matches only a part of those given.",
            layout.name,
            layout.fewest,
        )
    return found


def _read(source: TableSource, wanted: list[Column], named: dict[str, str], one_of: list[list[str]]) -> Table:
    [email] = (column for column in _COLUMNS if column.name == "email")
    if header_key(named.get("user_id", "")) in email.keys:  # it is the contact as well as the id
        named = {"email": named["user_id"]} | named
    try:
        return read_table(source, wanted, overrides=named, one_of=one_of)
    except MissingColumns as error:
        # Its headers are not quoted: in a table without any, they are someone's details.
        problem = (
            "{source} needs a column for {needed}, and any that you named. "
            "Rename a header, or point to it with {@customer_columns}, as name=Header."
        )
        needed = " or ".join(name for [name] in one_of)
        raise MissingColumns(Message(problem, source=error.source, needed=needed), error.source) from None


def _shares_a_key(barred: pl.DataFrame) -> pl.Expr:
    keys = ("user_id", "mailbox", "phone")
    return pl.any_horizontal(pl.col(key).is_in(barred[key].drop_nulls().implode()) for key in keys).fill_null(
        False
    )


def _hashed_rows(rows: pl.DataFrame, layout: _Layout) -> pl.DataFrame:
    email = "mailbox" if layout.name == "Google" else "email"
    phone = pl.col("phone").str.replace(r"^\+", layout.phone_prefix)
    has_value = layout.value is not None and "value" in rows
    listed = rows.group_by(
        pl.col(email).alias(layout.email), phone.alias(layout.phone), maintain_order=True
    ).agg(
        # Meta takes only values above zero.
        [pl.sum("value").round(2).clip(0.01)] if has_value else []
    )
    return listed.with_columns(_sha256(listed[name]) for name in (layout.email, layout.phone))


def _sha256(cells: pl.Series) -> pl.Series:
    hashed = [cell and hashlib.sha256(cell.encode()).hexdigest() for cell in cells]
    return cells.zip_with(cells.str.contains(_HASH), pl.Series(hashed, dtype=pl.String))


def _mailbox(email: pl.Expr) -> pl.Expr:
    """Gmail ignores dots and whatever follows a plus, and Google hashes an address without them."""
    name, domain = (email.str.split_exact("@", 1).struct[part] for part in (0, 1))
    undotted = name.str.replace_all(r"\+.*|\.", "") + "@" + domain
    return pl.when(domain.is_in(["gmail.com", "googlemail.com"])).then(undotted).otherwise(email)


def _allows(table: Table, name: str, is_consent: bool) -> pl.Series:
    """Read a column of consents, or of refusals. A date is a yes, and a blank is a no."""
    text = table.text(name).str.to_lowercase()
    answer = text.str.replace_all(r"[\s_/-]", "").fill_null("no")
    is_no = answer.is_in(_NO.split())
    if not is_consent:
        return is_no & ~answer.str.contains(_OPT_OUT.pattern)
    is_yes = answer.is_in(_YES.split()) | text.str.contains(
        r"^[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]"
    ).fill_null(False)
    if (unclear := ~(is_yes | is_no)).any():
        # The cell is not quoted, as a shifted row may have put a contact detail there.
        log.warning(
            "%r is neither yes nor no in %s, the first being row %s. They count as no.",
            table.headers[name],
            counted(int(unclear.sum()), "row"),
            table.frame["row"].filter(unclear)[0],
        )
    return is_yes


def _ids(table: Table) -> pl.Series:
    if "user_id" not in table:
        return _emails(table).alias("user_id")
    written = _whole(table, "user_id").to_frame("user_id")
    return written.select(pl.when(~pl.col("user_id").is_in(NO_ID)).then(person_key("user_id")))[:, 0].alias(
        "user_id"
    )


def _emails(table: Table) -> pl.Series:
    email = table.text("email").str.to_lowercase().str.replace(r"^mailto:|^.*<(.*)>$", "$1").str.strip_chars()
    return email.str.extract(f"({_ADDRESS}|{_HASH})")


def _whole(table: Table, name: str) -> pl.Series:
    """Give a column as text, without the ".0" that pandas adds to whole numbers with gaps."""
    return table.text(name).str.replace(r"^([0-9]+)\.0$", "$1")


def _phones(table: Table, country: str | None) -> pl.Series:
    """Give each phone number in E.164, or null where it cannot be told."""
    if country and not _region(country):
        raise ClickworthError(
            Message("{@country} takes a country such as US or GB, not {given!r}.", given=country)
        )
    written = _whole(table, "phone").str.to_lowercase().str.replace(r"^'?00", "+")
    regions = [_region(own or "") or _region(country or "") for own in table.text("country")]
    numbers = [text and _e164(text, region) for text, region in zip(written, regions, strict=True)]
    # A spreadsheet drops the plus. A few national numbers look like another country's, but never most.
    unread = [row for row, text in enumerate(written) if text and not numbers[row] and "+" not in text]
    guesses = {row: number for row in unread if (number := _e164("+" + written[row], None, strict=True))}
    bare = [row for row in unread if not regions[row] and re.search(r"(?:[0-9]\D*){7}", written[row])]
    is_sure = sum(row in guesses for row in bare) >= _SURELY_INTERNATIONAL * len(bare)
    for row, number in guesses.items():
        if is_sure or regions[row]:
            numbers[row] = number
    if not is_sure:
        problem = "Passed over {numbers} with no country code. Give {@country}, or add a country column."
        log.warning(Message(problem, numbers=counted(len(bare), "phone number")))
    return pl.Series(numbers, dtype=pl.String)


def _e164(text: str, region: str | None, strict: bool = False) -> str | None:
    import phonenumbers

    if re.match(_HASH, text):
        return text
    with suppress(phonenumbers.NumberParseException):
        number = phonenumbers.parse(text, region)
        is_whole = (
            phonenumbers.is_possible_number_with_reason(number) == phonenumbers.ValidationResult.IS_POSSIBLE
        )
        # 1.41556E+10 has lost its digits, and 0000000000 stands for no number.
        is_real = "e+" not in text and len(set(str(number.national_number))) > 1
        if is_whole and is_real and (not strict or phonenumbers.is_valid_number(number)):
            return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
    return None


@cache
def _region(country: str) -> str | None:
    import pycountry

    with suppress(LookupError):
        return str(pycountry.countries.lookup("GB" if country.upper() == "UK" else country).alpha_2)
    return None
