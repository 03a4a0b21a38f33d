"""`seqdemo serve`: start the web interface."""

import gc
from argparse import Namespace

from seqdemo.models.registry import log_warning_once
from seqdemo.workspace.problems import list_storage_problems
from seqdemo.workspace.settings import load_settings


def run_command(arguments: Namespace) -> None:
    """Serve the page until the process is interrupted."""
    settings = load_settings(arguments.settings)
    for problem in list_storage_problems():
        log_warning_once(problem)
    # Gradio's import creates only long-lived objects, so collecting among them wastes 0.5 s.
    gc.disable()
    from seqdemo.ui.server import launch_app

    gc.freeze()
    gc.enable()
    launch_app(arguments.host, arguments.port, arguments.share, settings)
