"""Plain-text formatting of records for a terminal."""

from seqdemo.data.number_formats import format_probability, format_similarity
from seqdemo.data.records import ClassifiedText, Record, SentencePair, Span, TaggedText


def format_record(record: Record) -> str:
    """Return the text of `record`, followed by one indented line per span or label."""
    if isinstance(record, TaggedText):
        lines = [record.text, *(_format_span(span, record.text) for span in record.spans)]
    elif isinstance(record, ClassifiedText):
        lines = [record.text, *_format_label_scores(record)]
        if record.unsure:
            lines.append("  unsure")
    else:
        lines = [record.sentence1, record.sentence2]
        if record.similarity is not None:
            lines.append(f"  similarity {format_similarity(record.similarity)} of 5")
        lines += _format_label_scores(record)
    return "\n".join(map(strip_control_characters, lines))


def _format_span(span: Span, text: str) -> str:
    score = "" if span.score is None else format_probability(span.score)
    return f"  {span.label:12}{score:>4}  {text[span.start : span.end]}  {span.xpos or ''}"


def _format_label_scores(record: ClassifiedText | SentencePair) -> list[str]:
    if not record.scores:
        return [f"  {record.label or ''}"]
    ranking = sorted(record.scores.items(), key=lambda item: -item[1])
    return [f"  {format_probability(score):>4}  {label}" for label, score in ranking]


def strip_control_characters(line: str) -> str:
    """Replace non-printable characters with spaces, so that no escape sequence is executed."""
    return "".join(character if character.isprintable() else " " for character in line).rstrip()
