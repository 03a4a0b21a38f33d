"""HTML rendering of an overview, as one card for each part."""

from collections.abc import Collection
from typing import NamedTuple

from markupsafe import Markup

from seqdemo.data.language import has_supported_sentence
from seqdemo.data.number_formats import format_fraction
from seqdemo.data.topics import is_unsure_news
from seqdemo.i18n import Translator
from seqdemo.inference import record_rendering
from seqdemo.inference.label_names import get_model_translator
from seqdemo.inference.mentions.table import Mention
from seqdemo.inference.overview.analysis import Overview, OverviewModels
from seqdemo.inference.rendering import get_label_hue, render_note, render_progress
from seqdemo.inference.templating import render_macro

_MAX_NAMES = 5
_MAX_TOPICS = 3


class _Card(NamedTuple):
    """The part `name`, which leads to `tab`. Its `body` is None until it is ready."""

    name: str
    tab: str
    body: Markup | None
    linked_text: str | None = None  # for that tab, if it is not the whole text


def render_overview(
    overview: Overview,
    models: OverviewModels,
    translator: Translator,
    linked_tabs: Collection[str] = (),
    progress_html: Markup | None = None,
) -> Markup:
    """Render a card for each part that `models` can compute.

    Args:
        overview: The parts that are ready.
        models: The models that compute them.
        translator: The translator for the page's language.
        linked_tabs: The tabs that a card may lead to.
        progress_html: Shown in the first card that is not ready.
    """
    cards = []
    if models.classifier:
        topic_translator = get_model_translator(translator, models.classifier.card)
        lead = overview.topic.text if overview.topic else None
        cards.append(_Card("topic", "headlines", _render_topic(overview, topic_translator), lead))
    if models.entity_tagger:
        cards.append(_Card("names", "entities", _render_names(overview, translator)))
    if models.word_tagger:
        cards.append(_Card("keywords", "pos", _render_keywords(overview, translator)))
    if models.entity_tagger:
        cards.append(_Card("entities", "entities", _render_entities(overview, translator)))
    html = Markup()
    if overview.is_foreign:
        html = render_note(translator("overview_foreign"))
    elif not has_supported_sentence(overview.text):
        html = render_note(translator("no_language"))
    return html + render_macro(
        "overview",
        "cards",
        cards=cards,
        linked_tabs=linked_tabs,
        progress_html=progress_html,
        translator=translator,
    )


def _render_topic(overview: Overview, translator: Translator) -> Markup | None:
    record = overview.topic
    if record is None:
        return None
    if record.label is None:
        return _render_hint(translator("no_topic"))
    best_scores = sorted(record.scores.items(), key=lambda item: -item[1])[:_MAX_TOPICS]
    scores = {} if is_unsure_news(record) else dict(best_scores)
    html = render_macro(
        "overview",
        "topic",
        name=record_rendering.format_topic(record, translator),
        hue=None if record.unsure else get_label_hue(record.label),
        score_bars=record_rendering.render_score_bars(scores, "topics", translator),
    )
    if overview.is_topic_partial:
        html += render_note(translator("overview_partial_topic"), "aside")
    return html


def _render_names(overview: Overview, translator: Translator) -> Markup | None:
    if overview.mentions is None:
        return None
    html = _render_mentions(overview.mentions, translator)
    if overview.tagged_fraction < 1:
        percent = format_fraction(overview.tagged_fraction)
        caption = translator("overview_counting", percent=percent)
        return html + render_progress(caption, overview.tagged_fraction)
    if not overview.mentions:
        return _render_hint(translator("overview_no_names"))
    if (other_count := len(overview.mentions) - _MAX_NAMES) > 0:
        html += render_note(translator("overview_more_names", count=other_count), "aside")
    return html


def _render_mentions(mentions: list[Mention], translator: Translator) -> Markup:
    rows = [
        (mention, get_label_hue(mention.type), mention.mention_count / mentions[0].mention_count)
        for mention in mentions[:_MAX_NAMES]
    ]
    return render_macro("overview", "names", rows=rows, translator=translator)


def _render_keywords(overview: Overview, translator: Translator) -> Markup | None:
    if overview.keywords is None:
        return None
    if not overview.keywords:
        return _render_hint(translator("overview_no_keywords"))
    html = render_macro("overview", "keywords", keywords=overview.keywords)
    if overview.is_sampled:
        html += render_note(translator("overview_sampled_keywords"), "aside")
    return html


def _render_entities(overview: Overview, translator: Translator) -> Markup | None:
    record = overview.entities
    if record is None:
        return None
    html = record_rendering.render_entities(record, translator)
    if len(record.text) < len(overview.text):
        lengths = {"shown": len(record.text), "total": len(overview.text)}
        return html + render_note(translator("overview_partial_entities", **lengths), "aside")
    return html if record.spans else html + _render_hint(translator("no_entities"))


def _render_hint(message: str) -> Markup:
    return render_note(message, "hint")
