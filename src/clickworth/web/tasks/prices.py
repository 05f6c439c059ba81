"""`prices predict`, and `prices evaluate` if there is an export."""

from dataclasses import replace

import polars as pl

from clickworth.errors import ClickworthError, Message
from clickworth.platforms.keyword_rows import read_keywords
from clickworth.prices import SOURCES, PriceModel, read_prices
from clickworth.prices.estimates import in_percent
from clickworth.prices.exports import PriceTable
from clickworth.web.forms import PricesForm
from clickworth.web.pasted import first_text_column
from clickworth.web.tasks.context import JobContext

_MOST_TESTED = 2000


def run(form: PricesForm, context: JobContext) -> None:
    context.step("Reading the phrases")
    columns = form.table_columns or ({} if form.prices else form.columns)
    phrases = [
        *first_text_column(form.phrases),
        *(text for path in context.paths(form.table) for text in read_keywords(path, columns)),
    ]
    if not phrases:
        raise ClickworthError(Message("There is nothing to price. Type some {@phrases}, or add a {@table}."))
    model = shipped = PriceModel.shipped()
    if form.prices:
        context.step("Learning from your prices")
        export = read_prices(context.paths(form.prices), columns=form.columns, currency=form.currency)
        model = PriceModel.fit(export)
        with context.checking():
            context.facts(gain=_gain(export))
    if form.currency and form.currency.upper() != model.currency:
        template = (
            "These prices are in {own}, and are not converted. Clear {@currency}, or add {@prices} in it."
        )
        raise ClickworthError(Message(template, own=model.currency))
    context.step("Pricing the phrases")
    rows = model.predict(phrases)
    if form.prices and model.currency == shipped.currency:
        rows = rows.with_columns(shipped_cpc=shipped.predict(phrases)["cpc"])
    context.table("prices", rows if form.prices else rows.drop("nearest"))
    sources = {source: SOURCES[source] for source in rows["source"].unique(maintain_order=True)}
    context.facts(basis=model.describe(), currency=model.currency, sources=sources)


def _gain(export: PriceTable) -> str:
    """Say how the export's model does on keywords that it has not seen, beside what needs no model."""
    priced = export.frame.filter(pl.col("cpc").is_not_null())
    sample = priced.sample(min(priced.height, _MOST_TESTED), seed=0)
    own, *others = PriceModel.cross_validate(replace(export, frame=sample)).iter_rows(named=True)
    rival = others[-1]
    name = "Without your export" if rival["model"] == "shipped" else "With your median price for all"
    unclear = "" if own["log_error_high"] < rival["log_error"] else " That is no clear gain."
    return (
        f"Tested on {own['keywords']:,} of your keywords, each left out of the learning, prices were off by "
        f"{in_percent(own['log_error'])} on average. {name}, they were off by "
        f"{in_percent(rival['log_error'])}.{unclear}"
    )
