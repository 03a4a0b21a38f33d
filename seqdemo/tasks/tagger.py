"""The base class of token-level taggers, which computes character logits for each paragraph."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from seqdemo.data.chunking import chunk_by_length, map_with_prefetch
from seqdemo.data.line_wrapping import unwrap_lines
from seqdemo.data.normalization import find_paragraphs
from seqdemo.data.records import Span, TaggedText
from seqdemo.models.tokenization import Tokenizer
from seqdemo.progress import ProgressCallback, create_progress_counter, ignore_progress
from seqdemo.tasks.base import Predictor, run_windows
from seqdemo.tasks.characters import CharacterEncoding

_MAX_PARAGRAPHS_PER_BATCH = 512

DecodedParagraph = tuple[list[Span], list[tuple[int, int]]]  # spans and sentence offsets


@dataclass(frozen=True, slots=True)
class Paragraph:
    """An encoded paragraph, which starts at `offset` in the input at `text_index`."""

    text_index: int
    offset: int
    encoding: CharacterEncoding

    def get_offsets(
        self, start_indexes: np.ndarray, end_indexes: np.ndarray
    ) -> list[tuple[int, int]]:
        """Convert character ranges of the paragraph to offsets in the whole text."""
        return self.encoding.get_offsets(start_indexes, end_indexes, self.offset)


@dataclass(frozen=True, slots=True)
class ParagraphBatch:
    """Paragraphs in one `encoding`. Normalization may leave some, but not all, without characters.

    Attributes:
        text_indexes: For each paragraph, the index of the input that it is part of.
        offsets: For each paragraph, its start offset in that input.
        encoding: Has one text for each paragraph.
    """

    text_indexes: tuple[int, ...]
    offsets: tuple[int, ...]
    encoding: CharacterEncoding

    def split_paragraphs(self) -> Iterator[tuple[int, Paragraph]]:
        """Yield the index and the separate encoding of each paragraph that has characters."""
        for index, text_index in enumerate(self.text_indexes):
            encoding = self.encoding.select_text(index)
            if len(encoding.indexes):
                yield index, Paragraph(text_index, self.offsets[index], encoding)


class Tagger(Predictor[str, TaggedText]):
    """A predictor of spans from character logits.

    Attributes:
        predicts_sentences: Whether its records have sentence boundaries.
    """

    predicts_sentences = False

    @abstractmethod
    def decode(self, batch: ParagraphBatch, logits: np.ndarray) -> list[DecodedParagraph]:
        """Return the spans and sentence offsets of each paragraph of `batch`.

        `logits` has the shape (characters, outputs), and may be overwritten.
        """

    def predict(
        self, inputs: list[str], progress: ProgressCallback = ignore_progress
    ) -> list[TaggedText]:
        """Return a record for each text. Paragraphs are tagged independently."""
        records = [TaggedText(text, [], [] if self.predicts_sentences else None) for text in inputs]
        if not any(map(self.accepts_text, inputs)):
            return records
        component = self.components["main"].load(progress)
        advance_progress = create_progress_counter(progress, sum(map(len, inputs)))

        def report_window(batch: ParagraphBatch, fraction: float) -> None:
            advance_progress(fraction * len(batch.encoding.normalized_text))

        for batch, outputs in run_windows(
            component,
            self.encode_batches(inputs, component.tokenizer),
            lambda batch: batch.encoding.build_windows(component.tokenizer, component.max_tokens),
            report_window,
        ):
            paragraphs = self.decode(batch, np.concatenate(outputs))
            for text_index, (spans, sentences) in zip(batch.text_indexes, paragraphs, strict=True):
                record = records[text_index]
                record.spans.extend(spans)
                if record.sentences is not None:
                    record.sentences.extend(sentences)
        return records

    def encode_batches(self, texts: list[str], tokenizer: Tokenizer) -> Iterator[ParagraphBatch]:
        """Yield the paragraphs of the accepted `texts`, in batches of bounded size.

        Later batches are encoded while the caller processes one, as a tokenizer releases the GIL.
        """
        head = self.components["main"].config.head

        def encode_batch(chunk: list[tuple[int, int, str]]) -> ParagraphBatch:
            text_indexes, offsets, paragraphs = zip(*chunk, strict=True)
            encoding = CharacterEncoding.from_texts(list(paragraphs), tokenizer, head)
            return ParagraphBatch(text_indexes, offsets, encoding)

        paragraphs = (
            (text_index, start, text[start:end])
            for text_index, text in enumerate(map(unwrap_lines, texts))
            if self.accepts_text(text)
            for start, end in find_paragraphs(text)
        )
        chunks = chunk_by_length(
            paragraphs, lambda item: len(item[2]), max_items=_MAX_PARAGRAPHS_PER_BATCH
        )
        batches = map_with_prefetch(encode_batch, chunks)
        return (batch for batch in batches if len(batch.encoding.indexes))
