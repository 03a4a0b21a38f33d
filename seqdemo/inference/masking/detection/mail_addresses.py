"""Mail addresses, also when they are spaced out, wrapped or disguised."""

from collections.abc import Iterator

import regex

_AT_PATTERN = regex.compile(r"(?i)@|[(\[]at[)\]]|골뱅이")
_LOCAL_CHARACTER = r"[[\p{L}\d_%+'-]--\p{Hangul}]"
_LABEL = r"[[\p{L}\d-]--\p{Hangul}]{1,63}+"
_WRAP = r" {0,2}\n {0,6}"
_DOT = (
    rf"(?:\.| \. |\.{_WRAP}(?=[a-z])|{_WRAP}\.| ?[(\[]dot[)\]] ?| dot |[.,] ?(?=(?:com|net|org"
    rf"|kr)\b))"
)
# Matched backward from the at sign.
_LOCAL_PATTERN = regex.compile(
    rf"(?rV1)(?:{_LOCAL_CHARACTER}{{1,64}}+(?:\.++| \. |(?<=[_-]){_WRAP}| ?[(\[]dot[)\]] ?)){{0,8}}"
    rf"(?:{_LOCAL_CHARACTER}{{1,64}}+|\p{{Hangul}}{{2,10}}+(?=@))\.?(?:{_WRAP}| {{0,2}})"
)
_DOMAIN_PATTERN = regex.compile(
    rf"(?V1)(?:{_WRAP}| {{0,2}}){_LABEL}(?:{_WRAP}{_LABEL})?(?:{_DOT}{_LABEL}){{1,6}}"
    r"(?<=\p{L}{2})"
)


def find_mail_addresses(text: str) -> Iterator[tuple[int, int]]:
    """Yield the offsets of the mail addresses in `text`."""
    for at_sign in _AT_PATTERN.finditer(text):
        local_part = _LOCAL_PATTERN.match(text, 0, at_sign.start())
        domain = _DOMAIN_PATTERN.match(text, at_sign.end())
        if local_part and domain:
            # In "follow @brand.store", the at sign starts a handle.
            is_handle = at_sign[0] == "@" and local_part[0][-1] == " " and domain[0][0] != " "
            if not is_handle or regex.search(r"\.(?:com|net|org|edu|kr)$", domain[0]):
                yield local_part.start(), domain.end()
