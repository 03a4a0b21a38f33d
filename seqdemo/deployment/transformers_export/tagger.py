"""Export of an entity or part-of-speech tagger, for the `token-classification` pipeline.

The original labels characters. Its answers are projected onto tokens, and a linear head is fitted.
"""

import json
from typing import Any, cast

import numpy as np
import tokenizers
import transformers

from seqdemo.data.records import Span, TaggedText
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.deployment.transformers_export.component import (
    TAGGER_AGREEMENT_TARGET,
    Agreement,
    ComponentExport,
)
from seqdemo.deployment.transformers_export.stock_model import (
    StockModel,
    load_pipeline,
    read_tokenizer_definition,
    save_tokenizer,
)
from seqdemo.deployment.transformers_export.token_head import fit_token_head
from seqdemo.deployment.transformers_export.token_targets import TokenLabels, tag_texts
from seqdemo.deployment.transformers_export.vocabulary import (
    add_morpheme_embeddings,
    disable_tokens,
    find_boundary_crossing_tokens,
)
from seqdemo.errors import Message
from seqdemo.evaluation.metrics import score_entities
from seqdemo.progress import scale_progress
from seqdemo.tasks.registry import create_predictor

_TAGGING_TIME_FRACTION = 0.35


def export_tagger(job: ComponentExport) -> None:
    """Write the encoder of `job` with a head that is fitted to the original's answers."""
    texts = cast(list[str], job.texts.fitting)
    examples = tag_texts(
        job.artifact, texts, scale_progress(job.progress, 0, _TAGGING_TIME_FRACTION)
    )
    # The vocabulary must not reveal which tokens the user's texts have.
    bundled_texts = set(job.texts.bundled)
    bundled_examples = [example for example in examples if example.text in bundled_texts]
    definition = read_tokenizer_definition(job)
    if TASK_SPECS[job.artifact.card.task].has_entities:
        backend = tokenizers.Tokenizer.from_str(json.dumps(definition))
        disable_tokens(definition, find_boundary_crossing_tokens(backend, bundled_examples))
    tokenizer = save_tokenizer(job, definition)

    labels = TokenLabels(job.artifact.card)
    stock = StockModel(job, transformers.AutoModelForTokenClassification, labels.names)
    if job.config.head == "morphemes" and not job.encoder.has_embedding_projection:
        table = stock.model.get_input_embeddings().get_parameter("weight").numpy()
        add_morpheme_embeddings(table, tokenizer, job.get_weight("head.marks"), bundled_examples)
    progress = scale_progress(job.progress, _TAGGING_TIME_FRACTION, 1 - _TAGGING_TIME_FRACTION)
    rows = []
    for index, states in stock.compute_states(
        tokenizer, [example.text for example in examples], progress
    ):
        offsets = tokenizer(examples[index].text, truncation=True, return_offsets_mapping=True)
        targets = labels.build_targets(examples[index], offsets["offset_mapping"][1:-1])
        rows.append((states[1:-1], *targets))
    head = fit_token_head(*map(np.concatenate, zip(*rows, strict=True)))
    stock.set_weight("head.out.weight", head.weight)
    stock.set_weight("head.out.bias", head.bias)
    stock.model.save_pretrained(job.output_directory)


def measure_tagger(job: ComponentExport) -> Agreement:
    """Return the exact-match F1 of the pipeline's entities, or the accuracy of its word tags."""
    texts = job.texts.held_out
    expected = create_predictor(job.artifact).predict(texts)
    pipeline = load_pipeline(job, "token-classification")
    has_entities = TASK_SPECS[job.artifact.card.task].has_entities
    outputs = pipeline(texts, aggregation_strategy="simple" if has_entities else "none")
    read_spans = _read_entities if has_entities else _read_word_tags
    actual = [
        TaggedText(record.text, read_spans(record, items))
        for record, items in zip(expected, outputs, strict=True)
    ]
    score = round(score_entities(expected, actual).main_score, 1)
    if not has_entities:
        description = Message("export.word_agreement", score=score, count=len(texts))
    elif any(record.spans for record in expected + actual):
        description = Message("export.entity_agreement", score=score, count=len(texts))
    else:
        description = Message("export.no_entities", count=len(texts))
    return Agreement(score, TAGGER_AGREEMENT_TARGET, description)


def _read_entities(expected: TaggedText, entities: list[dict[str, Any]]) -> list[Span]:
    """Return the pipeline's `entities`. Some tokenizers include the preceding space in offsets."""
    return [
        Span(
            entity["start"] + expected.text.startswith(" ", entity["start"]),
            entity["end"],
            entity["entity_group"],
        )
        for entity in entities
    ]


def _read_word_tags(expected: TaggedText, tokens: list[dict[str, Any]]) -> list[Span]:
    """Give each of the original's words the tag of its first token."""
    return [
        Span(
            word.start,
            word.end,
            next((token["entity"] for token in tokens if token["end"] > word.start), ""),
        )
        for word in expected.spans
    ]
