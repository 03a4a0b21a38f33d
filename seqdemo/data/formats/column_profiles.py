"""Statistics of a table's cells, from which its header and the role of each column are inferred."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from statistics import fmean, median

import regex

from seqdemo.data.caching import cache_short_strings
from seqdemo.data.formats.inline_spans import has_inline_spans
from seqdemo.data.formats.rows import LABEL_KEYS, TEXT_KEYS, RawRow
from seqdemo.data.records import ENTAILMENT_LABELS

# Words that end the name of such a column, as in "Customer message" or "문의유형".
TEXT_NAME_HINTS = (
    *TEXT_KEYS,
    *("body", "message", "comment", "description", "feedback", "question", "answer", "utterance"),
    *("메시지", "댓글", "리뷰", "후기", "의견", "질문", "답변", "발화", "사항"),
)
LABEL_NAME_HINTS = (
    *LABEL_KEYS,
    *("type", "kind", "tag", "intent", "sentiment", "emotion", "target"),
    *("유형", "종류", "구분", "분야", "의도", "감정", "감성", "정답"),
)

_MAX_PROFILED_CHARACTERS = 300  # of each cell
_MAX_CODE_CHARACTERS = 30
_MAX_NAME_WORDS = 4
_MIN_PROSE_WORDS = 3
_MIN_IDENTIFIER_ROWS = 3  # fewer numbers are often distinct by chance
_MIN_NAME_IDENTIFIER_ROWS = 20  # likewise for words
_DATE_PATTERN = regex.compile(r"\d{1,4} ?[-/.년] ?\d{1,2} ?[-/.월] ?\d{1,4}[\d\W일TZAPM오전후]*")
_JSON_PATTERN = regex.compile(r"""\[\s*(?:[\[\]{"']|\d+,).*(?<=\]|.{200})|\{\s*["'].*""", regex.S)
# A URL, a mail address or a hash.
_CODE_PATTERN = regex.compile(r"(?=.*(?:://|www\.|\w@\w))[!-~]+|(?=.*\d)[!-~]{16,}")
_PAIR_LABEL_PATTERN = regex.compile(
    rf"(?i)[0-4](?:[.,]\d+)?|5(?:[.,]0+)?|{'|'.join(ENTAILMENT_LABELS)}|함의|중립|모순"
)


class CellType(Enum):
    """What a cell looks like."""

    NUMBER = auto()  # no letters
    DATE = auto()
    CODE = auto()  # such as A-1042, 12kg or a URL
    JSON = auto()
    WORDS = auto()


@cache_short_strings(8192)
def classify_cell(value: str) -> CellType:
    """Return the type of the stripped, non-empty `value`."""
    if _DATE_PATTERN.fullmatch(value):
        return CellType.DATE
    if _JSON_PATTERN.fullmatch(value):
        return CellType.JSON
    if not any(map(str.isalpha, value)):
        return CellType.NUMBER
    is_short_code = (
        len(value) <= _MAX_CODE_CHARACTERS
        and value.count(" ") < _MIN_PROSE_WORDS - 1
        and 3 * sum(map(str.isdigit, value)) >= len(value)
    )
    return CellType.CODE if is_short_code or _CODE_PATTERN.fullmatch(value) else CellType.WORDS


def get_cell_value(cell: object) -> str:
    """Return the part of `cell` that a profile is based on."""
    return str(cell).strip()[:_MAX_PROFILED_CHARACTERS]


def count_words(value: str) -> int:
    """Return the number of whitespace-separated words in `value`."""
    return len(value.split())


def has_name_hint(name: str, hints: tuple[str, ...]) -> bool:
    """Return whether `name` is a few words, of which the last is one of `hints`."""
    name = regex.sub(r"\(.*\)", "", unicodedata.normalize("NFC", name))
    words = regex.findall(r"\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\p{Lo}+", name)
    if not 0 < len(words) <= _MAX_NAME_WORDS:
        return False
    last_word = words[-1].casefold()
    # Korean compounds are written without spaces.
    return (
        last_word.removesuffix("s") in hints if last_word.isascii() else last_word.endswith(hints)
    )


@dataclass(frozen=True)
class ColumnProfile:
    """A sample of one column.

    Attributes:
        values: Its filled cells, as `get_cell_value` returns them.
        row_count: The number of sampled rows, including those where it is blank.
    """

    values: list[str]
    row_count: int

    @cached_property
    def value_counts(self) -> Counter[str]:
        return Counter(self.values)

    @cached_property
    def type_counts(self) -> Counter[CellType]:
        return Counter(map(classify_cell, self.values))

    @property
    def cell_type(self) -> CellType | None:
        """The most frequent type. None for an empty column."""
        return self.type_counts.most_common(1)[0][0] if self.values else None

    @property
    def has_words(self) -> bool:
        return self.cell_type is CellType.WORDS

    @property
    def has_letters(self) -> bool:
        return self.cell_type in (CellType.WORDS, CellType.CODE)

    @cached_property
    def has_inline_spans(self) -> bool:
        return has_inline_spans("\n".join(self.values))

    @cached_property
    def median_length(self) -> float:
        return median(map(len, self.values))

    @cached_property
    def distinct_word_count(self) -> int:
        """The words in the distinct values: high for a long, varied and well filled column."""
        return sum(map(count_words, self.value_counts))

    @cached_property
    def is_categorical(self) -> bool:
        """Whether most values are repetitions of short ones."""
        distinct_count = len(self.value_counts)
        is_short = self.distinct_word_count <= _MAX_NAME_WORDS * distinct_count
        return is_short and 2 * distinct_count <= len(self.values)

    @cached_property
    def is_prose(self) -> bool:
        """Whether the values are sentences or phrases, rather than names or categories."""
        if not self.has_words or self.is_categorical:
            return False
        return fmean(map(count_words, self.values)) >= _MIN_PROSE_WORDS

    @property
    def is_sparse(self) -> bool:
        return 2 * len(self.values) < self.row_count

    @property
    def is_identifier(self) -> bool:
        """Whether nearly every row has a value of its own."""
        min_row_count = _MIN_NAME_IDENTIFIER_ROWS if self.has_words else _MIN_IDENTIFIER_ROWS
        value_count = len(self.values)
        return value_count >= min_row_count and len(self.value_counts) > 0.9 * value_count

    @property
    def has_pair_labels(self) -> bool:
        """Whether most values are similarity scores or entailment labels, and not row numbers."""
        match_count = sum(bool(_PAIR_LABEL_PATTERN.fullmatch(value)) for value in self.values)
        is_row_number = self.has_only_integers and self.is_identifier and self._is_ascending
        return 2 * match_count > len(self.values) and not is_row_number

    @property
    def has_only_integers(self) -> bool:
        return all(map(str.isdecimal, self.values))

    @property
    def _is_ascending(self) -> bool:
        return self.values == sorted(self.values)


def profile_columns(rows: Iterable[RawRow]) -> dict[int, ColumnProfile]:
    """Return the profile of each column, by index. A column without a filled cell is absent."""
    values_by_index = defaultdict[int, list[str]](list)
    row_count = 0
    for row in rows:
        row_count += 1
        for index, cell in enumerate(row.cells):
            if value := get_cell_value(cell):
                values_by_index[index].append(value)
    return {index: ColumnProfile(values, row_count) for index, values in values_by_index.items()}
