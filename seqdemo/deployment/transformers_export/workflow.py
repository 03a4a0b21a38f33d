"""Conversion of a model's components, and measurement of their agreement with the original."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from seqdemo.data.records import ModelInput, get_model_input
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.deployment.export_checks import (
    UnsupportedExportError,
    create_output_directory,
    fetch_exportable_encoder,
)
from seqdemo.deployment.transformers_export import classifier, embedder, tagger
from seqdemo.deployment.transformers_export.component import Agreement, ComponentExport
from seqdemo.deployment.transformers_export.report import ExportReport, build_export_readme
from seqdemo.deployment.transformers_export.texts import select_texts
from seqdemo.errors import Message
from seqdemo.models.architecture import EMBEDDING_HEADS
from seqdemo.models.card import CONVOLUTION_HEAD, ModelArtifact
from seqdemo.models.registry import load_artifact
from seqdemo.models.tokenization import get_tokenizer_source, load_tokenizer
from seqdemo.progress import ProgressCallback, ignore_progress, scale_progress
from seqdemo.tasks import gazetteer
from seqdemo.workspace.corrections import OWNER_CORRECTIONS


def export_transformers(
    name: str,
    output_directory: Path,
    user_inputs: Sequence[ModelInput] = (),
    progress: ProgressCallback = ignore_progress,
) -> ExportReport:
    """Write the model `name` in the format of transformers, or of sentence-transformers.

    Args:
        name: A model's name or reference.
        output_directory: The directory to create. A similarity model's entailment components are
            subdirectories, unless it has no score component.
        user_inputs: Typical inputs, on which a head is fitted and agreement is measured.
        progress: Receives the stages "download" and "analyse".

    Raises:
        UnsupportedExportError: The model has no such form.
        UserError: It cannot be loaded, or `output_directory` exists or is not writable.
    """
    artifact = load_artifact(name)
    card = artifact.card
    spec = TASK_SPECS[card.task]
    if spec.has_sentence_labels:
        raise UnsupportedExportError("export.unsupported_task", model=card.name, task=card.task)
    if any(config.head == CONVOLUTION_HEAD for config in card.components.values()):
        raise UnsupportedExportError("export.unsupported_convolutions", model=card.name)
    corrections = list(map(get_model_input, OWNER_CORRECTIONS.list_for_model(name)))
    component_names = [key for key in spec.components if key in card.components]
    agreements = {}
    with create_output_directory(output_directory) as directory:
        for index, component_name in enumerate(component_names):
            config = card.components[component_name]
            encoder = fetch_exportable_encoder(card, config, progress)
            component = _isolate_component(artifact, component_name)
            tokenizer = load_tokenizer(get_tokenizer_source(config))
            subdirectory = component_name if index else ""
            job = ComponentExport(
                component,
                encoder,
                select_texts(component.card, tokenizer, corrections, user_inputs),
                directory / subdirectory,
                scale_progress(progress, index / len(component_names), 1 / len(component_names)),
            )
            job.output_directory.mkdir(exist_ok=True)
            agreements[subdirectory] = convert_component(job)
        report = ExportReport(agreements, _list_omissions(artifact))
        (directory / "README.md").write_text(build_export_readme(card, report), encoding="utf-8")
    return report


def _isolate_component(artifact: ModelArtifact, name: str) -> ModelArtifact:
    """Return a model that answers with the component `name` alone."""
    card = artifact.card
    weights = artifact.weights.get(name, {})
    if name == "entailment-en":
        card = replace(card, languages=["en"])
    alias = name.removesuffix("-en")
    return ModelArtifact(replace(card, components={alias: card.components[name]}), {alias: weights})


def convert_component(job: ComponentExport) -> Agreement:
    """Write the stock form of `job`, then load it and measure its agreement."""
    export_component: Callable[[ComponentExport], None] = classifier.export_classifier
    measure_agreement = classifier.measure_classifier
    if job.config.head in EMBEDDING_HEADS:
        export_component = embedder.export_embedder
        measure_agreement = embedder.measure_embedder
    elif TASK_SPECS[job.artifact.card.task].is_token_level:
        export_component = tagger.export_tagger
        measure_agreement = tagger.measure_tagger
    export_component(job)
    return measure_agreement(job)


def _list_omissions(artifact: ModelArtifact) -> list[Message]:
    """Return a notice for each behavior of `artifact` that no stock network has."""
    card = artifact.card
    notices = []
    if card.routes:
        notices.append(Message("export.omits_routes", languages=card.languages))
    if card.pattern_labels:
        notices.append(Message("export.omits_patterns", labels=card.pattern_labels))
    if any(key.startswith(gazetteer.TENSOR_PREFIXES) for key in artifact.weights.get("main", {})):
        notices.append(Message("export.omits_gazetteer"))
    return notices
