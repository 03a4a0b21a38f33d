"""A builder for ONNX graphs, in which values are referred to by name."""

from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

CONTRIB_DOMAIN = "com.microsoft"  # ONNX Runtime's fused operators

_OPSET_VERSIONS = {"": 17, CONTRIB_DOMAIN: 1}
_IR_VERSION = 9


class GraphBuilder:
    """Accumulates the inputs, nodes and initializers of one graph."""

    def __init__(self) -> None:
        self._inputs: dict[str, ValueInfoProto] = {}
        self._nodes: list[NodeProto] = []
        self._initializers: list[TensorProto] = []

    def add_input(self, name: str, element_type: int, shape: list[int | None]) -> str:
        """Declare a graph input and return `name`. None in `shape` is a dynamic axis."""
        self._inputs[name] = helper.make_tensor_value_info(name, element_type, shape)
        return name

    def add_node(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        """Append a node and return its output's name. An array input becomes an initializer."""
        input_names = [
            value if isinstance(value, str) else self._add_initializer(value) for value in inputs
        ]
        output_name = f"{operator}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, input_names, [output_name], **attributes))
        return output_name

    def add_split(self, x: str, output_count: int) -> list[str]:
        """Split the hidden axis of `x` evenly, and return the names of the outputs."""
        output_names = [f"{x}.{index}" for index in range(output_count)]
        self._nodes.append(helper.make_node("Split", [x], output_names, axis=2))
        return output_names

    def serialize_model(self, output_name: str) -> bytes:
        """Return the ONNX model whose only output is the fp32 value `output_name`."""
        output = helper.make_tensor_value_info(output_name, TensorProto.FLOAT, None)
        graph = helper.make_graph(
            self._nodes, "network", list(self._inputs.values()), [output], self._initializers
        )
        opsets = [helper.make_opsetid(*opset) for opset in _OPSET_VERSIONS.items()]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
        return bytes(model.SerializeToString())

    def _add_initializer(self, array: np.ndarray) -> str:
        name = f"constant{len(self._initializers)}"
        self._initializers.append(numpy_helper.from_array(array, name))
        return name
