"""Changes to a stock tagger's vocabulary, in place of the original's character-level inputs."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np
import regex
import tokenizers

from seqdemo.data.normalization import UNIT_PATTERN
from seqdemo.deployment.transformers_export.token_targets import TaggedExample
from seqdemo.tasks.morphemes import encode_morpheme_features

_MIN_CROSSING_PROBABILITY = 0.2  # estimated with the Jeffreys prior
_MIN_REMAINDER_COUNT = 2
_REMAINDER_PATTERN = regex.compile(r"\p{L}+|\S")
_DISABLED_TOKEN_SCORE = -1e3  # a Unigram log probability
_CHARACTER_CLASS_PATTERN = regex.compile(r"(\p{Hangul})|(\p{L})|(\p{N})")


def find_boundary_crossing_tokens(
    backend: tokenizers.Tokenizer, examples: list[TaggedExample]
) -> set[int]:
    """Return the ids of the tokens inside which an entity is likely to end, such as 한국의.

    A candidate is the last character of any entity in `examples`, followed by a particle or symbol
    that often follows an entity. It is omitted if its uses in `examples` seldom cross an end.
    """
    counts = Counter[int]()
    crossing_counts = Counter[int]()
    remainder_counts = Counter[str]()
    last_characters = set()
    for example in examples:
        encoding = example.encoding
        counts.update(encoding.tokens.ids.tolist())
        for span in example.spans:
            last_characters.add(example.text[span.end - 1])
            if remainder := _REMAINDER_PATTERN.match(example.text, span.end):
                remainder_counts[remainder[0]] += 1
            index = encoding.get_slice(span.start, span.end).stop
            if index < len(encoding.indexes) and not encoding.is_token_start[index]:
                token_index = encoding.token_indexes[index]
                token_id = int(encoding.tokens.ids[token_index])
                crossing_counts[token_id] += 1
    remainders = {text for text, count in remainder_counts.items() if count >= _MIN_REMAINDER_COUNT}

    def is_candidate(token: str) -> bool:
        return token.endswith(suffixes) and any(
            token[unit.end() - 1] in last_characters and token[unit.end() :] in remainders
            for unit in UNIT_PATTERN.finditer(token)
        )

    suffixes = tuple(remainders)
    tokens = backend.decode_batch([[token_id] for token_id in range(backend.get_vocab_size())])
    return {
        token_id
        for token_id, token in enumerate(tokens)
        if (token_id in crossing_counts or is_candidate(token))
        and (crossing_counts[token_id] + 0.5) / (counts[token_id] + 1) >= _MIN_CROSSING_PROBABILITY
    }


def disable_tokens(definition: dict[str, Any], token_ids: set[int]) -> None:
    """Edit the `tokenizer.json` `definition`, so that it splits the tokens `token_ids` further."""
    model = definition["model"]
    token_ids = token_ids - {token["id"] for token in definition["added_tokens"]}
    if model["type"] == "Unigram":
        for token_id in token_ids:
            model["vocab"][token_id][1] = _DISABLED_TOKEN_SCORE
        return
    tokens = {token for token, token_id in model["vocab"].items() if token_id in token_ids}
    if model["type"] == "BPE":
        model["merges"] = [pair for pair in model["merges"] if "".join(pair) not in tokens]
    elif model["type"] == "WordPiece":
        for token in tokens - {model["unk_token"]}:
            model["vocab"][f"[disabled {token}]"] = model["vocab"].pop(token)


def add_morpheme_embeddings(
    table: np.ndarray, tokenizer: Any, feature_table: np.ndarray, examples: list[TaggedExample]
) -> None:
    """Add to each row of `table`, in place, the mean embedding of that token's morpheme features.

    A token that `examples` lack gets the mean over the tokens with its
    word-boundary marker and character class.
    """
    features_by_token = defaultdict[int, list[np.ndarray]](list)
    for example in examples:
        encoding = example.encoding
        features = encode_morpheme_features(encoding.normalized_text, encoding.analysis)
        tokens = tokenizer.backend_tokenizer.encode(
            encoding.normalized_text, add_special_tokens=False
        )
        next_starts = [start for start, _ in tokens.offsets[1:]] + [len(encoding.normalized_text)]
        for token_id, (start, end), next_start in zip(
            tokens.ids, tokens.offsets, next_starts, strict=True
        ):
            # A standalone word-start marker has no character, and so has the features 0.
            start += encoding.normalized_text.startswith(" ", start)
            has_characters = start < min(end, next_start)
            ids = [features[0, start], features[1, end - 1]] if has_characters else [0, 0]
            features_by_token[token_id].append(feature_table[ids].sum(0))
    means = {token_id: np.mean(rows, 0) for token_id, rows in features_by_token.items()}
    means |= dict.fromkeys(tokenizer.all_special_ids, 2 * feature_table[0])

    ids_by_kind = defaultdict[tuple[bool, int | None], list[int]](list)
    for token, token_id in tokenizer.get_vocab().items():
        match = _CHARACTER_CLASS_PATTERN.search(token)
        character_class = match.lastindex if match else None
        ids_by_kind[token.startswith(("▁", "##")), character_class].append(token_id)
    for token_ids in ids_by_kind.values():
        known_means = [means[token_id] for token_id in token_ids if token_id in means]
        kind_mean = np.mean(known_means or list(means.values()), 0)
        for token_id in token_ids:
            table[token_id] += means.get(token_id, kind_mean)
