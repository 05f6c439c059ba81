"""The trained networks as 8-bit ONNX graphs."""

import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from tokenizers import Tokenizer
from torch import Tensor, nn
from writer_networks import ENCODER_WIDTH, STEP_FEATURES, WIDTH, Decoder, Encoder, Memory, SpanScorer

from clickworth.writer import spans, words
from clickworth.writer.model import Model

Inputs = Mapping[str, tuple[Tensor, Mapping[int, str]]]
"""For each input, an example and the names of the axes that vary."""


class _Graph(nn.Module):
    def __init__(self, networks: nn.Module, function: Callable[..., object]) -> None:
        super().__init__()
        self.networks, self.function = networks, function

    def forward(self, *inputs: Tensor) -> object:
        return self.function(*inputs)


def _floats(*shape: int | str) -> tuple[Tensor, dict[int, str]]:
    example = torch.ones([7 if isinstance(size, str) else size for size in shape])
    return example, {axis: size for axis, size in enumerate(shape) if isinstance(size, str)}


def _ints(*shape: int | str) -> tuple[Tensor, dict[int, str]]:
    example, axes = _floats(*shape)
    return example.long(), axes


def export_encoder(encoder: Encoder, tokenizer: Tokenizer) -> Model:
    def encode(tokens: Tensor) -> Tensor:
        return encoder(tokens, torch.arange(tokens.shape[1]))

    graph = _export(_Graph(encoder, encode), {"tokens": _ints(3, "token")})
    return Model({"encode": graph, "tokenizer": tokenizer.to_str().encode()})


def export_scorer(scorer: SpanScorer) -> Model:
    inputs = {
        "states": _floats("token", ENCODER_WIDTH),
        "bounds": _ints("span", 2),
        "features": _floats("span", spans.FEATURES),
    }
    return Model({"score": _export(scorer, inputs)})


def export_decoder(decoder: Decoder, vocabulary: words.Vocabulary) -> Model:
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

    page_inputs = {
        "ids": _ints("word"),
        "features": _floats("word", words.FEATURES),
        "context": _floats("word", ENCODER_WIDTH),
        "page": _floats(ENCODER_WIDTH),
    }
    step_inputs = {
        "state": _floats("keyword", WIDTH),
        "ids": _ints("keyword"),
        "copied": _floats("keyword", WIDTH),
        "is_copied": _floats("keyword", 1),
        "pair": _floats("keyword", STEP_FEATURES),
        "pairs": _floats("keyword", "word", STEP_FEATURES),
        "keys": _floats(1, "word", WIDTH),
        "attention": _floats(1, "word", decoder.attention.out_features),
        "topic": _floats(1, WIDTH),
    }
    return Model(
        {
            "remember": _export(_Graph(decoder, remember), page_inputs),
            "step": _export(_Graph(decoder, step), step_inputs),
            "vocabulary": "\n".join(vocabulary.words).encode(),
        }
    )


def _export(graph: nn.Module, inputs: Inputs) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        full, small = Path(folder, "full.onnx"), Path(folder, "small.onnx")
        examples = tuple(example for example, _ in inputs.values())
        axes = {name: dict(varying) for name, (_, varying) in inputs.items()}
        torch.onnx.export(
            graph.eval(),
            examples,
            full,
            input_names=list(inputs),
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,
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
