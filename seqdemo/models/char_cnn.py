"""The character CNN classifier: convolution stacks, max pooling per sentence, and a BiLSTM."""

import unicodedata
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import regex
import torch
from torch import Tensor
from torch.nn import functional

from seqdemo.data.normalization import get_code_points
from seqdemo.models.architecture import WeightShapes, get_bilstm_shapes
from seqdemo.models.card import Weights
from seqdemo.models.engines.torch_ops import TensorBatch, bilstm
from seqdemo.models.tokenization import Features, TokenizedText, Tokenizer

_BUCKET_COUNT = 2048  # no two ASCII characters or jamo hash to the same bucket
_EMBEDDING_SIZE = 32
_KERNEL_SIZES = ((3, 3), (5, 3), (7, 3))  # by stack, then by depth
_CHANNEL_COUNT = 128
_LSTM_HIDDEN_SIZE = 128
_DROPOUT_RATE = 0.1
# Stored weights depend on this segmentation, so it does not follow `find_sentence_boundaries`.
_SENTENCE_END_PATTERN = regex.compile(
    r"""(?<!\b\p{Lu}\p{Ll}?)[.!?…。]["'’”)]*\s+|(?<=\p{Hangul})[.!?](?=\p{Lu})|[\n\u2029]\s*"""
)


def get_char_cnn_shapes(output_count: int) -> WeightShapes:
    """Return the shapes of the network's matrices. Each `.weight` also has a `.bias`."""
    shapes = {"head.characters": (_BUCKET_COUNT, _EMBEDDING_SIZE)}
    for stack_index, kernel_sizes in enumerate(_KERNEL_SIZES):
        for depth, kernel_size in enumerate(kernel_sizes):
            window_size = kernel_size * (_CHANNEL_COUNT if depth else _EMBEDDING_SIZE)
            shapes[f"head.stack{stack_index}.{depth}.weight"] = (_CHANNEL_COUNT, window_size)
    sentence_size = len(_KERNEL_SIZES) * _CHANNEL_COUNT
    shapes |= get_bilstm_shapes("head.bilstm", sentence_size, _LSTM_HIDDEN_SIZE)
    shapes["head.out.weight"] = (output_count, 2 * _LSTM_HIDDEN_SIZE)
    return shapes


class CharacterTokenizer(Tokenizer):
    """Hashes lowercased characters, with Hangul decomposed into jamo. Id 0 starts each sentence."""

    max_window_tokens = 4000

    def tokenize(self, text: str) -> TokenizedText:
        ends = (match.end() for match in _SENTENCE_END_PATTERN.finditer(text))
        sentences = (text[start:end].strip() for start, end in pairwise([0, *ends, len(text)]))
        delimited_text = "".join(f"\0{sentence}" for sentence in sentences if sentence) or "\0"
        code_points = get_code_points(unicodedata.normalize("NFD", delimited_text.lower()))
        ids = np.where(code_points, code_points % (_BUCKET_COUNT - 1) + 1, 0)
        return TokenizedText(ids, np.zeros_like(ids), np.full_like(ids, len(text)))

    def build_inputs(self, *sequences: np.ndarray) -> Features:
        ids = sequences[0]
        sentence_indexes = np.concatenate([[0], (ids[1:] == 0).cumsum()])
        sentence_mask = np.ones(sentence_indexes[-1] + 1, bool)
        return {"ids": ids, "sentence": sentence_indexes, "present": sentence_mask}


@dataclass
class CharCnn:
    """The network. Calling it with a batch returns the logits.

    Attributes:
        dtype: The precision of the convolutions.
        fixed_weights: Always empty, as every weight is trained. Mirrors `TorchNetwork`.
    """

    trainable_weights: dict[str, Tensor]
    device: str
    dtype: torch.dtype = torch.float32
    fixed_weights: Weights = field(default_factory=dict)

    def __call__(self, batch: TensorBatch) -> Tensor:
        weights = self.trainable_weights
        sentence_mask = batch["present"]
        features = self._compute_character_features(batch)
        if sentence_mask.shape[1] == 1:  # true of most headlines, and several times as fast
            sentences = features.max(1, keepdim=True).values
        else:
            sentence_indexes = batch["sentence"][..., None].expand_as(features)
            sentences = features.new_zeros(*sentence_mask.shape, features.shape[-1])
            sentences = sentences.scatter_reduce(1, sentence_indexes, features, "amax")
        sentences = functional.dropout(sentences.float(), _DROPOUT_RATE, torch.is_grad_enabled())
        lstm_states = bilstm(weights.__getitem__, "head.bilstm", sentences, sentence_mask)
        lstm_states = lstm_states * sentence_mask[..., None]
        pooled = lstm_states.sum(1) / sentence_mask.sum(1, keepdim=True)
        return functional.linear(pooled, weights["head.out.weight"], weights["head.out.bias"])

    def _compute_character_features(self, batch: TensorBatch) -> Tensor:
        mask = batch["mask"][..., None]
        # The table is initialized at the scale of a weight matrix, so rescale it to that of a
        # hidden state.
        table = self.trainable_weights["head.characters"]
        embeddings = functional.embedding(batch["ids"], table) * _EMBEDDING_SIZE**0.5
        stack_outputs = []
        for stack_index, kernel_sizes in enumerate(_KERNEL_SIZES):
            x = embeddings.to(self.dtype) * mask
            for depth, kernel_size in enumerate(kernel_sizes):
                name = f"head.stack{stack_index}.{depth}"
                x = self._apply_convolution(name, x, kernel_size).relu() * mask
            stack_outputs.append(x)
        return torch.cat(stack_outputs, -1)

    def _apply_convolution(self, name: str, x: Tensor, kernel_size: int) -> Tensor:
        """Convolve by one matrix product. `conv1d` is slower: it plans anew for each length."""
        length = x.shape[1]
        padded = functional.pad(x, (0, 0, kernel_size // 2, kernel_size // 2))
        shifted = [padded[:, offset : offset + length] for offset in range(kernel_size)]
        weight = self.trainable_weights[f"{name}.weight"].to(x.dtype)
        bias = self.trainable_weights[f"{name}.bias"].to(x.dtype)
        return functional.linear(torch.cat(shifted, -1), weight, bias)
