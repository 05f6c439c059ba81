"""What the jobs on a site's events share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from clickworth.config import Config
from clickworth.errors import ClickworthError, Message
from clickworth.live import VisitorStore
from clickworth.platforms.customer_lists import Withdrawn
from clickworth.web.forms import ConversionsForm, CustomersForm, LiftForm
from clickworth.web.processes import STORE_VARIABLE
from clickworth.web.tasks.context import JobContext


def event_files(uploads: list[str], context: JobContext) -> list[Path]:
    if not uploads:
        raise ClickworthError(Message("There is nothing to work on. Add your {@events}."))
    return context.paths(uploads)


def shared_options(form: CustomersForm | ConversionsForm | LiftForm, context: JobContext) -> dict[str, Any]:
    """Give the arguments that exports and lift all take."""
    return {
        "events": event_files(form.events, context),
        "model": form.model and context.store.model_folder(form.model),
        "holdout": form.holdout,
        "at": form.at,
        "conversion": form.conversion or None,
        "columns": form.columns,
    }


@contextmanager
def withdrawn_people(context: JobContext) -> Iterator[Withdrawn]:
    """Ask the server's live store who was erased or has opted out."""
    config = Config(data=context.store.data, store=os.environ.get(STORE_VARIABLE, Config().store))
    with VisitorStore.open(config) as visitors:
        yield visitors.withdrawn
