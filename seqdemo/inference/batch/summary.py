"""Aggregate statistics of batch results, rendered as charts that need no JavaScript."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from markupsafe import Markup

from seqdemo.data.labels import get_record_labels
from seqdemo.data.number_formats import format_fraction
from seqdemo.data.records import MAX_SIMILARITY, ClassifiedText, SentencePair, TaggedText
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.data.topics import is_unsure_news
from seqdemo.i18n import Translator
from seqdemo.inference import rendering
from seqdemo.inference.batch.input_table import ResultRow
from seqdemo.inference.templating import render_macro

_BIN_COUNT = 10
_HISTOGRAM_AXIS_LIMITS = {"confidence": 100, "similarity": MAX_SIMILARITY}
_MAX_VISIBLE_CHARTS = 6  # the rest are collapsed
_MAX_MENTIONS_PER_CHART = 6
# Above this many distinct mentions of one type, the rarer half is evicted to bound memory.
_MAX_MENTIONS_PER_TYPE = 100_000


@dataclass
class BatchSummary:
    """Running statistics of result rows.

    Attributes:
        operation: The name of the task or `ListOperation`.
        row_counts: Row counts, by the key of the interface string that reports them.
        label_counts: The number of spans or records with each label; "" for unsure news.
        mention_counts: The frequency of each entity mention, by entity type.
        histograms: Row counts by bin index, for "confidence" and "similarity".
    """

    operation: str
    row_counts: Counter[str] = field(default_factory=Counter)
    label_counts: Counter[str] = field(default_factory=Counter)
    mention_counts: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    histograms: dict[str, Counter[int]] = field(default_factory=lambda: defaultdict(Counter))

    def add(self, row: ResultRow) -> None:
        """Update the statistics with `row`."""
        record = row.record
        if not record:
            self.row_counts["rows_bad"] += 1
            return
        self.row_counts["rows_done"] += 1
        self.row_counts["rows_unsure"] += isinstance(record, ClassifiedText) and record.unsure
        self.row_counts["rows_duplicate"] += bool(row.extra_fields.get("duplicate_of"))
        if labels := get_record_labels(record):
            self.label_counts.update([""] if is_unsure_news(record) else labels)
            self._add_to_histogram("confidence", row.confidence)
        if isinstance(record, SentencePair) and record.similarity is not None:
            self._add_to_histogram("similarity", record.similarity / MAX_SIMILARITY)
        if isinstance(record, TaggedText) and TASK_SPECS[self.operation].has_entities:
            self._add_mentions(record)

    def _add_to_histogram(self, metric: str, fraction: float) -> None:
        self.histograms[metric][min(_BIN_COUNT - 1, int(fraction * _BIN_COUNT))] += 1

    def _add_mentions(self, record: TaggedText) -> None:
        for span in record.spans:
            counts = self.mention_counts[span.label]
            counts[" ".join(record.text[span.start : span.end].split())] += 1
            if len(counts) > _MAX_MENTIONS_PER_TYPE:
                frequent_mentions = counts.most_common(_MAX_MENTIONS_PER_TYPE // 2)
                self.mention_counts[span.label] = Counter(dict(frequent_mentions))

    def render_html(self, translator: Translator) -> Markup:
        """Render the row counts, the label distribution, the histograms and the top mentions."""
        charts = [self._render_label_chart(translator)] if self.label_counts else []
        charts += [self._render_histogram(metric, translator) for metric in self.histograms]
        if self.mention_counts:
            charts += [
                self._render_mention_chart(label, translator)
                for label, _ in self.label_counts.most_common()
            ]
        counts_text = " ".join(
            translator(key, count=count) for key, count in self.row_counts.items() if count
        )
        return rendering.render_note(counts_text or translator("no_rows")) + render_macro(
            "batch_summary",
            "charts",
            visible_charts=charts[:_MAX_VISIBLE_CHARTS],
            collapsed_charts=charts[_MAX_VISIBLE_CHARTS:],
            collapsed_title=translator("other_types"),
        )

    def _render_label_chart(self, translator: Translator) -> Markup:
        label_table = TASK_SPECS[self.operation].label_table  # a list operation predicts no labels
        total = self.label_counts.total()
        max_count = max(self.label_counts.values())
        bars = []
        for label, count in self.label_counts.most_common():
            name = translator.get_name(label_table, label) if label else translator("unsure_news")
            caption = f"{count:,} ({format_fraction(count / total)})"
            bars.append((name, rendering.get_label_hue(label), count / max_count, caption))
        chart = render_macro("analysis", "label_bars", rows=bars)
        return rendering.render_figure(translator(f"shares_{label_table}"), chart)

    def _render_mention_chart(self, label: str, translator: Translator) -> Markup:
        top_mentions = self.mention_counts[label].most_common(_MAX_MENTIONS_PER_CHART)
        bars = [(mention, count, f"{count:,}") for mention, count in top_mentions]
        title = translator.get_name(TASK_SPECS[self.operation].label_table, label)
        return rendering.render_bar_chart(title, bars, rendering.get_label_hue(label))

    def _render_histogram(self, metric: str, translator: Translator) -> Markup:
        counts = self.histograms[metric]
        axis_limit = _HISTOGRAM_AXIS_LIMITS[metric]
        bins = [(axis_limit * index / _BIN_COUNT, counts[index]) for index in range(_BIN_COUNT)]
        histogram = render_macro(
            "batch_summary", "histogram", bins=bins, max_count=max(counts.values())
        )
        return rendering.render_figure(translator(f"histogram_{metric}"), histogram)
