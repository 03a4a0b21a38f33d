"""The list of masked values, in which users keep one or add one. It has no Gradio components."""

from collections.abc import Mapping

from markupsafe import Markup

from seqdemo.i18n import Translator
from seqdemo.inference.masking.folding import build_key, fold_text
from seqdemo.inference.masking.masker import Masker
from seqdemo.inference.masking.value_types import MASK_TYPES
from seqdemo.inference.rendering import get_label_hue
from seqdemo.inference.templating import render_macro
from seqdemo.ui.components.pagination import Pagination

_VALUES_PER_PAGE = 100


def render_review(
    masker: Masker, translator: Translator, payload: Mapping[str, str] | None = None
) -> Markup:
    """Render the review, at the page and with the search of the last action's `payload`."""
    payload = payload or {}
    query = payload.get("mask_value" if payload.get("action") == "mask_find" else "query", "")
    query_key = build_key(fold_text(query).text)
    all_values = masker.values
    values = [value for value in all_values if query_key in build_key(value.text)]
    page_index = int(payload.get("offset", 0))
    pagination = Pagination.create(len(values), _VALUES_PER_PAGE, page_index)
    return render_macro(
        "masking",
        "review",
        values=values[pagination.item_slice],
        masked_count=sum(value.is_masked for value in all_values),
        total_count=len(all_values),
        is_searchable=len(all_values) > _VALUES_PER_PAGE,
        query=query,
        page_index=pagination.page_index,
        page_count=pagination.page_count,
        hues=get_type_hues(),
        translator=translator,
    )


def handle_review_action(masker: Masker, payload: Mapping[str, str]) -> bool:
    """Apply the action in `payload` to `masker`. Return whether it is one of the review's.

    Raises:
        UserError: The value to add is invalid, or does not occur in the input.
    """
    action = payload.get("action", "")
    if action in ("mask_keep", "mask_restore"):
        for index, value in enumerate(masker.values):
            if value.placeholder == payload.get("placeholder"):
                masker.set_masked(index, action == "mask_restore")
    elif action == "mask_add" and payload.get("type") in MASK_TYPES:
        masker.add_value(payload.get("mask_value", ""), payload["type"])
    return action.startswith("mask_")


def get_type_hues() -> dict[str, int]:
    """Return the color of each of `MASK_TYPES`."""
    return {value_type: get_label_hue(value_type) for value_type in MASK_TYPES}
