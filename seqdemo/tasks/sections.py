"""Sequential sentence classification: each sentence is labeled in its document's context."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import regex

from seqdemo.data.language import find_sentence_boundaries
from seqdemo.data.line_wrapping import FILLER, strip_offsets, unwrap_lines
from seqdemo.data.normalization import has_words
from seqdemo.data.records import Span, TaggedText
from seqdemo.models.architecture import POSITION_BUCKETS
from seqdemo.models.tokenization import Features, Tokenizer, split_into_windows
from seqdemo.progress import ProgressCallback, create_progress_counter, ignore_progress
from seqdemo.tasks.base import Predictor, log_softmax, run_windows
from seqdemo.tasks.classification import tokenize_texts

_LOWERCASE_PATTERN = regex.compile(rf"{FILLER}*\p{{Ll}}")

type _Segment = tuple[int, np.ndarray]  # a sentence's index, and all or part of its token ids


def split_sentences(text: str) -> list[tuple[int, int]]:
    """Return the offsets of the sentences that contain words, without surrounding whitespace.

    In a text with uppercase letters, a period or line break before a lowercase letter is ignored.
    """
    text = unwrap_lines(text)
    is_cased = text != text.lower()
    boundaries = [
        offset
        for offset in find_sentence_boundaries(text)
        if not (offset and is_cased and _LOWERCASE_PATTERN.match(text, offset))
    ]
    return [
        strip_offsets(text, start, end)
        for start, end in pairwise(boundaries)
        if has_words(text[start:end])
    ]


@dataclass(frozen=True)
class EncodedDocument:
    """A document whose sentences are packed into windows.

    Attributes:
        sentences: The (start, end) offsets of each sentence.
        windows: The features of each window. `seqdemo.tasks` documents their keys.
        sentence_indexes: The sentence of each output row. A sentence that is longer than a window
            has several rows.
    """

    sentences: list[tuple[int, int]]
    windows: list[Features]
    sentence_indexes: list[int]

    @classmethod
    def from_text(cls, text: str, tokenizer: Tokenizer, max_tokens: int) -> Self:
        """Split `text` into sentences, and pack them in order into windows of `max_tokens`."""
        text = unwrap_lines(text)
        sentences = split_sentences(text)
        sentence_texts = (text[start:end] for start, end in sentences)
        segments_by_window: list[list[_Segment]] = []
        remaining_tokens = 0
        for sentence_index, sentence_ids in enumerate(tokenize_texts(sentence_texts, tokenizer)):
            for ids in split_into_windows(sentence_ids, max_tokens):
                if not segments_by_window or len(ids) > remaining_tokens:
                    segments_by_window.append([])
                    remaining_tokens = max_tokens
                segments_by_window[-1].append((sentence_index, ids))
                remaining_tokens -= len(ids)
        windows = [
            _build_window(segments, len(sentences), tokenizer) for segments in segments_by_window
        ]
        sentence_indexes = [index for segments in segments_by_window for index, _ in segments]
        return cls(sentences, windows, sentence_indexes)


def _build_window(segments: list[_Segment], sentence_count: int, tokenizer: Tokenizer) -> Features:
    sentence_indexes, ids_by_segment = zip(*segments, strict=True)
    features = tokenizer.build_inputs(np.concatenate(ids_by_segment))
    segment_numbers = np.arange(1, len(segments) + 1)
    token_segments = segment_numbers.repeat([len(ids) for ids in ids_by_segment])
    suffix_length = len(features["ids"]) - len(token_segments) - tokenizer.prefix_length
    token_segments = np.pad(token_segments, (tokenizer.prefix_length, suffix_length))
    # Bucket 0 is for special tokens.
    last_index = max(1, sentence_count - 1)
    position_buckets = np.array(sentence_indexes) * (POSITION_BUCKETS - 2) // last_index + 1
    return features | {
        "member": token_segments,
        "marks": np.append(0, position_buckets)[token_segments],
        "piece": segment_numbers,
        "place": position_buckets,
    }


class SectionTagger(Predictor[str, TaggedText]):
    """Labels each sentence of a document with its section."""

    accepts_both_languages = False

    def predict(
        self, inputs: list[str], progress: ProgressCallback = ignore_progress
    ) -> list[TaggedText]:
        """Return a record for each document, with one span per sentence."""
        records = [TaggedText(text, []) for text in inputs]
        accepted = [record for record in records if self.accepts_text(record.text)]
        if not accepted:
            return records
        component = self.components["main"].load(progress)
        advance_progress = create_progress_counter(progress, len(accepted))
        tokenizer = component.tokenizer
        items = (
            (record, EncodedDocument.from_text(record.text, tokenizer, component.max_tokens))
            for record in accepted
        )
        for (record, document), outputs in run_windows(
            component,
            items,
            lambda item: item[1].windows,
            lambda item, fraction: advance_progress(fraction),
        ):
            record.spans.extend(self._decode_spans(document, np.concatenate(outputs)))
        return records

    def _decode_spans(self, document: EncodedDocument, logits: np.ndarray) -> list[Span]:
        labels = self.components["main"].config.outputs
        _, first_rows, row_counts = np.unique(
            document.sentence_indexes, return_index=True, return_counts=True
        )
        log_probabilities = log_softmax(np.add.reduceat(logits, first_rows) / row_counts[:, None])
        return [
            Span(start, end, labels[row.argmax()], round(float(np.exp(row.max())), 4))
            for (start, end), row in zip(document.sentences, log_probabilities, strict=True)
        ]
