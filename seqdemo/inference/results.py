"""The results that a model returns, and their conversion to JSON, HTML and pandas."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from seqdemo.data.language import split_by_language
from seqdemo.data.line_wrapping import unwrap_lines
from seqdemo.data.records import Record, Span, TaggedText, get_input_texts, get_model_input
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.i18n import Translator, get_translator
from seqdemo.inference import rendering
from seqdemo.inference.label_names import get_model_translator
from seqdemo.inference.record_rendering import render_standalone
from seqdemo.models.card import ModelCard

if TYPE_CHECKING:
    import pandas as pd

_SPAN_COLUMNS = ["start", "end", "text", "label", "score"]
_WORD_COLUMNS = [*_SPAN_COLUMNS, "xpos", "morphemes"]


@dataclass(frozen=True)
class Result:
    """One prediction. The fields of `record`, such as `spans` and `label`, are its attributes.

    Attributes:
        record: The predicted record.
        card: The card of the model that predicted it.
        position: The index of the input in its list.
    """

    record: Record
    card: ModelCard = field(repr=False)
    position: int = field(default=0, repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON representation of the record."""
        return self.record.to_dict()

    def note(self, translator: Translator | None = None) -> str | None:
        """Return a warning if the input is not in the model's languages, and otherwise None.

        The warning is in English unless `translator` is passed.
        """
        if not self.card.languages:
            return None
        translator = translator or get_translator("en")
        is_tagged = isinstance(self.record, TaggedText)
        for text in get_input_texts(get_model_input(self.record)):
            if not text.strip():
                continue
            segments = split_by_language(unwrap_lines(text) if is_tagged else text)
            languages = {language for language, _ in segments}
            if not languages:
                # Patterns need no language, so a lone phone number has a complete result.
                has_spans = isinstance(self.record, TaggedText) and self.record.spans
                if has_spans and not any(map(str.isalpha, text)):
                    return None
                return translator("no_language")
            if unsupported_languages := languages - set(self.card.languages):
                return translator(
                    "other_language",
                    model_language=translator(self.card.languages[0]),
                    text_language=translator(unsupported_languages.pop()),
                )
        return None

    def _repr_html_(self) -> str:
        translator = get_model_translator(get_translator("en"), self.card)
        html = render_standalone(self.record, translator)
        if note := self.note():
            html += rendering.render_note(note)
        return str(html)  # a plain string, as `Markup` would escape what a caller adds to it

    if TYPE_CHECKING:  # each task's record has only some of these fields

        @property
        def text(self) -> str: ...
        @property
        def spans(self) -> list[Span]: ...
        @property
        def sentences(self) -> list[tuple[int, int]] | None: ...
        @property
        def sentence1(self) -> str: ...
        @property
        def sentence2(self) -> str: ...
        @property
        def similarity(self) -> float | None: ...
        @property
        def label(self) -> str | None: ...
        @property
        def scores(self) -> dict[str, float]: ...
        @property
        def unsure(self) -> bool: ...

    else:

        def __getattr__(self, name: str) -> object:
            return getattr(object.__getattribute__(self, "record"), name)


class Results(list[Result]):
    """A list of results, which a notebook displays as HTML.

    Args:
        results: The results, all of one model.
        card: That model's card.
        input_labels: The pandas index of the inputs, if they had one.
    """

    def __init__(
        self, results: Iterable[Result], card: ModelCard, input_labels: "pd.Index | None" = None
    ) -> None:
        super().__init__(results)
        self._card = card
        self._input_labels = input_labels

    def to_pandas(self) -> "pd.DataFrame":
        """Return a row for each span of a tagger's results, and otherwise one for each input.

        A row's index is that of its input: its label in a Series or DataFrame, or its position.
        The probability of each label is in a column `scores.LABEL`.
        """
        import pandas as pd

        task_spec = TASK_SPECS[self._card.task]
        if task_spec.has_spans:
            positions = [result.position for result in self for _ in result.spans]
            rows = [_flatten_span(span, result.text) for result in self for span in result.spans]
            columns = _WORD_COLUMNS if task_spec.has_word_tags else _SPAN_COLUMNS
        else:
            positions = [result.position for result in self]
            rows = [_flatten_record(result.to_dict()) for result in self]
            columns = ["text", "label", "score", "unsure"]
            if task_spec.takes_pairs:
                columns = ["sentence1", "sentence2", "similarity", "label", "score"]
            columns += [f"scores.{label}" for label in self._card.labels]
        index = positions if self._input_labels is None else self._input_labels.take(positions)
        return pd.DataFrame(_replace_surrogates(rows), index, columns)

    def _repr_html_(self) -> str:
        return "".join(result._repr_html_() for result in self)


def _replace_surrogates(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Replace lone surrogates, such as half of an emoji, which pandas cannot store as UTF-8."""
    from seqdemo.data.formats.streams import replace_undecoded_bytes  # deferred: slow to import

    return [
        {
            column: replace_undecoded_bytes(value) if isinstance(value, str) else value
            for column, value in row.items()
        }
        for row in rows
    ]


def _flatten_span(span: Span, text: str) -> dict[str, Any]:
    morphemes = "+".join(f"{form}/{tag}" for form, tag in span.morphemes or ())
    return span.to_dict(text) | {"morphemes": morphemes or None}


def _flatten_record(record: dict[str, Any]) -> dict[str, Any]:
    scores = record["scores"]
    score_columns = {f"scores.{label}": score for label, score in scores.items()}
    return record | {"score": scores.get(record["label"])} | score_columns
