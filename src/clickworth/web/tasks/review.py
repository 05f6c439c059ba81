"""`review`."""

from clickworth.errors import ClickworthError, Message
from clickworth.pages.sources import Address
from clickworth.review.options import OPTIONS
from clickworth.review.pipeline import review_account
from clickworth.review.report import review_report
from clickworth.storage import write_atomically
from clickworth.web.forms import ReviewForm
from clickworth.web.reviewing import save
from clickworth.web.tasks.context import JobContext
from clickworth.web.tasks.options import library_options


def run(form: ReviewForm, context: JobContext) -> None:
    if not form.reports:
        raise ClickworthError(Message("There is nothing to review. Add your {@reports}."))
    options = library_options(form, OPTIONS, context)
    options["page"] = [*(Address(url, url) for url in form.urls), *options.get("page", ())] or None
    context.step("Valuing each search, and testing the advice")
    review = review_account(context.paths(form.reports), columns=form.columns, **options)
    context.table("terms", review.terms)
    context.facts(summary=review.summary, notes=[context.worded(note) for note in review.notes])
    write_atomically(context.file("report.html"), review_report(review).encode())
    save(context.job, review)
