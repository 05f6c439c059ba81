"""Getting a draft for each page, from the writer that the user chose."""

import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from clickworth.campaign.drafts.built_in import write_built_in
from clickworth.campaign.drafts.draft import Draft
from clickworth.campaign.drafts.files import read_drafts, to_draft
from clickworth.campaign.offers.offer import Offer
from clickworth.errors import ClickworthError, Message


def write_drafts(
    offers: Sequence[Offer],
    *,
    draft: "str | os.PathLike[str] | Draft | None" = None,
    chat_model: str | None = None,
    chat_url: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> list[Draft]:
    """Write a draft for each offer, in order. Another writer's draft has the built-in one as its fallback."""
    if (chat_model is None) != (chat_url is None):
        raise ClickworthError(Message("{@chat_model} and {@chat_url} go together: give both."))
    if chat_model is not None and draft is not None:
        raise ClickworthError(Message("Give {@draft} or {@chat_model}, not both."))
    given: Sequence[Draft | None] = [None] * len(offers)
    if chat_model is not None and chat_url is not None:
        given = _from_chat(offers, chat_model, chat_url, progress)
    elif isinstance(draft, Draft):
        if len(offers) > 1:
            raise ClickworthError(Message("{@draft} is for one page. For several, give a file of drafts."))
        given = [to_draft(asdict(draft), "The draft", "file")]
    elif draft is not None:
        given = read_drafts(Path(draft), offers)
    return [
        replace(own, fallback=built_in) if own else built_in
        for own, built_in in zip(given, map(write_built_in, offers), strict=True)
    ]


def _from_chat(
    offers: Sequence[Offer], model: str, url: str, progress: Callable[[int, int], None] | None
) -> list[Draft]:
    from clickworth.campaign.drafts.chat import ChatWriter

    replies = ChatWriter(model, url).write(offers, progress)
    if not any(isinstance(reply, Draft) for reply in replies):
        advice = "{model} wrote no draft. {cause} Try again, or plan without {@chat_model}."
        raise ClickworthError(Message(advice, model=model, cause=replies[0]))
    note = "{} wrote no draft for {}, so the built-in writer did. {}"
    return [
        reply
        if isinstance(reply, Draft)
        else Draft(writer="chat", notes=(note.format(model, offer.final_url, reply),))
        for offer, reply in zip(offers, replies, strict=True)
    ]
