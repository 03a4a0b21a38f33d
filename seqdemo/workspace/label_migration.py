"""Conversion of corrections in formats 1 and 2 to the labels of today's automatic models.

Those formats stored an automatic model's corrections under the per-language model, with its labels.
"""

from dataclasses import replace

import regex

from seqdemo.data.records import ClassifiedText, Record, Span, TaggedText
from seqdemo.data.topics import YNAT_ALIASES
from seqdemo.tasks.content_morphemes import get_content_tag

# The built-in that an automatic name now uses in place of each per-language one.
SUCCESSOR_MODELS = {
    "ner-ko": "ner-ko-18",
    "pos-ko": "pos-ko-content",
    "headlines-ko": "headlines",
    "headlines-en": "headlines",
}

_TYPES_BY_KLUE_LABEL = {
    "PS": "PERSON",
    "OG": "ORG",
    "DT": "DATE",
    "TI": "TIME",
    "LC": "GPE",
    "QT": "CARDINAL",
}
# LC and QT cover several types. The first pattern that the entity matches overrides the default.
_SUBTYPE_PATTERNS = {
    "LC": {
        "FAC": r"(역|공항|공원|대교|터널|도로|빌딩|타워|센터|경기장|구장|호텔|광장|회관)$",
        "LOC": r"(\w{2}산|강|바다|반도|대륙|산맥|해협|대양)$",
    },
    "QT": {
        "PERCENT": r"%|퍼센트|프로$",
        "MONEY": r"\p{Currency_Symbol}|(원|달러|유로|엔|위안|파운드)$",
        "ORDINAL": r"^첫|(째|위|등|차)$",
        "QUANTITY": r"([a-zA-Z\p{Symbol}]|미터|그램|킬로|리터|톤|평|도)$",
    },
}


def convert_labels(record: Record) -> Record:
    """Return a correction of a key of `SUCCESSOR_MODELS` with the labels of its successor.

    A label that the user introduced is unchanged.
    """
    if isinstance(record, TaggedText):
        spans = [replace(span, label=_convert_label(span, record.text)) for span in record.spans]
        return replace(record, spans=spans)
    if isinstance(record, ClassifiedText) and record.label:
        return ClassifiedText(record.text, YNAT_ALIASES.get(record.label, record.label))
    return record


def _convert_label(span: Span, text: str) -> str:
    if span.morphemes:  # a predicted word; one that the user tagged has no morphemes
        return get_content_tag(span.morphemes)
    for subtype, pattern in _SUBTYPE_PATTERNS.get(span.label, {}).items():
        if regex.search(pattern, text[span.start : span.end]):
            return subtype
    return _TYPES_BY_KLUE_LABEL.get(span.label, span.label)
