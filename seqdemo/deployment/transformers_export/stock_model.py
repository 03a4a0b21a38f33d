"""A transformers model and tokenizer with a component's merged weights.

In this package, a stock model is one of transformers' own classes, which needs no custom code, and
the original is the seqdemo model that it reproduces.
"""

import json
from collections.abc import Iterator, Sequence
from itertools import batched
from typing import Any, cast

import numpy as np
import tokenizers
import torch
import transformers
from tokenizers import normalizers

from seqdemo.data.records import ModelInput, get_input_texts
from seqdemo.deployment.transformers_export.component import ComponentExport
from seqdemo.models.encoder import HEAD_MODULES, LAYER_MODULES
from seqdemo.models.encoder_families import normalize_tensor_name
from seqdemo.models.engines.transformers_encoder import load_pretrained_model
from seqdemo.models.tokenization import get_tokenizer_source, load_tokenizer
from seqdemo.progress import ProgressCallback, create_progress_counter

BATCH_SIZE = 16

_TOKENIZER_CLASS = "PreTrainedTokenizerFast"  # unlike a family's class, it keeps tokenizer.json
_ASCII_QUOTES = {"[‘’]": "'", "[“”]": '"'}


class StockModel:
    """A transformers `model` whose parameters are addressed by the names in `architecture.py`."""

    def __init__(
        self,
        job: ComponentExport,
        model_class: Any,
        labels: Sequence[str] = (),
        extra_layer_count: int = 0,
    ) -> None:
        """Load the encoder of `job` as `model_class`, truncated and with its weights merged.

        Args:
            job: The component to convert.
            model_class: An auto class of transformers.
            labels: The outputs of the head, whose parameters the caller must set.
            extra_layer_count: The number of layers to append, which the caller must set too.
        """
        self.layer_count = job.encoder.get_layer_count(job.config)
        config = transformers.AutoConfig.from_pretrained(
            job.encoder.directory, trust_remote_code=False
        )
        config.num_hidden_layers = self.layer_count + extra_layer_count
        if labels:
            config.id2label = dict(enumerate(labels))
            config.label2id = {label: index for index, label in enumerate(labels)}
            config.problem_type = None
        self.model = load_pretrained_model(
            model_class, job.encoder, torch.float32, config=config, ignore_mismatched_sizes=True
        )
        self._parameters = {
            normalize_tensor_name(name): parameter
            for name, parameter in self.model.named_parameters()
        }
        for name in job.weights:
            name = name.removesuffix(".a")  # the first factor of LoRA
            layer = name.partition(".")[0]
            if layer.isdecimal() and int(layer) < self.layer_count and not name.endswith(".b"):
                self.set_weight(name, job.get_weight(name))

    def get_weight(self, name: str) -> np.ndarray:
        """Return a copy of the tensor `name`, such as `3.qkv.weight` or `head.out.bias`."""
        return torch.cat(self._find_parameters(name)).numpy()

    def set_weight(self, name: str, value: np.ndarray | float) -> None:
        """Overwrite the tensor `name`. A scalar `value` fills it."""
        parameters = self._find_parameters(name)
        tensor = torch.as_tensor(value, dtype=torch.float32)
        parts = tensor.chunk(len(parameters)) if tensor.ndim else [tensor] * len(parameters)
        for parameter, part in zip(parameters, parts, strict=True):
            parameter.copy_(part)

    def _find_parameters(self, name: str) -> list[torch.Tensor]:
        module, _, suffix = name.rpartition(".")
        if module in HEAD_MODULES:
            keys = [f"{candidate}.{suffix}" for candidate in HEAD_MODULES[module]]
            return [next(self._parameters[key] for key in keys if key in self._parameters)]
        layer, layer_module = module.split(".")
        return [
            self._parameters[f"encoder.layer.{layer}.{source_module}.{suffix}"]
            for source_module in LAYER_MODULES[layer_module]
        ]

    def compute_states(
        self, tokenizer: Any, inputs: Sequence[ModelInput], progress: ProgressCallback
    ) -> Iterator[tuple[int, np.ndarray]]:
        """Yield the index of each input, and its tokens' states after the component's layers."""
        advance_progress = create_progress_counter(progress, len(inputs))
        encodings = [tokenizer(*get_input_texts(item), truncation=True) for item in inputs]
        lengths = [len(encoding["input_ids"]) for encoding in encodings]
        for indexes in batched(np.argsort(lengths).tolist(), BATCH_SIZE):
            batch = tokenizer.pad([encodings[index] for index in indexes], return_tensors="pt")
            outputs = self.model.base_model(**batch, output_hidden_states=True)
            for index, states in zip(indexes, outputs.hidden_states[self.layer_count], strict=True):
                yield index, states[: lengths[index]].numpy()
            advance_progress(len(indexes))


def read_tokenizer_definition(job: ComponentExport) -> dict[str, Any]:
    """Return the contents of the component's `tokenizer.json`."""
    return json.loads(load_tokenizer(get_tokenizer_source(job.config)).to_json())


def save_tokenizer(job: ComponentExport, definition: dict[str, Any]) -> Any:
    """Write the tokenizer `definition` with the main steps of `normalize_text`, and return it."""
    backend = tokenizers.Tokenizer.from_str(json.dumps(definition))
    steps = [
        normalizers.NFC(),
        *(normalizers.Replace(tokenizers.Regex(old), new) for old, new in _ASCII_QUOTES.items()),
        normalizers.Replace(tokenizers.Regex(r"\s+"), " "),
    ]
    backend.normalizer = normalizers.Sequence([*steps, *filter(None, [backend.normalizer])])
    backend.save(str(job.output_directory / "tokenizer.json"), pretty=False)

    encoder_config = job.encoder.config
    has_segments = encoder_config.get("type_vocab_size", 0) > 1
    first_id, last_id = backend.encode("").ids
    special_tokens = {
        "cls_token": backend.id_to_token(first_id),
        "sep_token": backend.id_to_token(last_id),
        "pad_token": backend.id_to_token(encoder_config.get("pad_token_id") or 0),
    }
    for token_id in load_tokenizer(get_tokenizer_source(job.config)).unknown_ids:
        special_tokens["unk_token"] = backend.id_to_token(cast(int, token_id))
    options = special_tokens | {
        "model_max_length": job.encoder.max_tokens + backend.num_special_tokens_to_add(False),
        "model_input_names": [
            "input_ids",
            *(["token_type_ids"] if has_segments else []),
            "attention_mask",
        ],
    }
    config_json = json.dumps({"tokenizer_class": _TOKENIZER_CLASS} | options, indent=1)
    (job.output_directory / "tokenizer_config.json").write_text(config_json, encoding="utf-8")
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **options)


def load_pipeline(job: ComponentExport, task: str) -> Any:
    """Load the written files as a user would."""
    return transformers.pipeline(
        cast(Any, task),
        str(job.output_directory),
        device="cpu",
        batch_size=BATCH_SIZE,
        trust_remote_code=False,
    )
