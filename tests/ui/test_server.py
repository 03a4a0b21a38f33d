"""The launch of the server."""

from unittest.mock import Mock

from seqdemo.ui import server
from seqdemo.workspace.settings import AppSettings


def test_gradio_share_variable_makes_the_app_public(monkeypatch):
    build_app = Mock()
    monkeypatch.setattr(server, "build_app", build_app)
    monkeypatch.setattr(server, "IS_SERVING", Mock())
    monkeypatch.setenv("GRADIO_SHARE", "True")
    server.launch_app("127.0.0.1", None, False, AppSettings())
    assert build_app.call_args.args[0].public
    assert build_app.return_value.launch.call_args.kwargs["share"]
