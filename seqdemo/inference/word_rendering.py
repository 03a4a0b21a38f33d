"""HTML rendering of tagged words as chips. Every argument but `Markup` is escaped."""

from collections.abc import Iterable

from markupsafe import Markup

from seqdemo.data.records import Span, TaggedText
from seqdemo.i18n import Translator
from seqdemo.inference.rendering import CORRECTION_MARK, get_label_hue
from seqdemo.inference.templating import render_macro
from seqdemo.tasks.content_morphemes import get_content_tag

type _Tag = tuple[str, str]  # text and tooltip
type _Morpheme = tuple[str, str, str]  # form, name and tooltip
type _Chip = tuple[str, int | None, list[_Morpheme], list[_Tag], Span | None]  # see `chips` macro


def render_chip(text: str, label: str | None, tags: Iterable[_Tag]) -> Markup:
    """Render a word above its `tags`, each a (text, tooltip), in the hue of `label` if any."""
    hue = None if label is None else get_label_hue(label)
    return render_macro("records", "chips", items=[(text, hue, [], tags, None)])


def render_sentences(
    record: TaggedText,
    translator: Translator,
    selected_labels: frozenset[str] = frozenset(),
    editable: bool = False,
) -> Markup:
    """Render each sentence as word chips. With `selected_labels`, other words show no tags."""
    sentence_starts = {start for start, _ in record.sentences or []}
    hues = {label: get_label_hue(label) for label in {span.label for span in record.spans}}
    sentences: list[list[_Chip]] = []
    for span in record.spans:
        if span.start in sentence_starts or not sentences:
            sentences.append([])
        word = record.text[span.start : span.end]
        editable_span = span if editable else None
        if selected_labels and span.label not in selected_labels:
            sentences[-1].append((word, None, [], [], None))
        elif span.label == "PUNCT" and span.score is not None and not selected_labels:
            # Its tags would be many times wider than the mark, which needs no explanation.
            sentences[-1].append((word, hues[span.label], [], [], editable_span))
        else:
            morphemes = _describe_morphemes(span, translator)
            tags = _describe_word_tags(span, translator)
            sentences[-1].append((word, hues[span.label], morphemes, tags, editable_span))
    return render_macro("records", "sentences", chips_by_sentence=sentences)


def _describe_morphemes(span: Span, translator: Translator) -> list[_Morpheme]:
    return [
        (form, translator.get_name("school_grammar", tag), translator.get_name("sejong", tag))
        for form, tag in span.morphemes or ()
    ]


def _describe_word_tags(span: Span, translator: Translator) -> list[_Tag]:
    """Return the word's tag and its codes, or nothing if its morphemes imply the tag."""
    description = translator.get_description("upos", span.label)
    name = translator.get_name("upos", span.label)
    name_tag = (f"{name} {CORRECTION_MARK}" if span.score is None else name, description)
    if span.morphemes:
        is_implied = span.score is not None and span.label == get_content_tag(span.morphemes)
        return [] if is_implied else [name_tag]
    if span.xpos:
        xpos_description = translator.get_description("penn", span.xpos)
        return [name_tag, (f"{span.label} · {span.xpos}", xpos_description)]
    return [name_tag, (span.label, description)]
