"""The operators from which `architecture.py` builds the network. Each engine implements them."""

from typing import Protocol

from seqdemo.models.encoder import Encoder


class Ops[T](Protocol):
    """Operators on arrays of shape (batch, length, hidden). `name` is the prefix of the weights."""

    @property
    def encoder(self) -> Encoder: ...

    def has_weight(self, name: str) -> bool:
        """Return whether the component's own weights include the tensor `name`."""

    def get_input(self, name: str) -> T:
        """Return the input feature `name`."""

    def embed_tokens(self) -> T:
        """Return the pretrained embeddings of the token ids."""

    def embedding(self, name: str, indexes: T) -> T:
        """Return the rows of the table `name` at `indexes`."""

    def add_layer_norm(self, name: str, x: T, residual: T) -> T:
        """Apply layer normalization to `x + residual`."""

    def attention(self, qkv: T) -> T:
        """Apply multi-head self-attention to concatenated queries, keys and values."""

    def disentangled_attention(self, name: str, qkv: T) -> T:
        """Apply DeBERTa's attention (He et al. 2021).

        The projection `name` also gives each relative position a query and a key, which add
        content-to-position and position-to-content terms to the scores.
        """

    def biased_attention(self, qkv: T) -> T:
        """Apply attention with MPNet's bias for each head and relative position."""

    def compute_transformers_states(self, feature_embeddings: T | None) -> list[T]:
        """Return the input and each layer's output of an encoder outside the BERT family."""

    def mean_pool(self, x: T) -> T:
        """Return the mean over the tokens, excluding padding."""

    def max_pool(self, x: T) -> T:
        """Return the maximum over the tokens, excluding padding."""

    def group_mean_pool(self, x: T, token_group_ids: T, group_ids: T) -> T:
        """Return, for each of `group_ids`, the mean over the tokens of that group."""

    def bilstm(self, name: str, x: T, mask_name: str) -> T:
        """Apply a bidirectional LSTM. The input feature `mask_name` is 0 at padding."""

    def concat_neighbors(self, x: T, distance: int) -> T:
        """Concatenate the vectors at offsets `-distance`, 0 and `distance` from each token.

        A vector outside the sequence, or at padding, is zero.
        """

    def select_first_token(self, x: T) -> T:
        """Return the state of the classification token."""

    def linear(self, name: str, x: T) -> T: ...
    def add(self, x: T, y: T) -> T: ...
    def gelu(self, x: T) -> T: ...
    def relu(self, x: T) -> T: ...
    def tanh(self, x: T) -> T: ...
    def gather(self, x: T, indexes: T) -> T: ...
    def concat(self, *arrays: T) -> T: ...
    def dropout(self, x: T) -> T: ...
