"""The spellings that count as one name in any document."""

import unicodedata

import regex

from seqdemo.data.caching import cache_short_strings

# A tagger's span may include only one of the parentheses.
_KOREAN_LEGAL_FORM = r"주식회사|유한(?:책임)?회사|[사재]단법인"
_KOREAN_PREFIX = rf"(?:{_KOREAN_LEGAL_FORM}|\(?[주유사재]\))\s*"
_KOREAN_SUFFIX = rf"\s*(?:{_KOREAN_LEGAL_FORM}|\([주유사재]\)?)"
_ENGLISH_SUFFIX = (
    r"(?:,\s*|\s+(?:&\s*)?)"
    r"(?:(?i:inc|incorporated|corp|corporation|co|ltd|limited|llc|llp|plc|gmbh)|AG|S\.A|N\.V)\.?"
)
_AFFIX_PATTERN = regex.compile(
    rf"^(?:{_KOREAN_PREFIX}|(?i:the)\s+)(?=\S)"
    rf"|(?<=\S)(?:{_KOREAN_SUFFIX}|{_ENGLISH_SUFFIX}){{0,3}}(?:'[sS]|(?<=[sS])')?$"
)
_IGNORED_PATTERN = regex.compile(r"""[\s.,'"·\p{Pd}]""")
_APOSTROPHES = str.maketrans("‘’", "''")


def normalize_spelling(text: str) -> str:
    """Return `text` in NFC, with single spaces and without format characters."""
    return " ".join(regex.sub(r"\p{Cf}", "", unicodedata.normalize("NFC", text)).split())


@cache_short_strings(4096)
def strip_affixes(spelling: str) -> str:
    """Return `spelling` in NFKC, without an article, a company's legal form or a possessive."""
    return _AFFIX_PATTERN.sub("", unicodedata.normalize("NFKC", spelling).translate(_APOSTROPHES))


def compute_name_key(spelling: str) -> str:
    """Return the key that is equal for spellings that differ in case, spacing or affixes."""
    name = strip_affixes(spelling).casefold()
    return _IGNORED_PATTERN.sub("", name) or name
