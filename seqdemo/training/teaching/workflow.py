"""Teaching a named model: validation of the request, and storage of the result."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from seqdemo.data.labels import collect_labels, find_case_variants, rename_labels
from seqdemo.data.records import Record, TaggedText, get_input_texts, get_model_input
from seqdemo.data.splits import deduplicate_by_input
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.errors import UserError
from seqdemo.evaluation.comparison import TrainingComparison
from seqdemo.models.card import ModelArtifact, ModelCard
from seqdemo.models.home_lock import lock_home_directory
from seqdemo.models.label_matching import match_labels
from seqdemo.models.model_ids import create_model_id, format_reference
from seqdemo.models.registry import LANGUAGE_ROUTES, get_model_reference, get_routes
from seqdemo.models.serialization import write_artifact
from seqdemo.progress import ProgressCallback, ignore_progress
from seqdemo.tasks.registry import create_predictor
from seqdemo.training.data_checks import check_encoder, detect_dataset_languages
from seqdemo.training.jobs.plans import load_base
from seqdemo.training.jobs.queue import check_name_available
from seqdemo.training.pattern_transfer import enable_router_patterns
from seqdemo.training.teaching.catalog import Catalog
from seqdemo.training.teaching.teacher import Teacher, group_corrections

MAX_TEACHING_CHARACTERS = 200_000


@dataclass(frozen=True)
class TeachingResult:
    """A stored, taught model.

    Attributes:
        reference: The model's reference.
        base_reference: That of the model that it was copied from, which is no language route.
        artifact: The model.
        comparison: Both models' predictions for the corrections, or None if there are none.
        teacher: Has the corrections' features, for cross-validation.
    """

    reference: str
    base_reference: str
    artifact: ModelArtifact
    comparison: TrainingComparison | None
    teacher: Teacher


def teach_model(
    name: str,
    base: str,
    corrections: list[Any],
    catalog: Catalog | None = None,
    router: str = "",
    progress: ProgressCallback = ignore_progress,
) -> TeachingResult:
    """Teach a copy of the model `base`, and store it as the user's model `name`.

    Args:
        name: The new model's name.
        base: A model's name or reference. A language route resolves by the corrections' language.
        corrections: The gold records.
        catalog: Names to add to an entity tagger.
        router: If it can route to `base`, the new model routes the other languages as it does.
        progress: Receives the progress of downloading and encoding.

    Raises:
        UserError: `name` is unavailable, `base` cannot be taught, or it rejects a correction.
    """
    check_name_available(name)
    selected = base
    base = _resolve_route(base, corrections, catalog)
    base_reference = get_model_reference(base)
    teacher = create_teacher(base, corrections, progress)
    card = teacher.base.card
    if catalog:
        if not TASK_SPECS[card.task].has_entities:
            raise UserError("teaching.catalog_without_entities", base=card.name)
        known = replace(card, labels=card.labels + collect_labels(teacher.corrections))
        label = match_labels([catalog.label], known).get(catalog.label, catalog.label)
        catalog = replace(catalog, label=label)
    gold = teacher.corrections
    artifact = teacher.fit(gold, catalog)
    comparison = None
    scores = {}
    if gold:
        before, after = (teacher.predict(model, gold) for model in (teacher.base, artifact))
        comparison = TrainingComparison.from_predictions(
            card.task, "corrections", False, gold, before, after
        )
        scores = {"corrections before": comparison.before.scores}
        scores["corrections"] = comparison.after.scores
    card = replace(
        artifact.card,
        name=name,
        description="",
        scores=scores,
        base_model=Path(card.name).name if Path(card.name).is_absolute() else card.name,
        run_id="",
        id=create_model_id(),
        routes=_select_other_routes(card, base_reference, [router, selected]),
    )
    artifact = replace(artifact, card=card)
    with lock_home_directory():
        write_artifact(artifact, check_name_available(name))
    return TeachingResult(format_reference(card.id), base_reference, artifact, comparison, teacher)


def create_teacher(
    base: str, corrections: list[Any], progress: ProgressCallback = ignore_progress
) -> Teacher:
    """Return a teacher of the model `base`, with `corrections` under that model's labels.

    Raises:
        UserError: `base` cannot be taught, or cannot process one of the corrections.
    """
    base, model = load_base(base, corrections)
    if not isinstance(model, ModelArtifact):
        raise UserError("teaching.base_without_head", base=base)
    model = enable_router_patterns(replace(model, card=replace(model.card, name=base)))
    card = model.card
    if card.architecture != "transformer":
        raise UserError("teaching.unsupported_base", base=base, architecture=card.architecture)
    _check_correction_texts(model, corrections)
    if not corrections:  # a list of names also needs an encoder that can be taught
        check_encoder(next(iter(card.components.values())), [])
    for component_name, records in group_corrections(corrections, model).items():
        if component_name not in card.components:
            raise UserError("teaching.missing_component", base=base, component=component_name)
        check_encoder(card.components[component_name], records)
    records = rename_labels(corrections, _build_label_map(corrections, card))
    return Teacher(model, deduplicate_by_input(records), progress)


def _resolve_route(base: str, corrections: list[Any], catalog: Catalog | None) -> str:
    """Return the model to which `base` routes the corrections. A catalog serves both languages."""
    routes = get_routes(base)
    if not routes:
        return base
    if not corrections and catalog and base in LANGUAGE_ROUTES:
        names: list[Record] = [TaggedText(name, []) for name in catalog.names]
        return routes["ko" if detect_dataset_languages(names) == ["ko"] else "en"]
    languages = detect_dataset_languages(corrections)
    return routes[languages[0]] if len(languages) == 1 else base


def _select_other_routes(card: ModelCard, reference: str, routers: list[str]) -> dict[str, str]:
    """Return the other languages' models, from the first of `routers` that fits the base model.

    A built-in model of a language route fits every router of its task.
    """
    is_route_target = reference in LANGUAGE_ROUTES.get(card.task, {}).values()
    for routes in map(get_routes, routers):
        if routes and (is_route_target or reference in routes.values()):
            return {key: model for key, model in routes.items() if key not in card.languages}
    return {}


def _build_label_map(records: list[Record], card: ModelCard) -> dict[str, str]:
    """Map each label to the model's, or else to its most frequent spelling."""
    return find_case_variants(records) | match_labels(collect_labels(records), card)


def _check_correction_texts(model: ModelArtifact, corrections: list[Record]) -> None:
    texts = [text for record in corrections for text in get_input_texts(get_model_input(record))]
    character_count = sum(map(len, texts))
    if character_count > MAX_TEACHING_CHARACTERS:
        raise UserError(
            "teaching.corrections_too_long", count=character_count, limit=MAX_TEACHING_CHARACTERS
        )
    predictor = create_predictor(model)
    if rejected_text := next((text for text in texts if not predictor.accepts_text(text)), None):
        raise UserError("teaching.unsupported_correction", base=model.card.name, text=rejected_text)
