"""A model's card as HTML: what the model is for, and then its labels, scores and layers."""

from typing import Any

from markupsafe import Markup

from seqdemo.data.number_formats import format_score
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.i18n import Translator
from seqdemo.inference import rendering
from seqdemo.inference.label_names import get_model_translator
from seqdemo.inference.templating import render_macro
from seqdemo.models.card import CONVOLUTION_HEAD, ModelCard
from seqdemo.models.registry import is_built_in
from seqdemo.ui.components.reports import format_model_label

_MAX_PURPOSE_LABELS = 6


def describe_purpose(card: ModelCard, translator: Translator) -> str:
    """Return what the model is for. A user's model is described by its task and its labels."""
    if is_built_in(card.name) and card.name in translator.tables["purposes"]:
        return translator.get_name("purposes", card.name)
    label_translator = get_model_translator(translator, card)
    table = TASK_SPECS[card.task].label_table
    names = [label_translator.get_name(table, label) for label in card.labels]
    labels = ", ".join(names[:_MAX_PURPOSE_LABELS])
    if len(names) > _MAX_PURPOSE_LABELS:
        labels += f" {translator('more_labels', count=len(names) - _MAX_PURPOSE_LABELS)}"
    return translator(f"purpose_{TASK_SPECS[card.task].output_type.name.lower()}", labels=labels)


def describe_main_score(card: ModelCard, translator: Translator) -> tuple[str, str, str] | None:
    """Return the formatted value, metric and dataset of the first score from after training."""
    for dataset, scores in card.scores.items():
        if scores and not _is_before_training(dataset):
            metric, score = next(iter(scores.items()))
            return (
                format_score(score, metric),
                translator.get_name("measures", metric),
                translator.get_name("scored_on", dataset),
            )
    return None


def _is_before_training(dataset: str) -> bool:
    return dataset.endswith(" before")


def render_model_card(card: ModelCard, translator: Translator) -> Markup:
    """Render a model's purpose, metadata and scores, and each component's settings and layers."""
    traits = [translator(f"task_{card.task}"), *map(translator, card.languages)]
    is_convolutional = any(config.head == CONVOLUTION_HEAD for config in card.components.values())
    architecture = CONVOLUTION_HEAD if is_convolutional else card.architecture
    traits.append(translator.get_name("architectures", architecture))
    scores = {
        translator.get_name("scored_on", dataset): [
            (translator.get_name("measures", metric), format_score(score, metric))
            for metric, score in card.scores[dataset].items()
        ]
        for dataset in sorted(card.scores, key=_is_before_training)
        if card.scores[dataset]
    }
    fields = {
        # A built-in's description is its purpose again, in English only.
        translator("description"): "" if is_built_in(card.name) else card.description,
        translator("base"): card.base_model,
        translator("license"): card.license,
    }
    return render_macro(
        "models",
        "card",
        name=card.name,
        purpose=describe_purpose(card, translator),
        traits=traits,
        labels=[
            (format_model_label(label, card, translator), rendering.get_label_hue(label))
            for label in card.labels
        ],
        scores=scores,
        fields=fields,
        credits=card.datasets,
        components=Markup().join(
            _render_component(card, name, translator) for name in card.components
        ),
        translator=translator,
    )


def _render_component(card: ModelCard, name: str, translator: Translator) -> Markup:
    training = card.training.get(name, {})
    settings = [
        f"{translator.get_name('settings', key)} {training[key]}"
        for key in translator.tables["settings"]
        if training.get(key) is not None
    ]
    html = Markup()
    if encoder := card.components[name].encoder:
        html += rendering.render_heading(f"{translator.get_name('parts', name)}: {encoder}")
    if settings:
        html += rendering.render_note(", ".join(settings), "aside")
    if layers := training.get("summary"):
        html += _render_layer_summary(layers, translator)
    return html


def _render_layer_summary(layers: list[dict[str, Any]], translator: Translator) -> Markup:
    rows = [tuple(layer.values()) for layer in layers]
    _, parameter_counts, trained_counts = zip(*rows, strict=True)
    total_row = (translator("total"), sum(parameter_counts), sum(trained_counts))
    cells = (
        (name, f"{parameter_count:,}", f"{trained_count:,}")
        for name, parameter_count, trained_count in [total_row, *rows]
    )
    header = map(translator, ("layer", "parameters", "trained"))
    return rendering.render_table(header, cells, "sq-numeric")
