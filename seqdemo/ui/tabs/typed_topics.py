"""The Headlines tab's typed topics: reading them with their examples, and saving their model."""

from collections.abc import Iterable

import gradio as gr
import regex
from markupsafe import Markup

from seqdemo.data.records import ClassifiedText, Record
from seqdemo.errors import UserError
from seqdemo.i18n import Translator
from seqdemo.inference.loading import load_few_shot_model
from seqdemo.inference.model import Model
from seqdemo.inference.rendering import truncate_text
from seqdemo.inference.templating import render_macro
from seqdemo.models.registry import get_model_reference
from seqdemo.tasks.few_shot.classifier import FewShotClassifier
from seqdemo.tasks.few_shot.typed_labels import TypedLabels, normalize_label, split_labels
from seqdemo.training.jobs.queue import suggest_model_name
from seqdemo.ui.components.editors.references import get_topics_reference
from seqdemo.ui.components.panel import AnalysisPanel
from seqdemo.ui.components.panel_state import PanelState, Predictions
from seqdemo.ui.events import EventBinder, EventContext
from seqdemo.ui.page import ComponentValues, load_script
from seqdemo.workspace.corrections import CorrectionStore

_DEFAULT_MODEL_NAME = "my-topics"
_MAX_QUOTED_CHARACTERS = 60
_SEPARATOR_PATTERN = regex.compile(r"[:：\t]")


def parse_topics(topics_text: str, examples_text: str) -> TypedLabels:
    """Return the labels that the two text boxes define.

    Args:
        topics_text: Comma-separated topics. If it is blank, the examples define them.
        examples_text: Lines of a topic, a colon or tab, and a text. A topic's case is ignored.

    Raises:
        UserError: A line has no topic, or one that is not listed, or the labels are invalid.
    """
    topics = split_labels(topics_text)
    texts_by_topic: dict[str, list[str]] = {topic: [] for topic in topics}
    for line_number, line in enumerate(examples_text.splitlines(), 1):
        if not line.strip():
            continue
        prefix, *rest = _SEPARATOR_PATTERN.split(line.strip(), maxsplit=1)
        name = normalize_label(prefix)
        quoted_line = truncate_text(line.strip(), _MAX_QUOTED_CHARACTERS)
        if not rest or split_labels(name) != [name]:
            raise UserError("few_shot.invalid_example_line", number=line_number, line=quoted_line)
        matches = (topic for topic in texts_by_topic if topic.casefold() == name.casefold())
        topic = name if name in texts_by_topic else next(matches, name)
        if topics and topic not in texts_by_topic:
            raise UserError(
                "few_shot.unknown_example_topic",
                number=line_number,
                line=quoted_line,
                topics=topics,
            )
        texts_by_topic.setdefault(topic, []).append(rest[0])
    return TypedLabels.parse(texts_by_topic)


def load_typed_model(topics_text: str, examples_text: str, corrections: CorrectionStore) -> Model:
    """Return the classifier of the typed topics, which has learned their `corrections` too."""
    labels = parse_topics(topics_text, examples_text)
    records = corrections.list_for_model(get_topics_reference(labels))
    return load_few_shot_model(labels.with_corrections(get_labels_by_text(records)))


def get_labels_by_text(records: Iterable[Record]) -> dict[str, str]:
    """Return the label of each classified text in `records`."""
    return {
        record.text: record.label
        for record in records
        if isinstance(record, ClassifiedText) and record.label
    }


def render_save_form(state: PanelState[Predictions], translator: Translator) -> Markup:
    """Render the form of `SaveTopicsSection`, if the owner's result is of typed topics."""
    if not (state.is_owner and _get_classifier(state)):
        return Markup()
    name = suggest_model_name(_DEFAULT_MODEL_NAME)
    return render_macro("few_shot", "save_form", name=name, translator=translator)


def _get_classifier(state: PanelState[Predictions]) -> FewShotClassifier | None:
    predictor = state.result.model.predictor if state.result else None
    return predictor if isinstance(predictor, FewShotClassifier) else None


class SaveTopicsSection:
    """Lets the owner save the typed topics of the displayed result as a model."""

    def __init__(self, panel: AnalysisPanel[Predictions]) -> None:
        self.panel = panel
        self.form = panel.create_html("save-topics", load_script("dispatch_actions"), visible=False)
        self.events = EventBinder(panel.page, f"{panel.name}-save-topics")
        panel.secondary_outputs += [self.form, self.events.note]

    def bind_events(self) -> None:
        """Handle the form's button."""
        panel = self.panel
        self.events.bind(self.form.click, self._save_model, [panel.state], [panel.model_dropdown])

    def _save_model(self, context: EventContext) -> ComponentValues:
        state = self.panel.get_state(context.values)
        classifier = _get_classifier(state)
        if classifier is None or state.is_outdated:
            raise UserError("few_shot.result_outdated")
        name = context.payload.get("name", "").strip()
        Model(classifier).save(name)
        topics_reference = get_topics_reference(classifier.typed_labels)
        context.corrections.share_with_model(topics_reference, get_model_reference(name))
        choices = self.panel.get_model_choices(context.translator, owner=True)
        return {self.panel.model_dropdown: gr.update(choices=choices)} | (
            self.events.show_localized_note(
                lambda translator: translator("topics_saved", name=name), context.translator, "good"
            )
        )
