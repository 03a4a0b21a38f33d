"""The network's operators as ONNX nodes, with int8 matrix products in the encoder."""

from functools import reduce

import numpy as np
from onnx import TensorProto

from seqdemo.models.architecture import DIRECTIONS, LSTM_GATE_COUNT, forward, is_head_weight
from seqdemo.models.card import ComponentConfig, Weights
from seqdemo.models.encoder import MAX_RELATIVE_DISTANCE, Encoder
from seqdemo.models.engines.onnx_conventions import (
    MAX_INT7,
    TOKEN_EMBEDDINGS_INPUT,
    get_max_quantized_weight,
)
from seqdemo.models.engines.onnx_graph import CONTRIB_DOMAIN, GraphBuilder

_MAX_UINT8 = 255
_SYMMETRIC_ZERO_POINT = 128
_MIN_SYMMETRIC_RANGE = 1e-6
_MIN_WEIGHT_RANGE = 1e-12
# GELU's output is barely negative, so a low zero point gives most levels to positive values.
_GELU_ZERO_POINT = 32
# The smallest upper limit at which the quantized range includes GELU's minimum, -0.17.
_MIN_GELU_RANGE = 0.17 * (_MAX_UINT8 - _GELU_ZERO_POINT) / _GELU_ZERO_POINT
# An orthogonal matrix that spreads an outlier over 16 channels, as in QuaRot (2024).
_HADAMARD_MATRIX = reduce(np.kron, [np.array([[1, 1], [1, -1]], np.float32)] * 4) / 4
# torch orders the gates as input, forget, cell, output; ONNX as input, output, forget, cell.
_ONNX_GATE_ORDER = (0, 3, 1, 2)


def build_graph(
    encoder: Encoder, config: ComponentConfig, weights: Weights, portable: bool = False
) -> bytes:
    """Return a component as a serialized ONNX model. For `portable`, see `PortableOps`."""
    ops = PortableOps(encoder, weights) if portable else OnnxOps(encoder, weights)
    output_name = forward(ops, encoder.get_layer_count(config), config.head)
    return ops.graph.serialize_model(output_name)


class OnnxOps:
    """Implements `architecture_ops.Ops`. Each operator adds nodes and returns its output's name.

    The graph takes a batch of equal-length sequences, or one sequence if the head is recurrent.
    """

    def __init__(self, encoder: Encoder, weights: Weights) -> None:
        self.encoder = encoder
        self.graph = GraphBuilder()
        self._add_node = self.graph.add_node
        self._weights = weights
        self._max_quantized_weight = get_max_quantized_weight()
        # For each layer norm's output, the range of each channel relative to the median range.
        self._smoothing_scales: dict[str, np.ndarray] = {}
        self._gelu_outputs: set[str] = set()
        self._attention_bias: str | None = None

    def has_weight(self, name: str) -> bool:
        return name in self._weights

    def get_input(self, name: str) -> str:
        return self.graph.add_input(name, TensorProto.INT64, [None, None])

    def embed_tokens(self) -> str:
        """Take the embeddings as an input, so that the table can stay memory-mapped."""
        shape = [None, None, self.encoder.embedding_table.shape[1]]
        return self.graph.add_input(TOKEN_EMBEDDINGS_INPUT, TensorProto.FLOAT, shape)

    def embedding(self, name: str, indexes: str) -> str:
        return self._add_node("Gather", self._get_weight(name), indexes)

    def linear(self, name: str, x: str) -> str:
        matrix = self._get_weight(f"{name}.weight")
        bias = self._get_weight(f"{name}.bias")
        # These are small, and the most sensitive to quantization.
        if is_head_weight(name) or name == "projection":
            return self.add(self._add_node("MatMul", x, matrix.T), bias)
        # Outlier channels would leave the others few levels, so their scale moves to the matrix.
        if (scales := self._smoothing_scales.get(x)) is not None:
            x = self._add_node("Mul", x, 1 / scales)
            matrix = matrix * scales
        # The outlier channels of DeBERTa's GELU vary by token, so no fixed scale removes them.
        if x in self._gelu_outputs and self.encoder.is_deberta:
            x, matrix = self._rotate_operands(x, matrix)
        return self.add(self._add_quantized_matmul(x, matrix), bias)

    def _rotate_operands(self, x: str, matrix: np.ndarray) -> tuple[str, np.ndarray]:
        """Rotate each block of channels in both operands, which preserves their product."""
        block_shape = (-1, len(_HADAMARD_MATRIX))
        blocks = self._add_node("Reshape", x, np.array(block_shape))
        rotated_blocks = self._add_node("MatMul", blocks, _HADAMARD_MATRIX)
        rotated_x = self._add_node("Reshape", rotated_blocks, self._add_node("Shape", x))
        return rotated_x, (matrix.reshape(block_shape) @ _HADAMARD_MATRIX).reshape(matrix.shape)

    def _add_quantized_matmul(self, x: str, matrix: np.ndarray) -> str:
        """Compute `x @ matrix.T`. Scales are per token, so no output depends on its batch."""
        if x in self._gelu_outputs:
            zero_point = _GELU_ZERO_POINT
            min_range = _MIN_GELU_RANGE
            magnitudes = x
        else:
            zero_point = _SYMMETRIC_ZERO_POINT
            min_range = _MIN_SYMMETRIC_RANGE
            magnitudes = self._add_node("Abs", x)
        token_ranges = self._add_node("ReduceMax", magnitudes, axes=[2])
        token_ranges = self._add_node("Max", token_ranges, np.array(min_range, np.float32))
        normalized_x = self._add_node("Mul", x, self._add_node("Reciprocal", token_ranges))
        x_scale = np.array(1 / (_MAX_UINT8 - zero_point), np.float32)
        x_zero_point = np.array(zero_point, np.uint8)
        quantized_x = self._add_node("QuantizeLinear", normalized_x, x_scale, x_zero_point)

        matrix_scales = np.abs(matrix).max(1).clip(_MIN_WEIGHT_RANGE) / self._max_quantized_weight
        quantized_matrix, *matrix_zero_point = self._encode_matrix(
            np.rint(matrix / matrix_scales[:, None]).T
        )
        operands = (quantized_x, quantized_matrix, x_scale, matrix_scales, x_zero_point)
        product = self._add_node(
            "MatMulIntegerToFloat", *operands, *matrix_zero_point, domain=CONTRIB_DOMAIN
        )
        return self._add_node("Mul", product, token_ranges)

    def _encode_matrix(self, levels: np.ndarray) -> list[np.ndarray]:
        """Return the signed quantization `levels` as integers, followed by any zero point."""
        return [levels.astype(np.int8)]

    def add_layer_norm(self, name: str, x: str, residual: str) -> str:
        weight = self._get_weight(f"{name}.weight")
        bias = self._get_weight(f"{name}.bias")
        epsilon = self.encoder.layer_norm_epsilon
        output = self._add_node(
            "LayerNormalization", self.add(x, residual), weight, bias, epsilon=epsilon
        )
        channel_ranges = 3 * np.abs(weight) + np.abs(bias)  # at three standard deviations
        self._smoothing_scales[output] = (channel_ranges / np.median(channel_ranges)).clip(1)
        return output

    def attention(self, qkv: str) -> str:
        return self._add_attention_node(*self.graph.add_split(qkv, 3))

    def disentangled_attention(self, name: str, qkv: str) -> str:
        add_node = self._add_node
        query, key, value = self.graph.add_split(qkv, 3)
        head_count = self.encoder.config["num_attention_heads"]
        hidden_size = self.encoder.hidden_size
        scale = (3 * hidden_size / head_count) ** -0.5  # the scores are a sum of three terms
        query_key_matrix = self._get_weight(f"{name}.weight")[: 2 * hidden_size]
        query_key_bias = self._get_weight(f"{name}.bias")[: 2 * hidden_size]
        table = scale * (self._get_weight("distances") @ query_key_matrix.T + query_key_bias)

        # Select the rows of `table` for the distances that occur in a sequence of this length.
        one = np.array(1)
        length = add_node("Gather", add_node("Shape", query), one)
        positions = add_node("Range", np.array(0), length, one)
        max_distance = add_node("Sub", length, one)
        distances = add_node("Range", add_node("Neg", max_distance), length, one)
        table_indexes = self.add(distances, np.array(MAX_RELATIVE_DISTANCE))
        rows = add_node("Gather", table.astype(np.float16), table_indexes)
        rows = add_node("Unsqueeze", add_node("Cast", rows, to=TensorProto.FLOAT), np.array([0]))
        position_query, position_key = self.graph.add_split(rows, 2)
        query_positions = add_node("Unsqueeze", positions, np.array([1]))
        distance_indexes = self.add(add_node("Sub", query_positions, positions), max_distance)

        def split_heads(x: str, permutation: list[int]) -> str:
            reshaped = add_node("Reshape", x, np.array([0, 0, head_count, -1]))
            return add_node("Transpose", reshaped, perm=permutation)

        def compute_scores(content: str, position: str, token_positions: str) -> str:
            """Score every token against every distance, then select each token pair's score."""
            scores = add_node(
                "MatMul", split_heads(content, [0, 2, 1, 3]), split_heads(position, [0, 2, 3, 1])
            )
            flat_scores = add_node("Reshape", scores, np.array([0, 0, -1]))
            row_offsets = add_node("Mul", token_positions, self.add(length, max_distance))
            return add_node("Gather", flat_scores, self.add(row_offsets, distance_indexes), axis=2)

        content_to_position = compute_scores(query, position_key, query_positions)
        position_to_content = compute_scores(key, position_query, positions)
        attention_bias = self.add(content_to_position, position_to_content)
        # The empty names omit the optional inputs `bias` and `key_padding_mask`.
        return self._add_attention_node(query, key, value, "", "", attention_bias, scale=scale)

    def biased_attention(self, qkv: str) -> str:
        if self._attention_bias is None:  # all layers share it
            positions = self._add_node("Gather", self.get_input("positions"), np.array(0))
            query_positions = self._add_node("Unsqueeze", positions, np.array([1]))
            distances = self._add_node("Sub", query_positions, positions)
            indexes = self.add(distances, np.array(MAX_RELATIVE_DISTANCE))
            table = np.ascontiguousarray(self._get_weight("attention_bias").T[None])
            self._attention_bias = self._add_node("Gather", table, indexes, axis=2)
        return self._add_attention_node(*self.graph.add_split(qkv, 3), "", "", self._attention_bias)

    def compute_transformers_states(self, feature_embeddings: str | None) -> list[str]:
        raise TypeError(f"{self.encoder.source.name} is outside the BERT family, and needs torch.")

    def _add_attention_node(self, *inputs: str, **attributes: float) -> str:
        head_count = self.encoder.config["num_attention_heads"]
        return self._add_node(
            "MultiHeadAttention", *inputs, num_heads=head_count, domain=CONTRIB_DOMAIN, **attributes
        )

    def add(self, x: str, y: str | np.ndarray) -> str:
        return self._add_node("Add", x, y)

    def gelu(self, x: str) -> str:
        output = self._add_node("Gelu", x, domain=CONTRIB_DOMAIN)
        self._gelu_outputs.add(output)
        return output

    def relu(self, x: str) -> str:
        return self._add_node("Relu", x)

    def tanh(self, x: str) -> str:
        return self._add_node("Tanh", x)

    def gather(self, x: str, indexes: str) -> str:
        index_tuples = self._add_node("Unsqueeze", indexes, np.array([2]))
        return self._add_node("GatherND", x, index_tuples, batch_dims=1)

    def concat(self, *arrays: str) -> str:
        return self._add_node("Concat", *arrays, axis=-1)

    def concat_neighbors(self, x: str, distance: int) -> str:
        padded = self._add_node("Pad", x, np.array([0, distance, 0, 0, distance, 0]))
        before, after = (
            self._add_node("Slice", padded, np.array([start]), np.array([end]), np.array([1]))
            for start, end in ((0, -2 * distance), (2 * distance, np.iinfo(np.int64).max))
        )
        return self.concat(before, x, after)

    def mean_pool(self, x: str) -> str:
        """Sum in fp64: the summation order depends on the batch size, which would show in fp32."""
        x_double = self._add_node("Cast", x, to=TensorProto.DOUBLE)
        mean = self._add_node("ReduceMean", x_double, axes=[1], keepdims=0)
        return self._add_node("Cast", mean, to=TensorProto.FLOAT)

    def max_pool(self, x: str) -> str:
        return self._add_node("ReduceMax", x, axes=[1], keepdims=0)

    def group_mean_pool(self, x: str, token_group_ids: str, group_ids: str) -> str:
        is_member = self._add_node("Equal", token_group_ids, self._add_node("Transpose", group_ids))
        membership = self._add_node("Cast", is_member, to=TensorProto.FLOAT)
        group_sizes = self._add_node("ReduceSum", membership, np.array([1]))
        group_sizes = self._add_node("Max", group_sizes, np.ones(1, np.float32))
        return self._add_node("MatMul", self._add_node("Div", membership, group_sizes), x)

    def bilstm(self, name: str, x: str, mask_name: str) -> str:
        def stack_directions(parameter: str) -> np.ndarray:
            names = [f"{name}.{direction}.{parameter}" for direction in DIRECTIONS]
            gates = np.split(np.stack(list(map(self._get_weight, names))), LSTM_GATE_COUNT, 1)
            return np.concatenate([gates[index] for index in _ONNX_GATE_ORDER], 1)

        recurrent_weight = stack_directions("state.weight")
        hidden_size = recurrent_weight.shape[2]
        lstm_states = self._add_node(
            "LSTM",
            self._add_node("Transpose", x, perm=[1, 0, 2]),
            stack_directions("input.weight"),
            recurrent_weight,
            np.concatenate([stack_directions("input.bias"), stack_directions("state.bias")], 1),
            direction="bidirectional",
            hidden_size=hidden_size,
        )
        return self._add_node("Reshape", lstm_states, np.array([1, -1, 2 * hidden_size]))

    def select_first_token(self, x: str) -> str:
        return self._add_node("Gather", x, np.array(0), axis=1)

    def dropout(self, x: str) -> str:
        return x

    def _get_weight(self, name: str) -> np.ndarray:
        return self.encoder.get_merged_weight(name, self._weights)


class PortableOps(OnnxOps):
    """For export: the graph contains the embedding table, and computes the same on any CPU."""

    def _encode_matrix(self, levels: np.ndarray) -> list[np.ndarray]:
        """Store 8-bit weights as unsigned, since those products do not overflow without VNNI."""
        if self._max_quantized_weight == MAX_INT7:
            return super()._encode_matrix(levels)
        zero_point = np.array(_SYMMETRIC_ZERO_POINT, np.uint8)
        return [(levels + _SYMMETRIC_ZERO_POINT).astype(np.uint8), zero_point]

    def embed_tokens(self) -> str:
        table = self.encoder.embedding_table
        if np.array_equal(half_precision_table := table.astype(np.float16), table):
            table = half_precision_table
        embeddings = self._add_node("Gather", table, self.get_input("ids"))
        return self._add_node("Cast", embeddings, to=TensorProto.FLOAT)
