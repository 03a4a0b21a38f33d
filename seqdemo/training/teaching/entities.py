"""Teaching of an entity tagger: a linear layer finds new names, and a gazetteer the known ones."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from seqdemo.data.normalization import find_value_changes
from seqdemo.data.records import Span, TaggedText
from seqdemo.models.card import Weights
from seqdemo.tasks.base import log_softmax
from seqdemo.tasks.entity_decoding import find_unit_starts
from seqdemo.tasks.gazetteer import (
    NO_THRESHOLD,
    Entry,
    EntryKind,
    Gazetteer,
    TextKey,
    compute_sense_score,
)
from seqdemo.tasks.ner import EntityTagger
from seqdemo.training.gazetteer_transfer import LabeledParagraph, prune_gazetteers
from seqdemo.training.teaching.features import EncodedParagraph, encode_paragraphs
from seqdemo.training.teaching.problem import TeachingProblem
from seqdemo.training.teaching.solver import LinearLayer, ResidualSolver
from seqdemo.training.teaching.word_senses import fit_sense_layer

NAME_SENSE_THRESHOLD = -0.15  # below this sense score, a word is in its ordinary sense

_PRIOR_VARIANCE = 40.0  # of a logit's residual
_BEGIN_INSIDE_SCALE = 0.7  # of the difference between a type's B and I weights
_BIAS_SCALE = 5.0
# The total loss weight of a type's mentions, so that the other characters do not outweigh a few.
_TYPE_WEIGHT = 200.0
_MENTION_WEIGHT_RANGE = (3.0, 50.0)
_REHEARSAL_WEIGHT = 0.1
# The rehearsal texts have unmarked entities of a new type. Those found by a first fit are left out.
_MAX_REHEARSAL_INCREASE = 0.15
_MAX_BACKGROUND_ROWS = 20_000
_SENSE_MARGIN = 0.8  # a name's threshold is this far below the mean score of its marked uses
# More removals than this, if they outnumber the kept entities, mean a partial annotation.
_MAX_DELIBERATE_REMOVALS = 4


class _Mention(NamedTuple):
    paragraph_index: int
    start: int
    end: int
    label: str


def teach_entities(problem: TeachingProblem[TaggedText]) -> Weights:
    """Return the weights of an entity tagger that has learned the corrections."""
    component = problem.component
    outputs = component.config.outputs
    tagger = cast(EntityTagger, problem.predictor)
    texts = [record.text for record in problem.corrections]
    paragraphs = encode_paragraphs(tagger, component, texts)
    gold = _locate_mentions(paragraphs, problem.corrections)
    predicted = _locate_mentions(paragraphs, tagger.predict(texts))
    labeled = [LabeledParagraph(item.encoding, {}) for item in paragraphs]
    for index, start, end, label in gold:
        labeled[index].labels[start, end] = label
    weights = prune_gazetteers(component.weights, outputs, outputs, labeled)
    missed = sorted(set(gold) - set(predicted))
    if missed:
        types = sorted({mention.label for mention in missed})
        weights = _fit_types(problem, paragraphs, gold, types).add_to(weights)
        weights |= fit_sense_layer(problem)
    taught = replace(component, weights=weights)
    sense_logits = [taught.compute_outputs(item.features)[:, len(outputs) :] for item in paragraphs]
    names = _build_name_entries(missed + _find_removals(gold, predicted, labeled), labeled)
    entries = [*_set_thresholds(names, labeled, sense_logits), *_build_sentence_entries(labeled)]
    new_keys = {(entry.kind, entry.key) for entry in entries}
    inherited = Gazetteer.from_weights(weights, outputs).entries
    entries += [entry for entry in inherited if (entry.kind, entry.key) not in new_keys]
    return weights | Gazetteer(entries).to_weights(outputs)


def _locate_mentions(
    paragraphs: list[EncodedParagraph], records: list[TaggedText]
) -> list[_Mention]:
    def locate_span(index: int, span: Span) -> _Mention:
        characters = paragraphs[index].get_slice(span.start, span.end)
        return _Mention(index, characters.start, characters.stop, span.label)

    mentions = (
        locate_span(index, span)
        for index, item in enumerate(paragraphs)
        for span in records[item.paragraph.text_index].spans
    )
    return [mention for mention in mentions if mention.start < mention.end]


def _fit_types(
    problem: TeachingProblem[TaggedText],
    paragraphs: list[EncodedParagraph],
    gold: list[_Mention],
    types: list[str],
) -> LinearLayer:
    """Fit the B and I outputs of `types`, against the sum of all other outputs."""
    component = problem.component
    outputs = component.config.outputs
    columns = [outputs.index(f"{prefix}-{label}") for label in types for prefix in "BI"]
    rehearsal_texts = [record.text for record in problem.rehearsal]
    rehearsal = encode_paragraphs(cast(EntityTagger, problem.predictor), component, rehearsal_texts)
    other_tag = len(columns)
    tags = [np.full(len(item.features), other_tag) for item in paragraphs]
    for index, start, end, label in gold:
        if label in types:
            tags[index][start:end] = 2 * types.index(label) + 1
            tags[index][start] -= 1
    mention_counts = Counter(mention.label for mention in gold)
    type_weights = [_TYPE_WEIGHT / mention_counts[label] for label in types]
    character_count = sum(map(len, tags))
    keep_probability = min(1, _MAX_BACKGROUND_ROWS / character_count)
    tag_weights = np.append(
        np.clip(type_weights, *_MENTION_WEIGHT_RANGE).repeat(2), 1 / keep_probability
    )
    rng = np.random.default_rng(0)
    features = []
    gold_tags = []
    weights = []
    for item, item_tags in zip(paragraphs, tags, strict=True):
        indexes, unit_fractions = _select_characters(item)
        is_kept = (item_tags[indexes] != other_tag) | (rng.random(len(indexes)) < keep_probability)
        features.append(item.features[indexes[is_kept]])
        gold_tags.append(item_tags[indexes[is_kept]])
        weights.append(unit_fractions[is_kept] * tag_weights[gold_tags[-1]])
    for item in rehearsal:
        indexes, unit_fractions = _select_characters(item)
        features.append(item.features[indexes])
        weights.append(_REHEARSAL_WEIGHT * unit_fractions)

    rows = np.concatenate(features)
    all_logits = component.compute_logits(rows)
    other_logits = np.logaddexp.reduce(np.delete(all_logits, columns, 1), 1)
    logits = np.column_stack([all_logits[:, columns], other_logits])
    targets = np.exp(log_softmax(logits))
    gold_count = sum(map(len, gold_tags))
    targets[:gold_count] = np.eye(other_tag + 1)[np.concatenate(gold_tags)]
    pair_basis = np.array([[1, 1], [_BEGIN_INSIDE_SCALE, -_BEGIN_INSIDE_SCALE]])
    basis = np.pad(np.kron(np.eye(len(types)), pair_basis), ((0, 0), (0, 1)))
    basis *= (_PRIOR_VARIANCE / rows.shape[1]) ** 0.5
    solver = ResidualSolver(rows, logits, basis, _BIAS_SCALE * basis.any(0))
    row_weights = np.concatenate(weights)
    increases = (targets - np.exp(solver.fit(targets, row_weights)))[:, other_tag]
    row_weights[gold_count:] *= increases[gold_count:] < _MAX_REHEARSAL_INCREASE
    solver.fit(targets, row_weights)
    layer = LinearLayer(solver.layer.weight[:other_tag], solver.layer.bias[:other_tag])
    return layer.scatter(np.eye(len(outputs))[columns])


def _select_characters(item: EncodedParagraph) -> tuple[np.ndarray, np.ndarray]:
    """Return the characters to fit on, and the fraction of its unit that each represents.

    A unit's first character may have a B tag. Of the others, one for each token suffices.
    """
    unit_starts = find_unit_starts(item.encoding)
    character_indexes = np.arange(len(item.features))
    unit_indexes = np.searchsorted(unit_starts, character_indexes, "right") - 1
    is_first = np.isin(character_indexes, unit_starts)
    is_selected = item.encoding.is_token_start
    if item.encoding.head != "pieces":  # whose features are equal throughout a token
        is_selected = is_selected | is_first | find_value_changes(is_first)
    indexes = np.flatnonzero(is_selected)
    run_lengths = np.diff(indexes, append=len(character_indexes))
    return indexes, run_lengths / np.bincount(unit_indexes)[unit_indexes[indexes]]


def _find_removals(
    gold: list[_Mention], predicted: list[_Mention], paragraphs: list[LabeledParagraph]
) -> list[_Mention]:
    """Return the entities that were removed as errors, with an empty label."""
    removals = [
        mention._replace(label="")
        for mention in predicted
        if not any(
            start < mention.end and mention.start < end
            for start, end in paragraphs[mention.paragraph_index].labels
        )
    ]
    kept_count = len(set(gold) & set(predicted))
    return removals if len(removals) <= max(_MAX_DELIBERATE_REMOVALS, kept_count) else []


def _build_name_entries(mentions: list[_Mention], paragraphs: list[LabeledParagraph]) -> Gazetteer:
    entries = {}
    for index, start, end, label in mentions:
        if end - start > 1:
            characters = paragraphs[index].encoding.normalized_text.replace(" ", "")
            key = TextKey.from_text(characters[start:end])
            entries[key] = Entry(EntryKind.NAME, key, label, 0, end - start)
    return Gazetteer(entries.values())


def _set_thresholds(
    names: Gazetteer, paragraphs: list[LabeledParagraph], sense_logits: list[np.ndarray]
) -> Iterator[Entry]:
    """Yield the entries of `names` that a sense threshold makes agree with all `paragraphs`."""
    marked_scores = defaultdict[Entry, list[float]](list)
    unmarked_scores = defaultdict[Entry, list[float]](list)
    conflict_counts = Counter[Entry]()
    for paragraph, logits in zip(paragraphs, sense_logits, strict=True):
        for start, end, [entry] in names.find_matches(paragraph.encoding.normalized_text):
            label = paragraph.get_label(start, end)
            if label and label != entry.label:
                conflict_counts[entry] += 1
            elif entry.label and label is not None:
                scores = marked_scores if label else unmarked_scores
                scores[entry].append(compute_sense_score(logits, start, end))
    scores_by_label = defaultdict[str, list[float]](list)
    for entry, entry_scores in marked_scores.items():
        scores_by_label[entry.label] += entry_scores
    for entry in names.entries:
        if conflict_counts[entry] or (entry.label and not marked_scores[entry]):
            continue
        if not entry.label:
            yield entry
            continue
        # A type of ordinary words, such as foods, has low scores and so gets low thresholds.
        typical_score = min(np.mean(scores_by_label[entry.label]), np.mean(marked_scores[entry]))
        threshold = min(NAME_SENSE_THRESHOLD, float(typical_score) - _SENSE_MARGIN)
        lowest_marked = min(marked_scores[entry])
        highest_unmarked = max(unmarked_scores[entry], default=NO_THRESHOLD)
        if highest_unmarked < lowest_marked:
            yield entry._replace(threshold=max(threshold, (highest_unmarked + lowest_marked) / 2))


def _build_sentence_entries(paragraphs: list[LabeledParagraph]) -> Iterator[Entry]:
    paragraphs_by_key = {
        TextKey.from_text(paragraph.encoding.normalized_text): paragraph for paragraph in paragraphs
    }
    for key, paragraph in paragraphs_by_key.items():
        yield Entry(EntryKind.SENTENCE, key, "", 0, key.length)
        for (start, end), label in paragraph.labels.items():
            yield Entry(EntryKind.SENTENCE, key, label, start, end)
