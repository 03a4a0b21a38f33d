"""Selection of the editor for a record and a click."""

from typing import Any

from seqdemo.data.records import ClassifiedText, Record, SentencePair
from seqdemo.data.span_editing import find_overlapping_spans, snap_selection
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.ui.components.editors.base import Editor
from seqdemo.ui.components.editors.labels import PairEditor, TopicEditor
from seqdemo.ui.components.editors.references import resolve_routed_model
from seqdemo.ui.components.editors.spans import EntityEditor, TagEditor
from seqdemo.ui.events import EventContext


def create_editor(
    task: str, model_reference: str, record: Record, context: EventContext, offset: int = 0
) -> Editor[Any] | None:
    """Create the editor for `record`, or return None if the click was on no word.

    Args:
        task: The task of the model.
        model_reference: The result of `get_correction_reference`, possibly a language router.
        record: The displayed record.
        context: The click. For a tagged text, its payload has the `start` and `end` to edit.
        offset: The start of the displayed page in the text. The payload is relative to it.
    """
    corrections = context.corrections
    if isinstance(record, SentencePair):
        return PairEditor(corrections, task, model_reference, record)
    if isinstance(record, ClassifiedText):
        return TopicEditor(corrections, task, resolve_routed_model(model_reference, record), record)

    start = offset + int(context.payload["start"])
    end = offset + int(context.payload["end"])
    if TASK_SPECS[task].has_entities:
        bounds = snap_selection(record.text, start, end) if start < end else None
        start, end = bounds or (start, start)
        spans = find_overlapping_spans(record.spans, start, end) if bounds else []
        routed_reference = resolve_routed_model(model_reference, record, start)
        original_span = spans[0] if spans else None
        return EntityEditor(
            corrections, task, routed_reference, record, start, end, original_span, model_reference
        )
    spans = find_overlapping_spans(record.spans, start, start + 1)
    if not spans:
        return None
    routed_reference = resolve_routed_model(model_reference, record, start)
    return TagEditor(
        corrections, task, routed_reference, record, spans[0].start, spans[0].end, spans[0]
    )
