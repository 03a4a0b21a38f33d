"""A long-running event handler with a progress bar and a Cancel button."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any

import gradio as gr

from seqdemo.data.number_formats import format_fraction
from seqdemo.errors import UserError
from seqdemo.i18n import Translator
from seqdemo.inference import rendering
from seqdemo.progress import ProgressCallback
from seqdemo.ui.events import EventBinder, EventContext, Trigger, update_or_hide
from seqdemo.ui.page import PRIVATE_EVENT_WITHOUT_PROGRESS, ComponentValues, create_html
from seqdemo.ui.scheduling import BACKGROUND_TASK

_PROGRESS_DELAY_SECONDS = 0.25  # showing and hiding the bar would prolong a shorter task
_PROGRESS_INTERVAL_SECONDS = 0.5
# Shared, because a cancelled handler keeps its thread until its next progress report.
_EXECUTOR = ThreadPoolExecutor(BACKGROUND_TASK.concurrency_limit, "seqdemo-task")


class _CancelledError(Exception):
    """Stops a handler whose invocation was cancelled, or replaced by a later one."""


@dataclass
class _TaskState:
    active_token: object = None  # identifies the invocation that this session is waiting for


class CancellableTask:
    """Runs a handler in a thread. Once cancelled, its next progress report raises an exception.

    Attributes:
        binder: Shows the handler's errors.
        state: Identifies the session's running invocation.
        on_cancelled: Fires after a click on Cancel has taken effect.
    """

    def __init__(self, binder: EventBinder, name: str) -> None:
        self.binder = binder
        self.state = gr.State(_TaskState())
        with gr.Row(elem_classes="waiting"):
            self.progress_bar = create_html(f"{name}-progress", visible=False)
            self.cancel_button = binder.page.create_button(
                "cancel", f"{name}-cancel", visible=False
            )
        self.on_cancelled: Trigger = self.cancel_on(self.cancel_button.click).then

    def is_running(self, context: EventContext) -> bool:
        """Return whether the session waits for an invocation. `state` must be an event input."""
        return context[self.state].active_token is not None

    def cancel_on(self, trigger: Trigger) -> Any:
        """Cancel the session's running invocation when `trigger` fires. Return the event."""
        return trigger(_cancel_task, self.state, None, **PRIVATE_EVENT_WITHOUT_PROGRESS)

    def bind(
        self,
        trigger: Trigger,
        handler: Callable[[EventContext, ProgressCallback], ComponentValues],
        inputs: Iterable[Any],
        outputs: Iterable[Any],
    ) -> Any:
        """Register `handler` with `trigger`, and return the event. Visitors may also run it."""
        binder = self.binder
        page = binder.page

        def run_task(values: ComponentValues, request: gr.Request) -> Iterator[ComponentValues]:
            context = EventContext.create(page, values, request)
            translator = context.translator
            state: _TaskState = values[self.state]
            token = object()
            state.active_token = token
            latest_progress = ("analyse", 0.0)

            def report_progress(stage: str, fraction: float) -> None:
                nonlocal latest_progress
                if state.active_token is not token:
                    raise _CancelledError
                latest_progress = (stage, fraction)

            def show_progress() -> ComponentValues:
                stage, fraction = latest_progress
                caption = f"{translator(f'stage_{stage}')} {format_fraction(fraction)}"
                html = rendering.render_progress(caption, fraction)
                return {self.progress_bar: update_or_hide(html)}

            future = _EXECUTOR.submit(copy_context().run, handler, context, report_progress)
            cleared_note = {binder.note: update_or_hide(None)}
            final_updates: ComponentValues = {}
            try:
                if not wait([future], _PROGRESS_DELAY_SECONDS).done:
                    final_updates = self._hide_progress()
                    yield (
                        show_progress()
                        | cleared_note
                        | {self.cancel_button: gr.update(visible=True)}
                    )
                while (
                    not wait([future], _PROGRESS_INTERVAL_SECONDS).done
                    and state.active_token is token
                ):
                    yield show_progress()
                report_progress("analyse", 1)  # raises if cancelled
                updates = cleared_note | future.result()
            except _CancelledError:
                updates = binder.show_localized_note(_describe_cancellation, translator)
            except (UserError, OSError) as error:
                updates = binder.show_error(error, translator)
            except Exception:
                yield self._hide_progress()
                raise
            finally:
                if state.active_token is token:  # this cancels the handler if the page was closed
                    state.active_token = None
                future.cancel()
            yield binder.attribute_note(updates, handler, values) | final_updates

        return trigger(
            run_task,
            binder.register_inputs([self.state, *inputs]),
            [self.progress_bar, self.cancel_button, binder.note, *outputs],
            concurrency_id=BACKGROUND_TASK.name,
            **PRIVATE_EVENT_WITHOUT_PROGRESS,
        )

    def _hide_progress(self) -> ComponentValues:
        return {
            self.progress_bar: update_or_hide(None),
            self.cancel_button: gr.update(visible=False),
        }


def _describe_cancellation(translator: Translator) -> str:
    return translator("cancelled")


def _cancel_task(state: _TaskState) -> None:
    state.active_token = None
