"""The mention table of a file analysis, with the user's search, page and selected name."""

from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import islice

from markupsafe import Markup

from seqdemo.data.records import TaggedText
from seqdemo.i18n import Translator
from seqdemo.inference import rendering
from seqdemo.inference.batch.input_table import ResultRow
from seqdemo.inference.masking.masker import Masker
from seqdemo.inference.masking.rows import mask_row
from seqdemo.inference.mentions.aliases import Aliases
from seqdemo.inference.mentions.table import Mention, MentionCollector, MentionTable, get_topic
from seqdemo.inference.templating import render_macro
from seqdemo.ui.components.editors.references import get_label_translator
from seqdemo.ui.components.pagination import Pagination
from seqdemo.ui.events import localize_message
from seqdemo.ui.tabs.files.analysis_result import AnalysisResult

_NAMES_PER_PAGE = 10
_SENTENCES_PER_PAGE = 10
_MAX_LISTED_VARIANTS = 4  # in a table row; the selected name lists all
_MAX_LISTED_TOPICS = 3


class MentionBrowser:
    """The names in the result `entities`, counted under the topics in the result `topics`.

    With a `masker`, they are counted in the masked rows, so that no chart or export has its values.

    Attributes:
        search_text: Only the names with a variant that contains it are listed.
        page_index: The listed page of names.
        selected: The name whose sentences are shown.
        sentence_page_index: The shown page of its sentences.
    """

    def __init__(
        self,
        entities: AnalysisResult,
        topics: AnalysisResult | None,
        topic_labels: list[str],
        aliases: Aliases,
        masker: Masker | None,
    ) -> None:
        self._entities = entities
        self._topics = topics
        self._topic_labels = topic_labels
        self._masker = masker
        self.search_text = ""
        self.page_index = 0
        self.selected: Mention | None = None
        self.sentence_page_index = 0
        self._masked_values = self._list_masked_values()
        self._collector = self._collect_mentions()
        self.apply_aliases(aliases)

    def get_table(self) -> MentionTable:
        """Return the mentions. They are counted again if the masking has been adjusted."""
        if (masked_values := self._list_masked_values()) != self._masked_values:
            self._collector = self._collect_mentions()
            self.apply_aliases(self._aliases)
            self._masked_values = masked_values
        return self._table

    def apply_aliases(self, aliases: Aliases) -> None:
        """Group the names under `aliases`. The selected name stays selected if it exists."""
        table = self._collector.build(aliases)
        if self._masker and aliases:  # a name from an alias need not occur in the masked rows
            mask_text = self._masker.mask_text
            mentions = [replace(item, name=mask_text(item.name)) for item in table.mentions]
            table = replace(table, mentions=mentions)
        self._aliases = aliases
        self._table = table
        if self.selected:
            self.select_name(self.selected.name, self.selected.type)

    def find_mention(self, name: str, entity_type: str) -> Mention | None:
        """Return the entry for `name`, preferably that of `entity_type`."""
        matches = [mention for mention in self._table.mentions if mention.name == name]
        return min(matches, key=lambda mention: mention.type != entity_type, default=None)

    def select_name(self, name: str, entity_type: str) -> None:
        """Show the first sentences of `name`, or of no name if it does not exist."""
        self.selected = self.find_mention(name, entity_type)
        self.sentence_page_index = 0

    def get_topic_names(self, translator: Translator) -> dict[str, str]:
        """Return the display name of each topic of the table, by label."""
        if self._topics:
            translator = get_label_translator(self._topics.model_reference, translator)
        return {label: translator.get_name("topics", label) for label in self._table.topics}

    def render_html(self, translator: Translator) -> Markup:
        """Render the search box, a page of the table and the selected name's sentences."""
        search_key = self.search_text.casefold()
        mentions = [
            mention
            for mention in self.get_table().mentions
            if any(search_key in text.casefold() for text in (mention.name, *mention.variants))
        ]
        pagination = Pagination.create(len(mentions), _NAMES_PER_PAGE, self.page_index)
        topic_names = self.get_topic_names(translator)
        rows = [
            (mention, _list_variants(mention), _list_topics(mention, topic_names))
            for mention in mentions[pagination.item_slice]
        ]
        html = render_macro(
            "mentions",
            "name_table",
            rows=rows,
            name_count=len(mentions),
            has_topics=bool(topic_names),
            search_text=self.search_text,
            selected=self.selected,
            page_index=pagination.page_index,
            page_count=pagination.page_count,
            translator=translator,
        )
        return html + self._render_selection(self.selected, translator) if self.selected else html

    def _list_masked_values(self) -> list[str]:
        values = self._masker.values if self._masker else []
        return [value.placeholder for value in values if value.is_masked]

    def _mask_row(self, row: ResultRow) -> ResultRow:
        return mask_row(self._masker, row) if self._masker else row

    def _collect_mentions(self) -> MentionCollector:
        collector = MentionCollector(self._topic_labels)
        for row_index, row in enumerate(map(self._mask_row, self._entities.stream_rows())):
            if isinstance(row.record, TaggedText):
                topic = get_topic(self._topics.rows[row_index].record) if self._topics else None
                collector.add(row_index, row.record, topic)
        return collector

    def _render_selection(self, mention: Mention, translator: Translator) -> Markup:
        offset = self.sentence_page_index * _SENTENCES_PER_PAGE
        get_row = cache(lambda row_index: self._mask_row(self._entities.rows[row_index]))
        sentences = mention.iterate_sentences(lambda row_index: _get_text(get_row(row_index)))
        # One more than a page shows whether there is a next page.
        page = list(islice(sentences, offset, offset + _SENTENCES_PER_PAGE + 1))
        rows = []
        for row_index, text, start, end in page[:_SENTENCES_PER_PAGE]:
            location = localize_message(get_row(row_index).location, translator)
            rows.append((location, text[:start], text[start:end], text[end:]))
        return render_macro(
            "mentions",
            "selection",
            mention=mention,
            hue=rendering.get_label_hue(mention.type),
            sentences=rows,
            page_index=self.sentence_page_index,
            has_next_page=len(page) > _SENTENCES_PER_PAGE,
            translator=translator,
        )


def _get_text(row: ResultRow) -> str:
    assert isinstance(row.record, TaggedText)  # only such rows are collected
    return row.record.text


def _list_variants(mention: Mention) -> str:
    variants = [variant for variant in mention.variants if variant != mention.name]
    ellipsis = ", …" if len(variants) > _MAX_LISTED_VARIANTS else ""
    return ", ".join(variants[:_MAX_LISTED_VARIANTS]) + ellipsis


def _list_topics(mention: Mention, topic_names: dict[str, str]) -> str:
    counts = Counter(mention.topic_counts).most_common(_MAX_LISTED_TOPICS)
    return ", ".join(
        f"{topic_names[label]}\N{NO-BREAK SPACE}{count:,}" for label, count in counts if count
    )
