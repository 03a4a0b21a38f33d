"""Time a spaCy model for `speed.py`. Runs in spaCy's environment, so it must not import seqdemo."""

import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import spacy


def _get_entity_spans(doc: "spacy.tokens.Doc") -> list[tuple[int, int, str]]:
    return [(entity.start_char, entity.end_char, entity.label_) for entity in doc.ents]


def _get_word_spans(doc: "spacy.tokens.Doc") -> list[tuple[int, int, str]]:
    return [(token.idx, token.idx + len(token), token.pos_) for token in doc if not token.is_space]


# The pipeline components that each task requires, and its span extractor. In the non-transformer
# models, `ner` embeds a separate tok2vec.
_TASK_PIPELINES = {
    "ner": (["transformer", "ner"], _get_entity_spans),
    "pos": (
        ["transformer", "tok2vec", "tagger", "morphologizer", "attribute_ruler"],
        _get_word_spans,
    ),
}


def _time_call(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start_time = time.perf_counter()
    result = function(*arguments)
    return result, time.perf_counter() - start_time


def main(model_name: str, task: str, latency_text_count: int) -> None:
    """Read a JSON list of texts from stdin, and write [latency, bulk seconds, spans] to stdout."""
    texts = json.load(sys.stdin)
    components, get_spans = _TASK_PIPELINES[task]
    nlp = spacy.load(model_name)
    nlp.select_pipes(enable=[name for name in nlp.pipe_names if name in components])
    nlp(texts[0])  # warmup
    latency = statistics.median(_time_call(nlp, text)[1] for text in texts[:latency_text_count])
    docs, bulk_seconds = _time_call(list, nlp.pipe(texts))
    json.dump([latency, bulk_seconds, [get_spans(doc) for doc in docs]], sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
