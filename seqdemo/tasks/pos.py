"""Joint sentence splitting, word segmentation and part-of-speech tagging of raw text."""

from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise, repeat
from typing import NamedTuple

import numpy as np
import regex

from seqdemo.data.markup import find_addresses
from seqdemo.data.morphology import analyze_morphemes
from seqdemo.data.records import Span, TaggedText
from seqdemo.tasks.base import MASKED_LOGIT, log_softmax
from seqdemo.tasks.characters import CharacterEncoding
from seqdemo.tasks.content_morphemes import find_unspaced_word_starts, get_content_tag
from seqdemo.tasks.morphemes import FOREIGN_WORD_TAG, Morphemes, group_morphemes_by_word
from seqdemo.tasks.tagger import DecodedParagraph, Paragraph, ParagraphBatch, Tagger

# An output is named "group:value", and the outputs of a group share one softmax.
BOUNDARY_OUTPUTS = ["starts:nothing", "starts:word", "starts:sentence"]
_NO_BOUNDARY, _WORD_START, _SENTENCE_START = range(len(BOUNDARY_OUTPUTS))
_OUTPUT_GROUP_COUNT = 3  # starts, upos and xpos
_UNKNOWN_TARGET = -1
# Added to the logit of the content morpheme's tag. Among 16 tags it gives a probability of 0.96.
_CONTENT_TAG_PRIOR = 6.0
_ADDRESS_TAGS = frozenset(["NOUN", "PROPN", "SYM", "X"])
_ADDRESS_SUFFIX_TAGS = frozenset(["ADP", "AUX"])  # a particle or the copula
_HANGUL_PATTERN = regex.compile(r"\p{Hangul}")
_WORD_OR_SYMBOL_PATTERN = regex.compile(r"\w+|\S")


class _Words(NamedTuple):
    """The character range of each word, whether it starts a sentence, and which are addresses."""

    starts: np.ndarray
    ends: np.ndarray
    starts_sentence: np.ndarray
    address_indexes: list[int]


def get_output_group(outputs: list[str], group: str) -> tuple[list[int], list[str]]:
    """Return the indexes of the `outputs` in `group`, and their values without the prefix."""
    columns = [index for index, output in enumerate(outputs) if output.startswith(f"{group}:")]
    return columns, [outputs[column].partition(":")[2] for column in columns]


class PosTagger(Tagger):
    """Finds sentences and words, and gives each word a universal and a language-specific tag."""

    predicts_sentences = True

    def accepts_text(self, text: str) -> bool:
        """Return whether `text` is not blank, as numbers and punctuation are tagged too."""
        return bool(text.strip())

    @cached_property
    def _output_groups(self) -> dict[str, tuple[list[int], list[str]]]:
        outputs = self.components["main"].config.outputs
        return {group: get_output_group(outputs, group) for group in ("upos", "xpos")}

    def decode(self, batch: ParagraphBatch, logits: np.ndarray) -> list[DecodedParagraph]:
        """Return the tagged words of each paragraph, and the offsets of its sentences."""
        decoded: list[DecodedParagraph] = [([], []) for _ in batch.text_indexes]
        for index, paragraph in batch.split_paragraphs():
            characters = batch.encoding.get_text_slice(index)
            decoded[index] = self._decode_paragraph(paragraph, logits[characters])
        return decoded

    def _decode_paragraph(self, paragraph: Paragraph, logits: np.ndarray) -> DecodedParagraph:
        encoding = paragraph.encoding
        config = self.components["main"].config
        words = self._segment_words(encoding, logits)
        word_starts, word_ends, starts_sentence, address_indexes = words
        if config.head == "pieces":  # a Hub model tags each word's first token
            word_logits = logits[word_starts]
        else:
            word_logits = np.add.reduceat(logits, word_starts) / (word_ends - word_starts)[:, None]
        is_korean = self.card.languages == ["ko"]
        morphemes_by_word = _analyze_korean_words(encoding, words) if is_korean else []
        if config.tags_by_content_morpheme and is_korean:
            word_logits += self._compute_content_priors(morphemes_by_word)
        for index in address_indexes:
            self._restrict_tags(word_logits[index], _ADDRESS_TAGS)
            # Korean is tagged by whole word, so an address's particle needs its own tag.
            suffix_offset = encoding.indexes[word_ends[index] - 1] + 1
            if is_korean and _HANGUL_PATTERN.match(encoding.normalized_text, suffix_offset):
                self._restrict_tags(word_logits[index + 1], _ADDRESS_SUFFIX_TAGS)

        labels, scores = _decode_tags(word_logits, *self._output_groups["upos"])
        xpos_columns, xpos_tags = self._output_groups["xpos"]
        details: Iterable[tuple[str | None, Morphemes | None]] = repeat((None, None))
        if is_korean:
            details = [("+".join(tag for _, tag in word), word) for word in morphemes_by_word]
        elif xpos_columns:
            details = zip(_decode_tags(word_logits, xpos_columns, xpos_tags)[0], repeat(None))

        offsets = paragraph.get_offsets(word_starts, word_ends)
        spans = [
            Span(start, end, label, score, xpos, morphemes)
            for (start, end), label, score, (xpos, morphemes) in zip(
                offsets, labels, scores, details, strict=False
            )
        ]
        word_ranges = pairwise([*np.flatnonzero(starts_sentence).tolist(), len(offsets)])
        return spans, [(offsets[start][0], offsets[end - 1][1]) for start, end in word_ranges]

    def adjust_logits(self, encoding: CharacterEncoding, logits: np.ndarray) -> np.ndarray:
        """Return the character `logits` with the priors that `decode` adds to them."""
        if not self.components["main"].config.tags_by_content_morpheme:
            return logits
        words = self._segment_words(encoding, logits)
        priors = self._compute_content_priors(_analyze_korean_words(encoding, words))
        return logits + np.repeat(priors, words.ends - words.starts, axis=0)

    def _compute_content_priors(self, morphemes_by_word: list[Morphemes]) -> np.ndarray:
        """Return logits of shape (words, outputs) that favor each word's content tag."""
        content_outputs = [f"upos:{get_content_tag(word)}" for word in morphemes_by_word]
        is_content_output = np.equal.outer(content_outputs, self.components["main"].config.outputs)
        return np.float32(_CONTENT_TAG_PRIOR) * is_content_output

    def _segment_words(self, encoding: CharacterEncoding, logits: np.ndarray) -> _Words:
        config = self.components["main"].config
        if config.head == "pieces":  # a Hub model predicts no boundaries
            boundaries = _match_boundaries(encoding)
        else:
            boundaries = _decode_boundaries(encoding, logits)
        if config.tags_by_content_morpheme:
            offsets = find_unspaced_word_starts(encoding.normalized_text, encoding.analysis)
            boundaries = np.maximum(boundaries, _WORD_START * np.isin(encoding.indexes, offsets))
        addresses = [
            encoding.get_normalized_slice(start, end)
            for start, end in find_addresses(encoding.normalized_text)
        ]
        for characters in addresses:
            _mark_word(boundaries, characters)
        boundaries[encoding.is_continuation] = _NO_BOUNDARY
        boundaries[0] = _SENTENCE_START
        starts = np.flatnonzero(boundaries != _NO_BOUNDARY)
        return _Words(
            starts,
            np.append(starts[1:], len(logits)),
            boundaries[starts] == _SENTENCE_START,
            [int(np.searchsorted(starts, address.start, "right")) - 1 for address in addresses],
        )

    def _restrict_tags(self, logits: np.ndarray, allowed_tags: frozenset[str]) -> None:
        """Mask a word's `logits` of other UPOS tags in place, if the model has an allowed one."""
        columns, tags = self._output_groups["upos"]
        if not allowed_tags.isdisjoint(tags):
            logits[np.compress([tag not in allowed_tags for tag in tags], columns)] = MASKED_LOGIT


def _match_boundaries(encoding: CharacterEncoding) -> np.ndarray:
    """Return each character's boundary output by rule: every word and every symbol starts one."""
    matches = _WORD_OR_SYMBOL_PATTERN.finditer(encoding.normalized_text)
    is_match_start = np.isin(encoding.indexes, [match.start() for match in matches])
    return np.where(is_match_start, _WORD_START, _NO_BOUNDARY)


def _decode_boundaries(encoding: CharacterEncoding, logits: np.ndarray) -> np.ndarray:
    """Return each character's predicted index in `BOUNDARY_OUTPUTS`."""
    probabilities = np.exp(log_softmax(logits[:, : len(BOUNDARY_OUTPUTS)]))
    is_boundary = (probabilities[:, _NO_BOUNDARY] < 0.5) | encoding.after_space
    starts_sentence = probabilities[:, _SENTENCE_START] > probabilities[:, _WORD_START]
    return np.where(is_boundary, _WORD_START + starts_sentence, _NO_BOUNDARY)


def _mark_word(boundaries: np.ndarray, characters: slice) -> None:
    """Update `boundaries` in place, so that the range `characters` is exactly one word."""
    boundaries[characters][1:] = _NO_BOUNDARY
    for index in (characters.start, characters.stop):
        if index < len(boundaries):
            boundaries[index] = max(boundaries[index], _WORD_START)


def _decode_tags(
    logits: np.ndarray, columns: list[int], tags: list[str]
) -> tuple[list[str], list[float]]:
    """Return each word's most probable tag in one output group, and its probability."""
    log_probabilities = log_softmax(logits[:, columns]).astype(float)
    best_tags = [tags[index] for index in log_probabilities.argmax(1)]
    return best_tags, np.exp(log_probabilities.max(1)).round(4).tolist()


def _analyze_korean_words(encoding: CharacterEncoding, words: _Words) -> list[Morphemes]:
    """Return the morphemes of each word. An address is one morpheme."""
    text = encoding.normalized_text
    analysis = encoding.analysis or analyze_morphemes([text])[0]
    starts = encoding.indexes[words.starts]
    ends = encoding.indexes[words.ends - 1] + 1
    morphemes_by_word = group_morphemes_by_word(text, analysis, starts.tolist(), ends.tolist())
    for index in words.address_indexes:
        morphemes_by_word[index] = ((text[starts[index] : ends[index]], FOREIGN_WORD_TAG),)
    return morphemes_by_word


def build_outputs(records: list[TaggedText]) -> list[str]:
    """Return the boundary, UPOS and XPOS outputs of a tagger that is trained on `records`."""
    spans = [span for record in records for span in record.spans]
    upos_outputs = {f"upos:{span.label}" for span in spans}
    # A Korean XPOS tag joins morpheme tags with "+". Kiwi supplies these, so they need no outputs.
    is_korean = any("+" in span.xpos for span in spans if span.xpos)
    xpos_outputs = set() if is_korean else {f"xpos:{span.xpos}" for span in spans if span.xpos}
    return [*BOUNDARY_OUTPUTS, *sorted(upos_outputs), *sorted(xpos_outputs)]


def get_span_outputs(span: Span) -> tuple[str, str]:
    """Return the names of the UPOS and XPOS outputs for the word `span`."""
    return f"upos:{span.label}", f"xpos:{span.xpos}"


def build_targets(
    record: TaggedText, encoding: CharacterEncoding, output_indexes: dict[str, int]
) -> np.ndarray:
    """Return each character's gold output index in each group, or -1 where it is unknown."""
    targets = np.full((len(encoding.indexes), _OUTPUT_GROUP_COUNT), _UNKNOWN_TARGET)
    sentence_starts = {start for start, _ in record.sentences or []}
    for span in record.spans:
        outputs = (BOUNDARY_OUTPUTS[_NO_BOUNDARY], *get_span_outputs(span))
        boundary = _SENTENCE_START if span.start in sentence_starts else _WORD_START
        span_targets = targets[encoding.get_slice(span.start, span.end)]
        span_targets[:] = [output_indexes.get(output, _UNKNOWN_TARGET) for output in outputs]
        span_targets[:1, 0] = output_indexes[BOUNDARY_OUTPUTS[boundary]]
    return targets
