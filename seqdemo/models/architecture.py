"""The network definition, shared by both engines: torch executes it, and ONNX records it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from seqdemo.models.architecture_ops import Ops
from seqdemo.models.card import CHARACTER_HEADS, CONVOLUTION_HEAD, PROJECTED_EMBEDDING_HEAD
from seqdemo.models.encoder_families import get_head_activation

CHARACTER_BUCKETS = 8192
# For a character: whether it starts or ends its token, and follows or precedes a space.
# For a sentence: its relative position in the text.
POSITION_BUCKETS = 16
MORPHEME_FEATURE_COUNT = 188  # the features are defined in tasks.morphemes
DIRECTIONS = ("forwards", "backwards")  # as in the stored tensor names
RECURRENT_HEADS = ("bilstm", "bilstm-embedding", "sections")
# These have no output layer.
EMBEDDING_HEADS = (
    "embedding",
    "first-embedding",
    "max-embedding",
    PROJECTED_EMBEDDING_HEAD,
    "bilstm-embedding",
)
DENSE_EMBEDDING_LAYER = "head.pooled"  # optional: the Dense module of a sentence-transformers model
LSTM_GATE_COUNT = 4
EMBEDDING_PROJECTION_RANK = 128

# Teaching adds these optional linear layers, which read the head's features.
TAUGHT_LAYER = "head.taught"  # its result is added to the output
MEMORY_KEY_LAYER = f"{TAUGHT_LAYER}.keys"  # with a GELU; see `training.teaching.memory`
MEMORY_VALUE_LAYER = f"{TAUGHT_LAYER}.values"  # reads the keys' result, and adds to the output
SENSE_LAYER = "head.senses"  # its result is appended to the output; see `tasks.gazetteer`
TAUGHT_OUTPUT_WEIGHTS = frozenset(  # the tensors with a row for each output
    f"{layer}.{name}" for layer in (TAUGHT_LAYER, MEMORY_VALUE_LAYER) for name in ("weight", "bias")
)
# If the weights have a tensor of this name, the network returns the features instead of an output.
FEATURES_FLAG = "head.features"
CONVOLUTION_LAYERS = "head.convolutions"  # the prefix of the layers that replace the encoder's

_LSTM_HIDDEN_SIZE = 64  # per direction
_PROJECTION_SIZE = 128
_CHARACTER_EMBEDDING_SIZE = 32
_POSITION_EMBEDDING_SIZE = 16
_WINDOW_CHARACTERS = 3  # a character and its two neighbors
_WINDOW_HIDDEN_SIZE = 160
_PAIR_FEATURE_COUNT = 4  # which sentence a token is in, and whether both sentences contain it
_CONVOLUTION_DILATIONS = (1, 2, 4, 2, 1)
_CONVOLUTION_WINDOW_TOKENS = 3
_CONVOLUTION_STATE_SIZE = 192
_CONVOLUTION_INTERMEDIATE_SIZE = 256

WeightShapes = dict[str, tuple[int, int]]


def is_head_weight(name: str) -> bool:
    """Return whether `name` is in a head, and not in the encoder or in layers that replace it."""
    return name.startswith("head.") and not name.startswith(CONVOLUTION_LAYERS)


def forward[T](ops: Ops[T], layer_count: int, head: str) -> T:
    """Apply the embeddings, the first `layer_count` encoder layers, `head` and its output layer.

    The features of a head end with the input of its output layer. Those of a token-level head start
    with the token's states at two depths, as its own vector keeps little besides the known labels.
    The convolution head replaces the encoder's layers with its own.
    """
    middle_layer = layer_count - layer_count // 3
    if head == CONVOLUTION_HEAD:
        middle_states = ops.embed_tokens()
        states = _apply_convolutions(ops, middle_states)
    elif ops.encoder.is_bert_family:
        middle_states = _apply_layers(ops, _embed_inputs(ops, head), range(middle_layer))
        states = _apply_layers(ops, middle_states, range(middle_layer, layer_count))
    else:
        states_by_layer = ops.compute_transformers_states(_embed_features(ops, head))
        middle_states = states_by_layer[middle_layer]
        states = states_by_layer[layer_count]
    head_states = HEADS[head](ops, states)
    if ops.has_weight(f"{DENSE_EMBEDDING_LAYER}.weight"):
        head_states = ops.tanh(ops.linear(DENSE_EMBEDDING_LAYER, head_states))
    is_taught = ops.has_weight(f"{TAUGHT_LAYER}.weight")
    has_senses = ops.has_weight(f"{SENSE_LAYER}.weight")
    features = head_states
    needs_features = is_taught or has_senses or ops.has_weight(FEATURES_FLAG)
    if needs_features and head in (*CHARACTER_HEADS, "pieces"):
        token_states = middle_states if head == "pieces" else ops.concat(middle_states, states)
        features = ops.concat(ops.gather(token_states, ops.get_input("piece")), head_states)
    if ops.has_weight(FEATURES_FLAG):
        return features
    output = head_states if head in EMBEDDING_HEADS else ops.linear("head.out", head_states)
    if is_taught:
        output = ops.add(output, ops.linear(TAUGHT_LAYER, features))
    if ops.has_weight(f"{MEMORY_KEY_LAYER}.weight"):
        activations = ops.gelu(ops.linear(MEMORY_KEY_LAYER, features))
        output = ops.add(output, ops.linear(MEMORY_VALUE_LAYER, activations))
    if has_senses:
        output = ops.concat(output, ops.linear(SENSE_LAYER, features))
    return output


def _embed_inputs[T](ops: Ops[T], head: str) -> T:
    """Return the normalized sum of the token, position, segment and feature embeddings."""
    embeddings = ops.add(
        ops.embedding("positions", ops.get_input("positions")),
        ops.embedding("segments", ops.get_input("segments")),
    )
    features = _embed_features(ops, head)
    if ops.encoder.has_embedding_projection:
        states = ops.linear(
            "projection", ops.add_layer_norm("norm", ops.embed_tokens(), embeddings)
        )
        return states if features is None else ops.add(states, features)
    if features is not None:
        embeddings = ops.add(embeddings, features)
    return ops.add_layer_norm("norm", ops.embed_tokens(), embeddings)


def _embed_features[T](ops: Ops[T], head: str) -> T | None:
    """Return the embeddings that `head` adds to those of the tokens, if any."""
    if head in ("pair", "bilstm", "sections"):
        # Features for each sentence, and for the tokens that a pair shares, speed up convergence.
        return ops.embedding("head.marks", ops.get_input("marks"))
    if head == "morphemes":
        return _sum_embeddings(ops, "head.marks", "first_marks", "last_marks")
    return None


def _sum_embeddings[T](ops: Ops[T], table: str, first_input: str, second_input: str) -> T:
    return ops.add(
        ops.embedding(table, ops.get_input(first_input)),
        ops.embedding(table, ops.get_input(second_input)),
    )


def _apply_layers[T](ops: Ops[T], states: T, layers: range) -> T:
    """Apply the encoder layers with the indexes `layers` to the hidden `states`."""
    for layer in layers:
        qkv = ops.linear(f"{layer}.qkv", states)
        if ops.encoder.is_deberta:
            context = ops.disentangled_attention(f"{layer}.qkv", qkv)
        elif ops.encoder.has_attention_bias:
            context = ops.biased_attention(qkv)
        else:
            context = ops.attention(qkv)
        attention_output = ops.linear(f"{layer}.mix", context)
        states = ops.add_layer_norm(f"{layer}.mix_norm", attention_output, states)
        intermediate = ops.gelu(ops.linear(f"{layer}.up", states))
        feed_forward_output = ops.linear(f"{layer}.down", intermediate)
        states = ops.add_layer_norm(f"{layer}.down_norm", feed_forward_output, states)
    return states


def _apply_convolutions[T](ops: Ops[T], embeddings: T) -> T:
    """Return token states from residual dilated convolutions (Strubell et al. 2017)."""
    states = ops.linear(f"{CONVOLUTION_LAYERS}.input", embeddings)
    for index, dilation in enumerate(_CONVOLUTION_DILATIONS):
        layer = f"{CONVOLUTION_LAYERS}.{index}"
        intermediate = ops.gelu(ops.linear(f"{layer}.up", ops.concat_neighbors(states, dilation)))
        update = ops.linear(f"{layer}.down", intermediate)
        states = ops.add_layer_norm(f"{layer}.norm", update, states)
    return states


def _apply_character_head[T](ops: Ops[T], states: T, use_morphemes: bool = False) -> T:
    """Return a vector per character, since a Korean name and its particle can share one token."""
    projected = ops.linear("head.project", ops.dropout(states))
    token_states = ops.gather(projected, ops.get_input("piece"))
    if use_morphemes:
        morphemes = _sum_embeddings(ops, "head.morphemes", "first_morpheme", "last_morpheme")
        token_states = ops.add(token_states, morphemes)
    characters = ops.concat(
        token_states,
        ops.embedding("head.characters", ops.get_input("character")),
        ops.embedding("head.places", ops.get_input("place")),
    )
    window = ops.concat(
        ops.gather(characters, ops.get_input("before")),
        characters,
        ops.gather(characters, ops.get_input("after")),
    )
    return ops.gelu(ops.linear("head.window", window))


def _apply_mean_pooling_head[T](ops: Ops[T], states: T) -> T:
    return ops.dropout(ops.mean_pool(states))


def _apply_projected_embedding_head[T](ops: Ops[T], states: T) -> T:
    """Add a low-rank linear correction to the mean state."""
    pooled = ops.mean_pool(states)
    return ops.add(pooled, ops.linear("head.expand", ops.linear("head.reduce", pooled)))


def _pool_bilstm_states[T](ops: Ops[T], states: T) -> T:
    lstm_states = ops.bilstm("head.bilstm", states, "mask")
    return ops.concat(ops.mean_pool(lstm_states), ops.max_pool(lstm_states))


def _apply_bilstm_head[T](ops: Ops[T], states: T) -> T:
    return ops.dropout(_pool_bilstm_states(ops, states))


def _apply_bilstm_embedding_head[T](ops: Ops[T], states: T) -> T:
    """Include the encoder's pooled embedding: a few thousand pairs are too few to relearn it."""
    return ops.concat(ops.mean_pool(states), _pool_bilstm_states(ops, states))


def _apply_section_head[T](ops: Ops[T], states: T) -> T:
    """Return a vector per sentence, from its mean state, its position and its neighbors."""
    pooled = ops.group_mean_pool(states, ops.get_input("member"), ops.get_input("piece"))
    sentences = ops.concat(
        ops.dropout(pooled), ops.embedding("head.places", ops.get_input("place"))
    )
    lstm_states = ops.bilstm("head.bilstm", sentences, "piece")
    return ops.dropout(ops.concat(sentences, lstm_states))


def _apply_token_classification_head[T](ops: Ops[T], states: T) -> T:
    """Apply a transformers token-classification head. Each character gets its token's state."""
    return ops.gather(states, ops.get_input("piece"))


def _apply_sequence_classification_head[T](ops: Ops[T], states: T) -> T:
    """Apply a transformers sequence-classification head."""
    activation = getattr(ops, get_head_activation(ops.encoder.config))
    return activation(ops.linear("head.dense", ops.select_first_token(states)))


# Each maps the final states to the input of the output layer. The keys are stored in model cards.
HEADS: dict[str, Callable[[Ops[Any], Any], Any]] = {
    "characters": _apply_character_head,
    "morphemes": partial(_apply_character_head, use_morphemes=True),
    CONVOLUTION_HEAD: _apply_character_head,
    "mean": _apply_mean_pooling_head,
    "pair": _apply_mean_pooling_head,
    "embedding": lambda ops, states: ops.mean_pool(states),
    "first-embedding": lambda ops, states: ops.select_first_token(states),
    "max-embedding": lambda ops, states: ops.max_pool(states),
    PROJECTED_EMBEDDING_HEAD: _apply_projected_embedding_head,
    "bilstm": _apply_bilstm_head,
    "bilstm-embedding": _apply_bilstm_embedding_head,
    "sections": _apply_section_head,
    "pieces": _apply_token_classification_head,
    "first": _apply_sequence_classification_head,
}


def get_bilstm_shapes(
    name: str, input_size: int, hidden_size: int = _LSTM_HIDDEN_SIZE
) -> WeightShapes:
    """Return the shapes of the weight matrices of the BiLSTM `name`."""
    return {
        f"{name}.{direction}.{source}.weight": (LSTM_GATE_COUNT * hidden_size, size)
        for direction in DIRECTIONS
        for source, size in (("input", input_size), ("state", hidden_size))
    }


def _get_character_head_shapes(
    state_size: int, output_count: int, projection_size: int, window_hidden_size: int
) -> WeightShapes:
    character_size = projection_size + _CHARACTER_EMBEDDING_SIZE + _POSITION_EMBEDDING_SIZE
    return {
        "head.project.weight": (projection_size, state_size),
        "head.characters": (CHARACTER_BUCKETS, _CHARACTER_EMBEDDING_SIZE),
        "head.places": (POSITION_BUCKETS, _POSITION_EMBEDDING_SIZE),
        "head.window.weight": (window_hidden_size, _WINDOW_CHARACTERS * character_size),
        "head.out.weight": (output_count, window_hidden_size),
    }


def _get_convolution_head_shapes(embedding_size: int, output_count: int) -> WeightShapes:
    """Return the shapes of the matrices. Each layer also has the vectors of a layer norm."""
    state_size = _CONVOLUTION_STATE_SIZE
    intermediate_size = _CONVOLUTION_INTERMEDIATE_SIZE
    shapes = {f"{CONVOLUTION_LAYERS}.input.weight": (state_size, embedding_size)}
    for index in range(len(_CONVOLUTION_DILATIONS)):
        layer = f"{CONVOLUTION_LAYERS}.{index}"
        shapes[f"{layer}.up.weight"] = (intermediate_size, _CONVOLUTION_WINDOW_TOKENS * state_size)
        shapes[f"{layer}.down.weight"] = (state_size, intermediate_size)
    return shapes | _get_character_head_shapes(
        state_size, output_count, projection_size=48, window_hidden_size=96
    )


def get_head_shapes(head: str, hidden_size: int, output_count: int) -> WeightShapes:
    """Return the shapes of the matrices of `head`. Each `.weight` also has a `.bias`."""
    sentence_size = hidden_size + _POSITION_EMBEDDING_SIZE
    bilstm_size = len(DIRECTIONS) * _LSTM_HIDDEN_SIZE
    classifier_shapes = {"head.out.weight": (output_count, hidden_size)}
    character_shapes = _get_character_head_shapes(
        hidden_size, output_count, _PROJECTION_SIZE, _WINDOW_HIDDEN_SIZE
    )
    shapes_by_head: dict[str, WeightShapes] = {
        "characters": character_shapes,
        "morphemes": {
            **character_shapes,
            "head.marks": (MORPHEME_FEATURE_COUNT, hidden_size),
            "head.morphemes": (MORPHEME_FEATURE_COUNT, _PROJECTION_SIZE),
        },
        CONVOLUTION_HEAD: _get_convolution_head_shapes(hidden_size, output_count),
        "mean": classifier_shapes,
        "pair": {**classifier_shapes, "head.marks": (_PAIR_FEATURE_COUNT, hidden_size)},
        "embedding": {},
        "first-embedding": {},
        "max-embedding": {},
        PROJECTED_EMBEDDING_HEAD: {
            "head.reduce.weight": (EMBEDDING_PROJECTION_RANK, hidden_size),
            "head.expand.weight": (hidden_size, EMBEDDING_PROJECTION_RANK),
        },
        "bilstm": {
            **get_bilstm_shapes("head.bilstm", hidden_size),
            "head.marks": (_PAIR_FEATURE_COUNT, hidden_size),
            "head.out.weight": (output_count, 2 * bilstm_size),  # mean and max pooling
        },
        "bilstm-embedding": get_bilstm_shapes("head.bilstm", hidden_size),
        "sections": {
            **get_bilstm_shapes("head.bilstm", sentence_size),
            "head.marks": (POSITION_BUCKETS, hidden_size),
            "head.places": (POSITION_BUCKETS, _POSITION_EMBEDDING_SIZE),
            "head.out.weight": (output_count, sentence_size + bilstm_size),
        },
        "pieces": classifier_shapes,
        "first": {**classifier_shapes, "head.dense.weight": (hidden_size, hidden_size)},
    }
    return shapes_by_head[head]
