"""The preview of a training file: its first records, distributions and skipped rows."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import ceil

import numpy as np
from markupsafe import Markup

from seqdemo.data.formats.reading import LabeledDataset
from seqdemo.data.labels import find_case_variants, get_record_labels
from seqdemo.data.records import (
    MAX_SIMILARITY,
    Record,
    SentencePair,
    get_input_texts,
    get_model_input,
)
from seqdemo.data.spans import truncate_record
from seqdemo.data.splits import count_shared_inputs
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.i18n import Translator
from seqdemo.inference import rendering
from seqdemo.inference.label_names import remove_topic_names
from seqdemo.inference.record_rendering import render_record_summary
from seqdemo.inference.templating import render_macro
from seqdemo.training.jobs.plans import supports_automatic_base
from seqdemo.ui.components import reports
from seqdemo.ui.events import localize_message, update_or_hide
from seqdemo.ui.page import ComponentValues, create_html
from seqdemo.ui.tabs.fine_tune.training_data import TrainingData

_MAX_PREVIEW_ROWS = 5
_BIN_COUNT = 10


class DatasetPreview:
    """The components that show what was read. `outputs` lists them."""

    def __init__(self) -> None:
        self.summary = create_html("data-preview", visible=False)
        self.skipped_rows = create_html("left-out", visible=False)
        self.outputs = [self.summary, self.skipped_rows]

    def hide_components(self) -> ComponentValues:
        """Return the updates that hide the preview."""
        return {component: update_or_hide(None) for component in self.outputs}

    def show_datasets(
        self,
        data: TrainingData,
        dataset: LabeledDataset,
        test_dataset: LabeledDataset | None,
        translator: Translator,
    ) -> ComponentValues:
        """Return the updates that preview `data`, which was split from the two datasets."""
        translator = remove_topic_names(translator)
        records = dataset.records
        datasets_by_key = {"in_training_file": dataset}
        held_out_count = len(data.validation_records)
        sentences = [translator("row_split", rows=len(data.train_records), held=held_out_count)]
        if supports_automatic_base(data.task, records):  # the split then depends on the base
            sentences = [translator("usable_rows", count=len(records))]
        if test_dataset:
            datasets_by_key["in_test_file"] = test_dataset
            sentences.append(translator("test_rows", count=len(test_dataset.records)))
            if overlap_count := count_shared_inputs(test_dataset.records, records):
                sentences.append(translator("test_overlap", count=overlap_count))
        html = rendering.render_note(" ".join(sentences), "good")
        for file_key, source in datasets_by_key.items():
            for note in source.reader_notes:
                message = localize_message(note, translator)
                html += rendering.render_note(f"{translator(file_key)}: {message}")
        rows = (
            [render_record_summary(truncate_record(record), translator, with_text=True)]
            for record in records[:_MAX_PREVIEW_ROWS]
        )
        html += render_macro(
            "training",
            "dataset_charts",
            label_chart=_render_label_chart(data.task, records, translator),
            length_chart=_render_length_chart(records, translator),
        )
        html += rendering.render_heading(translator("first_records"))
        return {
            self.summary: update_or_hide(html + rendering.render_table([], rows)),
            self.skipped_rows: update_or_hide(_render_skipped_rows(datasets_by_key, translator)),
        }


def _render_label_chart(task: str, records: list[Record], translator: Translator) -> Markup:
    """Chart the label counts, or the similarity scores if the records have no labels."""
    spellings = find_case_variants(records)
    counts = Counter(
        spellings.get(label, label) for record in records for label in get_record_labels(record)
    )
    if counts:
        spec = TASK_SPECS[task]
        bars = [
            (reports.format_label(label, spec, translator), rendering.get_label_hue(label), count)
            for label, count in counts.most_common()
        ]
        return rendering.render_figure(
            translator("labels"), render_macro("training", "label_bars", bars=bars)
        )
    scores = [
        record.similarity
        for record in records
        if isinstance(record, SentencePair) and record.similarity is not None
    ]
    return _render_histogram(translator("histogram_similarity"), scores, MAX_SIMILARITY)


def _render_length_chart(records: list[Record], translator: Translator) -> Markup:
    lengths = [len(text) for record in records for text in get_input_texts(get_model_input(record))]
    upper_bound = _BIN_COUNT * ceil(max(lengths) / _BIN_COUNT)  # so that the bounds are integers
    return _render_histogram(translator("characters"), lengths, upper_bound)


def _render_histogram(title: str, values: Sequence[float], upper_bound: float) -> Markup:
    counts, bounds = np.histogram(values, _BIN_COUNT, (0, upper_bound))
    bins = zip(bounds.tolist(), counts.tolist(), strict=False)
    histogram = render_macro("batch_summary", "histogram", bins=bins, max_count=counts.max())
    return rendering.render_figure(title, histogram)


def _render_skipped_rows(
    datasets_by_key: dict[str, LabeledDataset], translator: Translator
) -> Markup:
    """Group the skipped rows by file and reason, as a large file may have thousands."""
    locations_by_reason = defaultdict(list)
    for file_key, dataset in datasets_by_key.items():
        for location, reason_key in dataset.skipped_rows.items():
            reason = f"{translator(file_key)}: {translator(reason_key)}"
            locations_by_reason[reason].append(localize_message(location, translator))
    if not locations_by_reason:
        return Markup()
    rows = (
        (reason, f"{len(locations):,}", ", ".join(locations))
        for reason, locations in locations_by_reason.items()
    )
    return rendering.render_table(map(translator, ("left_out", "rows", "where")), rows)
