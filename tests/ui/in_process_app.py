"""An app in the test's own process, so that a test can patch and inspect the server."""

from contextlib import contextmanager

from seqdemo.ui.auth import AccessPolicy
from seqdemo.ui.server import build_app, build_launch_options
from seqdemo.workspace.settings import AppSettings
from tests.ui.conftest import find_free_port

SENTENCE = "Ann saw Oslo."


@contextmanager
def serve_entity_model(model, tabs=("entities",), password=""):
    """Serve a public app that offers only the entity model `model`. Yield its blocks."""
    settings = AppSettings(
        tabs=list(tabs), models={"entities": [model]}, examples={"entities": {"A": [SENTENCE]}}
    )
    access = AccessPolicy(True, settings, password)
    blocks = build_app(access)
    blocks.launch(
        server_name="127.0.0.1",
        server_port=find_free_port(),
        prevent_thread_lock=True,
        quiet=True,
        **build_launch_options(access),
    )
    try:
        yield blocks
    finally:
        blocks.close(verbose=False)
