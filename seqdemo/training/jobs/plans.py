"""Validation of a training request, and its resolution into a `TrainingPlan` before queueing."""

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from itertools import chain
from pathlib import Path
from typing import Any

from seqdemo.data.labels import collect_labels, find_case_variants, rename_labels
from seqdemo.data.splits import split_validation
from seqdemo.data.task_spec import MINI_LM, TASK_SPECS, XLM_R
from seqdemo.errors import Message, UserError
from seqdemo.models.card import ENCODERLESS_ARCHITECTURES, ModelArtifact
from seqdemo.models.label_matching import match_label_by_name, match_labels
from seqdemo.models.model_ids import create_model_id
from seqdemo.models.registry import (
    LANGUAGE_ROUTES,
    is_registered,
    load_artifact,
    load_training_base,
    resolve_model_name,
)
from seqdemo.tasks.few_shot.typed_labels import is_within_example_limits
from seqdemo.training.base_model import (
    BaseModelSource,
    get_base_component,
    get_base_for_task,
    group_records_by_component,
)
from seqdemo.training.config import TrainingConfig
from seqdemo.training.data_checks import (
    check_encoder,
    check_rows,
    detect_dataset_languages,
    has_vocabulary_coverage,
)
from seqdemo.training.jobs.job_spec import AUTOMATIC_BASE, JobSpec, TrainingPlan
from seqdemo.training.label_transfer import (
    find_unannotated_labels,
    rename_model_labels,
    select_entity_base,
)

SUGGESTED_ENCODERS = (
    MINI_LM,
    XLM_R,
    "google-bert/bert-base-multilingual-cased",
    "klue/roberta-base",
    "monologg/kobert",
)
MAX_VALIDATION_RECORDS = 500


def supports_automatic_base(task: str, records: list[Any]) -> bool:
    """Return whether `records` could be the examples of a few-shot classifier."""
    if not TASK_SPECS[task].has_text_label:
        return False
    return is_within_example_limits([record.text for record in records])


def select_default_base(task: str, records: list[Any]) -> str:
    """Return the base model for training `task` on `records` when the user names none.

    A monolingual dataset gets the built-in model of its language, which needs fewer examples
    because it already knows that language's words and names.
    """
    spec = TASK_SPECS[task]
    if supports_automatic_base(task, records):
        return AUTOMATIC_BASE
    if not spec.bases_by_language:
        return spec.default_base
    languages = detect_dataset_languages(records)
    base = dict(spec.bases_by_language).get(languages[0]) if len(languages) == 1 else None
    if not base:
        return spec.default_base
    if spec.has_entities:
        base = select_entity_base(base, languages[0], records)
    if spec.is_token_level and languages == ["en"]:
        # Detection is by script, so every language in Latin letters is reported as English.
        component = load_artifact(base).card.components["main"]
        return base if has_vocabulary_coverage(component, records) else spec.default_base
    return base


def load_base(base: str, records: list[Any]) -> tuple[str, BaseModelSource]:
    """Resolve `base`, a name or reference. A language router resolves by `records`' language.

    Returns:
        The resolved name, and the model. For an encoder without a head, both are its name.
    """
    base = resolve_model_name(base)
    if routes := LANGUAGE_ROUTES.get(base):
        languages = detect_dataset_languages(records)
        if len(languages) != 1:
            raise UserError("jobs.ambiguous_base", base=base, models=list(routes.values()))
        base = routes[languages[0]]
    if not is_registered(base) and base and Path(base).is_dir():
        base = str(Path(base).resolve())
    return base, load_training_base(base) or base


def split_records(records: list[Any]) -> tuple[list[Any], list[Any]]:
    """Validate `records`, and return their training and validation splits."""
    [records] = _merge_case_variants(records)
    check_rows(records)
    train_records, validation_records = split_validation(records, MAX_VALIDATION_RECORDS)
    if not validation_records:
        raise UserError("jobs.empty_validation_split")
    return train_records, validation_records


def plan_fine_tuning(
    name: str,
    task: str,
    base: str,
    train_records: list[Any],
    validation_records: list[Any],
    test_records: list[Any],
    config: TrainingConfig,
    keep_base_labels: bool = True,
    mapping: Mapping[str, str] | None = None,
) -> TrainingPlan:
    """Return the plan for training the model `name` on a dataset.

    Args:
        name: The new model's name.
        task: A key of `TASK_SPECS`.
        base: The model or encoder to start from. An encoderless architecture ignores it.
            `AUTOMATIC_BASE` means the task's default one if `config` sets how to fine-tune.
        train_records: The training split.
        validation_records: The split for early stopping.
        test_records: The split to score before and after training. It may be empty.
        config: The hyperparameters.
        keep_base_labels: Whether a token-level model keeps the base model's labels, and predicts
            under their names. Any other model predicts the dataset's labels.
        mapping: The base model's label for a dataset label, overriding the automatic match. Case
            is ignored. An empty value adds the dataset label as a new one.

    Raises:
        UserError: The architecture, base model, mapping or data do not fit together.
    """
    spec = TASK_SPECS[task]
    if config.arch not in spec.architectures:
        raise UserError(
            "jobs.unsupported_architecture",
            architecture=config.arch,
            task=task,
            supported=reduce(_join_alternatives, spec.architectures),
        )
    splits = _merge_case_variants(train_records, validation_records, test_records)
    train_records, validation_records, test_records = splits
    if config.arch in ENCODERLESS_ARCHITECTURES:
        job = JobSpec(name, task, "", ["main"], config=config, model_id=create_model_id())
        return TrainingPlan(job, "", *splits)

    if base == AUTOMATIC_BASE:
        has_default_settings = replace(config, seed=0, max_minutes=None) == TrainingConfig()
        records = train_records + validation_records
        if has_default_settings and supports_automatic_base(task, records):
            job = JobSpec(name, task, base, ["main"], config=config, model_id=create_model_id())
            return TrainingPlan(job, base, *splits)
        base = spec.default_base
    base, source = load_base(base, train_records)
    if isinstance(source, ModelArtifact) and source.card.architecture in ENCODERLESS_ARCHITECTURES:
        raise UserError("jobs.encoderless_base", base=base, architecture=source.card.architecture)
    records_by_component = group_records_by_component(train_records, source)
    for component_name, records in records_by_component.items():
        check_encoder(get_base_component(source, task, component_name).config, records)
    components = list(records_by_component)

    base_model = get_base_for_task(source, task)
    scorable = {*components, *(base_model.card.components if base_model else [])}
    if test_records and not scorable.issuperset(group_records_by_component(test_records, source)):
        raise UserError("jobs.test_label_mismatch")

    kept_labels = None
    aliases = {}
    if base_model and not spec.takes_pairs:
        label_map = _build_label_map(collect_labels(train_records), base_model, mapping or {})
        if keep_base_labels and spec.is_token_level:
            splits = [rename_labels(records, label_map) for records in splits]
            kept_labels = find_unannotated_labels(collect_labels(splits[0]), base_model.card)
            aliases = {label: target for label, target in label_map.items() if label != target}
        else:
            inverse_map = {target: label for label, target in label_map.items()}
            source = rename_model_labels(base_model, inverse_map)
    job = JobSpec(
        name,
        task,
        base,
        components,
        config=config,
        kept_labels=kept_labels,
        aliases=aliases,
        model_id=create_model_id(),
    )
    return TrainingPlan(job, source, *splits)


def _merge_case_variants(*splits: list[Any]) -> list[list[Any]]:
    """Return `splits` with one spelling for the labels that differ only in case."""
    variants = find_case_variants(chain(*splits))
    return [rename_labels(records, variants) if variants else records for records in splits]


def _join_alternatives(first: str, second: str) -> str:
    return Message("jobs.alternatives", first=first, second=second)


def _build_label_map(
    dataset_labels: list[str], model: ModelArtifact, overrides: Mapping[str, str]
) -> dict[str, str]:
    """Return the label of `model` for each dataset label that has one."""
    label_map = match_labels(dataset_labels, model.card)
    for source, target in overrides.items():
        sources = [label for label in dataset_labels if label.casefold() == source.casefold()]
        is_exact = target in ["", *model.card.labels]
        model_label = target if is_exact else match_label_by_name(target, model.card)
        if not sources or model_label is None:
            raise UserError(
                "jobs.invalid_label_mapping",
                label=source,
                target=target,
                dataset_labels=dataset_labels,
                model=model.card.name,
                model_labels=model.card.labels,
            )
        label_map |= dict.fromkeys([source] if source in sources else sources, model_label)
    return {label: target for label, target in label_map.items() if target}
