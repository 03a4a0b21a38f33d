"""Small datasets that a tiny model can learn, and a strategy for Unicode edge cases."""

from itertools import product

from hypothesis import strategies as st

from seqdemo.data.records import ClassifiedText, SentencePair, Span, TaggedText
from seqdemo.data.spans import join_tagged_texts

PEOPLE, LOCATIONS = ["Ann", "Bob", "Kim", "민수"], ["Rome", "Oslo", "부산"]
HANGUL = "민수부산에서"
# It has no entity and few tokens per character, so a text of several pages is quick to analyze.
FILLER_SENTENCE = "Nevertheless, the complicated negotiations continued throughout. "


def _create_entity_record(person, location):
    text = f"{person} saw {location}."
    return TaggedText(
        text,
        [Span(0, len(person), "PER"), Span(len(text) - len(location) - 1, len(text) - 1, "LOC")],
    )


def _create_pos_record(record):
    person, location = record.spans
    spans = [
        Span(person.start, person.end, "PROPN", xpos="NNP"),
        Span(person.end + 1, location.start - 1, "VERB", xpos="VBD"),
        Span(location.start, location.end, "PROPN", xpos="NNP"),
        Span(location.end, location.end + 1, "PUNCT", xpos="."),
    ]
    return TaggedText(record.text, spans, [(0, len(record.text))])


_ENTITY_RECORDS = [_create_entity_record(*pair) for pair in product(PEOPLE, LOCATIONS)]
SAMPLE_RECORDS = {
    "ner": _ENTITY_RECORDS,
    "pos": [_create_pos_record(record) for record in _ENTITY_RECORDS],
    "classify": [
        ClassifiedText(f"{person} {verb}", label)
        for person in PEOPLE
        for verb, label in [("sings", "music"), ("runs", "sport"), ("votes", "politics")]
    ],
    "sections": [
        join_tagged_texts(
            [
                TaggedText(text, [Span(0, len(text), label)])
                for text, label in [
                    (f"Hi {person}.", "greeting"),
                    *[(f"{person} sings.", "body")] * count,
                    (f"{person} sings.", "closing"),
                ]
            ],
            " ",
        )
        for person, count in product(PEOPLE, (1, 2, 3))
    ],
    "similarity": [
        SentencePair(f"{person} sings", second, score, label)
        for person in PEOPLE
        for second, score, label in [
            (f"{person} sings", 5.0, "entailment"),
            (f"{person} never sings", 3.0, "contradiction"),
            ("Oslo 2020", 0.0, "neutral"),
        ]
    ],
}

_EDGE_CASE_FRAGMENTS = [
    " ",
    "  ",
    "\n",
    "\r\n",
    "\t",
    "\xa0",
    "\u200b",
    "\ufeff",
    "\u0301",
    "\ud83d",
    "\x00",
    "👩‍👩‍👧",
    "🇰🇷",
]
_EDGE_CASE_FRAGMENTS += [
    "㈜",
    "ﬁ",
    "…",
    "３",
    "ㅋ",
    "\u1112\u1161\u11ab",
    "</s>",
    "[SEP]",
    "İ",
    ". ",
    *PEOPLE,
    *LOCATIONS,
    " saw ",
]
awkward_texts = st.lists(st.sampled_from(_EDGE_CASE_FRAGMENTS) | st.characters(), max_size=40).map(
    "".join
)


def get_span_labels(result):
    """Return the spans of a tagger's `result` as (text, label) pairs."""
    return [(span["text"], span["label"]) for span in result.to_dict()["spans"]]
