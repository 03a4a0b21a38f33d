"""Morphemes as input features of a tagger, and as Sejong tags of its words."""

from bisect import bisect_left, bisect_right

import numpy as np

from seqdemo.data.morphology import MorphemeAnalysis
from seqdemo.models.architecture import MORPHEME_FEATURE_COUNT

Morphemes = tuple[tuple[str, str], ...]  # (form, Sejong tag)

FOREIGN_WORD_TAG = "SL"

# Stored models index tags in this order. The suffix "?" marks an out-of-vocabulary word.
MORPHEME_TAGS = """NNG NNP NNB NR NP VV VA VX VCP VCN MM MAG MAJ IC JKS JKC JKG JKO JKB JKV JKQ JX
JC EP EF EC ETN ETM XPN XSN XSV XSA XSM XR SF SP SSO SSC SE SO SW SL SH SN NNG? NNP?""".split()
# Ids are even, as the low bit flags a morpheme boundary. Id 0 is for any other tag.
_FEATURE_IDS = {tag: 2 * number for number, tag in enumerate(MORPHEME_TAGS, 1)}

# The Kiwi tags that refine or extend the Sejong set.
_KIWI_TO_SEJONG = (
    {"SSO": "SS", "SSC": "SS", "SB": "SN", "XSM": "XSA", "UN": "NA", "Z_CODA": "NA"}
    | {"W_SERIAL": "SN", "W_EMOJI": "SW", "Z_SIOT": "NA"}
    | dict.fromkeys(["W_URL", "W_EMAIL", "W_HASHTAG", "W_MENTION"], FOREIGN_WORD_TAG)
)
# Kiwi writes a single-consonant ending as a final jamo, which fonts render poorly in isolation.
_FINAL_TO_COMPATIBILITY_JAMO = str.maketrans("ᆫᆯᆷᆸᆺᆻᆼ", "ㄴㄹㅁㅂㅅㅆㅇ")


def encode_morpheme_features(text: str, analysis: MorphemeAnalysis) -> np.ndarray:
    """Return feature ids of shape (2, len(text)), as a syllable can contain several morphemes.

    Row 0 has the tag of each character's first morpheme, plus 1 if the morpheme starts there.
    Row 1 has the tag of its last morpheme, plus 1 if it ends there, in the upper half of the ids.
    """
    first_ids = [0] * len(text)
    last_ids = [0] * len(text)
    morphemes = [
        (start, end, _FEATURE_IDS.get(tag, 0)) for start, end, _, tag in analysis if start < end
    ]
    for start, end, feature_id in reversed(morphemes):
        first_ids[start:end] = [feature_id + 1] + [feature_id] * (end - start - 1)
    for start, end, feature_id in morphemes:
        last_id = feature_id + MORPHEME_FEATURE_COUNT // 2
        last_ids[start:end] = [last_id] * (end - start - 1) + [last_id + 1]
    return np.array([first_ids, last_ids], np.int64)


def group_morphemes_by_word(
    text: str, analysis: MorphemeAnalysis, word_starts: list[int], word_ends: list[int]
) -> list[Morphemes]:
    """Distribute the `analysis` of `text` over its words. A word without any is tagged "NA"."""
    words: list[list[tuple[str, str]]] = [[] for _ in word_starts]
    for start, end, form, flagged_tag in analysis:
        kiwi_tag = flagged_tag.rstrip("?")
        tag = _KIWI_TO_SEJONG.get(kiwi_tag, kiwi_tag)
        first_index = bisect_right(word_starts, start, 1) - 1
        last_index = bisect_left(word_starts, end, first_index + 1) - 1
        if first_index == last_index:
            words[first_index].append((form.translate(_FINAL_TO_COMPATIBILITY_JAMO), tag))
            continue
        # The tagger split this morpheme into several words.
        for index in range(first_index, last_index + 1):
            overlap = text[max(start, word_starts[index]) : min(end, word_ends[index])]
            words[index].append((overlap, tag))
    return [
        tuple(morphemes) or ((text[start:end], "NA"),)
        for morphemes, start, end in zip(words, word_starts, word_ends, strict=True)
    ]
