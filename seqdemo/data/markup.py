"""The parts of plain text that hold no name: addresses, list numbers and some punctuation."""

import regex

_DOMAIN = r"[a-z\d-]{1,63}+(?:\.[a-z\d-]{1,63}+){1,8}(?<=\.[a-z]{2,})(?![a-z\d])"
_MAILBOX_CHARACTER = r"[\p{Latin}\d._%+-]"
_MAIL_ADDRESS = (
    rf"(?<!{_MAILBOX_CHARACTER})(?i:(?:mailto:)?(?:[do]')?{_MAILBOX_CHARACTER}++@{_DOMAIN})"
)
# Without a scheme, "www." or a path, a domain is often a company's name, as "Amazon.com" is.
_URL_START = rf"(?i:[a-z]{{2,10}}://|www\.)|{_DOMAIN}/"
# Hangul belongs to a URL before or after a delimiter. Otherwise it is a particle.
_URL_HANGUL = r"(?<=[/=#_+?&-])\p{Hangul}++|\p{Hangul}++(?=[/=_&]|\.[a-z])"
_URL_PART = rf"[\p{{Latin}}\d/=#_+%&~@$*-]|{_URL_HANGUL}|\([!-'*-~]*+\)"
_URL = rf"(?:{_URL_START})(?:[.,:;!?]{{0,3}}+(?:{_URL_PART}))*+"

ADDRESS_PATTERN = regex.compile(rf"(?<![A-Za-z\d])(?:{_MAIL_ADDRESS}|{_URL})")
# "1.", "1)" or "(1)", but not the start of a decimal or of a date such as "3. 15."
LIST_NUMBER_PATTERN = regex.compile(
    r"\(?(?P<number>[0-9]{1,3})(?:\)|\.(?! ?\d{1,2}\.))(?=\s+\S|\p{L})"
)
_LEADING_NUMBER_PATTERN = regex.compile(rf"[ >#*-]*+(?:[①-⑳]|{LIST_NUMBER_PATTERN.pattern})")
_INLINE_NUMBER_PATTERN = regex.compile(rf"(?<= ){LIST_NUMBER_PATTERN.pattern}")

# The period of an abbreviation, like the mark in "Yahoo!", follows a letter or a digit instead.
_PUNCTUATION_AFTER_SYMBOL_PATTERN = regex.compile(r"""[%\p{S}\p{Pe}"]\K[.,;:!?]++(?!\w)""")


def find_addresses(text: str) -> list[tuple[int, int]]:
    """Return the offsets of the URLs and mail addresses in `text`."""
    if "@" not in text and "/" not in text and "www." not in text.lower():
        return []  # the usual case, and many times as fast as the pattern
    return [match.span() for match in ADDRESS_PATTERN.finditer(text)]


def find_list_numbers(paragraph: str) -> list[tuple[int, int]]:
    """Return the offsets of the list number that starts `paragraph`, and of its successors."""
    first_match = _LEADING_NUMBER_PATTERN.match(paragraph)
    if not first_match:
        return []
    offsets = [first_match.span()]
    if first_match["number"]:
        for match in _INLINE_NUMBER_PATTERN.finditer(paragraph, first_match.end()):
            if int(match["number"]) == int(first_match["number"]) + len(offsets):
                offsets.append(match.span())
    return offsets


def find_punctuation_after_symbols(text: str) -> list[tuple[int, int]]:
    """Return the offsets of sentence punctuation after a symbol, a closing bracket or a quote.

    A tokenizer often merges the two, as in "8%.", so that a tagger cannot tell them apart.
    """
    return [match.span() for match in _PUNCTUATION_AFTER_SYMBOL_PATTERN.finditer(text)]
