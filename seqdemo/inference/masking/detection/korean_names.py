"""Names in Hangul: the model's without particles and honorifics, and those that a cue marks."""

from collections.abc import Iterator

import regex

from seqdemo.data.morphology import analyze_morphemes
from seqdemo.data.records import Span
from seqdemo.inference.masking.lexicon import build_alternation, get_words
from seqdemo.inference.masking.name_forms import KOREAN_HONORIFIC, KOREAN_PARTICLES, KOREAN_TITLE

_NON_NAMES = get_words("korean_titles", "korean_roles", "korean_non_names")

_MIN_LOCATION_SCORE = 0.9  # a cue overrides a location with a lower score

_SURNAME = build_alternation("korean_surnames", "korean_compound_surnames")
_SYLLABLE = f"[{''.join(sorted(get_words('korean_name_syllables')))}]"
_FULL_NAME = rf"{_SURNAME}(?:{_SYLLABLE}[가-힣]|[가-힣]{_SYLLABLE})"
_GIVEN_NAME = rf"{_SYLLABLE}{{2}}"
_ROLE = build_alternation("korean_roles")
_LABEL = rf"(?:이 {{0,3}}름|성 {{0,3}}[명함]|{_ROLE}명?|(?:받는|보낸|보내는) ?(?:사람|분|이))"
_START = r"(?<![가-힣])"
# These patterns also match common nouns, so their names are looked up in Kiwi's dictionary.
_WEAK_CUE_PATTERN = regex.compile(
    rf"{_START}(?:(?P<name>{_FULL_NAME})(?![군양]) ?(?:{KOREAN_HONORIFIC}|드림|올림|배상|명의|귀하)"
    rf"|(?P<name>{_FULL_NAME})(?:입니다|이?라고 합니다|이에요|예요|인데요|[ (/,]{{0,3}}\0)"
    rf"|(?:{_LABEL}[은는이가]?|저는|{KOREAN_TITLE}) ?[ (](?P<name>{_FULL_NAME}){KOREAN_PARTICLES}"
    rf"|(?P<name>{_GIVEN_NAME})(?: ?(?:님|씨|드림|올림|언니|오빠|누나|선배|쌤)"
    rf"|이(?:가|는|랑|한테|도|네|를|의|에게)|[아야](?![가-힣])))"
    rf"|(?<=\0[ )/,.]{{0,3}})(?P<name>{_FULL_NAME}){KOREAN_PARTICLES}"
    rf"|(?m:^ {{0,8}}(?P<name>{_FULL_NAME}) {{0,8}}$)"
)
_STRONG_CUE_PATTERN = regex.compile(
    rf"{_START}{_LABEL} {{0,4}}[:\t] {{0,4}}"
    rf"(?P<name>{_SURNAME}(?:(?: {{1,3}}[가-힣]){{1,2}}| ?[가-힣]{{1,3}}?))(?={KOREAN_PARTICLES})"
    # The speaker in a chat export, before or after the time.
    rf"|(?m:^)\[(?P<name>{_SURNAME}?[가-힣]{{2}})\] \[(?:오[전후] )?\d\d?:\d\d\]"
    rf"|(?<=\d:\d\d, )(?P<name>{_SURNAME}?[가-힣]{{2}}) : "
    # A spaced-out name, as in a formal letter.
    rf"|{_START}(?P<name>{_SURNAME}(?: {{1,3}}{_SYLLABLE}){{2}})"
    r"(?= {0,4}(?:귀하|님|드림|올림|\((?:인|서명)))"
    # "이", "전", "한" and others are determiners too, so a title follows only the other surnames.
    rf"|{_START}(?P<name>[김박최정강조윤장임오서권황송홍류손백허곽])(?= ?(?:모 ?)?(?:씨"
    rf"|{KOREAN_TITLE})"
    rf"{KOREAN_PARTICLES})"
    rf"|{_START}(?P<name>{_SURNAME})(?= ?(?:모 ?)?(?:씨|{KOREAN_TITLE}님){KOREAN_PARTICLES})"
    r"(?<![우제전현한두온각본새옆내그저형피])(?<!날|솜|글|마음|말|불)"
)
_HANGUL_RUN_PATTERN = regex.compile(r"[가-힣]++(?:(?: {1,3}| ?\n {0,4})[가-힣]++)*+")
# What the model may include after a name. It is matched backward.
_TRAILER_PATTERN = regex.compile(
    rf"(?r)(?<=[가-힣])(?: ?(?:{KOREAN_TITLE}님?|님|씨)| (?:군|양|모|드림|올림))+"
)
# The suffix that familiar speech adds after a final consonant, as in "민준이가".
_FAMILIAR_NAME_PATTERN = regex.compile(rf"(?![김이박최]){_GIVEN_NAME}이|{_FULL_NAME}[이아]")
_SURNAME_PATTERN = regex.compile(rf"{_START}{_SURNAME}")
_FULL_NAME_PATTERN = regex.compile(rf"{_FULL_NAME}(?={KOREAN_PARTICLES})")


def find_korean_names(
    text: str, people: list[Span], locations: list[Span]
) -> Iterator[tuple[int, int]]:
    """Yield the offsets of the names in `text`, given the model's entities. They may overlap."""
    if not _HANGUL_RUN_PATTERN.search(text):
        return
    names = [
        offsets
        for span in people
        for run in _HANGUL_RUN_PATTERN.finditer(text, span.start, span.end)
        for offsets in _correct_boundaries(text, *run.span())
    ]
    names += [match.span("name") for match in _STRONG_CUE_PATTERN.finditer(text)]
    known_starts = {start for start, end in names if end - start > 1}
    known_starts |= {span.start for span in locations if (span.score or 0) > _MIN_LOCATION_SCORE}
    candidates = [
        match
        for match in _WEAK_CUE_PATTERN.finditer(text, overlapped=True)
        if match.start("name") not in known_starts
    ]
    if candidates:
        analyses = analyze_morphemes([match["name"] for match in candidates])
        names += [
            match.span("name")
            for match, morphemes in zip(candidates, analyses, strict=True)
            if _can_be_name(match["name"], [tag for *_, tag in morphemes])
        ]
    yield from ((start, end) for start, end in names if text[start:end] not in _NON_NAMES)


def _can_be_name(word: str, tags: list[str]) -> bool:
    """Return whether `word`, with these Kiwi `tags`, is neither a common noun nor inflected."""
    if any(tag == "NNP" or tag.endswith("?") for tag in tags):
        return True
    is_typical = regex.fullmatch(f"{_SURNAME}{_GIVEN_NAME}", word)
    return bool(is_typical) and len(tags) > 1 and not tags[-1].startswith(("J", "E", "XS"))


def _correct_boundaries(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    if trailer := _TRAILER_PATTERN.match(text, start, end):
        end = trailer.start()
    words = list(regex.finditer(r"\S+", text, pos=start, endpos=end))
    if len(words) > 1 and all(_FULL_NAME_PATTERN.fullmatch(word[0]) for word in words):
        yield from (word.span() for word in words)  # a list of people
        return
    if start and end - start == 2 and _SURNAME_PATTERN.fullmatch(text, start - 1, start):
        start -= 1
    elif _FAMILIAR_NAME_PATTERN.fullmatch(text, start, end) and _has_final_consonant(text[end - 2]):
        end -= 1
    elif (full_name := _FULL_NAME_PATTERN.match(text, start)) and end - start == 2:
        # The model stops short of a rare last syllable.
        is_particle = regex.match(KOREAN_PARTICLES, text, pos=end)
        end = end if is_particle else full_name.end()
    yield start, end


def _has_final_consonant(syllable: str) -> bool:
    return (ord(syllable) - ord("가")) % 28 != 0  # a syllable has 27 finals or none
