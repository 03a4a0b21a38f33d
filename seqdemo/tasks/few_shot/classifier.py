"""The predictor of typed labels, and its conversion to an ordinary classifier."""

import threading
from dataclasses import replace

from seqdemo.data.language import LANGUAGE_NAMES
from seqdemo.data.records import ClassifiedText
from seqdemo.models.card import ModelArtifact, ModelCard
from seqdemo.progress import ProgressCallback, ignore_progress
from seqdemo.tasks import ngrams
from seqdemo.tasks.base import Predictor
from seqdemo.tasks.classification import Classifier, decode_classification
from seqdemo.tasks.few_shot.encoders import FewShotEncoders, FrozenEncoder
from seqdemo.tasks.few_shot.typed_labels import TypedLabels


class FewShotClassifier(Predictor[str, ClassifiedText]):
    """Classifies texts into `typed_labels`. Its head is fitted on first use.

    The head runs in numpy, so that all instances share one loaded encoder.
    """

    def __init__(self, name: str, encoders: FewShotEncoders, typed_labels: TypedLabels) -> None:
        card = ModelCard(name, "classify", typed_labels.all_names, {}, list(LANGUAGE_NAMES))
        super().__init__(card, {})
        if not all(map(self.accepts_text, typed_labels.all_examples)):
            self.card = replace(card, languages=[])  # the encoders are multilingual
        self.typed_labels = typed_labels
        self._encoders = encoders
        self._fitted: tuple[FrozenEncoder, ModelArtifact] | None = None
        self._lock = threading.Lock()

    def predict(
        self, inputs: list[str], progress: ProgressCallback = ignore_progress
    ) -> list[ClassifiedText]:
        """Return a record for each text. Its label is None if the text is not accepted."""
        if not inputs:
            return []
        return predict_with_encoder(*self._fit_once(progress), inputs, progress)

    def to_artifact(self, name: str, progress: ProgressCallback = ignore_progress) -> ModelArtifact:
        """Return an ordinary classifier called `name` that gives the same answers."""
        _, artifact = self._fit_once(progress)
        return replace(artifact, card=replace(artifact.card, name=name))

    def _fit_once(self, progress: ProgressCallback) -> tuple[FrozenEncoder, ModelArtifact]:
        from seqdemo.tasks.few_shot import methods  # deferred, as scipy is slow to import

        with self._lock:
            if self._fitted is None:
                examples = list(self.typed_labels.all_examples.items())
                method = next(
                    methods.create_methods(self._encoders, self.card.labels, examples, progress)
                )
                self._fitted = method.encoder, method.fit_artifact(self.card, methods.FitSettings())
            return self._fitted


def predict_with_encoder(
    encoder: FrozenEncoder, artifact: ModelArtifact, inputs: list[str], progress: ProgressCallback
) -> list[ClassifiedText]:
    """Return the predictions of `artifact`, whose head was fitted on `encoder`, for `inputs`."""
    records = {}
    if texts := list(filter(Classifier(artifact.card, {}).accepts_text, inputs)):
        weights = artifact.weights["main"]
        outputs = artifact.card.components["main"].outputs
        # In fp64, a text's scores are the same in every batch.
        logits = encoder.embed_texts(texts, progress) @ weights["head.out.weight"].T.astype(float)
        logits += weights["head.out.bias"] + ngrams.compute_logits(texts, weights)
        for text, row in zip(texts, logits, strict=True):
            records[text] = decode_classification(text, outputs, row)
    return [records.get(text) or ClassifiedText(text, None, unsure=True) for text in inputs]
