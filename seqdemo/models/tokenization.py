"""Subword tokenizers, and the padding and windowing of their output."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from math import ceil
from typing import NamedTuple, Self

import numpy as np
import tokenizers

from seqdemo.errors import UserError
from seqdemo.models.card import ComponentConfig
from seqdemo.models.hub import MissingFileError, ModelSource, describe_failure

KOBERT_SENTENCEPIECE_FILENAME = "tokenizer_78b3253a26.model"
# An engine batches this many texts by length, and then yields to other requests.
TEXTS_PER_CHUNK = 512

# The network's input arrays for one text, by name, without a batch axis. Texts may share an array,
# so none may be modified.
Features = dict[str, np.ndarray]


@dataclass(frozen=True, slots=True)
class TokenizedText:
    """The token ids of a text, with each token's start and end character offset."""

    ids: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def from_offsets(cls, ids: list[int] | list[list[int]], offsets: list[tuple[int, int]]) -> Self:
        """Build the arrays from lists with one item per token."""
        starts, ends = np.array(offsets, np.int64).reshape(-1, 2).T
        return cls(np.array(ids, np.int64), starts, ends)


class TokenizedBatch(NamedTuple):
    """The concatenated `tokens` of several texts. Each token's offsets are in its own text."""

    tokens: TokenizedText
    token_counts: list[int]

    @classmethod
    def concatenate(cls, texts: list[TokenizedText]) -> Self:
        """Concatenate the tokens of one or more `texts`."""
        # The `ids` of an empty text lack the second axis that a linear tagger's have.
        parts = [text for text in texts if len(text.ids)] or texts
        tokens = TokenizedText(
            np.concatenate([part.ids for part in parts]),
            np.concatenate([part.starts for part in parts]),
            np.concatenate([part.ends for part in parts]),
        )
        return cls(tokens, [len(text.ids) for text in texts])


class Tokenizer(ABC):
    """Converts text to token ids. Immutable after construction, and therefore thread-safe.

    Attributes:
        prefix_length: The number of special tokens before a text.
        max_window_tokens: The maximum number of tokens in one window of a classifier.
    """

    prefix_length = 0
    max_window_tokens = 256

    @abstractmethod
    def tokenize(self, text: str) -> TokenizedText:
        """Tokenize `text`, without special tokens or truncation."""

    def tokenize_batch(self, texts: list[str]) -> TokenizedBatch:
        """Tokenize each of `texts`."""
        return TokenizedBatch.concatenate(list(map(self.tokenize, texts)))

    def encode_batch_ids(self, texts: list[str]) -> list[np.ndarray]:
        """Return only the token ids of each of `texts`."""
        return [self.tokenize(text).ids for text in texts]

    def build_inputs(self, *sequences: np.ndarray) -> Features:
        """Return the network's inputs for the token ids of one text or of a pair."""
        return {"ids": sequences[0]}


class _TemplateSlot(NamedTuple):
    """One item of a template such as `[CLS] A [SEP] B [SEP]`."""

    sequence_index: int | None  # None for a special token
    special_ids: np.ndarray
    segment_id: int


class _Template:
    """The arrangement of special tokens and sequences that `encoding` has."""

    def __init__(self, encoding: tokenizers.Encoding) -> None:
        self.slots: list[_TemplateSlot] = []
        for index, token_id, segment_id in zip(
            encoding.sequence_ids, encoding.ids, encoding.type_ids, strict=True
        ):
            if index is None or not self.slots or self.slots[-1].sequence_index != index:
                self.slots.append(_TemplateSlot(index, np.array([token_id]), segment_id))
        self._segment_ids = tuple(slot.segment_id for slot in self.slots)

    def build_inputs(self, sequences: tuple[np.ndarray, ...]) -> Features:
        """Return the token ids, segment ids and position ids, with `sequences` in their slots."""
        slot_ids = [ids if index is None else sequences[index] for index, ids, _ in self.slots]
        segments, positions = _build_layout(self._segment_ids, *map(len, slot_ids))
        return {"ids": np.concatenate(slot_ids), "segments": segments, "positions": positions}


@lru_cache(maxsize=512)
def _build_layout(segment_ids: tuple[int, ...], *lengths: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each token's segment id and position, for slots with `segment_ids` and `lengths`."""
    return np.array(segment_ids).repeat(lengths), np.arange(sum(lengths))


def _read_encodings(encodings: list[tokenizers.Encoding]) -> TokenizedBatch:
    ids = np.fromiter(chain.from_iterable(encoding.ids for encoding in encodings), np.int64)
    pairs = chain.from_iterable(encoding.offsets for encoding in encodings)
    offsets = np.fromiter(chain.from_iterable(pairs), np.int64)
    return TokenizedBatch(
        TokenizedText(ids, offsets[::2], offsets[1::2]), list(map(len, encodings))
    )


class SubwordTokenizer(Tokenizer):
    """A pretrained encoder's tokenizer. `unknown_ids` holds the id of its unknown token."""

    def __init__(self, backend: tokenizers.Tokenizer) -> None:
        backend.no_truncation()
        backend.no_padding()
        backend.encode_special_tokens = True  # a literal "</s>" in the input is ordinary text
        self._backend = backend
        self._templates = {  # by the number of sequences
            1: _Template(backend.encode("a")),
            2: _Template(backend.encode("a", "a")),
        }
        self.prefix_length = [slot.sequence_index for slot in self._templates[1].slots].index(0)
        self.unknown_ids = {backend.token_to_id(token) for token in ("[UNK]", "<unk>")} - {None}

    def tokenize(self, text: str) -> TokenizedText:
        return _read_encodings([self._backend.encode(text, add_special_tokens=False)]).tokens

    def tokenize_batch(self, texts: list[str]) -> TokenizedBatch:
        """Tokenize on all cores, since tokenization is the bottleneck with a GPU."""
        if len(texts) == 1:  # a thread pool would only add latency
            return _read_encodings([self._backend.encode(texts[0], add_special_tokens=False)])
        return _read_encodings(self._backend.encode_batch(texts, add_special_tokens=False))

    def encode_batch_ids(self, texts: list[str]) -> list[np.ndarray]:
        """Tokenize on all cores without computing offsets, which take much of the time."""
        if len(texts) == 1:
            return super().encode_batch_ids(texts)
        encodings = self._backend.encode_batch_fast(texts, add_special_tokens=False)
        return [np.array(encoding.ids, np.int64) for encoding in encodings]

    def to_json(self) -> str:
        """Return the content of an equivalent `tokenizer.json`."""
        return self._backend.to_str()

    def build_inputs(self, *sequences: np.ndarray) -> Features:
        """Add the special tokens, segment ids and position ids to one sequence or a pair."""
        return self._templates[len(sequences)].build_inputs(sequences)


class KoBertTokenizer(SubwordTokenizer):
    """KoBERT's tokenizer: SentencePiece tokens, with the differently ordered ids of `vocab.txt`."""

    def __init__(self, source: ModelSource) -> None:
        import sentencepiece

        self._processor = sentencepiece.SentencePieceProcessor(
            model_proto=source.fetch_file(KOBERT_SENTENCEPIECE_FILENAME).read_bytes()
        )
        tokens = source.fetch_file("vocab.txt").read_text(encoding="utf-8").split("\n")
        self._vocabulary = {token: index for index, token in enumerate(tokens)}
        backend = tokenizers.Tokenizer(tokenizers.models.WordLevel(self._vocabulary, "[UNK]"))
        backend.post_processor = tokenizers.processors.BertProcessing(
            ("[SEP]", self._vocabulary["[SEP]"]), ("[CLS]", self._vocabulary["[CLS]"])
        )
        super().__init__(backend)

    def tokenize(self, text: str) -> TokenizedText:
        encoding = self._processor.encode(text, return_type="offset_mapping")
        unknown_id = self._vocabulary["[UNK]"]
        ids = [self._vocabulary.get(token, unknown_id) for token in encoding["pieces"]]
        return TokenizedText.from_offsets(ids, encoding["offsets"])

    # The backend only supplies the templates, so its batch methods do not apply.
    tokenize_batch = Tokenizer.tokenize_batch
    encode_batch_ids = Tokenizer.encode_batch_ids


def get_tokenizer_source(component: ComponentConfig) -> ModelSource:
    """Return the source of the tokenizer that `component` shares, or else of its encoder."""
    if component.tokenizer:
        return ModelSource(*component.tokenizer.split("@", 1))
    return ModelSource(component.encoder, component.revision)


@lru_cache(maxsize=6)  # a multilingual tokenizer takes 250 MB
def load_tokenizer(source: ModelSource) -> SubwordTokenizer:
    """Load the tokenizer of `source`, trying each supported file layout.

    A failed download is raised only after all layouts fail, as a later one may be cached.
    """
    download_error: UserError | None = None
    for load_layout in (_load_tokenizer_json, KoBertTokenizer):
        try:
            return load_layout(source)
        except MissingFileError:
            continue
        except UserError as error:
            download_error = download_error or error
    from transformers import AutoTokenizer  # slow to import, and only legacy layouts need it

    try:
        tokenizer = AutoTokenizer.from_pretrained(
            source.name, revision=source.revision, trust_remote_code=False
        )
        # Given only config.json, transformers builds a vocabulary of just the special tokens.
        if download_error is None or len(tokenizer) > len(tokenizer.all_special_ids):
            return SubwordTokenizer(tokenizer.backend_tokenizer)
    except Exception as error:  # the HTTP client's errors share no base class with the Hub's
        if download_error is None:
            raise UserError(
                "models.tokenizer_unavailable", model=source.name, reason=describe_failure(error)
            ) from error
    raise download_error


def _load_tokenizer_json(source: ModelSource) -> SubwordTokenizer:
    backend = source.load_file(
        "tokenizer.json", lambda path: tokenizers.Tokenizer.from_buffer(path.read_bytes())
    )
    return SubwordTokenizer(backend)


def pad_batch(inputs: list[Features]) -> Features:
    """Stack each feature of `inputs` along a new batch axis, right-padded with zeros."""
    return {name: _pad_arrays([features[name] for features in inputs]) for name in inputs[0]}


def _pad_arrays(arrays: list[np.ndarray]) -> np.ndarray:
    lengths = list(map(len, arrays))
    values = np.concatenate(arrays).astype(arrays[0].dtype, copy=False)
    shape = (len(arrays), max(lengths), *values.shape[1:])
    if min(lengths) == shape[1]:
        return values.reshape(shape)
    padded = np.zeros(shape, values.dtype)
    padded[build_padding_mask(lengths)] = values
    return padded


def build_padding_mask(lengths: list[int]) -> np.ndarray:
    """Return a mask with a row for each of `lengths`, which is false at right padding."""
    return np.arange(max(lengths)) < np.array(lengths)[:, None]


def unpad_outputs(outputs: np.ndarray, inputs: list[Features]) -> list[np.ndarray]:
    """Split batched `outputs` by input: a vector each, or a row per character or sentence."""
    if outputs.ndim == 2:
        return list(outputs)
    return [
        output[: len(features["piece"])] for output, features in zip(outputs, inputs, strict=True)
    ]


def split_into_windows(ids: np.ndarray, max_tokens: int) -> list[np.ndarray]:
    """Split `ids` into the fewest near-equal windows of at most `max_tokens`."""
    if len(ids) <= max_tokens:
        return [ids]
    return np.array_split(ids, ceil(len(ids) / max_tokens))
