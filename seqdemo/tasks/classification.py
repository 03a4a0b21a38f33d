"""Single-label text classification."""

from collections.abc import Iterable, Iterator

import numpy as np

from seqdemo.data.chunking import chunk_by_length
from seqdemo.data.normalization import normalize_to_line
from seqdemo.data.records import ClassifiedText
from seqdemo.models.engines.factory import LoadedComponent
from seqdemo.models.tokenization import Features, Tokenizer, split_into_windows
from seqdemo.progress import ProgressCallback, create_progress_counter, ignore_progress
from seqdemo.tasks import ngrams
from seqdemo.tasks.base import Predictor, compute_probabilities, run_windows

CONFIDENCE_THRESHOLD = 0.6  # a label with a lower probability is marked `unsure`


def tokenize_texts(texts: Iterable[str], tokenizer: Tokenizer) -> Iterator[np.ndarray]:
    """Yield the token ids of each normalized text. `texts` is consumed one chunk at a time."""
    for chunk in chunk_by_length(texts):
        yield from tokenizer.encode_batch_ids(list(map(normalize_to_line, chunk)))


def _build_windows(ids: np.ndarray, tokenizer: Tokenizer, max_tokens: int) -> list[Features]:
    windows = split_into_windows(ids, min(tokenizer.max_window_tokens, max_tokens))
    return [tokenizer.build_inputs(window) for window in windows]


def build_text_windows(text: str, tokenizer: Tokenizer, max_tokens: int) -> list[Features]:
    """Return the features of `text`, split into windows of at most `max_tokens` tokens."""
    return _build_windows(next(tokenize_texts([text], tokenizer)), tokenizer, max_tokens)


def compute_mean_outputs(
    component: LoadedComponent, texts: list[str], progress: ProgressCallback
) -> Iterator[np.ndarray]:
    """Yield the output of `component` for each text, averaged over the text's windows."""
    advance_progress = create_progress_counter(progress, len(texts))
    for _, outputs in run_windows(
        component,
        tokenize_texts(texts, component.tokenizer),
        lambda ids: _build_windows(ids, component.tokenizer, component.max_tokens),
        lambda ids, fraction: advance_progress(fraction),
    ):
        yield sum(outputs[1:], outputs[0]) / len(outputs)


def decode_classification(text: str, outputs: list[str], logits: np.ndarray) -> ClassifiedText:
    """Return the record for `text`, given one logit for each label in `outputs`.

    The output "" means "none of the labels". Its probability is divided evenly among them.
    """
    scores = compute_probabilities(outputs, logits)
    if "" in scores:
        best_label = max(filter(None, outputs), key=lambda label: logits[outputs.index(label)])
        increment = scores.pop("") / len(scores)
        scores = {label: round(score + increment, 6) for label, score in scores.items()}
    else:
        best_label = max(scores, key=scores.__getitem__)
    return ClassifiedText(text, best_label, scores, scores[best_label] < CONFIDENCE_THRESHOLD)


class Classifier(Predictor[str, ClassifiedText]):
    """Labels a whole text, from the network's logits plus those of an optional n-gram model."""

    accepts_both_languages = False

    def predict(
        self, inputs: list[str], progress: ProgressCallback = ignore_progress
    ) -> list[ClassifiedText]:
        """Return a record for each text. Its label is None if the text is not accepted."""
        records = [ClassifiedText(text, None, unsure=True) for text in inputs]
        accepted_indexes = [index for index, text in enumerate(inputs) if self.accepts_text(text)]
        if not accepted_indexes:
            return records
        component = self.components["main"]
        texts = [inputs[index] for index in accepted_indexes]
        logits = np.array(list(compute_mean_outputs(component.load(progress), texts, progress)))
        ngrams.add_logits(logits, texts, component.weights)
        labels = component.config.outputs
        for index, text_logits in zip(accepted_indexes, logits, strict=True):
            records[index] = decode_classification(inputs[index], labels, text_logits)
        return records
