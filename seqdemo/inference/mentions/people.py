"""Resolution of a surname or given name to the one full name in its document that it can mean."""

from collections import defaultdict
from dataclasses import dataclass, field

import regex

from seqdemo.data.records import Span
from seqdemo.inference.mentions.names import compute_name_key, normalize_spelling, strip_affixes

_ENGLISH_TITLE = (
    "Mr|Mrs|Ms|Miss|Dr|Prof|Professor|Sir|Dame|President|Chairman|Chairwoman|CEO|Minister"
    "|Secretary|Senator|Sen|Rep|Governor|Gov|Mayor|Judge|Justice|General|Gen|Coach"
)
_KOREAN_TITLE = (
    "부?(?:회장|사장|총리|총재|위원장|원장|시장|지사|대표|대통령)|전무|상무|이사장|의장|의원"
    "|장관|차관|주석|청장|총장|교수|박사|감독|코치|선수|작가|기자|변호사|판사|검사"
    "|본부장|부장|차장|과장|팀장|실장|국장|소장|대변인|후보|여사"
)
_COMPOUND_SURNAMES = {"남궁", "독고", "사공", "서문", "선우", "제갈", "황보"}

_TITLE_PREFIX_PATTERN = regex.compile(rf"^(?:(?:{_ENGLISH_TITLE})\.? )+(?=\S)")
_TITLE_SUFFIX_PATTERN = regex.compile(rf"(?<=\S)(?: ?(?:전 )?(?:{_KOREAN_TITLE})님?| ?씨| 님)$")
_PRECEDING_TITLE_PATTERN = regex.compile(rf"(?r)\b({_ENGLISH_TITLE})\.?\s+")  # matched backward
# In "이재용 삼성전자 회장", up to two words separate the name from its title. A particle on
# the name or on one of them ends the phrase.
_FOLLOWING_TITLE_PATTERN = regex.compile(
    rf"(?:\(\d+\))?(?:\s+[\w·]+(?<![은는을를와과도에])){{0,2}}?\s*\w*?({_KOREAN_TITLE})"
)
_ADJACENT_TITLE_PATTERN = regex.compile(rf"\s*((?:전 )?(?:{_KOREAN_TITLE})|CEO|(?:모 ?)?씨)")
_TITLE_CONTEXT_CHARACTERS = 40
_GENERATION_PATTERN = regex.compile(r"(?i),? (jr|sr|ii|iii|iv|주니어|\d세)\.?$")
_KOREAN_NAME_PATTERN = regex.compile(r"\p{Hangul}{2,4}")
_SYLLABLE_PATTERN = regex.compile(r"\p{Hangul}")


@dataclass
class _Person:
    """The mentions of one name in a document, and the `titles` that accompany them."""

    name: str
    titles: set[str] = field(default_factory=set)


def resolve_people(text: str, spans: list[Span]) -> list[tuple[str, str]]:
    """Return the spelling of each of the person `spans` in `text`, and the name that it means.

    A partial name means a full one if only one fits, or only one with the same title. Otherwise it
    stays as it is, so two people who share a surname are never merged.
    """
    spellings = [normalize_spelling(text[span.start : span.end]) for span in spans]
    names = list(map(_strip_titles, spellings))
    titles = [_find_title(text, span) for span in spans]
    people: dict[str, _Person] = {}
    for name, title in zip(names, titles, strict=True):
        person = people.setdefault(compute_name_key(name), _Person(name))
        person.titles.update([title] if title else [])
    _merge_middle_names(people)
    candidates_by_key = _index_partial_names(people)

    resolved = []
    for span, spelling, name, title in zip(spans, spellings, names, titles, strict=True):
        key = compute_name_key(name)
        referent = _select_person(candidates_by_key.get(key, []), title)
        if _SYLLABLE_PATTERN.fullmatch(name):  # 이 회장 and 이 대표 are different people
            title_match = _ADJACENT_TITLE_PATTERN.match(text, span.end)
            if spelling == name and title_match:
                spelling = f"{name} {title_match[1]}"
            resolved.append((spelling, referent.name if referent else spelling))
        else:
            merged_name = people[key].name  # has another key if its middle name was dropped
            default_name = name if compute_name_key(merged_name) == key else merged_name
            resolved.append((spelling, referent.name if referent else default_name))
    return resolved


def _strip_titles(spelling: str) -> str:
    return _TITLE_SUFFIX_PATTERN.sub("", _TITLE_PREFIX_PATTERN.sub("", strip_affixes(spelling)))


def _find_title(text: str, span: Span) -> str | None:
    """Return the title before or after the name in `span`, or inside it."""
    start = span.start
    end = span.end
    if prefix := _TITLE_PREFIX_PATTERN.match(text[start:end]):
        start += prefix.end()
    if suffix := _TITLE_SUFFIX_PATTERN.search(text[span.start : end]):
        end = span.start + suffix.start()
    before = text[max(0, start - _TITLE_CONTEXT_CHARACTERS) : start]
    after = text[end : end + _TITLE_CONTEXT_CHARACTERS].partition("\n\n")[0]
    match = _PRECEDING_TITLE_PATTERN.match(before)
    if not match and (not after[:1].isalpha() or _ADJACENT_TITLE_PATTERN.match(after)):
        match = _FOLLOWING_TITLE_PATTERN.match(after)
    return match[1] if match else None


def _split_words(name: str) -> list[str]:
    return _GENERATION_PATTERN.sub("", name).split()


def _merge_middle_names(people: dict[str, _Person]) -> None:
    """Merge "Donald J. Trump" into "Donald Trump", if both occur and no other middle name does."""
    long_keys_by_key = defaultdict(list)
    for key, person in people.items():
        words = person.name.split()
        if len(words) > 2 and not _GENERATION_PATTERN.search(person.name):
            long_keys_by_key[compute_name_key(words[0] + words[-1])].append(key)
    for short_key, long_keys in long_keys_by_key.items():
        if short_key in people and len(long_keys) == 1:
            people[short_key].titles |= people[long_keys[0]].titles
            people[long_keys[0]] = people[short_key]


def _index_partial_names(people: dict[str, _Person]) -> dict[str, list[_Person]]:
    """Return the people whom each partial name can mean. A surname outranks a given name."""
    by_surname = defaultdict(list)
    by_given_name = defaultdict(list)
    for person in {person.name: person for person in people.values()}.values():
        surnames, given_names = _list_partial_names(person.name)
        for key in set(map(compute_name_key, surnames)):
            by_surname[key].append(person)
        for key in set(map(compute_name_key, given_names)):
            by_given_name[key].append(person)
    return by_given_name | by_surname


def _list_partial_names(name: str) -> tuple[list[str], list[str]]:
    """Return the parts of `name` that may be its surname, and those that may be its given name."""
    words = _split_words(name)
    if len(words) > 1:
        # 기시다 후미오 and Lee Jae-yong have the surname first. Its order is unknown in Hangul.
        is_surname_first = _SYLLABLE_PATTERN.match(name) or regex.search(r"-\p{Ll}", words[-1])
        surnames = [" ".join(words[index:]) for index in range(1, len(words))]
        return ([*surnames, words[0]], []) if is_surname_first else (surnames, [words[0]])
    if not _KOREAN_NAME_PATTERN.fullmatch(name):
        return [], []
    length = 2 if name[:2] in _COMPOUND_SURNAMES and len(name) > 2 else 1
    given_name = name[length:]
    return [name[:length]], [given_name] if len(given_name) == 2 else []


def _select_person(candidates: list[_Person], title: str | None) -> _Person | None:
    if titled_candidates := [person for person in candidates if title in person.titles]:
        candidates = titled_candidates
    elif title and _SYLLABLE_PATTERN.match(title):  # Korean prose keeps to one title per person
        candidates = [person for person in candidates if not person.titles]
    return candidates[0] if len(candidates) == 1 else None
