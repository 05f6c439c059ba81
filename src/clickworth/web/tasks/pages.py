"""The landing pages that a form names."""

from collections.abc import Iterator
from dataclasses import replace

from clickworth.errors import ClickworthError, Message
from clickworth.pages import PageInput, page_sources
from clickworth.pages.sources import Address
from clickworth.web.forms import AudienceForm, PlanForm
from clickworth.web.tasks.context import JobContext


def landing_pages(form: PlanForm | AudienceForm, context: JobContext) -> Iterator[PageInput]:
    """Give the addresses and the saved pages, each of these under the address that was typed for it."""
    yield from (Address(url, url) for url in form.urls)
    for upload, path in zip(form.pages, context.paths(form.pages), strict=True):
        if (address := form.page_addresses.get(upload)) is None:
            yield path
        elif len(sources := page_sources(path)) == 1:
            yield replace(sources[0].read(), url=address)
        else:
            template = "{name} in {@pages} holds {count:,} pages, so it cannot take one address. Clear that."
            raise ClickworthError(Message(template, name=path.name, count=len(sources)))
