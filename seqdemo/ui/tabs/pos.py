"""The Parts of speech tab."""

from collections import Counter
from collections.abc import Iterator

from markupsafe import Markup

from seqdemo.data.records import Span, TaggedText
from seqdemo.i18n import Translator
from seqdemo.inference import rendering, word_rendering
from seqdemo.inference.templating import render_macro
from seqdemo.ui.components.span_panel import PagedResult, SpanPanel
from seqdemo.ui.page import ComponentValues

_MAX_KEYWORDS_PER_CATEGORY = 12
# The keyword categories, as locale keys.
_NOUNS = "key_nouns"
_VERBS = "key_verbs"
# Sejong tags: common and proper nouns, roots, noun prefixes and foreign words.
_NOUN_STEM_TAGS = ("NNG", "NNP", "XR", "XPN", "SL")
_VERB_TAG = "VV"
_VERB_SUFFIX_TAG = "XSV"
_ADJECTIVE_SUFFIX_TAG = "XSA"


class PosPanel(SpanPanel):
    """Shows each word with its tags, a chart of tag counts, keywords and a glossary."""

    name = "pos"
    task = "pos"
    page_size = 1500

    def add_details(self) -> None:
        self.chart = self.create_html("chart")
        self.keywords = self.create_html("key-words")
        self.glossary = self.create_html("glossary")
        self.secondary_outputs += [self.chart, self.keywords, self.glossary]

    def render_text(
        self, record: TaggedText, values: ComponentValues, translator: Translator, editable: bool
    ) -> Markup:
        selected_labels = self.get_state(values).selected_labels
        return word_rendering.render_sentences(record, translator, selected_labels, editable)

    def render_details(
        self, result: PagedResult, values: ComponentValues, translator: Translator
    ) -> ComponentValues:
        page = result.pages[self.get_state(values).page_index]
        spans = result.record.spans
        if not spans:
            return {}
        codes = _render_korean_codes(page, translator)
        return {
            self.chart: _render_tag_counts(spans, translator),
            self.keywords: _render_keywords(result.record, translator),
            self.glossary: codes + _render_glossary(page, translator),
        }


def extract_keywords(text: str, span: Span) -> Iterator[tuple[str, str]]:
    """Yield (category, keyword) for each noun and verb in the word at `span` of `text`.

    Korean nouns are stripped of particles, and Korean verbs are in their dictionary form.
    """
    if span.morphemes is None:
        word = text[span.start : span.end]
        if span.label == "PROPN":
            yield _NOUNS, word
        elif span.label == "NOUN":
            yield _NOUNS, word.lower()
        elif span.label == "VERB":
            yield _VERBS, word.lower()
        return
    stem = ""
    for form, tag in span.morphemes:
        if tag in _NOUN_STEM_TAGS:
            stem += form
            continue
        if stem and tag not in (_VERB_SUFFIX_TAG, _ADJECTIVE_SUFFIX_TAG):
            yield _NOUNS, stem
        if tag == _VERB_TAG:
            yield _VERBS, f"{form}다"
        elif tag == _VERB_SUFFIX_TAG:
            yield _VERBS, f"{stem}{form}다"
        stem = ""
    if stem:
        yield _NOUNS, stem


def _render_tag_counts(spans: list[Span], translator: Translator) -> Markup:
    counts = Counter(span.label for span in spans).most_common()
    max_count = counts[0][1]
    rows = [
        (
            translator.get_name("upos", tag),
            rendering.get_label_hue(tag),
            count / max_count,
            f"{count:,}",
        )
        for tag, count in counts
    ]
    bars = render_macro("analysis", "label_bars", rows=rows)
    return rendering.render_figure(translator("tag_counts"), bars)


def _render_keywords(record: TaggedText, translator: Translator) -> Markup:
    counts_by_category = {_NOUNS: Counter[str](), _VERBS: Counter[str]()}
    for span in record.spans:
        for category, keyword in extract_keywords(record.text, span):
            counts_by_category[category][keyword] += 1
    rows = [
        (translator(category), _format_most_common(counts))
        for category, counts in counts_by_category.items()
    ]
    return rendering.render_table(map(translator, ("key_words", "most_frequent")), rows)


def _format_most_common(counts: Counter[str]) -> str:
    return ", ".join(
        keyword if count == 1 else f"{keyword} ×{count}"
        for keyword, count in counts.most_common(_MAX_KEYWORDS_PER_CATEGORY)
    )


def _render_korean_codes(page: TaggedText, translator: Translator) -> Markup:
    """Render the UPOS and Sejong codes of each distinct Korean word, which the chips omit."""
    rows = dict.fromkeys(
        (
            page.text[span.start : span.end],
            span.label,
            " + ".join(f"{form}/{tag}" for form, tag in span.morphemes),
        )
        for span in page.spans
        if span.morphemes
    )
    header = map(translator, ("korean_word", "tag", "morphemes"))
    return rendering.render_table(header, list(rows)) if rows else Markup()


def _render_glossary(page: TaggedText, translator: Translator) -> Markup:
    tags_by_tagset = {
        "upos": {span.label for span in page.spans},
        "penn": {span.xpos for span in page.spans if span.xpos and not span.morphemes},
        "sejong": {tag for span in page.spans for _, tag in span.morphemes or ()},
    }
    rows = [
        (tag, translator.get_description(tagset, tag))
        for tagset, tags in tags_by_tagset.items()
        for tag in sorted(tags)
    ]
    return rendering.render_table(map(translator, ("tag", "meaning")), rows)
