"""Rule-based sentence splitting around abbreviations."""

from itertools import pairwise

import pytest

from seqdemo.data.language import find_sentence_boundaries
from seqdemo.data.line_wrapping import unwrap_lines


@pytest.mark.parametrize(
    "delimited_text",
    [
        "Mrs. Park met Prof. He and Lt. Gen. J. A. Smith. |They left.",
        "MR. KIM called. |Ask a sales rep. |Kim vs. Lee is on, e.g. Friday.",
        "Acme Inc. CEO Ann Roe quit Beta Corp. |She moved to the U.S. |It was cold.",
        "Roe et al. (2020) use approx. 40 rows, as in Fig. 2, etc. |Results vary.",
        "It opens on Jan. 5 at 9 a.m. and closes at 5 p.m. |Entry is free.",
        "Hi! |Is it plan B? |No. |Ask Xi. |Room No. 5 is open.",
        "회의는 2024. 3. 5. 개최되었다. |Prof. 김이 참석했다.",
        "Dear Prof.\n|Kim",
    ],
)
def test_sentence_boundaries(delimited_text):
    text = delimited_text.replace("|", "")
    sentences = [text[start:end] for start, end in pairwise(find_sentence_boundaries(text))]
    assert sentences == delimited_text.split("|")


def test_wrapped_line_continues_after_title():
    text = "The committee then heard a statement from Prof.\nKim about the budget for next year."
    assert unwrap_lines(text) == text.replace("\n", " ")
