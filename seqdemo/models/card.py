"""Model cards: a model's task, labels, components, provenance and scores."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from seqdemo.data.stored_json import configure_stored_keys, dump_stored
from seqdemo.data.task_spec import TASK_SPECS

Weights = dict[str, np.ndarray]

HUB_HEADS = ("pieces", "first")  # the token and sequence classification heads of transformers
CONVOLUTION_HEAD = "convolutions"  # reads the encoder's embeddings, and runs none of its layers
# "morphemes" also takes Kiwi's analysis as input.
CHARACTER_HEADS = ("characters", "morphemes", CONVOLUTION_HEAD)
PROJECTED_EMBEDDING_HEAD = "projected-embedding"  # fitted by a recipe, and frozen in fine-tuning
ENCODERLESS_ARCHITECTURES = ("char-cnn", "linear")  # each is also the name of its head

_DEFAULT_ARCHITECTURE = "transformer"
_ARCHITECTURE_NAMES = {name for spec in TASK_SPECS.values() for name in spec.architectures}
# The tasks of each architecture, in display order: the default, then alphabetical.
ARCHITECTURES = {
    name: tuple(spec.name for spec in TASK_SPECS.values() if name in spec.architectures)
    for name in (_DEFAULT_ARCHITECTURE, *sorted(_ARCHITECTURE_NAMES - {_DEFAULT_ARCHITECTURE}))
}


@dataclass(frozen=True)
class ComponentConfig:
    """One network of a model: a pretrained encoder and a head.

    Attributes:
        encoder: A Hub id or a directory. Empty for an architecture without an encoder.
        head: A key of `architecture.HEADS`, or one of `ENCODERLESS_ARCHITECTURES`.
        outputs: The name of each output of the head.
        layer_count: The number of encoder layers to run. None runs all.
        revision: The encoder's Hub commit.
        sha256: The hash of the encoder's weights, since an adapter is valid for no others.
        head_fine_tuned: Whether a Hub model's pretrained head was trained further.
        tokenizer: Another model with the same vocabulary, as ID@COMMIT, whose tokenizer is shared.
        cosine_power: The exponent that converts the cosine of two embeddings to a fraction of the
            maximum similarity score.
        score_curves: Piecewise linear maps that replace that conversion, by the languages of the
            pair (see `tasks.score_curves`). Each has strictly increasing (cosine, score) points.
        prompt: The text that precedes each input of an embedding model.
        tags_by_content_morpheme: Whether a Korean word's logits get a prior for the tag of its
            content morpheme.
        pools_location_types: Whether a location is kept by the summed probability of GPE, LOC and
            FAC, so that doubt between them does not drop it.
        excludes_punctuation: Whether sentence punctuation after a symbol, as in "8%.", is kept out
            of entities of the standard types.
        shared_weights: The built-in model that has the tensors which this one's file lacks. It is
            None once the weights are read, so that a derived model is self-contained.
    """

    __pydantic_config__ = configure_stored_keys(
        layer_count="layers", head_fine_tuned="tuned", cosine_power="power", score_curves="curves"
    )

    encoder: str
    head: str
    outputs: list[str]
    layer_count: int | None = None
    revision: str | None = None
    sha256: str | None = None
    head_fine_tuned: bool = False
    tokenizer: str | None = None
    cosine_power: int = 1
    score_curves: dict[str, list[list[float]]] = field(default_factory=dict)
    prompt: str = ""
    tags_by_content_morpheme: bool = False
    shared_weights: str | None = None
    pools_location_types: bool = False
    excludes_punctuation: bool = False

    @property
    def has_weights(self) -> bool:
        """Whether the component has a weights file. An unmodified Hub model has none."""
        return self.head_fine_tuned or self.head not in HUB_HEADS


@dataclass(frozen=True)
class ModelCard:
    """A model's metadata, stored as `card.json`.

    Attributes:
        task: A key of `TASK_SPECS`.
        labels: The labels that the model predicts.
        components: The model's networks, by component name.
        languages: Language codes. Empty if unknown.
        aliases: Maps label names that occur in datasets to the model's labels.
        datasets: The training datasets.
        training: Hyperparameters and validation results, by component name.
        scores: Metrics by test set.
        base_model: The model or encoder that training started from.
        optional_labels: Labels that only some of the training datasets annotate.
        pattern_labels: The labels that patterns find, in addition to the network.
        pattern_exceptions: The keys of the values that corrections exclude from the patterns.
        routes: For a model taught from a language route, the reference of the model that answers
            each other language.
        run_id: The id of the training run that produced the model.
        id: A user model's stable id. It is empty for a built-in, and in formats 1 to 5.
    """

    __pydantic_config__ = configure_stored_keys(
        components="parts",
        license="licence",
        datasets="data",
        base_model="base",
        optional_labels="optional",
        run_id="run",
    )

    name: str
    task: str
    labels: list[str]
    components: dict[str, ComponentConfig]
    languages: list[str] = field(default_factory=list)
    aliases: dict[str, str] = field(default_factory=dict)
    description: str = ""
    license: str = ""
    datasets: list[str] = field(default_factory=list)
    training: dict[str, Any] = field(default_factory=dict)
    scores: dict[str, dict[str, float]] = field(default_factory=dict)
    base_model: str = ""
    optional_labels: list[str] = field(default_factory=list)
    run_id: str = ""
    id: str = ""
    pattern_labels: list[str] = field(default_factory=list)
    pattern_exceptions: list[str] = field(default_factory=list)
    routes: dict[str, str] = field(default_factory=dict)

    @property
    def architecture(self) -> str:
        """The model's key in `ARCHITECTURES`, derived from its heads."""
        heads = [config.head for config in self.components.values()]
        if any(head.startswith("bilstm") for head in heads):
            return "bilstm-head"
        encoderless_heads = (head for head in heads if head in ENCODERLESS_ARCHITECTURES)
        return next(encoderless_heads, _DEFAULT_ARCHITECTURE)

    def to_dict(self) -> dict[str, Any]:
        """Return the fields under their stored keys, without the internal `id`."""
        return {key: value for key, value in dump_stored(self).items() if key != "id"}


@dataclass(frozen=True)
class ModelArtifact:
    """A model card and the trained weights, by component name. An unmodified Hub model has none."""

    card: ModelCard
    weights: dict[str, Weights]
