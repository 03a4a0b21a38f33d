"""The labels and examples that define a few-shot classifier, and their validation."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import regex

from seqdemo.data.normalization import has_words
from seqdemo.errors import UserError

MIN_LABELS = 2
MAX_LABELS = 200
MAX_EXAMPLES = 2000
MAX_EXAMPLE_CHARACTERS = 400_000  # in total

_MAX_QUOTED_LABELS = 20
_MAX_QUOTED_CHARACTERS = 40
_LABEL_SEPARATOR_PATTERN = regex.compile("[,，、]")

type LabelsArgument = Iterable[str] | Mapping[str, Iterable[str] | None]
type Examples = tuple[tuple[str, str], ...]  # pairs of a text and its label


def normalize_label(label: object) -> str:
    """Return `label` in Unicode NFC, with single spaces and none at either end."""
    return unicodedata.normalize("NFC", " ".join(str(label).split()))


def split_labels(text: str) -> list[str]:
    """Return the nonblank labels in the comma-separated `text`."""
    return list(filter(None, map(normalize_label, _LABEL_SEPARATOR_PATTERN.split(text))))


@dataclass(frozen=True)
class TypedLabels:
    """An immutable, hashable definition of a few-shot classifier.

    Attributes:
        names: The distinct labels.
        examples: Texts with their labels, which are among `names`.
        corrections: Further examples. They override `examples`, and may add labels.
    """

    names: tuple[str, ...]
    examples: Examples = ()
    corrections: Examples = ()

    @classmethod
    def parse(cls, labels: LabelsArgument) -> Self:
        """Validate a user's `labels`. Blank and repeated labels, and blank examples, are dropped.

        Args:
            labels: A comma-separated string, an iterable of labels, or a mapping from each label
                to its example texts.

        Raises:
            UserError: A count is out of range, a label has neither words nor examples, or an
                example is not a string or has two labels.
        """
        if isinstance(labels, str):
            labels = split_labels(labels)
        names = tuple(dict.fromkeys(filter(None, map(normalize_label, labels))))
        labels_by_text = _collect_examples(labels) if isinstance(labels, Mapping) else {}
        is_defined = (has_words(name) or name in labels_by_text.values() for name in names)
        if not MIN_LABELS <= len(names) <= MAX_LABELS or not all(is_defined):
            raise _create_labels_error(names)
        return cls(names, tuple(labels_by_text.items())).with_corrections({})

    def with_corrections(self, labels_by_text: Mapping[str, str]) -> Self:
        """Return a copy whose corrections are `labels_by_text`.

        Raises:
            UserError: There are then too many labels or examples.
        """
        result = replace(self, corrections=tuple(labels_by_text.items()))
        if len(result.all_names) > MAX_LABELS:
            raise _create_labels_error(result.all_names)
        if not is_within_example_limits(list(result.all_examples)):
            raise UserError(
                "few_shot.too_many_examples",
                count=len(result.all_examples),
                character_count=sum(map(len, result.all_examples)),
                max_count=MAX_EXAMPLES,
                max_characters=MAX_EXAMPLE_CHARACTERS,
            )
        return result

    @property
    def all_names(self) -> list[str]:
        """`names`, followed by the labels that only corrections have."""
        return list(dict.fromkeys([*self.names, *(label for _, label in self.corrections)]))

    @property
    def all_examples(self) -> dict[str, str]:
        """The label of each example and correction, by text."""
        return dict(self.examples + self.corrections)


def is_within_example_limits(texts: list[str]) -> bool:
    """Return whether `texts` are few and short enough to be a few-shot classifier's examples."""
    return len(texts) <= MAX_EXAMPLES and sum(map(len, texts)) <= MAX_EXAMPLE_CHARACTERS


def _collect_examples(labels: Mapping[str, Iterable[str] | None]) -> dict[str, str]:
    """Return the normalized label of each example text. A lone string is one example."""
    labels_by_text: dict[str, str] = {}
    for key, texts in labels.items():
        label = normalize_label(key)
        if texts is None:
            continue
        is_collection = isinstance(texts, Iterable) and not isinstance(texts, str)
        for text in texts if is_collection else [texts]:
            if not isinstance(text, str) or not label:
                raise UserError("few_shot.invalid_example", value=f"{text!r:.80}", label=label)
            if text.strip() and labels_by_text.setdefault(text.strip(), label) != label:
                raise UserError(
                    "few_shot.conflicting_example",
                    text=text.strip()[:_MAX_QUOTED_CHARACTERS],
                    labels=[labels_by_text[text.strip()], label],
                )
    return labels_by_text


def _create_labels_error(names: Iterable[str]) -> UserError:
    quoted_names = [name[:_MAX_QUOTED_CHARACTERS] for name in names]
    if len(quoted_names) > _MAX_QUOTED_LABELS:
        quoted_names[_MAX_QUOTED_LABELS:] = [f"… {len(quoted_names)}"]
    return UserError(
        "inference.invalid_labels", labels=quoted_names, min_count=MIN_LABELS, max_count=MAX_LABELS
    )
