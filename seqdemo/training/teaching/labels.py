"""Teaching of the tasks that give each word, sentence, text or pair one label."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, cast

import numpy as np

from seqdemo.data.records import ClassifiedText, Record, SentencePair, TaggedText
from seqdemo.data.spans import get_majority_label, slice_tagged_text
from seqdemo.models.card import Weights
from seqdemo.tasks import ngrams, pos
from seqdemo.tasks.base import log_softmax
from seqdemo.tasks.pair_windows import build_pair_windows
from seqdemo.tasks.sections import EncodedDocument
from seqdemo.training.teaching.features import encode_paragraphs
from seqdemo.training.teaching.memory import add_memory_units
from seqdemo.training.teaching.problem import TeachingProblem
from seqdemo.training.teaching.solver import LinearLayer, ResidualSolver

# The prior variances of a logit's residual, for a label that the component has and for a new one.
_KNOWN_LABEL_VARIANCE = 0.03
_NEW_LABEL_VARIANCE = 30.0
# Corrected sentences also have many correct words, which keep a stronger fit from drifting.
_WORD_TAG_VARIANCE = 30.0
_NEW_LABEL_BIAS_SCALE = 10.0
_MAX_NEW_LABEL_PROBABILITY = 0.01  # a label below this in every row counts as new
_MIN_CORRECTED_PROBABILITY = 0.7  # above the threshold of `unsure`
_MIN_KEPT_MARGIN = 0.05  # in probability; rounding on another engine must not flip a label


class Row(NamedTuple):
    """The features and the base logits of one labeled unit, and the names of its gold outputs."""

    features: np.ndarray
    logits: np.ndarray
    gold_outputs: tuple[str, ...]


type RowBuilder[RecordT: Record] = Callable[
    [TeachingProblem[RecordT], list[RecordT]], Iterator[Row]
]


def teach_text_labels(problem: TeachingProblem[ClassifiedText]) -> Weights:
    """Return the weights of a classifier that has learned the corrections."""
    return _teach_softmaxes(problem, [(_build_text_rows, "")])


def teach_sentence_labels(problem: TeachingProblem[TaggedText]) -> Weights:
    """Return the weights of a section tagger that has learned the corrections."""
    return _teach_softmaxes(problem, [(_build_sentence_rows, "")])


def teach_entailment(problem: TeachingProblem[SentencePair]) -> Weights:
    """Return the weights of a cross-encoder that has learned the corrections."""
    return _teach_softmaxes(problem, [(_build_pair_rows, "")])


def teach_word_tags(problem: TeachingProblem[TaggedText]) -> Weights:
    """Return the weights of a part-of-speech tagger that has learned the corrections."""
    return _teach_softmaxes(
        problem,
        [
            (_build_boundary_rows, "starts:"),
            (_build_word_rows, "upos:"),
            (_build_word_rows, "xpos:"),
        ],
    )


def _teach_softmaxes(
    problem: TeachingProblem[Any], softmaxes: list[tuple[RowBuilder[Any], str]]
) -> Weights:
    """Fit each of `softmaxes` that mispredicts a correction.

    A softmax is given as its row builder and the prefix of its outputs. A linear residual is fitted
    first, and each row that is still mispredicted then gets a memory unit.
    """
    outputs = problem.component.config.outputs
    weights = problem.component.weights
    for build_rows, prefix in softmaxes:
        columns = [index for index, output in enumerate(outputs) if output.startswith(prefix)]
        gold_indexes = {outputs[column]: index for index, column in enumerate(columns)}
        rows = []
        gold_list = []
        for row in build_rows(problem, problem.corrections):
            for output in gold_indexes.keys() & row.gold_outputs:
                rows.append(row)
                gold_list.append(gold_indexes[output])
        gold = np.array(gold_list)
        is_corrected = gold != [row.logits[columns].argmax() for row in rows]
        if not is_corrected.any():
            continue
        rows += build_rows(problem, problem.rehearsal)
        features = np.array([row.features for row in rows])
        logits = np.array([row.logits[columns] for row in rows])
        layer, logits = _fit_residual(
            features, logits, gold, are_words=build_rows is _build_word_rows
        )
        output_vectors = np.eye(len(outputs))[columns]
        weights = layer.scatter(output_vectors).add_to(weights)
        if len(errors := _find_errors(logits, gold, is_corrected)):
            weights = add_memory_units(weights, features, logits, gold, errors, output_vectors)
    return weights


def _fit_residual(
    features: np.ndarray, logits: np.ndarray, gold: np.ndarray, are_words: bool
) -> tuple[LinearLayer, np.ndarray]:
    """Return the residual, and the new log probabilities of the first rows, which have `gold`.

    Every row that needs no change has the base's probabilities as its target.
    """
    gold_count = len(gold)
    label_count = logits.shape[1]
    predicted = logits.argmax(1)
    targets = np.exp(log_softmax(logits))
    is_new_label = targets.max(0) < _MAX_NEW_LABEL_PROBABILITY
    corrected_rows = np.flatnonzero(predicted[:gold_count] != gold)
    targets[corrected_rows] = np.eye(label_count)[gold[corrected_rows]]
    row_weights = np.ones(len(logits))
    variance = _KNOWN_LABEL_VARIANCE
    if are_words:
        variance = _WORD_TAG_VARIANCE
        # A tag that the corrections mostly replace is probably wrong in the rehearsal texts too.
        total_counts = np.bincount(predicted[:gold_count], minlength=label_count)
        replaced_counts = np.bincount(predicted[corrected_rows], minlength=label_count)
        rehearsal_weights = (1 - replaced_counts / (total_counts + 1)) ** 2
        row_weights[gold_count:] = rehearsal_weights[predicted[gold_count:]]
    variances = np.where(is_new_label, _NEW_LABEL_VARIANCE, variance)
    basis = np.diag(np.sqrt(variances / features.shape[1]))
    solver = ResidualSolver(features, logits, basis, _NEW_LABEL_BIAS_SCALE * is_new_label)
    log_probabilities = solver.fit(targets, row_weights)
    return solver.layer, log_probabilities[:gold_count]


def _find_errors(
    log_probabilities: np.ndarray, gold: np.ndarray, is_corrected: np.ndarray
) -> np.ndarray:
    """Return the rows whose `gold` label lacks a margin, or is corrected but still unsure."""
    probabilities = np.exp(log_probabilities)
    is_gold = np.eye(probabilities.shape[1], dtype=bool)[gold]
    margins = probabilities[is_gold] - (probabilities * ~is_gold).max(1)
    is_unsure = is_corrected & (probabilities[is_gold] < _MIN_CORRECTED_PROBABILITY)
    return np.flatnonzero(is_unsure | (margins < _MIN_KEPT_MARGIN))


def _build_text_rows(
    problem: TeachingProblem[ClassifiedText], records: list[ClassifiedText]
) -> Iterator[Row]:
    component = problem.component
    for record in records:
        features = component.compute_text_features([record.text])
        logits = component.compute_logits(features)
        ngrams.add_logits(logits, [record.text], component.weights)
        yield Row(features[0], logits[0], (record.label,) if record.label else ())


def _build_pair_rows(
    problem: TeachingProblem[SentencePair], pairs: list[SentencePair]
) -> Iterator[Row]:
    component = problem.component
    loaded = component.load()
    for pair in pairs:
        windows = build_pair_windows(
            pair.sentence1, pair.sentence2, loaded.tokenizer, loaded.max_tokens
        )
        for features in component.compute_features(windows):
            yield Row(features, component.compute_logits(features), (pair.label or "",))


def _build_sentence_rows(
    problem: TeachingProblem[TaggedText], records: list[TaggedText]
) -> Iterator[Row]:
    component = problem.component
    loaded = component.load()
    for record in records:
        document = EncodedDocument.from_text(record.text, loaded.tokenizer, loaded.max_tokens)
        rows = (row for window in component.compute_features(document.windows) for row in window)
        for index, features in zip(document.sentence_indexes, rows, strict=True):
            label = get_majority_label(record, *document.sentences[index])
            yield Row(features, component.compute_logits(features), (label,))


def _build_word_rows(
    problem: TeachingProblem[TaggedText], records: list[TaggedText]
) -> Iterator[Row]:
    component = problem.component
    tagger = cast(pos.PosTagger, problem.predictor)
    for item in encode_paragraphs(tagger, component, [record.text for record in records]):
        logits = tagger.adjust_logits(item.encoding, component.compute_logits(item.features))
        for span in records[item.paragraph.text_index].spans:
            word = item.get_slice(span.start, span.end)
            if word.start == word.stop:
                continue
            if component.config.head == "pieces":  # a Hub model tags each word's first token
                word = slice(word.start, word.start + 1)
            features = item.features[word].mean(0, np.float32)
            yield Row(features, logits[word].mean(0), pos.get_span_outputs(span))


def _build_boundary_rows(
    problem: TeachingProblem[TaggedText], records: list[TaggedText]
) -> Iterator[Row]:
    """Yield the characters that follow no space, since a space always starts a word."""
    component = problem.component
    tagger = cast(pos.PosTagger, problem.predictor)
    output_indexes = {output: index for index, output in enumerate(pos.BOUNDARY_OUTPUTS)}
    for item in encode_paragraphs(tagger, component, [record.text for record in records]):
        record = records[item.paragraph.text_index]
        record = slice_tagged_text(record, item.paragraph.offset, len(record.text))
        targets = pos.build_targets(record, item.encoding, output_indexes)[:, 0]
        logits = component.compute_logits(item.features)
        for index in np.flatnonzero(~item.encoding.after_space & (targets >= 0)).tolist():
            yield Row(item.features[index], logits[index], (pos.BOUNDARY_OUTPUTS[targets[index]],))
