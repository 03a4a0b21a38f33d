"""The public `Model` that `seqdemo.load` returns."""

import math
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeGuard, cast, overload

from seqdemo.data.records import DUPLICATE_THRESHOLD, ModelInput, Record
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.errors import UserError
from seqdemo.file_io import wrap_write_errors
from seqdemo.inference.attribution import Explanation, explain_prediction
from seqdemo.inference.results import Result, Results
from seqdemo.models.model_ids import create_model_id
from seqdemo.models.registry import get_new_model_directory
from seqdemo.models.serialization import write_artifact
from seqdemo.progress import ProgressCallback, ignore_progress
from seqdemo.tasks.base import Predictor
from seqdemo.tasks.few_shot.classifier import FewShotClassifier
from seqdemo.tasks.similarity import SimilarityPredictor

if TYPE_CHECKING:
    import pandas as pd


class Model:
    """A callable model, which validates its inputs.

    Attributes:
        predictor: The task's predictor.
        card: The model's metadata.
    """

    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor
        self.card = predictor.card
        self._task_spec = TASK_SPECS[self.card.task]

    def __repr__(self) -> str:
        return f"<seqdemo model {self.card.name}: {self.card.task}>"

    @overload
    def __call__(  # type: ignore[overload-overlap]
        self,
        inputs: str | tuple[str, str],
        second_text: str | None = None,
        *,
        progress: ProgressCallback = ...,
    ) -> Result: ...

    @overload
    def __call__(
        self, inputs: Iterable[ModelInput], *, progress: ProgressCallback = ...
    ) -> Results: ...

    def __call__(
        self,
        inputs: ModelInput | Iterable[ModelInput],
        second_text: str | None = None,
        *,
        progress: ProgressCallback = ignore_progress,
    ) -> Result | Results:
        """Predict one input or many.

        Args:
            inputs: A text, a pair of texts, or an iterable of either, such as a Series. A DataFrame
                has one column of texts, or two for pairs.
            second_text: The second text of a pair, if `inputs` is the first.
            progress: Receives the current stage and its completed fraction.

        Returns:
            A `Result` for one text or pair, and `Results` for an iterable.

        Raises:
            UserError: An input has the wrong type for the model's task.
        """
        if second_text is not None:
            return self._predict_items([(inputs, second_text)], None, progress)[0]
        if isinstance(inputs, str | bytes | dict) or not isinstance(inputs, Iterable):
            return self._predict_items([inputs], None, progress)[0]
        items = _list_items(inputs)
        if self._task_spec.takes_pairs and _is_text_pair(items):
            return self._predict_items([items], None, progress)[0]
        return self._predict_items(items, _get_pandas_index(inputs), progress)

    def predict(
        self, inputs: Iterable[object], progress: ProgressCallback = ignore_progress
    ) -> Results:
        """Return one result for each text or pair in `inputs`, in order."""
        return self._predict_items(_list_items(inputs), _get_pandas_index(inputs), progress)

    def _predict_items(
        self, items: Sequence[object], input_labels: "pd.Index | None", progress: ProgressCallback
    ) -> Results:
        records = self.predictor.predict(list(map(self._validate_input, items)), progress)
        return self._wrap_records(records, input_labels)

    def _wrap_records(self, records: Iterable[Record], input_labels: "pd.Index | None") -> Results:
        results = (Result(record, self.card, index) for index, record in enumerate(records))
        return Results(results, self.card, input_labels)

    def explain(
        self,
        text: str,
        second_text: str | None = None,
        *,
        progress: ProgressCallback = ignore_progress,
    ) -> Explanation:
        """Return each word's effect on the label or similarity, and a pair's word alignment.

        Raises:
            UserError: The model predicts spans, or the input is invalid or too long.
        """
        if self._task_spec.has_spans:
            raise UserError("inference.explanation_unsupported", model=self.card.name)
        model_input = self._validate_input(text if second_text is None else (text, second_text))
        return explain_prediction(self.predictor, model_input, progress)

    def rank(
        self, query: str, texts: Iterable[str], progress: ProgressCallback = ignore_progress
    ) -> Results:
        """Return the pairs of `query` and each text by descending similarity, unscored ones last.

        Raises:
            UserError: The model predicts no similarity score, or an input is not a string.
        """
        pairs = [self._validate_pair((query, text)) for text in _list_items(texts)]
        records = self.get_embedder().predict(pairs, progress)
        results = self._wrap_records(records, _get_pandas_index(texts))
        results.sort(key=lambda pair: 1 if pair.similarity is None else -pair.similarity)
        return results

    def duplicates(
        self, texts: Iterable[str], min_similarity: float = DUPLICATE_THRESHOLD
    ) -> list[tuple[int, int, float]]:
        """Find the texts whose 0–5 similarity to an earlier text is at least `min_similarity`.

        Returns:
            For each such text: its index, the most similar earlier text's index, and their score.

        Raises:
            UserError: The model predicts no similarity score, or an input is not a string.
        """
        embedder = self.get_embedder()
        embeddings = embedder.embed_or_none(list(map(self._validate_text, _list_items(texts))))
        neighbors = embedder.find_nearest_previous(embeddings)
        return [
            (index, *neighbor)
            for index, neighbor in enumerate(neighbors)
            if neighbor and neighbor[1] >= min_similarity
        ]

    def save(self, name: str) -> Path:
        """Store a model that was loaded with `labels` as the user model `name`.

        Returns:
            The new model's directory.

        Raises:
            UserError: The model has no typed labels, or `name` is invalid or belongs to another
                model or an active training run.
        """
        if not isinstance(self.predictor, FewShotClassifier):
            raise UserError("few_shot.not_typed_labels", model=self.card.name)
        # Deferred, as filelock imports asyncio.
        from seqdemo.models.active_runs import check_name_unreserved
        from seqdemo.models.home_lock import lock_home_directory

        get_new_model_directory(name)  # an invalid name fails before the fit
        artifact = self.predictor.to_artifact(name)
        card = replace(artifact.card, id=create_model_id())
        with lock_home_directory():
            check_name_unreserved(name)
            directory = get_new_model_directory(name)
            with wrap_write_errors(directory):
                write_artifact(replace(artifact, card=card), directory)
        return directory

    def get_embedder(self) -> SimilarityPredictor:
        """Return a predictor of the 0–5 score alone, without entailment.

        Raises:
            UserError: The model has no `score` component.
        """
        if "score" not in self.card.components:
            raise UserError("inference.no_similarity_score", model=self.card.name)
        return SimilarityPredictor(self.card, {"score": self.predictor.components["score"]})

    def _validate_input(self, value: object) -> ModelInput:
        validate = self._validate_pair if self._task_spec.takes_pairs else self._validate_text
        return validate(value)

    def _validate_text(self, value: object) -> str:
        if not isinstance(value, str):
            raise UserError("inference.expected_text", model=self.card.name, value=f"{value!r:.80}")
        return value

    def _validate_pair(self, value: object) -> tuple[str, str]:
        if not _is_text_pair(value):
            raise UserError("inference.expected_pair", model=self.card.name, value=f"{value!r:.80}")
        return value[0], value[1]


def _get_pandas_index(inputs: object) -> "pd.Index | None":
    """Return the index of a Series or DataFrame, without importing pandas."""
    pandas = sys.modules.get("pandas")
    is_pandas = pandas and isinstance(inputs, pandas.Series | pandas.DataFrame)
    return inputs.index if is_pandas else None  # type: ignore[attr-defined]


def _list_items(inputs: Iterable[object]) -> list[object]:
    """Return the items of `inputs`. A string is one item, and a DataFrame's items are its rows.

    Raises:
        UserError: An item is a missing value.
    """
    if _get_pandas_index(inputs) is None:
        items: list[object] = [inputs] if isinstance(inputs, str) else list(inputs)
    else:
        rows = cast("pd.DataFrame", inputs).to_numpy(object, na_value=None).tolist()
        items = [row[0] if isinstance(row, list) and len(row) == 1 else row for row in rows]
    for index, item in enumerate(items):
        if item is None or (isinstance(item, float) and math.isnan(item)):
            raise UserError("inference.missing_input", index=index)
    return items


def _is_text_pair(value: object) -> TypeGuard[Sequence[str]]:
    return (
        isinstance(value, list | tuple)
        and len(value) == 2
        and all(isinstance(text, str) for text in value)
    )
