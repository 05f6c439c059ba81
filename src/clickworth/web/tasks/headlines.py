"""`headlines rank`, after `headlines fit` if there are past tests."""

from clickworth.errors import ClickworthError, Message
from clickworth.headlines import HeadlineModel
from clickworth.headlines.metrics import Accuracy
from clickworth.web.forms import HeadlinesForm
from clickworth.web.pasted import first_text_column
from clickworth.web.tasks.context import JobContext


def run(form: HeadlinesForm, context: JobContext) -> None:
    if bool(form.headlines) == bool(form.table):
        raise ClickworthError(Message("Either type {@headlines} or add a {@table}, but not both."))
    is_small, context.field_names["method"] = form.model == "small", "model"
    if form.tests:
        context.step("Learning from your past tests")
        method = "small" if is_small else "linear"
        model = HeadlineModel.fit(context.paths(form.tests), method=method, columns=form.columns)
        model.save(context.job.folder / "model")
    else:
        model = HeadlineModel.shipped(small=is_small)
    context.facts(is_shipped=model.is_shipped)
    if form.tests and model.accuracy:
        context.facts(accuracy=_in_words(model.accuracy), is_guess=not model.accuracy.beats_coin)
    context.step("Ranking the headlines")
    given = first_text_column(form.headlines) or context.paths(form.table)[0]
    columns = form.table_columns or ({} if form.tests else form.columns)
    context.table("headlines", model.rank(given, columns=columns))


def _in_words(accuracy: Accuracy) -> str:
    if accuracy.pairs is None:
        return "Your tests have no winners to check the model against."
    ends = "" if accuracy.low is None else f" ({accuracy.low:.0%} to {accuracy.high:.0%})"
    return (
        f"On {accuracy.tests:,} of your tests that it had not seen, the model put {accuracy.pairs:.0%} of "
        f"pairs in the right order{ends}. A coin gets 50%."
    )
