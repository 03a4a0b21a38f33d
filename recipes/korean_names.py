"""Mention replacement with the model-written Korean names, within subtypes such as foods."""

from dataclasses import replace

from recipes.common import WRITTEN_DIRECTORY
from recipes.corpus_files import read_rows
from recipes.mention_replacement import replace_mentions
from seqdemo.data.labels import rename_labels
from seqdemo.data.records import Span, TaggedText


def _read_subtype_labels() -> dict[tuple[str, str], str]:
    """Return a label of the form "PRODUCT/food" for each listed (name, entity type)."""
    return {
        (row["name"], row["type"]): f"{row['type']}/{row['subtype']}"
        for row in read_rows(WRITTEN_DIRECTORY / "names_ko.tsv")
    }


def replace_korean_names(records: list[TaggedText], replacement_rate: float) -> list[TaggedText]:
    """Replace each listed name with one of its subtype, and any other with one of its type.

    Args:
        records: The records to augment, with OntoNotes types.
        replacement_rate: The probability of replacing each name.

    Returns:
        An augmented copy of each record that has a name.
    """
    subtype_labels = _read_subtype_labels()
    entity_types = {label: entity_type for (_, entity_type), label in subtype_labels.items()}
    source_records = [
        TaggedText(name, [Span(0, len(name), label)])
        for (name, entity_type), subtype_label in subtype_labels.items()
        for label in (entity_type, subtype_label)
    ]

    def add_subtype(text: str, span: Span) -> Span:
        key = (text[span.start : span.end], span.label)
        return replace(span, label=subtype_labels.get(key, span.label))

    subtyped = [
        TaggedText(record.text, [add_subtype(record.text, span) for span in record.spans])
        for record in records
    ]
    replaced_labels = {*entity_types, *entity_types.values()}
    augmented = replace_mentions(subtyped, replaced_labels, replacement_rate, source_records)
    return rename_labels(augmented, entity_types)
