"""The HTML that several reports share: notes, labels, score meters and changed predictions."""

from collections.abc import Sequence

from markupsafe import Markup, escape

from seqdemo.data.number_formats import format_score
from seqdemo.data.records import TaggedText
from seqdemo.data.task_spec import TASK_SPECS, TaskSpec
from seqdemo.evaluation.comparison import TrainingComparison
from seqdemo.i18n import Translator
from seqdemo.inference import rendering
from seqdemo.inference.label_names import get_model_translator
from seqdemo.inference.record_rendering import format_record_text, render_record_summary
from seqdemo.inference.rendering import render_heading
from seqdemo.inference.templating import render_macro
from seqdemo.models.card import ModelCard
from seqdemo.ui.events import localize_message

MAX_LISTED_NOTES = 100


def render_notes(notes: Sequence[str], translator: Translator, omitted_count: int = 0) -> Markup:
    """Render the first of `notes` in a scrollable box, and count the rest with `omitted_count`."""
    messages = [localize_message(note, translator) for note in notes[:MAX_LISTED_NOTES]]
    if omitted_count := omitted_count + len(notes) - len(messages):
        messages.append(translator("more_notes", count=omitted_count))
    if not messages:
        return Markup()
    return render_macro("evaluation", "scrollable_notes", messages=messages)


def format_label(label: str, spec: TaskSpec, translator: Translator) -> str:
    """Return `label` as typed, and its display name if it is a known code: "PS (Person)"."""
    name = translator.get_name(spec.label_table, label)
    if spec.takes_pairs:  # the readers normalize these labels
        return name
    return label if name.casefold() == label.casefold() else f"{label} ({name})"


def format_model_label(label: str, card: ModelCard, translator: Translator) -> str:
    """Apply `format_label` to a label of `card`. A topic that a user named has no display name."""
    return format_label(label, TASK_SPECS[card.task], get_model_translator(translator, card))


def render_score_meter(score: float, metric: str = "") -> Markup:
    """Render `score` above a bar of its length. A metric that is not in percent has no bar."""
    text = format_score(score, metric)
    if metric == "mae":
        return escape(text)
    return render_macro("evaluation", "score_meter", text=text, percent=max(0, score))


def render_outcomes(result: TrainingComparison, translator: Translator) -> Markup:
    """Render the rows that were fixed or broken, and the corrections that are still wrong."""
    categories = ["fixed", "broke"]
    if result.data_split == "corrections":
        categories.append("still_wrong")
    return Markup().join(
        _render_examples(result, category, translator)
        for category in categories
        if result.counts[category]
    )


def _render_examples(result: TrainingComparison, category: str, translator: Translator) -> Markup:
    examples = result.examples[category]
    total_count = result.counts[category]
    shows_text = not isinstance(examples[0][0], TaggedText)  # a tagged summary includes its text
    shows_gold = category != "fixed"  # a fixed prediction equals the gold record
    header_keys = ["row_text", "before", "after"] if shows_text else ["before", "after"]
    if shows_gold:
        header_keys.append("gold_label")
    rows = []
    for gold, before, after in examples:
        records = (before, after, gold) if shows_gold else (before, after)
        summaries = [render_record_summary(record, translator) for record in records]
        rows.append([format_record_text(gold), *summaries] if shows_text else summaries)
    count_text = str(total_count)
    if len(examples) < total_count:
        count_text = translator("shown_of_total", shown=len(examples), count=total_count)
    heading = render_heading(f"{translator(category)}: {count_text}")
    return heading + rendering.render_table(map(translator, header_keys), rows, "sq-sides")
