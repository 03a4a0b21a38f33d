"""The cache for functions of user text."""

from seqdemo.data.caching import cache_short_strings


def test_only_short_strings_are_cached():
    call_lengths = []

    @cache_short_strings(8)
    def convert_to_upper_case(text):
        call_lengths.append(len(text))
        return text.upper()

    texts = ["a", "a", "b" * 1000, "b" * 1000]
    assert list(map(convert_to_upper_case, texts)) == [text.upper() for text in texts]
    assert call_lengths == [1, 1000, 1000]
