"""The choice between the accurate and the fast entity model: their scores, and their times."""

from collections.abc import Collection
from functools import cache

from markupsafe import Markup

from seqdemo.data.number_formats import format_score
from seqdemo.i18n import Translator
from seqdemo.inference.templating import render_macro
from seqdemo.models.card import ModelCard
from seqdemo.models.registry import LANGUAGE_ROUTES, list_built_in_models, read_cards

ACCURATE_MODEL = "ner"
FAST_MODEL = "ner-fast"
COMPARED_MODELS = (ACCURATE_MODEL, FAST_MODEL)

# By language: a dataset that both models were scored on, and each model's F1.
type ScoreComparisons = dict[str, tuple[str, dict[str, float]]]


def offers_both_models(offered_models: Collection[str]) -> bool:
    """Return whether the user may choose between the `COMPARED_MODELS`."""
    return all(name in offered_models for name in COMPARED_MODELS)


def compare_scores(cards: dict[str, ModelCard]) -> ScoreComparisons:
    """Compare the models on the first dataset in each language. `cards` has the built-ins."""
    fast_scores = cards[FAST_MODEL].scores
    comparisons = {}
    for language, name in LANGUAGE_ROUTES[ACCURATE_MODEL].items():
        scores = cards[name].scores
        if dataset := next((dataset for dataset in scores if dataset in fast_scores), None):
            f1_scores = scores[dataset]["f1"], fast_scores[dataset]["f1"]
            comparisons[language] = dataset, dict(zip(COMPARED_MODELS, f1_scores, strict=True))
    return comparisons


@cache
def _load_score_comparisons() -> ScoreComparisons:
    return compare_scores({card.name: card for card in read_cards(list_built_in_models())})


def render_model_choices(
    offered_models: Collection[str],
    seconds_by_model: dict[str, float] | None,
    translator: Translator,
) -> Markup:
    """Render a button for each of the two models, or nothing unless both are in `offered_models`.

    `seconds_by_model` is None if there is no estimate yet, and empty for a small input.
    """
    if not offers_both_models(offered_models):
        return Markup()
    comparisons = _load_score_comparisons()
    choices = []
    for name in COMPARED_MODELS:
        duration = ""
        if seconds_by_model:
            rounded_time = translator.format_duration(seconds_by_model[name])
            duration = translator("time_for_file", time=rounded_time)
        elif seconds_by_model is not None:
            duration = translator("time_for_small_file")
        scores = [
            (language, dataset, format_score(f1_by_model[name]))
            for language, (dataset, f1_by_model) in comparisons.items()
        ]
        choices.append((name, scores, duration))
    return render_macro("files", "model_choices", choices=choices, translator=translator)
