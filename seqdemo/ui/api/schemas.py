"""The request and response bodies of the HTTP API. Docstrings appear in its OpenAPI document."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from seqdemo.data.records import ModelInput


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class PredictRequest(_Body):
    """A model's name, and one text or a list of texts or of sentence pairs."""

    model: Annotated[str, Field(pattern=r"^[^\x00]+$", max_length=200, examples=["ner"])]
    inputs: Annotated[
        str | list[str | tuple[str, str]], Field(examples=[["Ann is in Oslo.", "서울은 크다."]])
    ]

    def list_inputs(self) -> list[ModelInput]:
        """Return `inputs` as a list."""
        return [self.inputs] if isinstance(self.inputs, str) else self.inputs


class Offsets(_Body):
    """A range of the text, in code points. `end` is exclusive."""

    start: int
    end: int


class Morpheme(_Body):
    """A Korean morpheme with its Sejong tag."""

    form: str
    tag: str


class Span(Offsets):
    """An entity, a word or a sentence. Only a word has `xpos` and, in Korean, `morphemes`."""

    text: str
    label: str
    score: float | None
    xpos: str | None = None
    morphemes: list[Morpheme] | None = None


class TaggedText(_Body):
    """The result of a tagger. Only parts of speech have `sentences`."""

    text: str
    spans: list[Span]
    sentences: list[Offsets] | None = None


class SentencePair(_Body):
    """A similarity from 0 to 5, and whether the second sentence follows from the first."""

    sentence1: str
    sentence2: str
    similarity: float | None
    label: str | None
    scores: dict[str, float]


class ClassifiedText(_Body):
    """The result of a classifier, with the probability of each label."""

    text: str
    label: str | None
    scores: dict[str, float]
    unsure: bool


class PredictResponse(_Body):
    """One record for each input, in order."""

    results: list[TaggedText | SentencePair | ClassifiedText]


class ModelSummary(_Body):
    """A model that the caller may use."""

    name: str
    task: str
    labels: list[str]
    languages: list[str]
    description: str


class ModelsResponse(_Body):
    """The automatic, built-in and trained models that the caller may use."""

    models: list[ModelSummary]


class ErrorResponse(_Body):
    """A stable error code, and a message with the cause and the remedy."""

    code: str
    detail: str
