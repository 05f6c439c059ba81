"""The `prices` commands."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from clickworth.cli.common import (
    ClusterOption,
    ColumnOption,
    Format,
    FormatOption,
    OutputOption,
    column_overrides,
    emit,
    note,
)
from clickworth.errors import ClickworthError

if TYPE_CHECKING:
    import polars as pl

app = typer.Typer(no_args_is_help=True, help="What a click on a keyword costs.")


class Method(StrEnum):
    similar = "similar"
    static = "static"
    forest = "forest"


class Pooling(StrEnum):
    mean = "mean"
    idf = "idf"
    doc2vec = "doc2vec"


Tables = Annotated[
    list[Path],
    typer.Argument(
        metavar="TABLE...",
        help="Keyword Planner, Google Ads, Semrush or Ahrefs exports, or any sheet of keywords and prices.",
    ),
]
CurrencyOption = Annotated[
    str | None,
    typer.Option(help="The currency of tables that state none, such as EUR. Nothing is converted."),
]
MethodOption = Annotated[
    Method, typer.Option(help="static is similar without its one download. forest is the classic method.")
]
PoolingOption = Annotated[Pooling, typer.Option(help="How the forest turns words into a phrase's vector.")]
VectorsOption = Annotated[Path | None, typer.Option(help="A word2vec or GloVe file for the forest.")]


@app.command()
def read(
    tables: Tables,
    currency: CurrencyOption = None,
    column: ColumnOption = None,
    form: FormatOption = Format.table,
    output: OutputOption = None,
) -> None:
    """Show an export as clickworth reads it: a row per keyword."""
    from clickworth.prices import read_prices

    emit(read_prices(tables, columns=column_overrides(column), currency=currency).overview(), form, output)


@app.command()
def fit(
    tables: Tables,
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to save the model in.")],
    method: MethodOption = Method.similar,
    pooling: PoolingOption = Pooling.mean,
    vectors: VectorsOption = None,
    currency: CurrencyOption = None,
    column: ColumnOption = None,
) -> None:
    """Learn the prices of your market from your own exports."""
    from clickworth.prices import PriceModel, read_prices
    from clickworth.prices.model import KIND
    from clickworth.storage import check_model_target

    check_model_target(output, KIND)
    table = read_prices(tables, columns=column_overrides(column), currency=currency)
    model = PriceModel.fit(table, method=method.value, pooling=pooling.value, vectors=vectors)
    model.save(output)
    note(f"{model.describe()}\nSaved the model in {output}")


@app.command()
def evaluate(
    tables: Tables,
    model: Annotated[
        Path | None, typer.Option(help="Test this saved model, rather than fit on folds of the tables.")
    ] = None,
    method: MethodOption = Method.similar,
    pooling: PoolingOption = Pooling.mean,
    vectors: VectorsOption = None,
    currency: CurrencyOption = None,
    column: ColumnOption = None,
    form: FormatOption = Format.table,
    output: OutputOption = None,
) -> None:
    """Measure the error on keywords that the model never saw, beside that of the median price."""
    from clickworth.prices import PriceModel, read_prices

    if model and (method, pooling, vectors) != (Method.similar, Pooling.mean, None):
        raise ClickworthError(
            "A saved model has its own method. Leave out --method, --pooling and --vectors."
        )
    table = read_prices(tables, columns=column_overrides(column), currency=currency)
    if model:
        rows = PriceModel.load(model).evaluate(table)
    else:
        rows = PriceModel.cross_validate(table, method=method.value, pooling=pooling.value, vectors=vectors)
    emit(rows, form, output)
    note("log_error is the mean miss in the log price (0.69 is a factor of two), with its 95% interval.")


@app.command()
def predict(
    keywords: Annotated[
        list[str] | None, typer.Argument(metavar="[KEYWORD]...", help="The phrases to price.")
    ] = None,
    table: Annotated[
        Path | None, typer.Option("--from", help="A table, a folder of tables or a plain list of keywords.")
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option("--model", "--prices", help="A model from `prices fit`, or an export to fit one on."),
    ] = None,
    language: Annotated[
        str | None, typer.Option(help="The keywords' language, such as de. By default each is judged alone.")
    ] = None,
    currency: CurrencyOption = None,
    cluster: ClusterOption = None,
    column: ColumnOption = None,
    form: FormatOption = Format.table,
    output: OutputOption = None,
) -> None:
    """Price keywords, each with an 80% range and its source."""
    from clickworth.prices import SOURCES
    from clickworth.prices.model import chosen_model
    from clickworth.prices.sources import GENERIC_GUESS, SHIPPED_MODEL

    if not keywords and table is None:
        raise ClickworthError("Name some keywords, or give a table of them with --from.")
    overrides = column_overrides(column)
    pricer = chosen_model(model, {} if table else overrides, currency)
    sources: set[str] = set()

    def shown(rows: "pl.DataFrame") -> "pl.DataFrame":
        sources.update(rows["source"].unique())
        return rows if model else rows.drop("nearest")

    emit(map(shown, pricer.predict_frames(keywords or [], table, overrides, language, cluster)), form, output)
    note(pricer.describe())
    if (rough := SHIPPED_MODEL if pricer.method else GENERIC_GUESS) in sources:
        note(f"{rough}: {SOURCES[rough]}")
