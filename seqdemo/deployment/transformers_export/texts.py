"""Selection of the texts on which a stock head is fitted, and its agreement is measured."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, takewhile

from seqdemo.data.formats.reading import read_labeled_dataset
from seqdemo.data.formats.rows import ReadOptions
from seqdemo.data.language import LANGUAGE_NAMES
from seqdemo.data.line_wrapping import FILLER, unwrap_lines
from seqdemo.data.normalization import has_words
from seqdemo.data.records import ModelInput, get_input_texts, get_model_input
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.models.card import ModelCard
from seqdemo.models.tokenization import Tokenizer
from seqdemo.paths import ASSETS_DIRECTORY
from seqdemo.tasks.registry import PREDICTOR_CLASSES
from seqdemo.tasks.sections import split_sentences
from seqdemo.training.rehearsal_texts import read_rehearsal_lines, sample_rehearsal_records

# With a base-size encoder, two cores process both budgets in about a minute.
_FIT_TOKENS = 20_000
_HELD_OUT_TOKENS = 4_000
_TAGGER_PRIVATE_FRACTION = 0.4  # at most, as a tagger's vocabulary is adapted on bundled text only
_MAX_HELD_OUT_PAIRS = 60
_HELD_OUT_DIVISOR = 4  # at most one in four inputs is held out
_MIN_HELD_OUT_INPUTS = 10  # if the user's inputs give fewer, bundled ones are held out instead
_MAX_CANDIDATES = 5_000
_MAX_TEXT_CHARACTERS = 1_000
_FALLBACK_FILENAMES = ("sentences.txt", "headlines.txt")  # used after the task's own text


@dataclass(frozen=True)
class ExportTexts:
    """Disjoint sets of inputs.

    Attributes:
        private: The user's inputs to fit on. Only dense weights may depend on them.
        bundled: The bundled inputs to fit on.
        held_out: The inputs for measuring agreement.
    """

    private: list[ModelInput]
    bundled: list[ModelInput]
    held_out: list[ModelInput]

    @property
    def fitting(self) -> list[ModelInput]:
        """All inputs to fit on."""
        return self.private + self.bundled


def select_texts(
    card: ModelCard,
    tokenizer: Tokenizer,
    corrections: Sequence[ModelInput],
    user_inputs: Sequence[ModelInput],
) -> ExportTexts:
    """Sample inputs up to the token budgets: `corrections`, `user_inputs`, then bundled text.

    Agreement is measured on `user_inputs` if there are enough, and never on `corrections`.
    Text to which the model gives no answer, such as that of another language, is omitted.
    """
    spec = TASK_SPECS[card.task]
    rng = random.Random(0)
    accepts_text = PREDICTOR_CLASSES[card.task](card, {}).accepts_text
    seen: set[ModelInput] = set()

    def sample_unseen(inputs: Iterable[ModelInput]) -> list[ModelInput]:
        shortened = (part for item in inputs for part in _shorten_input(item, spec.is_token_level))
        unseen = [
            item
            for item in dict.fromkeys(shortened)
            if item not in seen and all(map(accepts_text, get_input_texts(item)))
        ]
        seen.update(unseen)
        return rng.sample(unseen, min(len(unseen), _MAX_CANDIDATES))

    def count_within_budget(inputs: list[ModelInput], max_tokens: int) -> int:
        lengths = (len(tokenizer.tokenize(" ".join(get_input_texts(item))).ids) for item in inputs)
        return sum(1 for _ in takewhile(lambda total: total <= max_tokens, accumulate(lengths)))

    corrected = sample_unseen(corrections)
    supplied = sample_unseen(user_inputs)
    bundled = sample_unseen(_read_bundled_inputs(card, rng))
    source = supplied if len(supplied) >= _HELD_OUT_DIVISOR * _MIN_HELD_OUT_INPUTS else bundled
    max_count = len(source) // _HELD_OUT_DIVISOR
    if spec.takes_pairs:
        max_count = min(max_count, _MAX_HELD_OUT_PAIRS)
    held_out = source[: count_within_budget(source[:max_count], _HELD_OUT_TOKENS)]
    del source[: len(held_out)]
    if not spec.takes_pairs:
        for filename in _FALLBACK_FILENAMES:
            bundled += sample_unseen(read_rehearsal_lines(filename, card.languages))
    private = corrected + supplied
    private_fraction = _TAGGER_PRIVATE_FRACTION if spec.is_token_level else 1
    private = private[: count_within_budget(private, int(private_fraction * _FIT_TOKENS))]
    bundled_count = count_within_budget(private + bundled, _FIT_TOKENS) - len(private)
    return ExportTexts(private, bundled[:bundled_count], held_out)


def _read_bundled_inputs(card: ModelCard, rng: random.Random) -> list[ModelInput]:
    """Return the rehearsal and sample inputs of the task, in the model's languages."""
    records = sample_rehearsal_records(card.task, card.languages, _MAX_CANDIDATES, rng)
    for language in card.languages or LANGUAGE_NAMES:
        path = ASSETS_DIRECTORY / "samples" / f"{card.task}-{language}.tsv"
        records += read_labeled_dataset(path, ReadOptions(card.task)).records
    return list(map(get_model_input, records))


def _shorten_input(model_input: ModelInput, splits_sentences: bool) -> list[ModelInput]:
    """Return the parts of `model_input` that have words, each within a sequence's length."""
    if not isinstance(model_input, str):
        first, second = (text[: _MAX_TEXT_CHARACTERS // 2] for text in model_input)
        return [(first, second)] if has_words(first) and has_words(second) else []
    text = unwrap_lines(model_input).replace(FILLER, "")
    parts = (
        [text[start:end] for start, end in split_sentences(text)] if splits_sentences else [text]
    )
    return [" ".join(part[:_MAX_TEXT_CHARACTERS].split()) for part in parts if has_words(part)]
