"""The encoders that the network implements, and their configuration and tensors in BERT's terms."""

from typing import Any

import regex

# Other model types' names for BERT's configuration keys.
_CONFIG_ALIASES = {
    "hidden_size": ("dim", "d_model", "n_embd"),
    "intermediate_size": ("hidden_dim",),
    "num_hidden_layers": ("n_layers", "n_layer", "num_layers"),
    "num_attention_heads": ("n_heads",),
    "hidden_act": ("activation",),
}
_DEBERTA_V3_CONFIG = {
    "model_type": "deberta-v2",
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "norm_rel_ebd": "layer_norm",
    "position_buckets": 256,
    "max_position_embeddings": 512,
    "max_relative_positions": -1,
    "type_vocab_size": 0,
    "pooler_hidden_act": "gelu",
}
_ROBERTA_MODEL_TYPES = ("roberta", "xlm-roberta", "camembert")
_BERT_MODEL_TYPES = ("bert", "electra", "distilbert", "mpnet", *_ROBERTA_MODEL_TYPES)
_MPNET_PADDING_ID = 1  # fixed in transformers, whatever the configuration says
# The activation of the sequence-classification head, where it is not tanh.
_HEAD_ACTIVATIONS = {"deberta-v2": "gelu", "electra": "gelu", "distilbert": "relu"}

_MODEL_PREFIX_PATTERN = regex.compile(r"^(bert|roberta|deberta|electra|distilbert|mpnet)\.")
_TENSOR_RENAMES = {
    # Early BERT checkpoints
    ".gamma": ".weight",
    ".beta": ".bias",
    # DeBERTa
    "query_proj": "query",
    "key_proj": "key",
    "value_proj": "value",
    # DistilBERT
    "transformer.layer": "encoder.layer",
    "q_lin": "self.query",
    "k_lin": "self.key",
    "v_lin": "self.value",
    "out_lin": "output.dense",
    "sa_layer_norm": "attention.output.LayerNorm",
    "ffn.lin1": "intermediate.dense",
    "ffn.lin2": "output.dense",
    "output_layer_norm": "output.LayerNorm",
    "pre_classifier": "classifier.dense",
    # MPNet
    "attn.q.": "self.query.",
    "attn.k.": "self.key.",
    "attn.v.": "self.value.",
    "attn.o.": "output.dense.",
    "attention.LayerNorm": "attention.output.LayerNorm",
}


def normalize_config(config: dict[str, Any]) -> dict[str, Any]:
    """Return a transformers `config` that also has its values under BERT's keys."""
    aliased_values = {
        key: config[alias]
        for key, aliases in _CONFIG_ALIASES.items()
        for alias in aliases
        if alias in config
    }
    return aliased_values | config


def normalize_tensor_name(key: str) -> str:
    """Return the name that the tensor `key` of a supported model has in a bare BERT."""
    name = _MODEL_PREFIX_PATTERN.sub("", key)
    for old_part, new_part in _TENSOR_RENAMES.items():
        name = name.replace(old_part, new_part)
    return name


def has_bert_layers(config: dict[str, Any]) -> bool:
    """Return whether `architecture.py` implements the layers that `config` describes."""
    return (
        (config.get("model_type") in _BERT_MODEL_TYPES or _is_deberta_v3(config))
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
    )


def _is_deberta_v3(config: dict[str, Any]) -> bool:
    attention_terms = str(config.get("pos_att_type"))
    return (
        "c2p" in attention_terms
        and "p2c" in attention_terms
        and not config.get("conv_kernel_size")
        and _DEBERTA_V3_CONFIG.items() <= config.items()
    )


def get_position_offset(config: dict[str, Any]) -> int:
    """Return the first token's position id. In RoBERTa and MPNet it follows the padding id."""
    if config.get("model_type") in _ROBERTA_MODEL_TYPES:
        return int(config.get("pad_token_id", 1)) + 1
    return _MPNET_PADDING_ID + 1 if config.get("model_type") == "mpnet" else 0


def get_head_activation(config: dict[str, Any]) -> str:
    """Return the name of the operator in the model type's sequence-classification head."""
    return _HEAD_ACTIVATIONS.get(config["model_type"], "tanh")
