"""Korean morphological analysis with Kiwi."""

import os
import threading
from functools import cache
from typing import TYPE_CHECKING

import regex

from seqdemo.data.normalization import normalize_text
from seqdemo.environment import get_core_count

if TYPE_CHECKING:
    from kiwipiepy import Kiwi

MorphemeAnalysis = list[tuple[int, int, str, str]]  # (start, end, form, Kiwi tag)

# Particles, endings, suffixes, the copula and closing punctuation never start a word.
_BOUND_TAG_PREFIXES = ("J", "E", "XS", "VCP", "SF", "SP", "SSC")
_BREAK_CONTEXT_CHARACTERS = 12  # analyzed on each side of a line break
# About 1,000 characters at most, split after a sentence if possible, or else after a space.
_CHUNK_PATTERN = regex.compile(r"(?s).{1,1000}(?:$|(?<=[.!?] ))|.{1,1000} |.{1,1000}")
# Not held during analysis, since a ZeroGPU fork would inherit it locked.
_load_lock = threading.Lock()


@cache
def _load_kiwi() -> tuple["Kiwi", int]:
    """Return Kiwi and the id of the process that owns its worker threads. A fork has none."""
    from kiwipiepy import Kiwi

    return Kiwi(num_workers=get_core_count(), load_multi_dict=False), os.getpid()


def analyze_morphemes(texts: list[str]) -> list[MorphemeAnalysis]:
    """Return the morphemes of each text. Long texts are chunked, to keep the time linear."""
    with _load_lock:
        kiwi, owner_pid = _load_kiwi()
    matches = [
        (text_index, match)
        for text_index, text in enumerate(texts)
        for match in _CHUNK_PATTERN.finditer(text)
    ]
    chunks = [match.group() for _, match in matches]
    use_threads = len(chunks) > 1 and owner_pid == os.getpid()
    tokens_by_chunk = kiwi.tokenize(chunks) if use_threads else map(kiwi.tokenize, chunks)
    analyses: list[MorphemeAnalysis] = [[] for _ in texts]
    for (text_index, match), tokens in zip(matches, tokens_by_chunk, strict=True):
        offset = match.start()
        analyses[text_index] += [
            (
                offset + token.start,
                offset + token.end,
                token.form,
                token.tag.partition("-")[0] + ("?" if token.oov else ""),
            )
            for token in tokens
        ]
    return analyses


def find_breaks_inside_words(line_pairs: list[tuple[str, str]]) -> list[bool]:
    """Return whether each (line, next line) pair of Korean text is split inside a word."""
    contexts = [
        (
            normalize_text(line).text[-_BREAK_CONTEXT_CHARACTERS:],
            normalize_text(next_line).text[:_BREAK_CONTEXT_CHARACTERS],
        )
        for line, next_line in line_pairs
    ]
    analyses = analyze_morphemes([left + right for left, right in contexts])
    return [
        _is_inside_word(analysis, len(left))
        for (left, _), analysis in zip(contexts, analyses, strict=True)
    ]


def _is_inside_word(analysis: MorphemeAnalysis, offset: int) -> bool:
    previous_tag = ""
    for start, end, form, tag in analysis:
        if start >= offset:
            is_counter = previous_tag == "SN" and tag in ("NNB", "NR", "SW")  # 3월, 5만, 7%
            return is_counter or previous_tag == "SSO" or tag.startswith(_BOUND_TAG_PREFIXES)
        if end > offset:
            return " " not in form
        previous_tag = tag
    return False
