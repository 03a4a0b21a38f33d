"""Recognition of Hangul names in English text, which an English encoder tokenizes as bytes."""

from dataclasses import replace
from itertools import pairwise

import regex

from seqdemo.data.contact_patterns import merge_spans
from seqdemo.data.language import find_sentence_boundaries, is_written_in
from seqdemo.data.records import Span, TaggedText
from seqdemo.progress import ProgressCallback, ignore_progress, scale_progress
from seqdemo.tasks.base import Predictor

_NAME_TYPES = ("PERSON", "ORG", "GPE", "LOC", "FAC", "PRODUCT", "WORK_OF_ART", "EVENT", "LAW")
_HANGUL_ONLY_PATTERN = regex.compile(r"\W*\p{Hangul}[\p{Hangul}\W]*")


class HangulNameTagger(Predictor[str, TaggedText]):
    """An English entity tagger that delegates names in Hangul to a Korean one with its types."""

    def __init__(
        self, english_tagger: Predictor[str, TaggedText], korean_tagger: Predictor[str, TaggedText]
    ) -> None:
        super().__init__(english_tagger.card, english_tagger.components)
        self._english_tagger = english_tagger
        self._korean_tagger = korean_tagger

    def predict(
        self, inputs: list[str], progress: ProgressCallback = ignore_progress
    ) -> list[TaggedText]:
        """Tag each text in English, and its sentences that contain Hangul also in Korean."""
        sentences_by_text = [_find_hangul_sentences(text) for text in inputs]
        sentences = [sentence for by_offset in sentences_by_text for sentence in by_offset.values()]
        if not sentences:
            return self._english_tagger.predict(inputs, progress)

        english_length = sum(map(len, inputs))
        english_fraction = english_length / (english_length + sum(map(len, sentences)))
        english_progress = scale_progress(progress, 0, english_fraction)
        korean_progress = scale_progress(progress, english_fraction, 1 - english_fraction)
        english_records = self._english_tagger.predict(inputs, english_progress)
        korean_records = iter(self._korean_tagger.predict(sentences, korean_progress))

        records = []
        for record, offsets in zip(english_records, sentences_by_text, strict=True):
            names = [
                name for offset in offsets for name in _extract_names(next(korean_records), offset)
            ]
            records.append(_merge_names(record, names))
        return records


def _find_hangul_sentences(text: str) -> dict[int, str]:
    """Return the sentences of `text` that contain Hangul, by start offset."""
    if not is_written_in(text, ["ko"]):
        return {}
    sentences = {start: text[start:end] for start, end in pairwise(find_sentence_boundaries(text))}
    return {
        start: sentence for start, sentence in sentences.items() if is_written_in(sentence, ["ko"])
    }


def _extract_names(sentence: TaggedText, offset: int) -> list[Span]:
    """Return the Hangul names in `sentence`, shifted by `offset`."""
    return [
        replace(span, start=offset + span.start, end=offset + span.end)
        for span in sentence.spans
        if span.label in _NAME_TYPES and is_written_in(sentence.text[span.start : span.end], ["ko"])
    ]


def _merge_names(record: TaggedText, names: list[Span]) -> TaggedText:
    """Replace the Hangul-only spans of `record` with `names`. On overlap, keep the longer span.

    A span with score 1, such as a taught name, is always kept.
    """
    certain_spans = [span for span in record.spans if span.score == 1]
    english_spans = [
        span
        for span in record.spans
        if not _HANGUL_ONLY_PATTERN.fullmatch(record.text, span.start, span.end)
    ]
    spans: list[Span] = []
    for span in sorted(names + english_spans, key=lambda span: span.start):
        if not spans or spans[-1].end <= span.start:
            spans.append(span)
        elif span.end - span.start > spans[-1].end - spans[-1].start:
            spans[-1] = span
    return replace(record, spans=merge_spans(certain_spans, spans))
