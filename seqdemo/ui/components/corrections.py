"""The corrections of an analysis tab: editing, listing, removal and export."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr
from markupsafe import Markup

from seqdemo.data.formats.registry import write_rows
from seqdemo.data.records import get_model_input
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.i18n import Translator
from seqdemo.inference import rendering
from seqdemo.inference.label_names import remove_topic_names
from seqdemo.inference.record_rendering import render_record_summary
from seqdemo.models.registry import get_model_name, get_model_reference, is_built_in
from seqdemo.ui.components.catalog_form import CatalogForm
from seqdemo.ui.components.editors.references import (
    describe_reference,
    get_correction_reference,
    get_label_translator,
    get_typed_topics,
    list_routed_models,
)
from seqdemo.ui.components.panel import AnalysisPanel
from seqdemo.ui.components.teaching import TeachingSection
from seqdemo.ui.events import EventContext, Trigger, update_or_hide
from seqdemo.ui.page import PRIVATE_EVENT_WITHOUT_PROGRESS, ComponentValues, load_script
from seqdemo.workspace.corrections import BrowserCorrectionStore, Correction
from seqdemo.workspace.label_migration import SUCCESSOR_MODELS

_MAX_LISTED_CORRECTIONS = 100


class CorrectionSection:
    """Handles a panel's editor, and lists the saved corrections above the form that teaches them.

    Attributes:
        browser_changes: A visitor's correction changes as JSON, for store_corrections.js.
    """

    def __init__(self, panel: AnalysisPanel[Any]) -> None:
        page = panel.page
        name = panel.name
        self.panel = panel
        self.browser_changes = gr.Textbox(visible="hidden")
        with gr.Accordion(open=True, visible=False, elem_id=f"{name}-teaching") as self.accordion:
            self.correction_list = panel.create_html("corrections", load_script("dispatch_actions"))
            self.visitor_note = page.create_localized_html(
                lambda translator: rendering.render_note(translator("stored_in_browser"), "aside"),
                visible=False,
            )
            self.teaching = TeachingSection(panel)
            with self.teaching.button_row:
                self.export_button = page.create_button("export", f"{name}-export")
        self.events = self.teaching.events
        self.catalog_form = (
            CatalogForm(self.teaching) if TASK_SPECS[panel.task].has_entities else None
        )

    def bind_events(self, on_refresh: Trigger) -> None:
        """Bind the section's events. `on_refresh` fires when the tab opens or is translated."""
        self.browser_changes.change(
            None,
            self.browser_changes,
            js=load_script("store_corrections"),
            **PRIVATE_EVENT_WITHOUT_PROGRESS,
        )
        edited = self._bind_editor()
        removed = self.events.bind(
            self.correction_list.click,
            self._remove_correction,
            self.panel.rendering_inputs,
            [self.panel.result_html, *self.panel.secondary_outputs],
            trigger_mode="multiple",
            owner_only=False,
        )
        list_outputs = [
            self.accordion,
            self.correction_list,
            self.visitor_note,
            self.browser_changes,
            *self.teaching.form_outputs,
        ]
        if self.catalog_form:
            list_outputs.append(self.catalog_form.accordion)
        report = self.teaching.report
        bind_refresh = partial(
            self.events.bind, user_initiated=False, owner_only=False, trigger_mode="always_last"
        )
        for trigger in (edited.then, removed.then):
            bind_refresh(trigger, self._update_list, self.teaching.form_inputs, list_outputs)
        bind_refresh(
            on_refresh,
            lambda context: report.render_outputs(context) | self._update_list(context),
            [*report.inputs, *self.teaching.form_inputs],
            [*report.outputs, *list_outputs],
        )
        self.teaching.bind_events(self.correction_list)
        self.events.bind(
            partial(gr.on, report.suggestion_clicks),
            lambda context: report.handle_suggestion_click(context) | self._update_list(context),
            [*report.inputs, *self.teaching.form_inputs],
            [*report.outputs, *list_outputs],
            concurrency_limit=1,
        )
        self.events.bind_download(
            self.export_button,
            self._export_corrections,
            [self.teaching.base_model],
            owner_only=False,
        )

    def _bind_editor(self) -> Any:
        panel = self.panel
        edited = panel.editor_events.bind(
            partial(gr.on, [panel.result_html.click, panel.editor_html.click]),
            self._handle_edit,
            panel.rendering_inputs,
            [panel.result_html, *panel.secondary_outputs],
            trigger_mode="multiple",
            concurrency_limit=1,
        )
        edited.then(None, js=load_script("focus_editor"), **PRIVATE_EVENT_WITHOUT_PROGRESS)
        return edited

    def _handle_edit(self, context: EventContext) -> ComponentValues:
        panel = self.panel
        payload = context.payload
        state = panel.get_state(context.values)
        if "edit" in payload and state.result is not None:
            state.editor = panel.open_editor(state.result, state, context)
        elif payload.get("do") == "cancel":
            state.editor = None
        elif state.editor and state.editor.handle_action(payload, context.translator):
            panel.apply_correction(state.result, state.editor.record)
            state.editor = None
            return panel.render_outputs(context.values)
        return {panel.editor_html: update_or_hide(panel.render_editor(state, context.translator))}

    def _remove_correction(self, context: EventContext) -> ComponentValues:
        """Remove the clicked correction from the store, and from the result if it shows it."""
        correction_id = context.payload["remove"]
        corrections = context.corrections.list_for_tasks(*self.panel.tasks)
        correction = next((item for item in corrections if item.id == correction_id), None)
        context.corrections.remove(correction_id)
        state = self.panel.get_state(context.values)
        if correction is None or state.result is None:
            return {}
        reference = get_correction_reference(state.model_reference, state.result.model)
        if set(list_routed_models(reference)).isdisjoint(correction.models):
            return {}
        self.panel.revert_correction(state.result, correction.record)
        state.editor = None  # its record includes the correction
        return self.panel.render_outputs(context.values)

    def _update_list(self, context: EventContext) -> ComponentValues:
        translator = context.translator
        store = context.corrections
        corrections = store.list_for_tasks(*self.panel.tasks)[::-1]  # newest first
        title = translator("corrections", count=len(corrections))
        updates = self.teaching.update_form(context)
        updates |= {
            self.accordion: gr.update(visible=bool(corrections), label=title),
            self.correction_list: self._render_list(corrections, context),
        }
        if isinstance(store, BrowserCorrectionStore):
            updates[self.visitor_note] = gr.update(visible=True)
            updates[self.browser_changes] = serialize_browser_changes(context)
        if self.catalog_form:
            updates[self.catalog_form.accordion] = gr.update(visible=context.is_owner)
        return updates

    def _export_corrections(self, context: EventContext, output_directory: Path) -> Path:
        """Write the corrections of one task: that of the base model, or else the latest."""
        corrections = context.corrections.list_for_tasks(*self.panel.tasks)
        latest_task = corrections[-1].task if corrections else self.panel.task
        base_reference = get_model_reference(context[self.teaching.base_model] or "")
        task = next(
            (correction.task for correction in corrections if base_reference in correction.models),
            latest_task,
        )

        def get_priority(correction: Correction) -> tuple[bool, bool]:
            return base_reference in correction.models, correction.models[0] not in SUCCESSOR_MODELS

        # An input may be corrected for several models. Its row keeps the position of its first
        # correction, and has the record with the highest priority.
        candidates = [correction for correction in corrections if correction.task == task]
        records_by_input = {
            get_model_input(correction.record): correction.record
            for correction in [*candidates, *sorted(candidates, key=get_priority)]
        }
        path = output_directory / f"corrections-{task}.jsonl"
        write_rows((record.to_dict() for record in records_by_input.values()), path)
        return path

    def _render_list(self, corrections: list[Correction], context: EventContext) -> Markup:
        translator = context.translator
        listed_corrections = corrections[:_MAX_LISTED_CORRECTIONS]
        # Each lookup of a reference reads the models' cards.
        model_descriptions = {
            references: self._describe_models(references, context)
            for references in {tuple(correction.models) for correction in listed_corrections}
        }
        rows = []
        for correction in listed_corrections:
            model_name, label_translator = model_descriptions[tuple(correction.models)]
            summary = render_record_summary(correction.record, label_translator, with_text=True)
            remove_button = rendering.render_button(translator("remove"), remove=correction.id)
            rows.append((summary, model_name, remove_button))
        html = rendering.render_table([], rows)
        if len(corrections) > len(listed_corrections):
            html += rendering.render_note(translator("more_corrections", count=len(rows)))
        return html

    def _describe_models(
        self, references: tuple[str, ...], context: EventContext
    ) -> tuple[str, Translator]:
        """Return the name and label translator of the first of `references` that the user may see.

        A visitor's references come from the browser, so they must not reveal a private model.
        """
        translator = context.translator
        public_names = self.panel.page.access.settings.public_models
        for reference in references:
            name = get_model_name(reference)
            is_public = (
                name in public_names or is_built_in(reference) or get_typed_topics(reference)
            )
            if name and (context.is_owner or is_public):
                label_translator = get_label_translator(reference, translator)
                return describe_reference(reference, translator), label_translator
        return translator("deleted_model"), remove_topic_names(translator)


def serialize_browser_changes(context: EventContext) -> str:
    """Return a visitor's correction changes as JSON for store_corrections.js, or "" if none."""
    store = context.corrections
    if not isinstance(store, BrowserCorrectionStore) or not store.changes:
        return ""
    warning = context.translator("browser_storage_failed")
    return json.dumps({"changes": store.changes, "warning": warning})
