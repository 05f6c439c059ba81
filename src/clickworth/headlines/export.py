"""A trained network as an ONNX graph with 8-bit arithmetic.

The usual dynamic quantisation scales activations by the largest in the batch, which makes a headline's score
depend on its neighbours. Here the scales are measured once, on sample headlines, and fixed.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from torch import Tensor, nn

from clickworth.headlines.encoder import Encoder
from clickworth.headlines.network import HEADS, Block, Network

# Seven bits: x86 processors without VNNI overflow on sums of full 8-bit products.
_WEIGHT_LEVELS = 63
# Five bits are enough for the word table, and compress to little more than half the size.
_WORD_LEVELS = 15
_SUM_STEPS = 4096.0
_RUNTIME = "com.microsoft"
_BATCH = 64

Ranges = dict[nn.Module, tuple[Tensor, Tensor]]


def export(network: Network, sample: Sequence[str]) -> Encoder:
    network.cpu()
    graph = _Graph(_input_ranges(network, sample))
    tokens, sums = graph.embedding(network), []
    for block in network.blocks:
        assert isinstance(block, Block)
        tokens = graph.block(block, tokens)
        sums.append(graph.exact_sum(tokens))
    return Encoder(graph.serialised(sums), network.tokenizer.to_str())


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


def _rounded(rows: Tensor, levels: int) -> tuple[Tensor, Tensor]:
    """Whole numbers up to `levels`, and each row's step."""
    steps = rows.abs().amax(dim=1).clamp(min=1e-8) / levels
    return (rows / steps[:, None]).round().to(torch.int8), steps


class _Graph:
    def __init__(self, ranges: Ranges) -> None:
        self._ranges = ranges
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def node(self, operator: str, *inputs: str | Tensor | NDArray[Any], **attributes: Any) -> str:
        """Add an operator, whose inputs are earlier outputs or constants, and name its output."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: Tensor | NDArray[Any]) -> str:
        array = value.detach().numpy() if isinstance(value, Tensor) else value
        self._constants.append(numpy_helper.from_array(array, f"c{len(self._constants)}"))
        return self._constants[-1].name

    def embedding(self, network: Network) -> str:
        codes, steps = _rounded(network.words, _WORD_LEVELS)
        words = self.node("Cast", self.node("Gather", codes, "ids"), to=TensorProto.FLOAT)
        words = self.node("Mul", words, self.node("Gather", steps[:, None], "ids"))
        places = self.node("Slice", network.places, np.array([0]), self.node("Shape", "ids", start=1))
        norm = network.word_norm
        return self.node("LayerNormalization", self.node("Add", words, places), norm.weight, norm.bias)

    def block(self, block: Block, tokens: str) -> str:
        cells, weights, step, steps, zero = self._operands(block.ask, tokens)
        heard = self.node(
            "QAttention",
            cells,
            weights,
            block.ask.bias,
            step,
            steps,
            "",
            zero,
            num_heads=HEADS,
            domain=_RUNTIME,
        )
        tokens = self._add_and_norm(self._linear(block.mix, heard), tokens, block.mix_norm)
        wide = self.node("Gelu", self._linear(block.up, tokens), domain=_RUNTIME)
        return self._add_and_norm(self._linear(block.down, wide), tokens, block.down_norm)

    def _add_and_norm(self, change: str, tokens: str, norm: nn.LayerNorm) -> str:
        return self.node(
            "SkipLayerNormalization",
            change,
            tokens,
            norm.weight,
            norm.bias,
            epsilon=norm.eps,
            domain=_RUNTIME,
        )

    def _linear(self, layer: nn.Linear, values: str) -> str:
        return self.node(
            "MatMulIntegerToFloat", *self._operands(layer, values), "", layer.bias, domain=_RUNTIME
        )

    def _operands(self, layer: nn.Linear, values: str) -> tuple[str, Tensor, Tensor, Tensor, Tensor]:
        """The layer's input and weights as whole numbers, the steps of both, and the input's zero."""
        low, high = self._ranges[layer]
        # A few channels dwarf the rest. Moving half of that into the weights keeps both precise.
        shift = (
            torch.maximum(-low, high).clamp(min=1e-3) / layer.weight.abs().amax(dim=0).clamp(min=1e-3)
        ).sqrt()
        least, most = (low / shift).min().clamp(max=0), (high / shift).max().clamp(min=1e-3)
        step = (most - least) / 255
        zero = (-least / step).round().to(torch.uint8)
        weights, steps = _rounded(layer.weight * shift, _WEIGHT_LEVELS)
        cells = self.node("QuantizeLinear", self.node("Mul", values, 1 / shift), step, zero)
        return cells, weights.T, step, steps, zero

    def exact_sum(self, tokens: str) -> str:
        """Whole numbers add up alike in any order, and the runtime's order depends on the batch's size."""
        whole = self.node("Cast", self.node("Mul", tokens, torch.tensor(_SUM_STEPS)), to=TensorProto.INT32)
        return self.node("Cast", self.node("ReduceSum", whole, np.array([1])), to=TensorProto.FLOAT)

    def serialised(self, sums: Sequence[str]) -> bytes:
        length = self.node("Cast", self.node("Shape", "ids", start=1), to=TensorProto.FLOAT)
        divisor = self.node("Mul", length, torch.tensor(_SUM_STEPS))
        output = self.node("Div", self.node("Concat", *sums, axis=1), divisor)
        graph = helper.make_graph(
            self._nodes,
            "headlines",
            [helper.make_tensor_value_info("ids", TensorProto.INT64, ["headlines", "tokens"])],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, ["headlines", "blocks", "width"])],
            self._constants,
        )
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        return bytes(helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString())
