"""The network. This is its only definition: scoring and stepping run the graphs exported from it."""

import io
import warnings

import torch
from torch import Tensor, nn

from clickworth.visitors.events.stages import Stage
from clickworth.visitors.network.inputs import CLASSIC_INPUTS, NUMBERS
from clickworth.visitors.network.questions import ANSWERS, SPAN_ENDS
from clickworth.visitors.network.runtime import UNITS, Runtime
from clickworth.visitors.network.vocabulary import FIRST_LABEL, Vocabulary

_EMBEDDING, _MIXED = 24, 64
_OPSET = 17


class Network(nn.Module):
    """The classic model: seven numbers in, an LSTM, six answers out."""

    def __init__(self, inputs: int = CLASSIC_INPUTS) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, UNITS)
        self.answers = nn.Linear(UNITS, len(ANSWERS))

    def embed(self, labels: Tensor, numbers: Tensor) -> Tensor:
        return numbers

    def outputs(self, labels: Tensor, numbers: Tensor) -> Tensor:
        """The output after every event of new visitors. Time is the first axis."""
        outputs: Tensor = self.lstm(self.embed(labels, numbers))[0]
        return outputs

    def read(self, labels: Tensor, numbers: Tensor, cells: Tensor, output: Tensor) -> tuple[Tensor, ...]:
        _, (output, cells) = self.lstm(self.embed(labels, numbers), (output[None], cells[None]))
        return cells.squeeze(0), output.squeeze(0)

    def answer(self, output: Tensor) -> tuple[Tensor, ...]:
        return (self.answers(output),)

    def examples(self) -> dict[str, tuple[Tensor, ...]]:
        """The methods to export, with inputs of the right shapes."""
        labels, state = torch.zeros(3, 2, 4, dtype=torch.long), torch.zeros(2, UNITS)
        return {"read": (labels, torch.zeros(3, 2, CLASSIC_INPUTS), state, state.clone()), "answer": (state,)}


class FullNetwork(Network):
    """Also reads the log's own names, items, pages and values, and predicts the whole next event."""

    first_rows: Tensor
    span_heads: Tensor

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__(_EMBEDDING)
        kinds = len(vocabulary.kinds)
        items, pages = (FIRST_LABEL + len(labels) for labels in (vocabulary.items, vocabulary.pages))
        self.register_buffer("first_rows", torch.tensor([0, len(Stage), kinds, items]).cumsum(0))
        self.register_buffer("span_heads", torch.arange(len(SPAN_ENDS)))
        self.labels = _embedding(len(Stage) + kinds + items + pages, _EMBEDDING)
        self.numbers = nn.Linear(NUMBERS, _EMBEDDING)
        self.spans = nn.Linear(UNITS, len(SPAN_ENDS))
        self.mixer = nn.Linear(UNITS, _MIXED)
        self.given_page, self.given_span, self.given_kind = (
            _embedding(size, _MIXED) for size in (pages, len(SPAN_ENDS), kinds)
        )
        self.page_links = _embedding(pages, pages)
        self.kinds, self.items, self.pages = (nn.Linear(_MIXED, size) for size in (kinds, items, pages))

    def limit_spans(self, count: int) -> None:
        """Spans longer than the log can show take the chance of the longest that it can."""
        self.span_heads.copy_(torch.arange(len(SPAN_ENDS)).clamp(max=count - 1))

    def embed(self, labels: Tensor, numbers: Tensor) -> Tensor:
        # Rows picked by index and summed over the first axis train faster than a plain look-up.
        rows = (labels + self.first_rows).permute(2, 0, 1)
        picked = self.labels.weight.index_select(0, rows.flatten()).view(*rows.shape, _EMBEDDING)
        embedded: Tensor = picked.sum(0) + self.numbers(numbers)
        return embedded

    def answer(self, output: Tensor) -> tuple[Tensor, ...]:
        spans = nn.functional.linear(
            output, self.spans.weight[self.span_heads], self.spans.bias[self.span_heads]
        )
        return self.answers(output), spans

    def imagine(self, output: Tensor, page: Tensor, span: Tensor, kind: Tensor) -> tuple[Tensor, ...]:
        """The last `page` comes in directly, as the output alone is too narrow to hold a checkout's steps."""
        timed = self.mixer(output) + self.given_page(page) + self.given_span(self.span_heads[span])
        named = torch.relu(timed + self.given_kind(kind))
        return self.kinds(torch.relu(timed)), self.items(named), self.pages(named) + self.page_links(page)

    def examples(self) -> dict[str, tuple[Tensor, ...]]:
        labels, _, cells, output = super().examples()["read"]
        return {
            "read": (labels, torch.zeros(3, 2, NUMBERS), cells, output),
            "answer": (output,),
            "imagine": (output, *torch.zeros(3, 2, dtype=torch.long)),
        }


def _embedding(rows: int, width: int) -> nn.Embedding:
    embedding = nn.Embedding(rows, width)
    nn.init.normal_(embedding.weight, std=0.1)
    return embedding


class _Method(nn.Module):
    def __init__(self, network: Network, name: str) -> None:
        super().__init__()
        self.network, self.name = network, name

    def forward(self, *inputs: Tensor) -> object:
        return getattr(self.network, self.name)(*inputs)


def export(network: Network) -> Runtime:
    """Turn a trained network into ONNX graphs."""
    graphs = {}
    for name, inputs in network.examples().items():
        axes = {
            f"input{number}": {0: "events", 1: "visitors"} if tensor.ndim == 3 else {0: "visitors"}
            for number, tensor in enumerate(inputs)
        }
        graph = io.BytesIO()
        # The tracing exporter keeps the LSTM as one operator for any length. It warns that it is old.
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                _Method(network, name),
                inputs,
                graph,  # type: ignore[arg-type]
                input_names=list(axes),
                dynamic_axes=axes,
                opset_version=_OPSET,
                dynamo=False,
            )
        graphs[name] = graph.getvalue()
    return Runtime(graphs)
