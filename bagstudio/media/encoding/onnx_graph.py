"""Write an ONNX graph from arrays of weights."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from bagstudio.core.arrays import Array

RUNTIME = "com.microsoft"


class OnnxGraph:
    """Collects nodes. An input is the name of a value, or an array to keep as a constant."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        """Append a node, and return the name of its output."""
        names = [self._named(value) for value in inputs]
        output = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], output, **attributes))
        return output

    def save(
        self,
        path: Path,
        inputs: Mapping[str, Sequence[int | str]],
        output: str,
        rank: int,
        integers: Collection[str] = (),
    ) -> None:
        """Write the graph. ``inputs`` gives their shapes; all but ``integers`` are float32."""
        types = {n: TensorProto.INT64 if n in integers else TensorProto.FLOAT for n in inputs}
        graph = helper.make_graph(
            self._nodes,
            "encoder",
            [helper.make_tensor_value_info(n, types[n], s) for n, s in inputs.items()],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, [None] * rank)],
            self._constants,
        )
        operators = [helper.make_opsetid("", 18), helper.make_opsetid(RUNTIME, 1)]
        onnx.save(helper.make_model(graph, opset_imports=operators, ir_version=8), path)

    def _named(self, value: str | Array) -> str:
        if isinstance(value, str):
            return value
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name


def quantise(path: Path, spared: int) -> None:
    """Rewrite a graph with int8 weights, in the way that gives every processor the same sums.

    The first ``spared`` matrices stay as they are.
    """
    from onnxruntime.quantization import quantize_dynamic

    model = onnx.load(path)
    products = [node.name for node in model.graph.node if node.op_type == "MatMul"]
    quantize_dynamic(
        model,
        path,
        nodes_to_exclude=products[:spared],
        op_types_to_quantize=["MatMul"],
        per_channel=True,
        reduce_range=True,
        extra_options={"DefaultTensorType": TensorProto.FLOAT},
    )
