"""Convert the gold labels of other tools' exports to the fields of a seqdemo record."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from seqdemo.data.formats import label_studio
from seqdemo.data.formats.field_paths import (
    ENTITY_TAG_KEYS,
    EXTRA_LABEL_KEYS,
    SPAN_LIST_KEYS,
    WORD_TAG_KEYS,
    Fields,
    find_key,
    normalize_fields,
)
from seqdemo.data.formats.label_values import (
    is_span_list,
    parse_class_labels,
    parse_spans,
    parse_tags,
)
from seqdemo.data.formats.object_rows import get_tokens
from seqdemo.data.formats.rows import (
    LayoutError,
    ReadOptions,
    SourceRow,
    TableLayout,
)
from seqdemo.data.formats.span_offsets import convert_offsets, has_ambiguous_offsets
from seqdemo.data.formats.token_tags import TagScheme, covers_text, join_tokens, locate_spans
from seqdemo.errors import Message


def is_rejected(fields: Fields) -> bool:
    """Return whether an annotator rejected or skipped the row, in Prodigy or Label Studio."""
    return (
        fields.get("answer") in ("reject", "ignore")
        or str(fields.get("wascancelled")).lower() == "true"
    )


@dataclass
class AnnotationConverter:
    """Converts the rows of one file. A field is selected by what all the rows hold in it.

    Attributes:
        path: The file.
        options: How it is interpreted.
        layout: Its columns. `convert` sets the label column if it is not a usual one.
        mapping: The user's label mapping. `convert` removes the class IDs that it resolves.
        notes: Notices that `convert` adds.
    """

    path: Path
    options: ReadOptions
    layout: TableLayout
    mapping: Mapping[str, str]
    notes: list[Message] = field(default_factory=list)

    def convert(self, rows: list[SourceRow]) -> list[SourceRow]:
        """Return `rows` with their labels in the field that the task's record parser reads.

        Raises:
            LayoutError: Several fields hold spans, or tags are integers without names.
        """
        if row_count := sum(map(_has_several_annotations, rows)):
            self.notes.append(Message("annotations.several_annotations", count=row_count))
        keys = {key: None for row in rows for key in row.fields}
        if not self.options.expects_spans:
            return self._convert_classes(rows, keys)
        if spans_key := self._find_spans_key(rows, keys):
            return self._convert_spans(rows, spans_key)
        if self.options.expects_token_tags and (tags_key := self._find_tags_key(rows, keys)):
            return self._convert_tags(rows, tags_key)
        return rows

    def _get_text(self, row: SourceRow) -> str:
        text = row.fields.get(find_key(row.fields, self.options.text_keys[0]) or "")
        return text if isinstance(text, str) else ""

    def _take_class_names(self) -> dict[str, str]:
        """Remove the entries for integer class IDs from `mapping`, and return them."""
        names = {key: name for key, name in self.mapping.items() if key.isdecimal()}
        self.mapping = {key: name for key, name in self.mapping.items() if key not in names}
        return names

    def _convert_classes(self, rows: list[SourceRow], keys: Fields) -> list[SourceRow]:
        label_key = self._find_label_key(keys)
        if label_key is None:
            return rows
        if not self.layout.label:
            names_by_key = normalize_fields({name: name for name in self.layout.columns})
            self.layout = replace(self.layout, label=names_by_key.get(label_key))
        class_names = self._take_class_names() if self.options.takes_pairs else {}
        target_key = self.options.label_keys[0]
        is_usual_key = label_key in self.options.label_keys

        def convert_row(row: SourceRow) -> SourceRow:
            value = row.fields.get(label_key)
            labels = parse_class_labels(value)
            if len(labels) > 1:
                return _add_error(row, Message("annotations.several_labels", labels=labels))
            label = class_names.get(str(labels[0]), labels[0]) if labels else ""
            if is_usual_key and (label is value or _has_other_label(row, label_key, self.options)):
                return row
            return replace(row, fields=row.fields | {target_key: label})

        return [*map(convert_row, rows)]

    def _find_label_key(self, keys: Fields) -> str | None:
        options = self.options
        if options.label_column:
            return find_key(keys, options.label_keys)
        if "accept" in keys and "answer" in keys:  # Prodigy's choice overrides its input's label
            return "accept"
        if label_key := find_key(keys, options.label_keys + EXTRA_LABEL_KEYS):
            return label_key
        # Label Studio names the field after the project's control, such as "sentiment".
        text_keys = [find_key(keys, candidates) for candidates in options.text_keys]
        other_keys = keys.keys() - label_studio.METADATA_KEYS - set(text_keys)
        return other_keys.pop() if "annotator" in keys and len(other_keys) == 1 else None

    def _find_spans_key(self, rows: list[SourceRow], keys: Fields) -> str | None:
        spans_key = self.options.spans_key
        if spans_key in keys and any(is_span_list(row.fields.get(spans_key)) for row in rows):
            return spans_key
        if self.options.label_column:
            return None
        # Label Studio names the field after the project's control.
        candidates = [key for key in keys if key in SPAN_LIST_KEYS or "annotator" in keys]
        span_keys = [
            key for key in candidates if any(is_span_list(row.fields.get(key)) for row in rows)
        ]
        if len(span_keys) > 1:
            raise LayoutError(
                "annotations.several_span_fields", self.layout, path=self.path, fields=span_keys
            )
        return span_keys[0] if span_keys else None

    def _convert_spans(self, rows: list[SourceRow], spans_key: str) -> list[SourceRow]:
        span_lists = [parse_spans(row.fields, spans_key) for row in rows]
        ambiguous_rows = {
            index: (text, spans)
            for index, (row, spans) in enumerate(zip(rows, span_lists, strict=True))
            if is_span_list(spans)
            and all(isinstance(span, dict) for span in spans)
            and has_ambiguous_offsets(text := self._get_text(row), spans)
        }
        converted_count = 0
        converted_lists = convert_offsets(list(ambiguous_rows.values()))
        for index, spans in zip(ambiguous_rows, converted_lists, strict=True):
            converted_count += spans != span_lists[index]
            span_lists[index] = spans
        if converted_count:
            self.notes.append(Message("annotations.converted_offsets", count=converted_count))
        target_key = self.options.spans_key
        return [
            row
            if row.fields.get(target_key) == spans
            else replace(row, fields=row.fields | {target_key: spans})
            for row, spans in zip(rows, span_lists, strict=True)
        ]

    def _find_tags_key(self, rows: list[SourceRow], keys: Fields) -> str | None:
        """Return the first field that has one tag per token in most of the rows that fill it."""
        candidates: tuple[str, ...] = (
            WORD_TAG_KEYS if self.options.has_word_tags else ENTITY_TAG_KEYS
        )
        if self.options.label_column or self.options.spans_key in keys:
            candidates = (self.options.spans_key,)
        for key in filter(keys.__contains__, candidates):
            matches = [
                len(tags) == len(self._get_words(row))
                for row in rows
                if (tags := parse_tags(row.fields.get(key)))
            ]
            if matches and 2 * sum(matches) >= len(matches):
                return key
        return None

    def _get_words(self, row: SourceRow) -> list[str]:
        return get_tokens(row.fields, self.options) or self._get_text(row).split()

    def _convert_tags(self, rows: list[SourceRow], tags_key: str) -> list[SourceRow]:
        tag_lists = [parse_tags(row.fields.get(tags_key)) for row in rows]
        distinct_tags = {tag for tags in tag_lists for tag in tags}
        if all(tag.isdecimal() for tag in distinct_tags):
            names = self._take_class_names()
            if unnamed_ids := distinct_tags - names.keys():
                class_ids = sorted(unnamed_ids, key=lambda class_id: (len(class_id), class_id))
                raise LayoutError(
                    "annotations.unnamed_tags", self.layout, path=self.path, class_ids=class_ids
                )
            tag_lists = [[names[tag] for tag in tags] for tags in tag_lists]
        all_tags = [tag for tags in tag_lists for tag in tags]
        scheme = TagScheme.detect(all_tags, self.options.has_word_tags)
        return [
            self._convert_tagged_row(row, tags, scheme)
            for row, tags in zip(rows, tag_lists, strict=True)
        ]

    def _convert_tagged_row(self, row: SourceRow, tags: list[str], scheme: TagScheme) -> SourceRow:
        spans_key = self.options.spans_key
        if not tags:
            return replace(row, fields=row.fields | {spans_key: ""})
        words = self._get_words(row)
        if len(tags) != len(words):
            return _add_error(
                row,
                Message(
                    "annotations.tag_count_mismatch", token_count=len(words), tag_count=len(tags)
                ),
            )
        if (index := scheme.find_invalid_tag(tags)) is not None:
            return _add_error(
                row, Message("annotations.invalid_tag", token=words[index], tag=tags[index])
            )
        text = self._get_text(row)
        if not covers_text(words, text):
            text = join_tokens(words)
        spans = locate_spans(text, words, scheme.decode(tags))
        if spans is None:  # a token has whitespace where the text has none
            text = join_tokens(words)
            spans = locate_spans(text, words, scheme.decode(tags))
        text_key = self.options.text_keys[0][0]
        return replace(row, fields=row.fields | {text_key: text, spans_key: spans})


def _add_error(row: SourceRow, error_message: Message) -> SourceRow:
    return replace(row, error_message=row.error_message or error_message)


def _has_several_annotations(row: SourceRow) -> bool:
    return "data" in row.fields and len(label_studio.get_accepted_annotations(row.cells)) > 1


def _has_other_label(row: SourceRow, label_key: str, options: ReadOptions) -> bool:
    """Return whether `row` has its label in a usual field other than `label_key`."""
    return label_key not in row.fields and find_key(row.fields, options.label_keys) is not None
