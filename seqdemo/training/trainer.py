"""Training of a neural model, from labeled records to a model artifact."""

import math
import random
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import lru_cache
from typing import Any

from seqdemo.data.labels import collect_labels
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.models.card import (
    CHARACTER_HEADS,
    HUB_HEADS,
    PROJECTED_EMBEDDING_HEAD,
    ComponentConfig,
    ModelArtifact,
    ModelCard,
)
from seqdemo.models.engines import distributed
from seqdemo.models.engines.cache import fetch_encoder
from seqdemo.models.engines.device import hold_device_lock
from seqdemo.training import calibration, rehearsal
from seqdemo.training.base_model import (
    BaseComponent,
    BaseModelSource,
    get_base_component,
    get_base_for_task,
    group_records_by_component,
)
from seqdemo.training.callbacks import TrainerState, TrainingCallback
from seqdemo.training.config import TrainingConfig
from seqdemo.training.data_checks import check_encoder, detect_dataset_languages
from seqdemo.training.gazetteer_transfer import transfer_gazetteers
from seqdemo.training.head_fit import can_fit_head, fit_head
from seqdemo.training.label_transfer import get_output_label
from seqdemo.training.learner import CharCnnLearner, EncoderLearner, Learner
from seqdemo.training.loop import TrainingSchedule, build_batches, fit
from seqdemo.training.objectives import OBJECTIVES, Example
from seqdemo.training.rehearsal_texts import sample_rehearsal_records

_MAX_RECORDS_PER_SHARD = 4000
_MAX_FALLBACK_VALIDATION_RECORDS = 500
_MIN_REHEARSAL_TEXTS = 400
_MAX_REHEARSAL_TEXTS = 800
_MAX_IN_DOMAIN_REHEARSAL_RECORDS = 1500
_MIN_REHEARSAL_EXAMPLES_PER_SHARD = 24


@hold_device_lock
def train_model(
    name: str,
    task: str,
    train_records: list[Any],
    validation_records: list[Any],
    base: BaseModelSource,
    config: TrainingConfig,
    callback: TrainingCallback | None = None,
    kept_labels: Sequence[str] | None = None,
) -> ModelArtifact:
    """Train each component that `train_records` has labels for, and inherit the others.

    Args:
        name: The new model's name.
        task: A key of `TASK_SPECS`.
        train_records: The training data.
        validation_records: The data for early stopping and calibration. A component without any
            is validated on training records.
        base: The model or encoder to start from.
        config: The hyperparameters. The time limit is divided among the components.
        callback: Receives progress, and controls checkpoints and stopping.
        kept_labels: Labels of `base` that a tagger keeps although the records lack them. With None,
            it has only the records' labels.

    Returns:
        The model. In distributed training, only the main process gets the trained components.
    """
    callback = callback or TrainingCallback()
    spec = TASK_SPECS[task]
    languages = detect_dataset_languages(train_records)
    card = ModelCard(name, task, [], {}, languages, optional_labels=list(kept_labels or []))
    keep_components = kept_labels is not None or spec.takes_pairs
    artifact = inherit_from_base(card, base, keep_components)
    train_by_component = group_records_by_component(train_records, base)
    validation_by_component = group_records_by_component(validation_records, base)
    if config.max_minutes:
        config = replace(config, max_minutes=config.max_minutes / len(train_by_component))
    for component_name, records in train_by_component.items():
        fallback_validation = records[:_MAX_FALLBACK_VALIDATION_RECORDS]
        validation = validation_by_component.get(component_name) or fallback_validation
        all_records = records + validation
        learner: Learner
        if config.arch == "char-cnn":
            labels = collect_labels(all_records)
            learner = CharCnnLearner(task, labels, config.resolve_defaults(len(records)))
        else:
            learner = create_learner(
                task, component_name, all_records, base, config, callback, kept_labels
            )
        schedule = _build_schedule(learner, records, validation, artifact.card.languages)
        checkpoint_path = callback.get_checkpoint_path(component_name)
        is_resumed = checkpoint_path is not None and checkpoint_path.exists()
        if (
            isinstance(learner, EncoderLearner)
            and not is_resumed
            and can_fit_head(learner, len(records))
        ):
            fit_head(learner, schedule.get_shard(0))
        state = fit(learner.network.trainable_weights, schedule, learner.training_config, callback)
        if distributed.is_main_process():
            callback.on_progress("finish", 0)
            calibration.calibrate(learner, records, validation)
            keeps_gazetteer = spec.has_entities and kept_labels is not None
            if keeps_gazetteer and isinstance(learner, EncoderLearner):
                learner.weights = transfer_gazetteers(learner.base, learner.config.outputs, records)
            metadata = {
                "rows": len(records),
                "validation_rows": len(validation_by_component.get(component_name, [])),
            }
            artifact = add_trained_component(artifact, learner, state, metadata)
        if not state.is_finished:  # the callback stopped the run
            break
    return artifact


def inherit_from_base(
    card: ModelCard, base: BaseModelSource, keep_components: bool
) -> ModelArtifact:
    """Return the model before training: `card`, with the license and dataset credits of `base`.

    With `keep_components`, it also has the components and labels of a base of the same task.
    """
    if isinstance(base, ModelArtifact):
        card = replace(card, license=base.card.license, datasets=base.card.datasets)
    base_model = get_base_for_task(base, card.task)
    if not keep_components or base_model is None:
        return ModelArtifact(card, {})
    base_card = base_model.card
    languages = []  # unknown, unless both lists are known
    if base_card.languages and card.languages:
        languages = list(dict.fromkeys(base_card.languages + card.languages))
    card = replace(
        card,
        components=base_card.components,
        training=base_card.training,
        languages=languages,
        labels=base_card.labels,
        aliases=base_card.aliases,
        optional_labels=card.optional_labels + base_card.optional_labels,
    )
    return ModelArtifact(card, base_model.weights)


def create_learner(
    task: str,
    component_name: str,
    records: list[Any],
    base: BaseModelSource,
    config: TrainingConfig,
    callback: TrainingCallback,
    kept_labels: Sequence[str] | None,
) -> EncoderLearner:
    """Load the base encoder, and return a learner with outputs for the labels of `records`.

    Raises:
        UserError: The encoder is unsupported, or cannot tokenize `records`.
    """
    base_component = get_base_component(base, task, component_name, config.layers)
    check_encoder(base_component.config, records)
    encoder = fetch_encoder(base_component.config, callback.on_progress)
    callback.on_progress("prepare", 0)
    layer_count = encoder.get_layer_count(base_component.config)
    config = config.resolve_defaults(len(records), layer_count, base_component.is_same_task)
    component_config = _configure_component(
        task, component_name, records, base_component, kept_labels
    )
    if config.arch == "bilstm-head":
        head = "bilstm-embedding" if component_name == "score" else "bilstm"
        component_config = replace(component_config, head=head)
    return EncoderLearner(task, component_name, base_component, encoder, component_config, config)


def _configure_component(
    task: str,
    component_name: str,
    records: list[Any],
    base: BaseComponent,
    kept_labels: Sequence[str] | None,
) -> ComponentConfig:
    """Return the base's configuration with the head and the outputs to train."""
    objective = OBJECTIVES[task, component_name]
    # The loss includes neither of these decoding rules, so the records set the convention.
    config = replace(base.config, tags_by_content_morpheme=False, excludes_punctuation=False)
    base_head = base.config.head
    base_outputs = base.config.outputs
    outputs = objective.build_outputs(records)
    has_compatible_head = base_head in CHARACTER_HEADS and objective.head in CHARACTER_HEADS
    head = base_head if has_compatible_head else objective.head
    keeps_outputs = kept_labels is not None or TASK_SPECS[task].takes_pairs
    if not (base.is_same_task and keeps_outputs):
        # Pretrained cosines are close to the square root of human scores. Training that must undo
        # this distorts the embeddings, and costs two points of rank correlation.
        cosine_power = 2 if component_name == "score" else 1
        return replace(
            config, head=head, outputs=outputs, cosine_power=cosine_power, score_curves={}
        )
    retained_labels = set(base_outputs if kept_labels is None else kept_labels)
    # XPOS outputs have the label "". They are retained unless the records use another XPOS set.
    if not any(output.startswith("xpos:") and output not in base_outputs for output in outputs):
        retained_labels.add("")
    retained_outputs = [
        output
        for output in base_outputs
        if output in outputs or get_output_label(output, task) in retained_labels
    ]
    if base_head in (*HUB_HEADS, PROJECTED_EMBEDDING_HEAD):
        head = base_head
    return replace(config, head=head, outputs=list(dict.fromkeys(retained_outputs + outputs)))


def add_trained_component(
    artifact: ModelArtifact, learner: Learner, state: TrainerState, metadata: dict[str, Any]
) -> ModelArtifact:
    """Return `artifact` with the learner's component. `metadata` goes into `card.training`."""
    card = artifact.card
    best_epoch, best_score = state.best_validation
    training_record = {
        **asdict(learner.training_config),
        **metadata,
        "processes": distributed.get_world_size(),
        "epochs": round(state.epoch, 2),
        "best_epoch": best_epoch,
        "best_score": best_score,
        "minutes": round(state.elapsed_seconds / 60, 1),
        "summary": learner.summarize_layers(),
    }
    output_labels = {get_output_label(output, card.task) for output in learner.config.outputs}
    labels = sorted(output_labels - {""})
    # A label added to inherited ones is optional, as the base's data did not annotate it.
    optional_labels = [
        label
        for label in labels
        if label in card.optional_labels or (card.labels and label not in card.labels)
    ]
    card = replace(
        card,
        labels=labels or card.labels,
        optional_labels=optional_labels,
        components=card.components | {learner.name: learner.config},
        training=card.training | {learner.name: training_record},
    )
    return ModelArtifact(card, artifact.weights | {learner.name: learner.export_weights()})


def _build_schedule(
    learner: Learner, train_records: list[Any], validation_records: list[Any], languages: list[str]
) -> TrainingSchedule:
    """Return the schedule, with rehearsal of the outputs that the records never annotate.

    Both sources are partial annotations, so each merges the outputs that it does not supervise: a
    word outside the gold entities may have a kept type, and a word that the base model tags as O
    may have one of the records' types. This sets `learner.merged_outputs`.
    """
    config = learner.training_config
    has_entities = TASK_SPECS[learner.task].has_entities
    all_records = train_records + validation_records
    labels = collect_labels(all_records)
    annotated_outputs = frozenset(OBJECTIVES[learner.task, learner.name].build_outputs(all_records))
    unannotated_outputs = frozenset(learner.config.outputs) - annotated_outputs
    record_count = len(train_records)
    rehearsal_examples: list[Example] = []
    if unannotated_outputs and isinstance(learner, EncoderLearner):
        text_count = min(_MAX_REHEARSAL_TEXTS, max(_MIN_REHEARSAL_TEXTS, record_count))
        rng = random.Random(config.seed)
        records = sample_rehearsal_records(learner.task, languages, text_count, rng)
        if has_entities:  # otherwise the kept types would survive only in out-of-domain text
            in_domain_count = min(_MAX_IN_DOMAIN_REHEARSAL_RECORDS, record_count)
            records += rng.sample(train_records, in_domain_count)
        examples = learner.build_examples(records, merged_outputs=annotated_outputs)
        rehearsal_examples = rehearsal.add_teacher_targets(learner, examples)
    if unannotated_outputs and has_entities:
        learner.merged_outputs = unannotated_outputs | {"O"}
    shards_per_epoch = math.ceil(record_count / _MAX_RECORDS_PER_SHARD)

    @lru_cache(maxsize=1)  # the head fit and the loop both start with shard 0
    def build_shard(shard_index: int) -> list[list[Example]]:
        epoch, index_in_epoch = divmod(shard_index, shards_per_epoch)
        epoch_rng = random.Random(f"{config.seed} {epoch}")
        permutation = epoch_rng.sample(range(record_count), record_count)
        indexes = sorted(permutation[index_in_epoch::shards_per_epoch])
        shard_rng = random.Random(f"{config.seed} {epoch} {index_in_epoch}")
        examples = learner.build_examples([train_records[index] for index in indexes], shard_rng)
        rehearsal_count = max(_MIN_REHEARSAL_EXAMPLES_PER_SHARD, len(examples) // 2)
        rehearsal_count = min(rehearsal_count, len(rehearsal_examples))
        examples += shard_rng.sample(rehearsal_examples, rehearsal_count)
        return build_batches(examples, config, shard_rng)

    return TrainingSchedule(
        component_name=learner.name,
        epochs=config.epochs or 1,
        shards_per_epoch=shards_per_epoch,
        get_shard=build_shard,
        compute_loss=learner.compute_loss,
        validate=lambda: learner.score(validation_records, labels).main_score,
    )
