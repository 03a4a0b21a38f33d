"""A predicted record that a user accepts or corrects as a whole."""

from dataclasses import replace

from markupsafe import Markup

from seqdemo.data.records import ClassifiedText, Record, TaggedText
from seqdemo.i18n import Translator
from seqdemo.inference import record_rendering, word_rendering
from seqdemo.inference.templating import render_macro


def remove_scores(record: Record) -> Record:
    """Return `record` without confidences, as a correction stores it."""
    if isinstance(record, TaggedText):
        return replace(record, spans=[replace(span, score=None) for span in record.spans])
    if isinstance(record, ClassifiedText):
        return replace(record, scores={}, unsure=False)
    return replace(record, scores={})


def render_reviewed_record(record: Record, translator: Translator) -> Markup:
    """Render `record` with its text. A click on a span of a tagged text opens its editor."""
    if not isinstance(record, TaggedText):
        summary = record_rendering.render_record_summary(record, translator, with_text=True)
        return render_macro("review", "labeled_text", summary=summary)
    if record.sentences is None:
        return record_rendering.render_entities(record, translator, editable=True)
    return word_rendering.render_sentences(record, translator, editable=True)
