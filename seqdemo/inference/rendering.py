"""HTML rendering of generic elements. Every argument but `Markup` is escaped."""

import zlib
from collections.abc import Iterable

from markupsafe import Markup

from seqdemo.data.entity_types import get_canonical_type
from seqdemo.i18n import Translator
from seqdemo.inference.templating import render_macro
from seqdemo.paths import ASSETS_DIRECTORY

CORRECTION_MARK = "✓"

_HUES_BY_LABEL = (
    {"PER": 265, "ORG": 205, "LOC": 135, "GPE": 100, "DATE": 38, "TIME": 12, "NUM": 325}
    | {"MONEY": 62, "CARDINAL": 325, "NORP": 175, "EVENT": 355, "CVL": 175, "AFW": 62, "TRM": 232}
    | {"PRODUCT": 298, "WORK_OF_ART": 232, "FAC": 155, "PERCENT": 80, "ORDINAL": 312}
    | {"QUANTITY": 340, "EMAIL": 188, "PHONE": 52, "URL": 220}
    | {"NOUN": 205, "PROPN": 265, "VERB": 355, "AUX": 15, "ADJ": 135, "ADV": 42, "PRON": 175}
    | {"ADP": 85, "DET": 295, "PUNCT": 228}
    | {"background": 205, "objective": 265, "method": 135, "result": 38}
    | {"politics": 355, "world": 215, "business": 42, "technology": 245, "science": 280}
    | {"health": 150, "sport": 100, "entertainment": 318, "lifestyle": 20, "society": 172}
    | {"weather": 195, "entailment": 135, "neutral": 215, "contradiction": 355}
)


def load_stylesheets(*names: str) -> Markup:
    """Return the concatenated contents of `assets/frontend/{name}.css` for each of `names`."""
    paths = (ASSETS_DIRECTORY / "frontend" / f"{name}.css" for name in names)
    return Markup("".join(path.read_text(encoding="utf-8") for path in paths))


def load_result_stylesheet() -> Markup:
    """Return the CSS that a rendered result needs outside the page."""
    return load_stylesheets("tokens", "results", "tables")


def get_label_hue(label: str) -> int:
    """Return the hue of `label` in degrees. Synonymous entity types have the same hue."""
    canonical = get_canonical_type(label)
    return _HUES_BY_LABEL.get(canonical, zlib.crc32(canonical.encode(errors="replace")) % 360)


def truncate_text(text: str, max_length: int) -> str:
    """Cut `text` to `max_length` characters, and append an ellipsis if it was longer."""
    return text if len(text) <= max_length else f"{text[:max_length]}…"


def render_note(message: str, kind: str = "note") -> Markup:
    """Render the translated `message` as a status paragraph of the CSS class `sq-{kind}`."""
    return render_macro("elements", "note", message=message, kind=kind)


def render_empty_state(title: str, hint: str) -> Markup:
    """Render the placeholder of a result: an icon, `title`, and a `hint` on how to get one."""
    return render_macro("elements", "empty_state", title=title, hint=hint)


def render_table(
    header: Iterable[str], rows: Iterable[Iterable[object]], classes: str = ""
) -> Markup:
    """Render a table in a scrollable container with the additional CSS `classes`."""
    return render_macro("elements", "table", header=header, rows=rows, classes=classes)


def render_button(
    text: str, classes: str = "", pressed: bool | None = None, **data: object
) -> Markup:
    """Render a button with `data-*` attributes, which its component's script sends to the server.

    `pressed` is the state of a toggle button. A `label` in `data` also sets the button's hue.
    """
    hue = get_label_hue(str(data["label"])) if "label" in data else None
    return render_macro(
        "elements", "button", text=text, classes=classes, pressed=pressed, data=data, hue=hue
    )


def render_figure(title: str, body: str) -> Markup:
    """Render `body` below the caption `title`."""
    return render_macro("elements", "figure", title=title, body=body)


def render_bar_chart(title: str, rows: list[tuple[str, int, str]], hue: int = 239) -> Markup:
    """Render a horizontal bar for each (name, value, caption), scaled to the largest value."""
    max_value = max(value for _, value, _ in rows)
    bars = [(name, name, value / max_value, caption) for name, value, caption in rows]
    return render_figure(title, render_macro("elements", "bars", rows=bars, hue=hue))


def render_progress(caption: str, fraction: float | None) -> Markup:
    """Render a progress bar, which is indeterminate if `fraction` is None."""
    return render_macro("elements", "progress", caption=caption, fraction=fraction)


def render_pager(
    page_index: int, page_count: int, translator: Translator, caption_key: str = "page_of"
) -> Markup:
    """Render first, previous, next and last buttons around the interface string `caption_key`."""
    return render_macro(
        "elements",
        "pager",
        page_index=page_index,
        page_count=page_count,
        translator=translator,
        caption_key=caption_key,
    )


def render_heading(text: str, level: int = 4) -> Markup:
    """Render `text` as a heading of `level`."""
    return render_macro("elements", "heading", text=text, level=level)
