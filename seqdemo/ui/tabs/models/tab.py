"""The layout of the Models tab: the model browser and the evaluation form."""

from seqdemo.ui.events import Trigger
from seqdemo.ui.page import Page
from seqdemo.ui.tabs.models.evaluation_form import EvaluationForm
from seqdemo.ui.tabs.models.model_browser import ModelBrowser


def add_models_tab(page: Page, on_refresh: Trigger) -> None:
    """Add the tab's components. `on_refresh` fires when it is opened or the language changes."""
    ModelBrowser(page).bind_events(on_refresh)
    EvaluationForm(page).bind_events(on_refresh)
