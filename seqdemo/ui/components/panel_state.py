"""The per-session state of an analysis panel."""

from dataclasses import dataclass, field, replace
from typing import Any

from seqdemo.data.labels import get_record_labels
from seqdemo.data.records import ClassifiedText, ModelInput, Record, SentencePair, get_model_input
from seqdemo.errors import UserError
from seqdemo.inference.attribution import Explanation
from seqdemo.inference.model import Model
from seqdemo.inference.results import Result
from seqdemo.models.card import ModelCard
from seqdemo.ui.components.editors.base import Editor

type ExplanationKey = tuple[Model, tuple[str, ...]]


@dataclass(frozen=True)
class PanelInput:
    """Everything that determines a result.

    Attributes:
        texts: The contents of the panel's `text_inputs`.
        options: The contents of its `model_options`.
        model_reference: The selected model, possibly a language router.
        model_name: That model's name at the time, or "" if it was deleted.
    """

    texts: list[str]
    options: list[str]
    model_reference: str
    model_name: str

    def has_same_model(self, other: "PanelInput") -> bool:
        """Return whether `other` has the same selected model, under the same name."""
        return (self.model_reference, self.model_name) == (other.model_reference, other.model_name)


@dataclass
class PanelState[ResultT]:
    """What one session sees in a panel. Handlers mutate it in place.

    Attributes:
        requested_input: The input of the latest requested analysis. Others are discarded.
        analyzed_input: The input of `result` or `error`.
        result: The result, or None before the first analysis and after a failed one.
        card: The card of the model that predicted `result`.
        error: The error of a failed analysis.
        is_outdated: Whether the text boxes were edited after the analysis was requested.
        page_index: The displayed page of a long text, or the index of the explained prediction.
        selected_labels: The label filter. If it is empty, all labels are shown.
        editor: The open correction form.
        explanations: The latest explanation or its error, by its model and texts. It is kept
            across analyses, as the next result may have the same prediction.
        is_owner: Whether the latest analysis was requested by the owner.
    """

    requested_input: PanelInput | None = None
    analyzed_input: PanelInput | None = None
    result: ResultT | None = None
    card: ModelCard | None = None
    error: UserError | None = None
    is_outdated: bool = False
    page_index: int = 0
    selected_labels: frozenset[str] = frozenset()
    editor: Editor[Any] | None = None
    explanations: dict[ExplanationKey, Explanation | UserError] = field(default_factory=dict)
    is_owner: bool = False

    @property
    def model_reference(self) -> str:
        """The model that was selected for `result`, or "" before the first analysis."""
        return self.analyzed_input.model_reference if self.analyzed_input else ""

    def start_result(self, panel_input: PanelInput) -> None:
        """Discard the last result. The filter and page are kept if the text is the same."""
        if self.analyzed_input and self.analyzed_input.texts != panel_input.texts:
            self.page_index = 0
            self.selected_labels = frozenset()
        self.analyzed_input = panel_input
        self.result = None
        self.card = None
        self.error = None
        self.editor = None


@dataclass(frozen=True)
class Predictions:
    """The results for a list of texts or pairs, and the model that predicted them.

    Attributes:
        corrections: The records that the user saved, by the model's input.
        is_partial: Whether `results` lack the outputs of a component that is still loading.
    """

    model: Model
    results: list[Result]
    corrections: dict[ModelInput, Record] = field(default_factory=dict)
    is_partial: bool = False

    def add_correction(self, record: Record) -> None:
        """Display `record` in place of each prediction for the same input."""
        self.corrections[get_model_input(record)] = record

    def remove_correction(self, record: Record) -> None:
        """Display the prediction for the input of `record` again."""
        self.corrections.pop(get_model_input(record), None)

    def get_displayed_record(self, index: int) -> Record:
        """Return the prediction at `index`, with the label and score of its correction, if any."""
        prediction = self.results[index].record
        correction = self.corrections.get(get_model_input(prediction))
        if isinstance(prediction, ClassifiedText) and isinstance(correction, ClassifiedText):
            return replace(prediction, label=correction.label)
        return correction or prediction


def has_prediction(record: Record) -> bool:
    """Return whether `record` has a label or a similarity score."""
    if isinstance(record, SentencePair) and record.similarity is not None:
        return True
    return bool(get_record_labels(record))
