"""Estimation of a training plan's duration on this machine, assuming no early stopping."""

import time
from functools import cache
from statistics import fmean

import numpy as np

from seqdemo.data.records import Record, get_input_texts, get_model_input
from seqdemo.data.task_spec import TASK_SPECS, OutputType
from seqdemo.environment import get_core_count
from seqdemo.i18n import Translator
from seqdemo.models.card import CONVOLUTION_HEAD, ENCODERLESS_ARCHITECTURES
from seqdemo.models.encoder import get_layer_count, load_encoder_config
from seqdemo.models.engines.device import has_cpu_feature, is_int8_training_faster, select_device
from seqdemo.models.hub import ModelSource
from seqdemo.models.tokenization import get_tokenizer_source, load_tokenizer
from seqdemo.training.base_model import get_base_component, group_records_by_component
from seqdemo.training.data_checks import sample_texts
from seqdemo.training.jobs.automatic import get_fine_tuning_plan
from seqdemo.training.jobs.job_spec import AUTOMATIC_BASE, TrainingPlan

# Fixed cost of loading and saving, before and after the training loop.
_TRANSFORMER_OVERHEAD_SECONDS = 14
_CHAR_CNN_OVERHEAD_SECONDS = 5
_LINEAR_OVERHEAD_SECONDS = 3
_FEW_SHOT_OVERHEAD_SECONDS = 8

_CROSS_VALIDATION_SECONDS_PER_RECORD = 5e-3
_EMBEDDING_SECONDS_PER_BYTE = 4.5e-4  # on one core

_NGRAM_SECONDS_PER_RECORD = 1.6e-4  # fitting the n-gram model of a transformer classifier
_LINEAR_SECONDS_PER_CHARACTER = {
    OutputType.TEXT_LABEL: 1.5e-6,
    OutputType.ENTITY_SPANS: 1e-5,
    OutputType.WORD_TAGS: 2e-5,
}
_CHAR_CNN_MULTIPLICATIONS_PER_CHARACTER = 2.5e6  # includes the overhead of a small network
_CONVOLUTION_MULTIPLICATIONS_PER_TOKEN = 5e6  # in both passes, with the same overhead
_GPU_SECONDS_PER_STEP = 0.05  # kernel launches dominate at these batch sizes

# Training throughput, relative to that of one large fp32 matrix product.
_BF16_RELATIVE_THROUGHPUT = 2.6
_FP32_RELATIVE_THROUGHPUT = 0.6
_INT8_SPEEDUP = 1.6  # over fp32, from int8 products with an adapter's frozen matrices
_BENCHMARK_MATRIX_SIZE = 1024
_BENCHMARK_REPEAT_COUNT = 4

# Cost of a layer's backward pass and update, relative to its forward pass.
_ADAPTER_BACKWARD_COST = 1.3
_FULL_BACKWARD_COST = 4
_HIDDEN_SIZE_OFFSET = 250  # narrow layers have a higher relative overhead
_SPECIAL_TOKENS_PER_TEXT = 2


def estimate_seconds(plan: TrainingPlan) -> float:
    """Return the expected duration of `plan`, in seconds."""
    job = plan.job
    if job.config.arch in ENCODERLESS_ARCHITECTURES:
        return _estimate_encoderless_seconds(plan)
    if job.base == AUTOMATIC_BASE:
        return _estimate_automatic_seconds(plan)
    records_by_component = group_records_by_component(plan.train_records, plan.base)
    loop_seconds = sum(
        _estimate_component_seconds(plan, name, records)
        for name, records in records_by_component.items()
    )
    seconds = _TRANSFORMER_OVERHEAD_SECONDS + _apply_time_limit(
        loop_seconds, job.config.max_minutes
    )
    if TASK_SPECS[job.task].has_text_label:
        seconds += _NGRAM_SECONDS_PER_RECORD * len(plan.train_records)
    return seconds


def describe_estimate(plan: TrainingPlan, translator: Translator) -> str:
    """Return the expected duration of `plan` as text. An automatic run also states its steps."""
    duration = translator.format_duration(estimate_seconds(plan))
    if plan.job.base != AUTOMATIC_BASE:
        return translator("estimate", time=duration)
    row_count = len(plan.train_records) + len(plan.validation_records)
    if get_fine_tuning_plan(plan):
        keys = "automatic_with_fine_tuning", "estimate"
    else:
        keys = "automatic_few_shot", "estimate_fixed"
    return " ".join(translator(key, rows=row_count, time=duration) for key in keys)


def _estimate_automatic_seconds(plan: TrainingPlan) -> float:
    records = plan.train_records + plan.validation_records
    seconds = _FEW_SHOT_OVERHEAD_SECONDS + _CROSS_VALIDATION_SECONDS_PER_RECORD * len(records)
    if select_device().kind == "cpu":
        # The UTF-8 length is about proportional to the token count in both languages.
        bytes_per_text = fmean(len(text.encode(errors="replace")) for text in sample_texts(records))
        byte_count = (len(records) + len(plan.test_records)) * bytes_per_text
        seconds += _EMBEDDING_SECONDS_PER_BYTE * byte_count / get_core_count()
    fine_tuning_plan = get_fine_tuning_plan(plan)
    return seconds + (estimate_seconds(fine_tuning_plan) if fine_tuning_plan else 0)


def _estimate_encoderless_seconds(plan: TrainingPlan) -> float:
    records = plan.train_records
    config = plan.job.config.resolve_defaults(len(records))
    character_count = len(records) * fmean(map(len, sample_texts(records)))
    if config.arch == "linear":
        seconds_per_character = _LINEAR_SECONDS_PER_CHARACTER[TASK_SPECS[plan.job.task].output_type]
        return _LINEAR_OVERHEAD_SECONDS + character_count * seconds_per_character
    epochs = config.epochs or 1
    multiplications = epochs * character_count * _CHAR_CNN_MULTIPLICATIONS_PER_CHARACTER
    loop_seconds = multiplications / _measure_cpu_throughput()
    return _CHAR_CNN_OVERHEAD_SECONDS + _apply_time_limit(loop_seconds, config.max_minutes)


def _estimate_component_seconds(plan: TrainingPlan, name: str, records: list[Record]) -> float:
    base = get_base_component(plan.base, plan.job.task, name)
    encoder_config = load_encoder_config(ModelSource(base.config.encoder, base.config.revision))
    layer_count = get_layer_count(base.config, encoder_config)
    config = plan.job.config.resolve_defaults(len(records), layer_count, base.is_same_task)
    epochs = config.epochs or 1

    tokenizer = load_tokenizer(get_tokenizer_source(base.config))
    tokens_per_text = _SPECIAL_TOKENS_PER_TEXT + fmean(
        len(tokenizer.tokenize(text).ids) for text in sample_texts(records)
    )
    text_count = len(records) * len(get_input_texts(get_model_input(records[0])))
    rehearsal_text_count = len(records) / 2 if plan.job.kept_labels else 0
    train_tokens = epochs * tokens_per_text * (text_count + rehearsal_text_count)

    if select_device().kind != "cpu":
        batch_tokens = (
            config.batch_size * tokens_per_text if config.batch_size else config.batch_tokens
        )
        return _GPU_SECONDS_PER_STEP * train_tokens / (batch_tokens or 1)

    if base.config.head == CONVOLUTION_HEAD:
        return train_tokens * _CONVOLUTION_MULTIPLICATIONS_PER_TOKEN / _measure_cpu_throughput()

    trained_layer_count = layer_count - (config.frozen_layers or 0)
    backward_cost = _ADAPTER_BACKWARD_COST if config.mode == "adapter" else _FULL_BACKWARD_COST
    validation_tokens = epochs * tokens_per_text * len(plan.validation_records)
    layer_passes = train_tokens * (layer_count + trained_layer_count * backward_cost)
    layer_passes += validation_tokens * layer_count
    hidden_size = encoder_config["hidden_size"]
    # A transformer layer has 12 * hidden_size**2 weights.
    multiplications_per_pass = 12 * hidden_size * (hidden_size + _HIDDEN_SIZE_OFFSET)
    seconds = layer_passes * multiplications_per_pass / _measure_cpu_throughput()
    uses_int8 = config.mode == "adapter" and is_int8_training_faster("cpu", hidden_size)
    # The throughput that was measured for bf16 already includes the gain from int8.
    return seconds / _INT8_SPEEDUP if uses_int8 and not has_cpu_feature("AVX512BF16") else seconds


def _apply_time_limit(seconds: float, max_minutes: float | None) -> float:
    return min(seconds, 60 * max_minutes) if max_minutes else seconds


@cache
def _measure_cpu_throughput() -> float:
    """Return the multiplications per second in training, extrapolated from a matrix product."""
    matrix = np.ones((_BENCHMARK_MATRIX_SIZE, _BENCHMARK_MATRIX_SIZE), np.float32)
    durations = []
    for _ in range(_BENCHMARK_REPEAT_COUNT):
        start_time = time.perf_counter()
        matrix @ matrix
        durations.append(time.perf_counter() - start_time)
    throughput = _BENCHMARK_MATRIX_SIZE**3 / min(durations)
    if has_cpu_feature("AVX512BF16"):
        return throughput * _BF16_RELATIVE_THROUGHPUT
    return throughput * _FP32_RELATIVE_THROUGHPUT
