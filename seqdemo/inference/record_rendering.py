"""HTML rendering of records and explanations. Every argument but `Markup` is escaped."""

from bisect import bisect_right

from markupsafe import Markup, escape

from seqdemo.data.number_formats import format_probability, format_similarity
from seqdemo.data.records import (
    MAX_SIMILARITY,
    ClassifiedText,
    Record,
    SentencePair,
    TaggedText,
    get_input_texts,
    get_model_input,
)
from seqdemo.data.topics import is_unsure_news
from seqdemo.i18n import Translator
from seqdemo.inference.attribution import Explanation
from seqdemo.inference.rendering import (
    CORRECTION_MARK,
    get_label_hue,
    load_result_stylesheet,
    render_button,
    render_empty_state,
    render_note,
    truncate_text,
)
from seqdemo.inference.templating import render_macro
from seqdemo.inference.word_rendering import render_chip, render_sentences

_MAX_TEXT_CHARACTERS = 600
_SIMILARITY_BANDS = ("apart", "related", "close")  # suffixes of the `reads_*` locale keys
_SIMILARITY_BAND_THRESHOLDS = (2.0, 4.0)
_MIN_ATTRIBUTION_SCALE = 0.5  # keeps uniformly small effects pale
_MIN_LABELED_STRENGTH = 0.25  # a word with this fraction of the scale also shows its effect
_LOW_CONFIDENCE = 0.8  # a higher confidence is shown only on hover or focus


def format_record_text(record: Record) -> str:
    """Return the truncated input text of `record`. The sentences of a pair are joined by "|"."""
    texts = get_input_texts(get_model_input(record))
    return " | ".join(truncate_text(text, _MAX_TEXT_CHARACTERS) for text in texts)


def render_entities(
    record: TaggedText,
    translator: Translator,
    label_table: str = "entities",
    editable: bool = False,
    shows_confidence: bool = True,
) -> Markup:
    """Render the text of `record` with its spans highlighted, and named from `label_table`.

    With `shows_confidence`, a span has its score, which is hidden until hover or focus unless it
    is low. A span without a score has `CORRECTION_MARK`.
    """
    text = record.text
    # Escaping dominates the time, so the macro does none. Each label is escaped once, and the
    # substrings of the text only if it contains a special character.
    escape_text = str if len(escape(text)) == len(text) else escape
    label_styles = {
        label: (
            get_label_hue(label),
            escape(translator.get_name(label_table, label)),
            escape(translator.get_description(label_table, label)),
        )
        for label in {span.label for span in record.spans}
    }
    marks = []
    offset = 0
    for span in record.spans:
        texts = escape_text(text[offset : span.start]), escape_text(text[span.start : span.end])
        confidence = ""
        if shows_confidence:
            confidence = CORRECTION_MARK if span.score is None else format_probability(span.score)
        css_class = _get_confidence_class(span.score) if shows_confidence else ""
        style = label_styles[span.label]
        marks.append((*texts, span.start, span.end, *style, confidence, css_class))
        offset = span.end
    html = render_macro(
        "records", "entities", marks=marks, trailing_text=text[offset:], editable=editable
    )
    # HTML parsers drop a literal CR or NUL, which would shift the offsets of a selection.
    return Markup(str(html).replace("\r", "&#13;").replace("\0", "\ufffd"))


def _get_confidence_class(score: float | None) -> str:
    if score is None:
        return ""
    return "sq-unsure" if score < _LOW_CONFIDENCE else "sq-sure"


def render_score_bars(scores: dict[str, float], label_table: str, translator: Translator) -> Markup:
    """Render a bar for the probability of each label in `scores`."""
    bars = [
        (
            translator.get_name(label_table, label),
            translator.get_description(label_table, label),
            score,
            format_probability(score),
        )
        for label, score in scores.items()
    ]
    return render_macro("elements", "bars", rows=bars)


def render_pair(record: SentencePair, translator: Translator, is_partial: bool = False) -> Markup:
    """Render a pair's similarity gauge, its label probabilities and their interpretation.

    With `is_partial`, a note that the entailment model is loading replaces the probabilities.
    """
    if record.similarity is None and record.label is None:
        return render_empty_state(translator("empty_title"), translator("two_sentences_needed"))
    if is_partial:
        note = render_note(translator("loading_entailment"), "loading")
        return _render_verdict(record, note, translator)
    score_bars = render_score_bars(record.scores, "entailment", translator)
    return _render_verdict(record, score_bars, translator)


def render_corrected_pair(
    record: SentencePair, prediction: SentencePair, translator: Translator
) -> Markup:
    """Render the user's `record` below a note that gives the model's `prediction`."""
    answer = " · ".join(filter(None, _format_pair_values(prediction, translator)))
    if record.label and record.label != prediction.label:
        label_name = translator.get_name("entailment", record.label)
        label_html = render_chip(f"{label_name} {CORRECTION_MARK}", None, [])
    else:
        label_html = render_score_bars(prediction.scores, "entailment", translator)
    note = render_note(translator("corrected_from", answer=answer), "corrected")
    return note + _render_verdict(record, label_html, translator)


def _render_verdict(record: SentencePair, label_html: Markup, translator: Translator) -> Markup:
    return render_macro(
        "records",
        "pair",
        verdict=translator(_get_verdict_key(record)),
        score_text="" if record.similarity is None else format_similarity(record.similarity),
        fraction=(record.similarity or 0) / MAX_SIMILARITY,
        label_html=label_html,
        translator=translator,
    )


def _format_pair_values(record: SentencePair, translator: Translator) -> list[str]:
    score = "" if record.similarity is None else f"{format_similarity(record.similarity)} / 5"
    return [score, translator.get_name("entailment", record.label or "")]


def _get_verdict_key(record: SentencePair) -> str:
    """Select the verdict by both score and label, as contradictions also have high similarity."""
    if record.similarity is None:
        return f"reads_{record.label}"
    band = _SIMILARITY_BANDS[bisect_right(_SIMILARITY_BAND_THRESHOLDS, record.similarity)]
    return f"reads_{record.label or 'score'}_{band}"


def render_topics(
    records: list[ClassifiedText],
    translator: Translator,
    editable: bool = False,
    corrected_labels: dict[str, str] | None = None,
) -> Markup:
    """Render a table of texts, topics and confidences, with edit buttons if `editable`.

    `corrected_labels` has the user's label by text. It is shown in place of the prediction.
    """
    rows = []
    for index, record in enumerate(records):
        topic = format_topic(record, translator) or translator("no_topic")
        label = None if is_unsure_news(record) else record.label
        score = record.scores[label] if label else None
        confidence = "" if score is None else format_probability(score)
        if corrected_label := (corrected_labels or {}).get(record.text):
            if corrected_label != record.label or record.unsure:  # typed topics learn it at once
                confidence = translator("corrected_from", answer=f"{topic} {confidence}".rstrip())
                score = None
            label = corrected_label
            topic = f"{translator.get_name('topics', label)} {CORRECTION_MARK}"
        button = Markup()
        if editable and record.label:
            button = render_button(translator("edit"), "sq-quiet sq-edit", edit=index)
        hue = get_label_hue(label) if label else None
        rows.append((record.text, topic, hue, confidence, _get_confidence_class(score), button))
    return render_macro("records", "topics", rows=rows, editable=editable, translator=translator)


def format_topic(record: ClassifiedText, translator: Translator) -> str:
    """Return the display name of the topic of `record`, which says so if it is unsure."""
    if is_unsure_news(record):
        return translator("unsure_news")
    name = translator.get_name("topics", record.label or "")
    return translator("unsure", topic=name) if name and record.unsure else name


def render_record_summary(
    record: Record, translator: Translator, with_text: bool = False
) -> Markup:
    """Render `record` for a table cell. A `TaggedText` includes its text whatever `with_text`."""
    if isinstance(record, TaggedText):
        label_table = "entities" if record.sentences is None else "upos"
        return render_entities(record, translator, label_table, shows_confidence=False)
    if isinstance(record, ClassifiedText):
        values = [format_topic(record, translator)]
    else:
        values = _format_pair_values(record, translator)
    text = format_record_text(record) if with_text else None
    return render_macro("records", "summary", text=text, values=values)


def render_attributions(explanation: Explanation, output_name: str) -> Markup:
    """Render each word, tinted by the sign and size of its effect on the output `output_name`."""
    effects_by_text = explanation.effects[output_name]
    magnitudes = [abs(effect) for effects in effects_by_text for effect in effects]
    scale = max([_MIN_ATTRIBUTION_SCALE, *magnitudes])
    html = Markup()
    for text, word_offsets, effects in zip(
        explanation.texts, explanation.words, effects_by_text, strict=True
    ):
        marks = []
        offset = 0
        for (start, end), effect in zip(word_offsets, effects, strict=True):
            marks.append((text[offset:start], text[start:end], effect, abs(effect) / scale))
            offset = end
        html += render_macro(
            "records",
            "attributions",
            marks=marks,
            trailing_text=text[offset:],
            min_labeled_strength=_MIN_LABELED_STRENGTH,
        )
    return html


def render_standalone(record: Record, translator: Translator) -> Markup:
    """Render `record` with an inline stylesheet, for a notebook."""
    if isinstance(record, TaggedText):
        render_spans = render_entities if record.sentences is None else render_sentences
        body = render_spans(record, translator)
    elif isinstance(record, SentencePair):
        body = render_note(record.sentence1) + render_note(record.sentence2)
        body += render_pair(record, translator)
    else:
        body = render_topics([record], translator)
        body += render_score_bars(record.scores, "topics", translator)
    return render_macro("records", "standalone", stylesheet=load_result_stylesheet(), body=body)
