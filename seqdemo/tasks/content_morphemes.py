"""Korean words and their UPOS tags, derived from morphemes as school grammar does.

The GSD treebank tags a word by its syntactic function, so 한강에서 is an adverb there. Here a word
takes the tag of its content morpheme, and 한강에서 is a proper noun.
"""

from itertools import pairwise

from seqdemo.data.morphology import MorphemeAnalysis
from seqdemo.tasks.morphemes import FOREIGN_WORD_TAG, Morphemes

# The Sejong tags of each UPOS tag, by decreasing precedence within a word's stem.
_SEJONG_TAGS_BY_UPOS = {
    "PROPN": ("NNP",),
    "NOUN": ("NNG", "SH"),
    "PRON": ("NP",),
    "VERB": ("VV",),
    "ADJ": ("VA", "VCN"),
    "AUX": ("VX",),
}
# The same for a stem without any of the above.
_MINOR_SEJONG_TAGS_BY_UPOS = {
    "NOUN": ("NNB", "XR"),
    "NUM": ("NR", "SN"),
    "ADV": ("MAG",),
    "CCONJ": ("MAJ",),
    "DET": ("MM",),
    "INTJ": ("IC",),
    "PART": ("XPN", "XSN"),
    "SYM": ("SW",),
    "PUNCT": ("SF", "SP", "SS", "SE", "SO"),
}
_UPOS_BY_DERIVATIONAL_SUFFIX = {"XSV": "VERB", "XSA": "ADJ"}
_ADVERB_SUFFIX = ("히", "XSA")  # Kiwi's XSM, which the Sejong set lacks
_BOUND_TAG_PREFIXES = ("J", "E", "VCP")  # particles, endings and the copula
_FREE_TAG_PREFIXES = ("NN", "NP", "NR", "VV", "VA", "VX", "VCN", "M", "IC", "XPN", "XR", "SL", "SN")
_MAX_COMPOUND_CHARACTERS = 5  # a longer string without spaces may hold several words


def get_content_tag(morphemes: Morphemes) -> str:
    """Return the UPOS tag of the word that consists of `morphemes`."""
    tags = [tag for _, tag in morphemes]
    bound_indexes = (index for index, tag in enumerate(tags) if tag.startswith(_BOUND_TAG_PREFIXES))
    stem = morphemes[: next(bound_indexes, len(tags))]
    if not stem:
        return "ADP" if tags[0].startswith("J") else "AUX" if "VCP" in tags else "PART"
    if _ADVERB_SUFFIX in stem:
        return "ADV"
    stem_tags = tags[: len(stem)]
    if upos := _UPOS_BY_DERIVATIONAL_SUFFIX.get(stem_tags[-1]):
        return upos
    # In a compound predicate such as 힘들다, the verb is the head.
    head_tags = stem_tags[-1:] if stem_tags[-1].startswith("V") else stem_tags
    if upos := _find_upos(head_tags, _SEJONG_TAGS_BY_UPOS):
        return upos
    if foreign_forms := [form for form, tag in stem if tag == FOREIGN_WORD_TAG]:
        is_name = not foreign_forms[0].islower() and stem_tags[0] != "SN"  # 5GB is not a name
        return "PROPN" if is_name else "NOUN"
    return _find_upos(stem_tags, _MINOR_SEJONG_TAGS_BY_UPOS) or "X"


def _find_upos(tags: list[str], tags_by_upos: dict[str, tuple[str, ...]]) -> str | None:
    matches = (upos for upos, members in tags_by_upos.items() if not set(members).isdisjoint(tags))
    return next(matches, None)


def find_unspaced_word_starts(text: str, analysis: MorphemeAnalysis) -> list[int]:
    """Return the offsets in `text` at which a word starts although no space precedes it."""
    offsets = []
    for (_, previous_end, _, previous_tag), (start, _, _, tag) in pairwise(analysis):
        if previous_end != start or not tag.startswith(_FREE_TAG_PREFIXES):
            continue
        if previous_tag.startswith("J") or (
            _ends_word(previous_tag, tag) and _is_in_long_string(text, start)
        ):
            offsets.append(start)
    return offsets


def _ends_word(previous_tag: str, tag: str) -> bool:
    if previous_tag == "EC" and tag == "VX":
        return False  # an auxiliary may be written without a space, as in 먹어보았다
    if previous_tag.startswith(("N", "XSN")):
        return tag.startswith(("V", "M", "NP")) or (previous_tag == "NP" and tag != "NNB")
    return previous_tag.startswith(("E", "M", "IC"))


def _is_in_long_string(text: str, offset: int) -> bool:
    """Return whether more than `_MAX_COMPOUND_CHARACTERS` letters adjoin `offset`."""
    length = _MAX_COMPOUND_CHARACTERS + 1
    starts = range(max(0, offset - length + 1), min(offset, len(text) - length + 1))
    return any(text[start : start + length].isalpha() for start in starts)
