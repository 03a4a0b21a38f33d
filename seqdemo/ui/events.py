"""Event binding with server-side authorization, and the display of errors."""

import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import Any, Self

import gradio as gr

from seqdemo.environment import get_home_directory
from seqdemo.errors import Message, UserError, format_message
from seqdemo.i18n import Translator, get_translator
from seqdemo.inference.templating import render_macro
from seqdemo.ui.gradio_compat import (
    copy_to_cache,
    get_event_payload,
    get_upload_directory,
    pop_session_eviction,
)
from seqdemo.ui.page import (
    LANGUAGE_EVENT_CLASS,
    PRIVATE_EVENT_WITHOUT_PROGRESS,
    ComponentValues,
    Page,
    create_html,
    load_script,
)
from seqdemo.ui.scheduling import FILE_EXPORT
from seqdemo.workspace.corrections import OWNER_CORRECTIONS, CorrectionStore

# A function that registers a listener, such as `button.click` or `event.then`.
type Trigger = Callable[..., Any]

_EDITABLE_COMPONENT_TYPES = (
    gr.Checkbox,
    gr.CheckboxGroup,
    gr.Dropdown,
    gr.File,
    gr.Number,
    gr.Radio,
    gr.Slider,
    gr.Textbox,
)


@dataclass(frozen=True)
class EventContext:
    """The input of an event handler. `context[component]` is that component's value.

    Attributes:
        values: The values of the listener's input components.
        translator: The translator for the selected language.
        payload: The `data-*` attributes and input values that `dispatch_actions.js` sent.
        request: The HTTP request.
        is_owner: Whether the request has the owner's rights.
        corrections: The owner's store, or the visitor's browser store.
    """

    values: ComponentValues
    translator: Translator
    payload: dict[str, str]
    request: gr.Request
    is_owner: bool
    corrections: CorrectionStore

    @classmethod
    def create(
        cls,
        page: Page,
        values: ComponentValues,
        request: gr.Request,
        payload: dict[str, str] | None = None,
    ) -> Self:
        """Create a context. `values` must include the page's language and browser corrections."""
        is_owner = page.access.is_owner(request)
        return cls(
            values=values,
            translator=get_translator(values[page.language]),
            payload=payload or {},
            request=request,
            is_owner=is_owner,
            corrections=OWNER_CORRECTIONS if is_owner else values[page.browser_corrections],
        )

    def __getitem__(self, component: Any) -> Any:
        return self.values[component]


EventHandler = Callable[[EventContext], ComponentValues]


@dataclass
class _NoteState:
    source_handler: object = None  # the handler that last changed the session's note


class EventBinder:
    """Binds handlers to events, and shows their errors at the position where it is created.

    Handlers are restricted to the owner by default. The server enforces this, as any client can
    call the listener of a hidden button.

    An error follows the page's language. It is removed when an input of the failed handler changes,
    when that handler or a user-initiated one succeeds, and on the triggers of `clear_error_on`.
    """

    def __init__(self, page: Page, name: str, owner_only: bool = True) -> None:
        self.page = page
        self.note = create_html(f"{name}-note", visible=False)
        self.owner_only = owner_only
        self._note_state = gr.State(_NoteState())
        self._input_indexes: dict[Any, int] = {}  # identifies each editable input in an error
        page.language.input(
            None,
            [page.language, self.note],
            self.note,
            js=load_script("translate_note"),
            **PRIVATE_EVENT_WITHOUT_PROGRESS,
        )

    def bind(
        self,
        trigger: Trigger,
        handler: EventHandler,
        inputs: Iterable[Any] = (),
        outputs: Iterable[Any] = (),
        user_initiated: bool = True,
        owner_only: bool | None = None,
        **options: Any,
    ) -> Any:
        """Register `handler` with `trigger`, and return the event for chaining.

        Args:
            trigger: Registers the listener.
            handler: Returns updates by component. A `UserError` or `OSError` is shown as a note.
            inputs: The components whose values `handler` reads.
            outputs: The components that `handler` may update.
            user_initiated: False for an event such as a refresh. Then another handler's note
                stays visible and a visitor sees no refusal.
            owner_only: Overrides the binder's default.
            options: Gradio's listener options.
        """
        requires_owner = self.owner_only if owner_only is None else owner_only

        def handle_event(
            values: ComponentValues, request: gr.Request, event: gr.EventData
        ) -> ComponentValues:
            context = EventContext.create(self.page, values, request, get_event_payload(event))
            translator = context.translator
            is_language_change = getattr(event.target, "elem_classes", []) == [LANGUAGE_EVENT_CLASS]
            is_action = user_initiated and not is_language_change
            if requires_owner and not context.is_owner:
                if not is_action:
                    return {self.note: gr.skip()}
                return self.show_localized_note(self.page.access.get_refusal_message, translator)
            if is_action:
                warn_if_session_was_evicted(context)
            try:
                updates = handler(context)
            except (UserError, OSError) as error:
                updates = self.show_error(error, translator)
            if self.note not in updates:
                is_outdated = is_action or values[self._note_state].source_handler == handler
                updates = updates | {self.note: update_or_hide(None) if is_outdated else gr.skip()}
            return self.attribute_note(updates, handler, values)

        return trigger(
            handle_event,
            self.register_inputs(inputs),
            [self.note, *outputs],
            **PRIVATE_EVENT_WITHOUT_PROGRESS | options,
        )

    def bind_download(
        self,
        button: gr.Button,
        write_file: Callable[[EventContext, Path], Path],
        inputs: Iterable[Any],
        **options: Any,
    ) -> None:
        """Make `button` download the file that `write_file(context, directory)` returns."""
        file = gr.File(visible="hidden")

        def prepare_download(context: EventContext) -> ComponentValues:
            with tempfile.TemporaryDirectory() as directory:
                return {file: copy_to_cache(write_file(context, Path(directory)), file)}

        options = {"concurrency_id": FILE_EXPORT.name} | options
        clear_event = button.click(
            None, None, file, js="() => null", **PRIVATE_EVENT_WITHOUT_PROGRESS
        )
        self.bind(clear_event.then, prepare_download, inputs, [file], **options).then(
            None, file, js=load_script("download_file"), **PRIVATE_EVENT_WITHOUT_PROGRESS
        )

    def register_inputs(self, inputs: Iterable[Any]) -> set[Any]:
        """Make changes of `inputs` remove their errors. Return all inputs that a listener needs."""
        inputs = list(inputs)
        for component in inputs:
            if (
                isinstance(component, _EDITABLE_COMPONENT_TYPES)
                and component.visible != "hidden"
                and component is not self.page.language
                and component not in self._input_indexes
            ):
                index = len(self._input_indexes)
                self._input_indexes[component] = index
                self._bind_error_removal(component.change, f"[data-inputs~='{index}']")
        return {self.page.language, self.page.browser_corrections, self._note_state, *inputs}

    def clear_error_on(self, trigger: Trigger) -> None:
        """Remove the error when `trigger` fires, for a cause that is not an input of a handler."""
        self._bind_error_removal(trigger, "")

    def _bind_error_removal(self, trigger: Trigger, ancestor_selector: str) -> None:
        script = load_script("clear_error").replace("ANCESTOR_SELECTOR", ancestor_selector)
        trigger(None, self.note, self.note, js=script, **PRIVATE_EVENT_WITHOUT_PROGRESS)

    def attribute_note(
        self, updates: ComponentValues, handler: object, values: ComponentValues
    ) -> ComponentValues:
        """Record that `handler` changed the note, and mark the note with its input `values`."""
        note_update = updates.get(self.note)
        if not isinstance(note_update, dict) or "value" not in note_update:
            return updates
        note = note_update["value"]
        values[self._note_state].source_handler = handler if note else None
        if not note:
            return updates
        # An input that the handler itself changes would remove the error at once.
        input_indexes = [
            index
            for component, index in self._input_indexes.items()
            if component in values and component not in updates
        ]
        html = render_macro("notes", "note_with_inputs", note=note, input_indexes=input_indexes)
        return updates | {self.note: note_update | {"value": html}}

    def show_localized_note(
        self, build_message: Callable[[Translator], str], translator: Translator, kind: str = "note"
    ) -> ComponentValues:
        """Return the update that shows `build_message(translator)`, which follows the language."""
        languages = [str(language) for _, language in self.page.language.choices]
        messages = {language: build_message(get_translator(language)) for language in languages}
        html = render_macro(
            "notes", "localized_note", messages=messages, language=translator.language, kind=kind
        )
        return {self.note: update_or_hide(html)}

    def show_error(self, error: Exception | str, translator: Translator) -> ComponentValues:
        """Return the update that shows `error` in the translator's language."""
        return self.show_localized_note(partial(localize_message, error), translator, "error")


def warn_if_session_was_evicted(context: EventContext) -> None:
    """Tell the user, once, that the server no longer has the results that the page shows."""
    if pop_session_eviction(context.request):
        message = localize_message(Message("ui.session_evicted"), context.translator)
        gr.Warning(message, duration=None, title="")


def localize_message(message: str | Exception, translator: Translator) -> str:
    """Return `message` in the translator's language, with the page's terms for options.

    A `Message`, `UserError` or `OSError` is translated by its code. Any other text is unchanged.
    """
    if isinstance(message, OSError) and not isinstance(message, UserError):
        message = _describe_os_error(message)
    if not isinstance(message, Message | UserError):
        return str(message)
    return format_message(
        message.code, message.parameters, translator.language, "page", _format_path
    )


def _describe_os_error(error: OSError) -> Message:
    reason = error.strerror or str(error)
    if isinstance(error.filename, str | PurePath):
        return Message("ui.file_access_failed", path=Path(error.filename), reason=reason)
    return Message("ui.system_error", reason=reason)


def _format_path(path: PurePath) -> str:
    """Shorten an uploaded or temporary path to its file name, as the user never chose the rest."""
    is_stored = path.is_relative_to(get_home_directory())
    is_temporary = path.is_relative_to(tempfile.gettempdir()) and not is_stored
    return path.name if is_temporary or path.is_relative_to(get_upload_directory()) else str(path)


def update_or_hide(value: Any) -> Any:
    """Return an update that sets a component to `value`, or hides it if `value` is empty."""
    return gr.update(value=value or None, visible=bool(value))
