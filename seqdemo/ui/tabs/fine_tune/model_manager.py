"""Step 4 of fine-tuning: open, download, rename, delete, import or push a user model."""

import secrets
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.deployment.hub_push import push_model
from seqdemo.errors import UserError
from seqdemo.inference.rendering import render_button
from seqdemo.models.registry import get_model_name, get_model_reference, list_user_models
from seqdemo.models.serialization import CARD_FILENAME, read_card
from seqdemo.ui.components.model_card import render_model_card
from seqdemo.ui.components.model_choices import Choices, include_selected_models
from seqdemo.ui.components.panel import AnalysisPanel
from seqdemo.ui.components.scroller import Scroller
from seqdemo.ui.components.workbench import create_card, create_upload
from seqdemo.ui.events import EventBinder, EventContext, Trigger, update_or_hide
from seqdemo.ui.page import ComponentValues, Page, create_html, load_script
from seqdemo.ui.tabs.fine_tune.steps import SECTION_IDS, add_step_heading
from seqdemo.workspace.user_models import (
    delete_model,
    get_user_model_directory,
    import_model_archive,
    rename_model,
    write_model_archive,
)


class ModelManager:
    """The selector of user models, with the selected model's card and actions.

    The selector's value is the only state: a reference, None before the first model exists, or ""
    after the selected one is deleted. A refresh replaces only None.
    """

    def __init__(
        self, page: Page, tabs: gr.Tabs, panels: list[AnalysisPanel[Any]], scroller: Scroller
    ) -> None:
        self.tabs = tabs
        self.panels_by_tab = {panel.name: panel for panel in panels}
        self.scroller = scroller
        self.revision = gr.State("")  # changes when a model is renamed, deleted or imported

        def create_button(key: str, **options: Any) -> gr.Button:
            return page.create_button(key, key, **options)

        def create_textbox(key: str, **options: Any) -> gr.Textbox:
            defaults = {"max_lines": 1, "elem_id": key}
            return page.create_component(gr.Textbox, {"label": key}, **defaults | options)

        def create_accordion(key: str, element_id: str) -> gr.Accordion:
            return page.create_component(
                gr.Accordion, {"label": key}, open=False, elem_id=element_id
            )

        with create_card(visible=False, elem_id=SECTION_IDS["models"]) as self.section:
            add_step_heading(page, "models")
            self.model_selector = page.create_component(
                gr.Dropdown, {"label": "model"}, allow_custom_value=True, elem_id="own-model"
            )
            self.selection_binder = EventBinder(page, "own-model")
            with gr.Row(elem_classes="actions"):
                self.open_button = create_button("try_it", variant="primary")
                self.download_button = create_button("download")
                self.delete_button = create_html("delete", load_script("dispatch_actions"))
            with create_accordion("card", "card"):
                self.card = create_html("card-body")
            with create_accordion("rename_or_push", "manage"):
                self.new_name = create_textbox("rename_to", elem_id="another_name")
                with gr.Row(elem_classes="actions"):
                    self.rename_button = create_button("rename")
                with gr.Row():
                    self.repository = create_textbox("repository")
                    self.token = create_textbox("token", type="password")
                self.is_private = page.create_component(
                    gr.Checkbox, {"label": "private"}, value=True, elem_id="private"
                )
                with gr.Row(elem_classes="actions"):
                    self.push_button = create_button("push")
        self.binder = EventBinder(page, "models")
        with create_accordion("import_model", "import"):
            self.import_name = create_textbox("import_name")
            self.archive = create_upload(page, "archive", "archive", height=90)
            with gr.Row(elem_classes="actions"):
                self.import_button = create_button("import_archive")

    def bind_events(
        self, on_refresh: Trigger, on_runs_changed: Trigger, on_run_action: Trigger
    ) -> None:
        """Bind the listeners.

        Args:
            on_refresh: Refreshes the list, and clears the last note.
            on_runs_changed: Refreshes the list.
            on_run_action: Selects the model whose reference is the payload's `model`, if any.
        """
        bind = self.binder.bind
        selector = self.model_selector
        outputs = [self.section, selector, self.revision]
        refresh_events = [
            bind(on_refresh, self._refresh_list, [selector], outputs),
            bind(on_runs_changed, self._refresh_list, [selector], outputs, user_initiated=False),
        ]
        on_selection_change = partial(gr.on, [selector.change, self.revision.change])
        for trigger in (on_selection_change, *(event.then for event in refresh_events)):
            self.selection_binder.bind(
                trigger,
                self._show_selection,
                [selector],
                [self.card, self.delete_button],
                trigger_mode="always_last",
            )
        bind(on_run_action, self._select_run_model, [], [*outputs, self.scroller.request])

        panel_selectors = [panel.model_dropdown for panel in self.panels_by_tab.values()]
        bind(self.open_button.click, self._open_model, [selector], [self.tabs, *panel_selectors])
        bind(
            partial(gr.on, [self.rename_button.click, self.new_name.submit]),
            self._rename_model,
            [selector, self.new_name],
            [*outputs, self.new_name],
        )
        bind(self.delete_button.click, self._delete_model, [selector], outputs)
        import_form = [self.archive, self.import_name]
        import_triggers = [self.archive.upload, self.import_button.click, self.import_name.submit]
        bind(
            partial(gr.on, import_triggers), self._import_model, import_form, outputs + import_form
        )
        bind(
            self.push_button.click,
            self._push_model,
            [selector, self.repository, self.token, self.is_private],
            [self.token],
            show_progress="minimal",
        )
        self.binder.bind_download(
            self.download_button,
            lambda context, directory: write_model_archive(self._get_reference(context), directory),
            [selector],
        )

    def _get_reference(self, context: EventContext) -> str:
        """Return the reference of the model on screen. Raise `UserError` if there is none."""
        if not (value := (context[self.model_selector] or "").strip()):
            raise UserError("model_tabs.model_required")
        return get_model_reference(value)

    def _refresh_list(self, context: EventContext) -> ComponentValues:
        selected_value = context[self.model_selector]
        directories = list_user_models()
        if selected_value is None and directories:
            newest_name = max(
                directories, key=lambda name: (directories[name] / CARD_FILENAME).stat().st_mtime
            )
            return self._select_model(get_model_reference(newest_name))
        choices = include_selected_models(_list_choices(), [selected_value], context.translator)
        return {
            self.section: gr.update(visible=bool(directories)),
            self.model_selector: gr.update(choices=choices),
        }

    def _select_model(self, reference: str) -> ComponentValues:
        choices = _list_choices()
        return {
            self.section: gr.update(visible=bool(choices)),
            self.model_selector: gr.update(choices=choices, value=reference if choices else None),
        }

    def _select_run_model(self, context: EventContext) -> ComponentValues:
        if not (reference := context.payload.get("model")):
            return {}
        get_user_model_directory(reference)  # raises if the model was deleted
        return self._select_model(reference) | self.scroller.scroll_to_element(
            SECTION_IDS["models"]
        )

    def _show_selection(self, context: EventContext) -> ComponentValues:
        translator = context.translator
        updates = {self.card: update_or_hide(None), self.delete_button: update_or_hide(None)}
        if not context[self.model_selector]:
            return updates
        try:
            reference = self._get_reference(context)
            directory = get_user_model_directory(reference)
            confirmation = translator("confirm_delete_model", model=directory.name)
            button = render_button(translator("delete"), model=reference, confirm=confirmation)
            updates[self.delete_button] = update_or_hide(button)  # also for a damaged card
            card_html = render_model_card(read_card(directory), translator)
        except UserError as error:
            return updates | self.selection_binder.show_error(error, translator)
        return updates | {self.card: update_or_hide(card_html)}

    def _show_success(
        self, context: EventContext, key: str, **parameters: object
    ) -> ComponentValues:
        return self.binder.show_localized_note(
            lambda translator: translator(key, **parameters), context.translator, "good"
        )

    def _publish_change(self, reference: str) -> ComponentValues:
        """Select `reference`, and notify the listeners of `revision`."""
        return self._select_model(reference) | {self.revision: secrets.token_hex(8)}

    def _open_model(self, context: EventContext) -> ComponentValues:
        reference = self._get_reference(context)
        tab = TASK_SPECS[read_card(get_user_model_directory(reference)).task].tab
        if tab not in self.panels_by_tab:
            raise UserError("ui.tab_hidden", tab=tab)
        panel = self.panels_by_tab[tab]
        choices = panel.get_model_choices(context.translator, owner=True)
        return {
            self.tabs: gr.Tabs(selected=tab),
            panel.model_dropdown: gr.update(choices=choices, value=reference),
        }

    def _rename_model(self, context: EventContext) -> ComponentValues:
        reference = self._get_reference(context)
        name = (context[self.new_name] or "").strip()
        rename_model(reference, name)
        note = self._show_success(context, "renamed", model=name)
        return self._publish_change(reference) | note | {self.new_name: ""}

    def _delete_model(self, context: EventContext) -> ComponentValues:
        reference = self._get_reference(context)
        # The button, whose confirmation names a model, is rendered after the selector changes.
        if context.payload["model"] != reference:
            raise UserError("model_tabs.selection_changed")
        name = get_model_name(reference)
        delete_model(reference)
        return self._publish_change("") | self._show_success(context, "deleted", model=name)

    def _import_model(self, context: EventContext) -> ComponentValues:
        """Import the archive. After an error it stays uploaded, for another attempt."""
        if not context[self.archive]:
            raise UserError("model_tabs.archive_required")
        requested_name = (context[self.import_name] or "").strip()
        name = import_model_archive(Path(context[self.archive]), requested_name)
        note = self._show_success(context, "imported", model=name)
        cleared_form = {self.archive: None, self.import_name: ""}
        return self._publish_change(get_model_reference(name)) | note | cleared_form

    def _push_model(self, context: EventContext) -> ComponentValues:
        repository = (context[self.repository] or "").strip()
        token = (context[self.token] or "").strip() or None
        url = push_model(self._get_reference(context), repository, context[self.is_private], token)
        return self._show_success(context, "pushed", address=url) | {self.token: ""}


def _list_choices() -> Choices:
    return [(name, get_model_reference(name)) for name in list_user_models()]
