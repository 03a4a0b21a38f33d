"""The charts of the most mentioned names. They are HTML, as Plotly takes a second to load."""

from markupsafe import Markup

from seqdemo.i18n import Translator
from seqdemo.inference import rendering
from seqdemo.inference.mentions.table import Mention
from seqdemo.inference.templating import render_macro
from seqdemo.ui.components.heat_map import render_heat_map

_MAX_CHARTED_NAMES = 12
_MAX_NAME_CHARACTERS = 40


def render_mention_charts(
    mentions: list[Mention], topic_names: dict[str, str], translator: Translator
) -> Markup:
    """Render the counts of the first `mentions`, in total and by topic. It is empty if none exist.

    `topic_names` has the display name of each topic, by label.
    """
    mentions = mentions[:_MAX_CHARTED_NAMES]
    if not mentions:
        return Markup()
    charts_by_id = {"top-names-chart": _render_name_chart(mentions, translator)}
    mentioned_topics = {
        label: name
        for label, name in topic_names.items()
        if any(mention.topic_counts.get(label) for mention in mentions)
    }
    if mentioned_topics:
        charts_by_id["name-topic-chart"] = _render_topic_chart(mentions, mentioned_topics)
    return render_macro(
        "mentions",
        "charts",
        charts_by_id=charts_by_id,
        picture_stylesheet=rendering.load_stylesheets("tokens", "results", "chart_picture"),
        translator=translator,
    )


def _render_name_chart(mentions: list[Mention], translator: Translator) -> Markup:
    max_count = max(mention.mention_count for mention in mentions)
    bars = [
        (
            _truncate_name(mention),
            rendering.get_label_hue(mention.type),
            mention.mention_count / max_count,
            f"{mention.mention_count:,}",
        )
        for mention in mentions
    ]
    hues_by_type = {
        translator.get_name("entities", mention.type): rendering.get_label_hue(mention.type)
        for mention in mentions
    }
    legend = render_macro("mentions", "type_legend", hues_by_type=hues_by_type)
    return render_macro("analysis", "label_bars", rows=bars) + legend


def _render_topic_chart(mentions: list[Mention], topic_names: dict[str, str]) -> Markup:
    counts = [
        [mention.topic_counts.get(label) or None for label in topic_names] for mention in mentions
    ]
    return render_heat_map(
        list(map(_truncate_name, mentions)),
        list(topic_names.values()),
        counts,
        max_value=max(count or 0 for row in counts for count in row),
        format_value="{:,}".format,
    )


def _truncate_name(mention: Mention) -> str:
    return rendering.truncate_text(mention.name, _MAX_NAME_CHARACTERS)
