"""The `Teacher`, which fits, predicts and cross-validates on one set of cached features."""

import random
from collections import ChainMap, defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from seqdemo.data.labels import collect_labels
from seqdemo.data.records import Record, get_model_input
from seqdemo.data.task_spec import TASK_SPECS, OutputType
from seqdemo.models.card import ComponentConfig, ModelArtifact, ModelCard, Weights
from seqdemo.progress import ProgressCallback, ignore_progress
from seqdemo.tasks.base import Predictor
from seqdemo.tasks.registry import PREDICTOR_CLASSES
from seqdemo.training.base_model import group_records_by_component
from seqdemo.training.data_checks import detect_dataset_languages
from seqdemo.training.label_transfer import get_output_label
from seqdemo.training.pattern_transfer import inherit_patterns, remove_pattern_spans
from seqdemo.training.rehearsal_texts import sample_rehearsal_records
from seqdemo.training.teaching import labels, outputs
from seqdemo.training.teaching.catalog import Catalog, teach_catalog
from seqdemo.training.teaching.entities import teach_entities
from seqdemo.training.teaching.features import CachedComponent, FeatureStore, get_frozen_network
from seqdemo.training.teaching.problem import TeachingProblem
from seqdemo.training.teaching.similarity import teach_scores
from seqdemo.training.teaching.word_senses import read_sense_examples

_REHEARSAL_TEXT_COUNT = 120
_REHEARSAL_PAIR_COUNT = 40  # a cross-encoder is several times as slow

_FIT_FUNCTIONS: dict[OutputType, Callable[[TeachingProblem[Any]], Weights]] = {
    OutputType.ENTITY_SPANS: teach_entities,
    OutputType.WORD_TAGS: labels.teach_word_tags,
    OutputType.SENTENCE_LABELS: labels.teach_sentence_labels,
    OutputType.TEXT_LABEL: labels.teach_text_labels,
    OutputType.PAIR_RELATION: labels.teach_entailment,
}


class Teacher:
    """Teaches `corrections`, or subsets of them, to copies of `base`.

    It keeps the features of every text that it has seen, so only the first fit runs the encoder.

    Attributes:
        base: The model to teach, which stays unchanged.
        corrections: All gold records, with the labels of `base` or new ones.
        start: `base` without the earlier teaching that `corrections` repeat.
    """

    def __init__(
        self,
        base: ModelArtifact,
        corrections: list[Any],
        progress: ProgressCallback = ignore_progress,
    ) -> None:
        self.corrections = corrections
        self._progress = progress
        self._spec = TASK_SPECS[base.card.task]
        self._stores = defaultdict[str, FeatureStore](dict)
        self._rehearsal: dict[str, list[Any]] = {}
        self.base = base
        for name, config in base.card.components.items():
            hub_head = outputs.load_hub_head(config, base.weights.get(name, {}), progress)
            self.base = _replace_component(self.base, name, *hub_head)
        self._networks = {
            name: get_frozen_network(config, self.base.weights[name])
            for name, config in self.base.card.components.items()
        }
        self.start = self.base
        for name, records in group_corrections(corrections, base).items():
            config = self.base.card.components[name]
            weights = outputs.undo_repeated_teaching(config, self.base.weights[name], records)
            self.start = _replace_component(self.start, name, config, weights)

    def prepare(self) -> None:
        """Build the engines and encode the bundled texts, for this and for later teachers."""
        for name in group_corrections(self.corrections, self.base):
            self._get_rehearsal(name)

    def fit(self, corrections: list[Any], catalog: Catalog | None = None) -> ModelArtifact:
        """Return `start` after learning `corrections`, and the names of any `catalog`."""
        artifact = self.start
        card = artifact.card
        if catalog:
            problem = self._create_problem(artifact, "main", [], [catalog.label])
            weights = teach_catalog(problem, catalog)
            artifact = _replace_component(artifact, "main", problem.component.config, weights)
        network_records = remove_pattern_spans(corrections, card)
        for name, records in group_corrections(network_records, artifact).items():
            artifact = self._fit_component(artifact, name, records)
        artifact = replace(artifact, card=_update_labels(artifact.card))
        return inherit_patterns(artifact, card, card.labels, corrections)

    def create_predictor(self, artifact: ModelArtifact) -> Predictor:
        """Return a predictor of `artifact`, which is `base`, `start` or a result of `fit`."""
        components = {
            name: self._create_component(name, config, artifact.weights[name])
            for name, config in artifact.card.components.items()
        }
        return PREDICTOR_CLASSES[self._spec.name](artifact.card, components)

    def predict(self, artifact: ModelArtifact, gold: list[Any]) -> list[Any]:
        """Return the predictions of `artifact` for the inputs of `gold`."""
        predictor = self.create_predictor(artifact).select_components(gold)
        return predictor.predict([get_model_input(record) for record in gold], self._progress)

    def is_new_to_start(self, record: Record) -> bool:
        """Return whether `start` has not been taught the input of `record` before."""
        checksum = outputs.compute_input_checksum(record)
        taught_inputs = map(outputs.get_taught_inputs, self.start.weights.values())
        return not any(checksum in inputs for inputs in taught_inputs)

    def _fit_component(
        self, artifact: ModelArtifact, name: str, records: list[Any]
    ) -> ModelArtifact:
        problem = self._create_problem(artifact, name, records, collect_labels(records))
        problem = replace(problem, rehearsal=self._get_rehearsal(name))
        # Encodes the texts in batches, and reports the progress.
        problem.predictor.predict([get_model_input(record) for record in records], self._progress)
        config = problem.component.config
        fit_weights = _FIT_FUNCTIONS[self._spec.output_type] if config.outputs else teach_scores
        inputs = outputs.get_taught_inputs(self.start.weights[name])
        inputs.update(map(outputs.compute_input_checksum, records))
        weights = fit_weights(problem) | {outputs.INPUTS_TENSOR: np.array(sorted(inputs), np.int64)}
        artifact = _replace_component(artifact, name, config, weights)
        training = artifact.card.training | {name: {"corrections": len(records)}}
        return replace(artifact, card=replace(artifact.card, training=training))

    def _create_problem(
        self, artifact: ModelArtifact, name: str, records: list[Any], new_labels: list[str]
    ) -> TeachingProblem[Any]:
        config = artifact.card.components[name]
        required_outputs = outputs.list_required_outputs(self._spec.name, new_labels, records)
        config, weights = outputs.add_outputs(config, artifact.weights[name], required_outputs)
        component = self._create_component(name, config, weights)
        card = replace(artifact.card, pattern_labels=[])
        predictor = PREDICTOR_CLASSES[self._spec.name](card, {name: component})
        return TeachingProblem(predictor, component, records, [], self._get_languages(name))

    def _create_component(
        self, name: str, config: ComponentConfig, weights: Weights
    ) -> CachedComponent:
        """The features of users' texts go to this teacher's store, and are freed with it."""
        network = self._networks[name]
        store = ChainMap(self._stores[name], network.rehearsal_features)
        return CachedComponent(config, weights, network, store)

    def _get_languages(self, name: str) -> list[str]:
        if name == "entailment-en":
            return ["en"]
        return self.base.card.languages or detect_dataset_languages(self.corrections)

    def _get_rehearsal(self, name: str) -> list[Any]:
        """Return the predictions of the component `name` of `start` for the bundled texts."""
        if name in self._rehearsal:
            return self._rehearsal[name]
        languages = self._get_languages(name)
        task = self._spec.name
        count = _REHEARSAL_PAIR_COUNT if self._spec.takes_pairs else _REHEARSAL_TEXT_COUNT
        records = sample_rehearsal_records(task, languages, count, random.Random(0))
        inputs = [get_model_input(record) for record in records]
        if self._spec.has_entities:
            inputs += [example.text for example in read_sense_examples(languages)]
        network = self._networks[name]
        card = self.start.card
        weights = self.start.weights[name]
        component = CachedComponent(
            card.components[name], weights, network, network.rehearsal_features
        )
        with network.lock:
            predictions = PREDICTOR_CLASSES[task](card, {name: component}).predict(
                inputs, self._progress
            )
        self._rehearsal[name] = predictions[: len(records)]
        return self._rehearsal[name]


def group_corrections(corrections: list[Any], base: ModelArtifact) -> dict[str, list[Any]]:
    """Return the corrections of each component that has any."""
    return group_records_by_component(corrections, base) if corrections else {}


def _replace_component(
    artifact: ModelArtifact, name: str, config: ComponentConfig, weights: Weights
) -> ModelArtifact:
    card = replace(artifact.card, components=artifact.card.components | {name: config})
    return ModelArtifact(card, artifact.weights | {name: weights})


def _update_labels(card: ModelCard) -> ModelCard:
    """Add the labels of new outputs, as optional ones: the base's data did not annotate them."""
    all_outputs = (output for config in card.components.values() for output in config.outputs)
    output_labels = {get_output_label(output, card.task) for output in all_outputs}
    new_labels = sorted(output_labels - {"", *card.labels})
    return replace(
        card, labels=card.labels + new_labels, optional_labels=card.optional_labels + new_labels
    )
