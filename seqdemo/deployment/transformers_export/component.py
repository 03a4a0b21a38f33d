"""The input and the result of one component's export."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from seqdemo.deployment.transformers_export.texts import ExportTexts
from seqdemo.errors import Message
from seqdemo.models.card import ComponentConfig, ModelArtifact, Weights
from seqdemo.models.encoder import Encoder
from seqdemo.progress import ProgressCallback

LABEL_AGREEMENT_TARGET = 95.0
TAGGER_AGREEMENT_TARGET = 90.0


@dataclass(frozen=True)
class ComponentExport:
    """One component to convert.

    Attributes:
        artifact: The original model, with only this component.
        encoder: Its pretrained encoder.
        texts: The inputs for fitting, and for measuring agreement.
        output_directory: The existing directory to write to.
        progress: Receives the completed fraction.
    """

    artifact: ModelArtifact
    encoder: Encoder
    texts: ExportTexts
    output_directory: Path
    progress: ProgressCallback

    @property
    def config(self) -> ComponentConfig:
        """The component's configuration."""
        return next(iter(self.artifact.card.components.values()))

    @property
    def weights(self) -> Weights:
        """The component's own tensors."""
        return next(iter(self.artifact.weights.values()))

    def get_weight(self, name: str) -> np.ndarray:
        """Return the tensor `name` in fp32, with LoRA merged in."""
        return self.encoder.get_merged_weight(name, self.weights)


class Agreement(NamedTuple):
    """How closely an exported component reproduces the original on held-out inputs.

    Attributes:
        score: A percentage.
        target: The lowest acceptable `score`.
        description: States `score`, its metric and the number of inputs.
    """

    score: float
    target: float
    description: Message
