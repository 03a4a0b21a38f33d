"""A transformers tagger as a user would speed it up: exported, fused and quantized to int8."""

import tempfile
from itertools import batched
from pathlib import Path

import numpy as np
import onnxruntime
import torch
import transformers
from huggingface_hub import cached_assets_path
from onnx import TensorProto
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model

from benchmarks.word_tags import decode_word_spans
from seqdemo.data.records import TaggedText
from seqdemo.environment import get_core_count
from seqdemo.models.engines.device import has_cpu_feature

_INPUT_NAMES = ("input_ids", "attention_mask", "token_type_ids")


def _export_model(model_name: str, path: Path) -> None:
    """Write the BERT tagger `model_name` to `path`, in int8 with fused attention."""
    model = transformers.BertForTokenClassification.from_pretrained(
        model_name, attn_implementation="eager"
    )
    with tempfile.TemporaryDirectory() as directory:
        fp32_path = Path(directory, "model.onnx")
        torch.onnx.export(
            model,
            tuple(torch.tensor([[1, 1, 1], [1, 1, 0]]) for _ in _INPUT_NAMES),
            fp32_path,
            input_names=list(_INPUT_NAMES),
            dynamic_axes={name: {0: "batch", 1: "length"} for name in _INPUT_NAMES},
            opset_version=17,
            dynamo=False,
        )
        fused = optimize_model(
            str(fp32_path), "bert", model.config.num_attention_heads, model.config.hidden_size
        )
    operator_counts = fused.get_fused_operator_statistics()
    if operator_counts["Attention"] != model.config.num_hidden_layers:
        raise RuntimeError(f"Not every attention layer was fused: {operator_counts}")
    quantize_dynamic(
        fused.model,
        path,
        per_channel=True,
        reduce_range=not has_cpu_feature("AVX512VNNI"),  # as its documentation advises
        extra_options={"DefaultTensorType": TensorProto.FLOAT},
    )


class OnnxBaseline:
    """Tags texts in length-sorted batches with the graph of `_export_model`."""

    def __init__(self, model_name: str, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = get_core_count()
        self._session = onnxruntime.InferenceSession(path, options)
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(model_name).backend_tokenizer
        self._tags = transformers.AutoConfig.from_pretrained(model_name).id2label

    def predict(self, texts: list[str], batch_size: int) -> list[TaggedText]:
        """Return a record for each of `texts`. A word has the tag of its first token."""
        encodings = self._tokenizer.encode_batch(texts)
        records = [TaggedText(text, []) for text in texts]
        order = sorted(range(len(texts)), key=lambda index: len(encodings[index]))
        for indexes in batched(order, batch_size):
            inputs = np.zeros((len(_INPUT_NAMES), len(indexes), len(encodings[indexes[-1]])), int)
            ids, mask, _ = inputs
            for row, index in enumerate(indexes):
                ids[row, : len(encodings[index])] = encodings[index].ids
                mask[row, : len(encodings[index])] = 1
            [logits] = self._session.run(None, dict(zip(_INPUT_NAMES, inputs, strict=True)))
            for index, tag_ids in zip(indexes, logits.argmax(-1).tolist(), strict=True):
                tags = (self._tags[tag_id] for tag_id in tag_ids)
                records[index].spans.extend(decode_word_spans(encodings[index], tags))
        return records


def load_baseline(model_name: str) -> OnnxBaseline:
    """Return the baseline of `model_name`, whose export is kept in the Hub's asset cache."""
    path = cached_assets_path("seqdemo-benchmarks", model_name) / "model.onnx"
    if not path.exists():
        _export_model(model_name, path)
    return OnnxBaseline(model_name, path)
