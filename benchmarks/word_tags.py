"""Decoding of a transformers tagger's outputs, for the baselines."""

from collections.abc import Iterable

import tokenizers

from seqdemo.data.records import Span
from seqdemo.data.tag_schemes import decode_chunks


def decode_word_spans(encoding: tokenizers.Encoding, token_tags: Iterable[str]) -> list[Span]:
    """Return the entities of `encoding`, in which each word has the BIO tag of its first token.

    `token_tags` may continue past the last token, as in a padded batch.
    """
    first_tokens: dict[int, tuple[int, str]] = {}  # the start offset and the tag, by word
    word_ends = {}
    for word_id, (start, end), tag in zip(
        encoding.word_ids, encoding.offsets, token_tags, strict=False
    ):
        if word_id is not None:
            first_tokens.setdefault(word_id, (start, tag))
            word_ends[word_id] = end
    starts = [start for start, _ in first_tokens.values()]
    ends = list(word_ends.values())
    return [
        Span(starts[start_index], ends[end_index - 1], label)
        for start_index, end_index, label in decode_chunks(tag for _, tag in first_tokens.values())
    ]
