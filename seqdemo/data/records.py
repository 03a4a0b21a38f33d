"""The record types, each of which represents both gold labels and predictions."""

from dataclasses import dataclass, field
from typing import Any

ENTAILMENT_LABELS = ("entailment", "neutral", "contradiction")
MAX_SIMILARITY = 5.0
DUPLICATE_THRESHOLD = 4.5  # the default minimum similarity of duplicates


@dataclass(frozen=True, slots=True)
class Span:
    """A labeled entity, word or sentence.

    Attributes:
        start: The start offset, in code points.
        end: The exclusive end offset.
        label: The entity type, UPOS tag or section label.
        score: The model's confidence. None for a gold span.
        xpos: A word's language-specific part-of-speech tag.
        morphemes: The (form, tag) pairs of a Korean word.
    """

    start: int
    end: int
    label: str
    score: float | None = None
    xpos: str | None = None
    morphemes: tuple[tuple[str, str], ...] | None = None

    def to_dict(self, text: str) -> dict[str, Any]:
        """Return the JSON form, which includes the part of `text` that the span covers."""
        data: dict[str, Any] = {
            "start": self.start,
            "end": self.end,
            "text": text[self.start : self.end],
            "label": self.label,
            "score": self.score,
        }
        if self.xpos is not None:
            data["xpos"] = self.xpos
        if self.morphemes is not None:
            data["morphemes"] = [{"form": form, "tag": tag} for form, tag in self.morphemes]
        return data


@dataclass(frozen=True, slots=True)
class TaggedText:
    """A text with labeled spans.

    Attributes:
        text: The original text.
        spans: Non-overlapping spans, sorted by offset.
        sentences: The offsets of each sentence if the spans are words, and otherwise None.
    """

    text: str
    spans: list[Span]
    sentences: list[tuple[int, int]] | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON form."""
        data = {"text": self.text, "spans": [span.to_dict(self.text) for span in self.spans]}
        if self.sentences is None:
            return data
        return data | {"sentences": [{"start": start, "end": end} for start, end in self.sentences]}


@dataclass(frozen=True, slots=True)
class SentencePair:
    """Two sentences and their relation.

    Attributes:
        sentence1: The premise.
        sentence2: The hypothesis.
        similarity: A score from 0 to `MAX_SIMILARITY`.
        label: One of `ENTAILMENT_LABELS`.
        scores: The predicted probability of each label.
    """

    sentence1: str
    sentence2: str
    similarity: float | None = None
    label: str | None = None
    scores: dict[str, float] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON form."""
        return {
            "sentence1": self.sentence1,
            "sentence2": self.sentence2,
            "similarity": self.similarity,
            "label": self.label,
            "scores": dict(self.scores),
        }


@dataclass(frozen=True, slots=True)
class ClassifiedText:
    """A text with one label.

    Attributes:
        text: The original text.
        label: The class, or None if the text has none.
        scores: The predicted probability of each label.
        unsure: Whether the model flags its prediction as unreliable.
    """

    text: str
    label: str | None
    scores: dict[str, float] = field(default_factory=dict)
    unsure: bool = False

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON form."""
        return {
            "text": self.text,
            "label": self.label,
            "scores": dict(self.scores),
            "unsure": self.unsure,
        }


Record = TaggedText | SentencePair | ClassifiedText
ModelInput = str | tuple[str, str]


def parse_record(data: dict[str, Any]) -> Record:
    """Rebuild a record from trusted `to_dict` output. `formats` validates users' files instead."""
    if "spans" not in data:
        return SentencePair(**data) if "sentence1" in data else ClassifiedText(**data)
    spans = [
        Span(
            span["start"],
            span["end"],
            span["label"],
            span["score"],
            span.get("xpos"),
            parse_morphemes(span),
        )
        for span in data["spans"]
    ]
    sentences = data.get("sentences")
    if sentences:
        sentences = [(sentence["start"], sentence["end"]) for sentence in sentences]
    return TaggedText(data["text"], spans, sentences)


def parse_morphemes(span: dict[str, Any]) -> tuple[tuple[str, str], ...] | None:
    """Return the (form, tag) pairs in the JSON form of a span, or None if it has none."""
    if span.get("morphemes") is None:
        return None
    return tuple((str(morpheme["form"]), str(morpheme["tag"])) for morpheme in span["morphemes"])


def get_model_input(record: Record) -> ModelInput:
    """Return the text or pair from which a model predicts `record`."""
    return (record.sentence1, record.sentence2) if isinstance(record, SentencePair) else record.text


def get_input_texts(model_input: ModelInput) -> tuple[str, ...]:
    """Return the one or two texts of `model_input` as a tuple."""
    return (model_input,) if isinstance(model_input, str) else model_input
