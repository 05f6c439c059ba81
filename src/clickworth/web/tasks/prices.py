"""`prices predict`."""

from clickworth.errors import ClickworthError
from clickworth.platforms.keyword_rows import read_keywords
from clickworth.prices import SOURCES, PriceModel, read_prices
from clickworth.web.forms import PricesForm
from clickworth.web.tasks.work import Work


def run(form: PricesForm, work: Work) -> None:
    work.step("Reading the phrases")
    columns = {} if form.prices else form.columns
    phrases = [
        *form.phrases,
        *(text for path in work.paths(form.table) for text in read_keywords(path, columns)),
    ]
    if not phrases:
        raise ClickworthError("There is nothing to price. Type some `phrases`, or add a `table`.")
    model = _own_model(form, work) if form.prices else PriceModel.shipped()
    if form.currency and form.currency.upper() != model.currency:
        raise ClickworthError(
            f"These prices are in {model.currency}, and are not converted. "
            f"Clear `currency`, or add `prices` in {form.currency}."
        )
    work.step("Pricing the phrases")
    rows = model.predict(phrases)
    work.table("prices", rows if form.prices else rows.drop("nearest"))
    sources = {source: SOURCES[source] for source in rows["source"].unique(maintain_order=True)}
    work.facts(basis=model.describe(), currency=model.currency, sources=sources)


def _own_model(form: PricesForm, work: Work) -> PriceModel:
    work.step("Learning from your prices")
    export = read_prices(work.paths(form.prices), columns=form.columns, currency=form.currency)
    return PriceModel.fit(export)
