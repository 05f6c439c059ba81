"""The trained networks as 8-bit ONNX graphs."""

import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn
from writer_networks import ENCODER_WIDTH, STEP_FEATURES, WIDTH, Memory

from clickworth.writer import spans, words

Inputs = Mapping[str, tuple[Tensor, Mapping[int, str]]]
"""For each input, an example and the names of the axes that vary."""


class _Graph(nn.Module):
    def __init__(self, networks: nn.Module, function: Callable[..., object]) -> None:
        super().__init__()
        self.networks, self.function = networks, function

    def forward(self, *inputs: Tensor) -> object:
        return self.function(*inputs)


def export_graphs(networks: nn.ModuleDict) -> dict[str, bytes]:
    encoder, scorer, decoder = networks["encoder"], networks["scorer"], networks["decoder"]

    def encode(tokens: Tensor) -> Tensor:
        return encoder(tokens, torch.arange(tokens.shape[1]))

    def score(states: Tensor, bounds: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        hidden = scorer.hidden(states, bounds, features)
        return scorer.output(hidden), hidden

    def remember(ids: Tensor, features: Tensor, context: Tensor, page: Tensor) -> tuple[Tensor, ...]:
        memory = decoder.remember(
            ids[None], features[None], context[None], page[None], torch.ones_like(ids)[None].float()
        )
        return memory.vectors[0], memory.keys, memory.attention, memory.topic

    def step(state, ids, copied, is_copied, pair, pairs, keys, attention, topic) -> tuple[Tensor, ...]:
        state, x = decoder.advance(state, copied * is_copied + decoder.embed(ids) * (1 - is_copied), pair)
        logits, query, hidden = decoder.predict(
            x[None], Memory(copied, keys, attention, topic), pairs[None], None
        )
        return state, torch.cat([decoder.write(query[0]), logits[0]], 1), hidden[0]

    def floats(*shape: int | str) -> tuple[Tensor, dict[int, str]]:
        example = torch.ones([7 if isinstance(size, str) else size for size in shape])
        return example, {axis: size for axis, size in enumerate(shape) if isinstance(size, str)}

    def ints(*shape: int | str) -> tuple[Tensor, dict[int, str]]:
        example, axes = floats(*shape)
        return example.long(), axes

    graphs: dict[Callable[..., object], Inputs] = {
        encode: {"tokens": ints(3, "token")},
        score: {
            "states": floats("token", ENCODER_WIDTH),
            "bounds": ints("span", 2),
            "features": floats("span", spans.FEATURES),
        },
        remember: {
            "ids": ints("word"),
            "features": floats("word", words.FEATURES),
            "context": floats("word", ENCODER_WIDTH),
            "page": floats(ENCODER_WIDTH),
        },
        step: {
            "state": floats("keyword", WIDTH),
            "ids": ints("keyword"),
            "copied": floats("keyword", WIDTH),
            "is_copied": floats("keyword", 1),
            "pair": floats("keyword", STEP_FEATURES),
            "pairs": floats("keyword", "word", STEP_FEATURES),
            "keys": floats(1, "word", WIDTH),
            "attention": floats(1, "word", decoder.attention.out_features),
            "topic": floats(1, WIDTH),
        },
    }
    return {
        function.__name__: _export(_Graph(networks, function).eval(), inputs)
        for function, inputs in graphs.items()
    }


def _export(graph: nn.Module, inputs: Inputs) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        full, small = Path(folder, "full.onnx"), Path(folder, "small.onnx")
        examples = tuple(example for example, _ in inputs.values())
        axes = {name: dict(varying) for name, (_, varying) in inputs.items()}
        torch.onnx.export(
            graph, examples, full, input_names=list(inputs), dynamic_axes=axes, opset_version=17, dynamo=False
        )
        # Seven bits of each weight's eight: processors without VNNI would overflow on more.
        quantize_dynamic(
            full,
            small,
            ["MatMul", "Gather"],
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
        )
        return small.read_bytes()
