"""A tab's model dropdown, which holds references, and the notice of its selection."""

from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import gradio as gr
from markupsafe import Markup

from seqdemo.i18n import Translator, get_translator
from seqdemo.inference import rendering
from seqdemo.inference.templating import render_macro
from seqdemo.models.model_ids import REFERENCE_PREFIX
from seqdemo.models.registry import (
    get_model_name,
    get_model_reference,
    list_built_in_models,
    list_user_models,
    read_cards,
)
from seqdemo.ui.components.link_fields import LinkFields
from seqdemo.ui.events import Trigger, update_or_hide
from seqdemo.ui.page import (
    PRIVATE_EVENT_WITHOUT_PROGRESS,
    ComponentValues,
    Page,
    create_html,
    load_script,
)
from seqdemo.workspace.settings import ANALYSIS_TABS, AppSettings

# Each is the key of an interface string.
type _FallbackReason = Literal["model_was_deleted", "model_unavailable", "model_unconfirmed"]


@dataclass(frozen=True)
class _Fallback:
    """The replacement of the model `model_name` by the tab's default, `reference`."""

    reason: _FallbackReason
    model_name: str
    reference: str


@dataclass
class _PickerState:
    """One session's latest fallback, and the last known name of each reference that it listed."""

    fallback: _Fallback | None = None
    names_by_reference: dict[str, str] = field(default_factory=dict)


class ModelPicker:
    """Selects the model of the analysis tab `tab`. The panel renders `dropdown` and `notice`."""

    def __init__(self, page: Page, tab: str) -> None:
        self.page = page
        self.tab = tab
        names_by_reference = self._list_models(is_owner=False)
        self.state = gr.State(_PickerState(names_by_reference=names_by_reference))
        # The owner may type a Hub id or a directory. `AccessPolicy` authorizes loading it.
        self.dropdown = page.create_component(
            gr.Dropdown,
            {"label": "model" if page.access.public else "model_or_id"},
            choices=_build_choices(names_by_reference, get_translator("en")),
            value=self._get_default_reference(),
            allow_custom_value=True,
            elem_id=f"{tab}-model",
            render=False,
        )
        self.notice = create_html(
            f"{tab}-model-notice", load_script("dispatch_actions"), visible=False, render=False
        )

    def bind_events(self) -> None:
        """Refresh after each change of the selection, and handle the notice's button."""
        self.bind_refresh(self.dropdown.change)
        self.notice.click(
            self._handle_notice_click, self.state, self.dropdown, **PRIVATE_EVENT_WITHOUT_PROGRESS
        )

    def bind_refresh(self, *triggers: Trigger) -> None:
        """Update the choices and the notice on each of `triggers`."""
        for trigger in triggers:
            trigger(
                self._refresh_choices,
                {self.state, self.dropdown, self.page.language},
                [self.dropdown, self.notice],
                trigger_mode="always_last",
                **PRIVATE_EVENT_WITHOUT_PROGRESS,
            )

    def get_choices(self, translator: Translator, is_owner: bool) -> list[tuple[str, str]]:
        """Return the (display name, reference) pairs. The owner gets all stored models."""
        return _build_choices(self._list_models(is_owner), translator)

    def get_selection(self, values: ComponentValues) -> str:
        """Return the picked reference or the typed name, or the default if there is neither."""
        return (values[self.dropdown] or "").strip() or self._get_default_reference()

    def restore_selection(
        self, fields: LinkFields, values: ComponentValues, is_owner: bool
    ) -> ComponentValues:
        """Return the update that selects the model in `fields`, or else record the fallback.

        A link selects only a listed model. A Hub id or a directory needs the owner's click.
        """
        name = fields.get_text("model")
        if not name:
            return {}
        state: _PickerState = values[self.state]
        models = self._list_models(is_owner)
        reference = (
            fields.is_from_session and fields.get_text("reference")
        ) or get_model_reference(name)
        is_external = is_owner and not reference.startswith(REFERENCE_PREFIX)
        if reference in models or (is_external and fields.is_from_session):
            choices = _build_choices(models, get_translator(values[self.page.language]))
            return {self.dropdown: gr.update(choices=choices, value=reference)}
        reason: _FallbackReason = "model_unavailable"
        if is_external and ("/" in name or "\\" in name):
            reason = "model_unconfirmed"
        elif is_owner and fields.is_from_session:
            reason = "model_was_deleted"
        state.fallback = _Fallback(reason, name, self._get_default_reference())
        return {}

    def _get_default_reference(self) -> str:
        return get_model_reference(self.page.access.settings.get_tab_models(self.tab)[0])

    def _list_models(self, is_owner: bool) -> dict[str, str]:
        return list_tab_models(self.page.access.settings, self.tab, is_owner)

    def _handle_notice_click(self, state: _PickerState) -> str:
        """Return the model that a link asked for, or else the default."""
        fallback = state.fallback
        if fallback and fallback.reason == "model_unconfirmed":
            return fallback.model_name
        return self._get_default_reference()

    def _refresh_choices(self, values: ComponentValues, request: gr.Request) -> ComponentValues:
        state: _PickerState = values[self.state]
        translator = get_translator(values[self.page.language])
        is_owner = self.page.access.is_owner(request)
        models = self._list_models(is_owner)
        state.names_by_reference |= models
        selection = self.get_selection(values)
        reference = get_model_reference(selection)
        update_dropdown = partial(gr.update, choices=_build_choices(models, translator))
        if selection.startswith(REFERENCE_PREFIX) and selection not in models:
            is_deleted = is_owner and get_model_name(selection) is None
            state.fallback = _Fallback(
                "model_was_deleted" if is_deleted else "model_unavailable",
                state.names_by_reference.get(selection, selection),
                self._get_default_reference(),
            )
            reference = state.fallback.reference
        elif state.fallback and state.fallback.reference != reference:
            state.fallback = None
        # The value is written only if it changes, as the user may have picked another meanwhile.
        has_changed = reference in models and reference != values[self.dropdown]
        notice = _render_fallback(state, translator)
        if reference != self._get_default_reference():
            name = translator.get_name("models", models.get(reference, selection))
            notice = render_macro("analysis", "active_model", name=name, translator=translator)
        return {
            self.dropdown: update_dropdown(value=reference) if has_changed else update_dropdown(),
            self.notice: update_or_hide(notice),
        }


def list_tab_models(settings: AppSettings, tab: str, is_owner: bool) -> dict[str, str]:
    """Return the name of each model that `tab` offers, by reference. The first is the default."""
    names = [*settings.get_tab_models(tab)]
    if is_owner:
        cards = read_cards(list_built_in_models() | list_user_models())
        names += [card.name for card in cards if card.task in ANALYSIS_TABS[tab].tasks]
    return {get_model_reference(name): name for name in names}


def _build_choices(
    names_by_reference: dict[str, str], translator: Translator
) -> list[tuple[str, str]]:
    return [
        (translator.get_name("models", name), reference)
        for reference, name in names_by_reference.items()
    ]


def _render_fallback(state: _PickerState, translator: Translator) -> Markup:
    fallback = state.fallback
    if fallback is None:
        return Markup()
    default_name = translator.get_name("models", get_model_name(fallback.reference) or "")
    message = translator(fallback.reason, model=fallback.model_name, fallback=default_name)
    button = Markup()
    if fallback.reason == "model_unconfirmed":
        button = rendering.render_button(translator("load_linked_model"), do="load")
    return render_macro("analysis", "model_notice", message=message, action_button=button)
