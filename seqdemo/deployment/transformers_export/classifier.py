"""Export of a text or sentence-pair classifier, for the `text-classification` pipeline."""

from typing import Any, cast

import numpy as np
import torch
import transformers
from sklearn.linear_model import RidgeCV

from seqdemo.data.records import get_input_texts
from seqdemo.deployment.export_checks import UnsupportedExportError
from seqdemo.deployment.transformers_export.component import (
    LABEL_AGREEMENT_TARGET,
    Agreement,
    ComponentExport,
)
from seqdemo.deployment.transformers_export.mean_pooling import (
    RESERVED_CHANNEL_COUNT,
    OutputLayers,
    set_mean_pooling_head,
)
from seqdemo.deployment.transformers_export.stock_model import (
    StockModel,
    load_pipeline,
    read_tokenizer_definition,
    save_tokenizer,
)
from seqdemo.errors import Message
from seqdemo.models.architecture import MEMORY_KEY_LAYER, MEMORY_VALUE_LAYER, TAUGHT_LAYER
from seqdemo.models.encoder_families import get_head_activation
from seqdemo.tasks import ngrams
from seqdemo.tasks.registry import create_predictor

_RIDGE_ALPHAS = np.logspace(-3, 4, 15)
_MIN_PROBABILITY = 1e-4


def export_classifier(job: ComponentExport) -> None:
    """Write the classifier of `job`. An unnamed output is omitted, which changes no label."""
    rows = [index for index, output in enumerate(job.config.outputs) if output]
    labels = [job.config.outputs[index] for index in rows]
    layers = _read_output_layers(job, rows)
    is_mean_pooled = job.config.head != "first"
    max_channels = job.encoder.hidden_size - RESERVED_CHANNEL_COUNT
    if is_mean_pooled and len(rows) + len(layers.key_bias) > max_channels:
        raise UnsupportedExportError(
            "export.too_many_labels", model=job.artifact.card.name, max_count=max_channels
        )
    stock = StockModel(
        job, transformers.AutoModelForSequenceClassification, labels, int(is_mean_pooled)
    )
    tokenizer = save_tokenizer(job, read_tokenizer_definition(job))

    # A stock model lacks a pair's input features, n-grams, and memory units after a dense layer.
    needs_answers = job.config.head == "pair" or (not is_mean_pooled and layers.key_bias.size)
    if needs_answers or np.any(job.weights.get("ngrams.weight", 0)):
        features = _compute_features(job, stock, tokenizer)
        if needs_answers:
            layers = layers._replace(value_weight=np.zeros_like(layers.value_weight))
            logits = features @ layers.weight.T + layers.bias
            residuals = _predict_log_probabilities(job, labels) - logits
        else:
            texts = cast(list[str], job.texts.fitting)
            residuals = ngrams.compute_logits(texts, job.weights)[:, rows]
        residuals -= residuals.mean(1, keepdims=True)
        ridge = RidgeCV(_RIDGE_ALPHAS).fit(features.astype(float), residuals)
        layers = layers._replace(
            weight=layers.weight + ridge.coef_, bias=layers.bias + ridge.intercept_
        )

    if is_mean_pooled:
        set_mean_pooling_head(stock, layers, get_head_activation(job.encoder.config))
    else:
        for name in ("head.dense.weight", "head.dense.bias"):
            stock.set_weight(name, job.get_weight(name))
        stock.set_weight("head.out.weight", layers.weight)
        stock.set_weight("head.out.bias", layers.bias)
    stock.model.save_pretrained(job.output_directory)


def _read_output_layers(job: ComponentExport, rows: list[int]) -> OutputLayers:
    """Return the outputs `rows` of the output layer, with the layers that teaching added."""

    def sum_tensors(parameter: str, *layer_names: str) -> np.ndarray:
        added = (job.weights.get(f"{name}.{parameter}", 0) for name in layer_names)
        return np.asarray(sum(added, job.get_weight(f"head.out.{parameter}")))[rows]

    key_weight = job.weights.get(
        f"{MEMORY_KEY_LAYER}.weight", np.zeros((0, job.encoder.hidden_size))
    )
    value_weight = job.weights.get(
        f"{MEMORY_VALUE_LAYER}.weight", np.zeros((len(job.config.outputs), 0))
    )
    return OutputLayers(
        sum_tensors("weight", TAUGHT_LAYER),
        sum_tensors("bias", TAUGHT_LAYER, MEMORY_VALUE_LAYER),
        key_weight,
        job.weights.get(f"{MEMORY_KEY_LAYER}.bias", np.zeros(0)),
        value_weight[rows],
    )


def _compute_features(job: ComponentExport, stock: StockModel, tokenizer: Any) -> np.ndarray:
    """Return the input of the output layer for each text to fit on."""
    inputs = job.texts.fitting
    features = np.zeros((len(inputs), job.encoder.hidden_size), np.float32)
    for index, states in stock.compute_states(tokenizer, inputs, job.progress):
        features[index] = states[0] if job.config.head == "first" else states.mean(0)
    if job.config.head != "first":
        return features
    projected = features @ job.get_weight("head.dense.weight").T + job.get_weight("head.dense.bias")
    activate = transformers.activations.get_activation(get_head_activation(job.encoder.config))
    return activate(torch.from_numpy(projected)).numpy()


def _predict_log_probabilities(job: ComponentExport, labels: list[str]) -> np.ndarray:
    records = create_predictor(job.artifact).predict(job.texts.fitting)
    probabilities = [[record.scores.get(label, 0) for label in labels] for record in records]
    return np.log(np.maximum(probabilities, _MIN_PROBABILITY))


def measure_classifier(job: ComponentExport) -> Agreement:
    """Return the percentage of held-out inputs to which the pipeline gives the original's label."""
    expected = create_predictor(job.artifact).predict(job.texts.held_out)
    inputs = [
        dict(zip(("text", "text_pair"), get_input_texts(item), strict=False))
        for item in job.texts.held_out
    ]
    actual = load_pipeline(job, "text-classification")(inputs, truncation=True)
    matches = [
        record.label == output["label"] for record, output in zip(expected, actual, strict=True)
    ]
    score = round(100 * float(np.mean(matches)), 1)
    description = Message("export.label_agreement", score=score, count=len(matches))
    return Agreement(score, LABEL_AGREEMENT_TARGET, description)
