"""The footer: the device, sign-in, storage warnings and the workspace reset."""

import json
import os
from functools import partial

import gradio as gr
from markupsafe import Markup

from seqdemo.deployment.hub_sync import HubSync
from seqdemo.environment import get_home_directory
from seqdemo.i18n import Translator
from seqdemo.inference.rendering import render_button, render_note
from seqdemo.inference.templating import render_macro
from seqdemo.models.engines.device import select_device
from seqdemo.ui.events import EventBinder, EventContext, Trigger, localize_message, update_or_hide
from seqdemo.ui.page import (
    PRIVATE_EVENT_WITHOUT_PROGRESS,
    ComponentValues,
    Page,
    create_html,
    load_script,
)
from seqdemo.workspace.problems import list_workspace_problems
from seqdemo.workspace.reset import find_latest_backup, reset_workspace, restore_latest_backup


class Footer:
    """The components below the tabs."""

    def __init__(self, page: Page, hub_sync: HubSync | None) -> None:
        self.page = page
        self.hub_sync = hub_sync
        self.reload_request = gr.Textbox(visible="hidden")
        create_html("reload-notice", load_script("show_reload_notice"), visible="hidden")
        self.storage_warning = create_html("storage", visible=False)
        self.binder = EventBinder(page, "footer")
        with gr.Row(elem_id="foot"):
            page.create_localized_html(_render_device, elem_id="device")
            self.reset_buttons = create_html(
                "start-over", load_script("dispatch_actions"), visible=False
            )
            self.session_form = create_html("sign-in", load_script("sign_in"), visible=False)

    def bind_events(self, *refresh_triggers: Trigger) -> None:
        """Bind the buttons, and refresh the footer on each of `refresh_triggers`."""
        self.binder.bind(
            partial(gr.on, refresh_triggers),
            self._refresh_footer,
            outputs=[self.storage_warning, self.reset_buttons, self.session_form],
            user_initiated=False,
            owner_only=False,
        )
        self.binder.bind(
            self.reset_buttons.click, self._handle_reset, outputs=[self.reload_request]
        )
        self.binder.clear_error_on(partial(gr.on, refresh_triggers))
        self.reload_request.change(
            None,
            self.reload_request,
            js=load_script("reload_page"),
            **PRIVATE_EVENT_WITHOUT_PROGRESS,
        )

    def _refresh_footer(self, context: EventContext) -> ComponentValues:
        access = self.page.access
        translator = context.translator
        form = None
        if not context.is_owner:
            if access.password:
                form = render_macro("layout", "sign_in_form", translator=translator)
            return {self.session_form: update_or_hide(form)}
        if not access.is_local(context.request.headers):
            form = render_macro("layout", "sign_out_form", translator=translator)
        buttons = render_button(
            translator("start_over"), do="aside", confirm=translator("confirm_start_over")
        )
        if find_latest_backup():
            buttons += render_button(translator("bring_back"), do="back")
        warnings = [self._get_storage_warning(translator)]
        for problem in list_workspace_problems(access.settings):
            warnings.append(localize_message(problem, translator))
        warning_html = Markup().join(render_note(text, "error") for text in warnings if text)
        return {
            self.storage_warning: update_or_hide(warning_html),
            self.reset_buttons: update_or_hide(buttons),
            self.session_form: update_or_hide(form),
        }

    def _get_storage_warning(self, translator: Translator) -> str:
        if not self.hub_sync:
            return translator("ephemeral_storage") if _is_storage_ephemeral() else ""
        if error_message := self.hub_sync.error_message:
            return translator("hub_sync_failed", reason=localize_message(error_message, translator))
        return ""

    def _handle_reset(self, context: EventContext) -> ComponentValues:
        translator = context.translator
        notices = []
        if context.payload["do"] == "back":
            notices = restore_latest_backup()
        elif not reset_workspace(self.page.access.settings.public_models):
            return self.binder.show_localized_note(
                lambda translator: translator("nothing_to_set_aside"), translator
            )
        html = Markup().join(render_note(localize_message(text, translator)) for text in notices)
        return {self.reload_request: json.dumps({"notice": html})}


def _is_storage_ephemeral() -> bool:
    """Return whether this is a Space whose home directory is on no mounted volume."""
    home_directory = get_home_directory()
    directories_below_root = [home_directory, *home_directory.parents][:-1]
    return "SPACE_ID" in os.environ and not any(map(os.path.ismount, directories_below_root))


def _render_device(translator: Translator) -> Markup:
    device = select_device()
    html = render_note(translator("running_on", device=device.description), "aside")
    if not device.warning:
        return html
    return render_note(localize_message(device.warning, translator)) + html
