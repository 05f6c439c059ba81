"""A trained network as an ONNX graph with 8-bit arithmetic.

The usual dynamic quantisation scales activations by the largest in the batch, which makes a headline's score
depend on its neighbours. Here a scale is either fixed, from sample headlines, or a token's own.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from torch import Tensor, nn

from clickworth.headlines.encoder import Encoder
from clickworth.headlines.training.network import HEADS, Block, Network

# Seven bits: x86 processors without VNNI overflow on sums of full 8-bit products.
_WEIGHT_LEVELS = 63
# Under five bits are enough for the word table, and compress to little more than half the size.
_WORD_LEVELS = 13
_SUM_STEPS = 4096.0
RUNTIME = "com.microsoft"
_BATCH = 64

Ranges = dict[nn.Module, tuple[Tensor, Tensor]]


def export(network: Network, sample: Sequence[str]) -> Encoder:
    """Turn a network into an ONNX encoder, quantised for the range of the sample's activations."""
    return Encoder(Graph(network, sample).arrays())


def as_array(content: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(content, np.uint8)


def _input_ranges(network: Network, sample: Sequence[str]) -> Ranges:
    """The least and greatest value that each channel of each linear layer receives."""
    ranges: Ranges = {}

    def record(layer: nn.Module, inputs: tuple[Tensor]) -> None:
        low, high = inputs[0].float().aminmax(dim=0)
        before = ranges.get(layer, (low, high))
        ranges[layer] = torch.minimum(low, before[0]), torch.maximum(high, before[1])

    hooks = [m.register_forward_pre_hook(record) for m in network.modules() if isinstance(m, nn.Linear)]
    with torch.no_grad():
        for start in range(0, len(sample), _BATCH):
            network(sample[start : start + _BATCH])
    for hook in hooks:
        hook.remove()
    return ranges


def rounded(rows: Tensor, levels: int) -> tuple[Tensor, Tensor]:
    """Whole numbers up to `levels`, and each row's step."""
    steps = rows.abs().amax(dim=1).clamp(min=1e-8) / levels
    return (rows / steps[:, None]).round().to(torch.int8), steps


class Graph:
    """Builds the ONNX graph of a network, node by node."""

    def __init__(self, network: Network, sample: Sequence[str]) -> None:
        self.network, self._ranges = network.cpu(), _input_ranges(network, sample)
        self._nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def arrays(self) -> dict[str, NDArray[Any]]:
        tokens, sums = self._embedding(), []
        for block in self.network.blocks:
            assert isinstance(block, Block)
            tokens = self._block(block, tokens)
            sums.append(self._exact_sum(tokens))
        vocabulary = self.network.tokenizer.to_str().encode()
        return {"graph": as_array(self._serialised(sums)), "vocabulary": as_array(vocabulary)}

    def node(self, operator: str, *inputs: str | Tensor | NDArray[Any], **attributes: Any) -> str:
        """Add an operator, whose inputs are earlier outputs or constants, and name its output."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: Tensor | NDArray[Any]) -> str:
        array = value.detach().numpy() if isinstance(value, Tensor) else value
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def word_table(self) -> tuple[str | Tensor, Tensor]:
        """Whole numbers, and each word's step."""
        return rounded(self.network.words, _WORD_LEVELS)

    def weights(self, layer: nn.Linear, shift: Tensor) -> tuple[str | Tensor, Tensor]:
        """Whole numbers with a column for each output, and each output's step."""
        whole, steps = rounded(layer.weight * shift, _WEIGHT_LEVELS)
        return whole.T, steps

    def attention(self, layer: nn.Linear, tokens: str) -> str:
        cells, weights, step, steps, zero = self._operands(layer, tokens)
        inputs = (cells, weights, layer.bias, step, steps, "", zero)
        return self.node("QAttention", *inputs, num_heads=HEADS, domain=RUNTIME)

    def _embedding(self) -> str:
        codes, steps = self.word_table()
        words = self.node("Cast", self.node("Gather", codes, "ids"), to=TensorProto.FLOAT)
        words = self.node("Mul", words, self.node("Gather", steps[:, None], "ids"))
        places = self.node("Slice", self.network.places, np.array([0]), self.node("Shape", "ids", start=1))
        norm = self.network.word_norm
        return self.node("LayerNormalization", self.node("Add", words, places), norm.weight, norm.bias)

    def _block(self, block: Block, tokens: str) -> str:
        attended = self.linear(block.projection, self.attention(block.qkv, tokens))
        tokens = self._add_and_norm(attended, tokens, block.attention_norm)
        wide = self.node("Gelu", self.linear(block.up, tokens), domain=RUNTIME)
        return self._add_and_norm(self._linear_by_token(block.down, wide), tokens, block.down_norm)

    def _add_and_norm(self, change: str, tokens: str, norm: nn.LayerNorm) -> str:
        inputs = (change, tokens, norm.weight, norm.bias)
        return self.node("SkipLayerNormalization", *inputs, epsilon=norm.eps, domain=RUNTIME)

    def linear(self, layer: nn.Linear, values: str) -> str:
        return self.node(
            "MatMulIntegerToFloat", *self._operands(layer, values), "", layer.bias, domain=RUNTIME
        )

    def _linear_by_token(self, layer: nn.Linear, values: str) -> str:
        """With a scale for each token. In the wide layer, a few tokens are too large to share one."""
        shift = self._shift(layer)
        values = self.node("Mul", values, 1 / shift)
        most, least = (self.node(extreme, values, axes=[2]) for extreme in ("ReduceMax", "ReduceMin"))
        size = self.node("Max", most, self.node("Neg", least), torch.tensor(1e-6))
        step, zero = torch.tensor(1 / 127), torch.tensor(128, dtype=torch.uint8)
        cells = self.node("QuantizeLinear", self.node("Div", values, size), step, zero)
        weights, steps = self.weights(layer, shift)
        product = self.node("MatMulIntegerToFloat", cells, weights, step, steps, zero, domain=RUNTIME)
        return self.node("Add", self.node("Mul", product, size), layer.bias)

    def _shift(self, layer: nn.Linear) -> Tensor:
        """A few channels dwarf the rest. Moving half of that into the weights keeps both precise."""
        low, high = self._ranges[layer]
        inputs, weights = torch.maximum(-low, high), layer.weight.abs().amax(dim=0)
        return (inputs.clamp(min=1e-3) / weights.clamp(min=1e-3)).sqrt()

    def _operands(self, layer: nn.Linear, values: str) -> tuple[str | Tensor, ...]:
        """The layer's input and weights as whole numbers, the steps of both, and the input's zero."""
        low, high = self._ranges[layer]
        shift = self._shift(layer)
        least, most = (low / shift).min().clamp(max=0), (high / shift).max().clamp(min=1e-3)
        step = (most - least) / 255
        zero = (-least / step).round().to(torch.uint8)
        weights, steps = self.weights(layer, shift)
        cells = self.node("QuantizeLinear", self.node("Mul", values, 1 / shift), step, zero)
        return cells, weights, step, steps, zero

    def _exact_sum(self, tokens: str) -> str:
        """Whole numbers add up alike in any order, and the runtime's order depends on the batch's size."""
        whole = self.node("Cast", self.node("Mul", tokens, torch.tensor(_SUM_STEPS)), to=TensorProto.INT32)
        return self.node("Cast", self.node("ReduceSum", whole, np.array([1])), to=TensorProto.FLOAT)

    def _serialised(self, sums: Sequence[str]) -> bytes:
        length = self.node("Cast", self.node("Shape", "ids", start=1), to=TensorProto.FLOAT)
        divisor = self.node("Mul", length, torch.tensor(_SUM_STEPS))
        output = self.node("Div", self.node("Concat", *sums, axis=1), divisor)
        graph = helper.make_graph(
            self._nodes,
            "headlines",
            [helper.make_tensor_value_info("ids", TensorProto.INT64, ["headlines", "tokens"])],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, ["headlines", "blocks", "width"])],
            self.constants,
        )
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME, 1)]
        return bytes(helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString())
