"""The server for the page and the HTTP API."""

import logging
import os
from typing import Any

import gradio as gr
from markupsafe import Markup
from starlette.middleware import Middleware

from seqdemo.data.formats.streams import MAX_FILE_BYTES
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.deployment.hub_sync import HubSync
from seqdemo.environment import IS_SERVING, get_password
from seqdemo.errors import UserError
from seqdemo.inference import rendering
from seqdemo.inference.loading import load_model
from seqdemo.inference.templating import render_macro
from seqdemo.models.engines.device import select_device
from seqdemo.ui.api.prediction import add_gradio_endpoint
from seqdemo.ui.api.routes import create_api_route
from seqdemo.ui.auth import AccessPolicy, is_loopback
from seqdemo.ui.gradio_mcp import install_mcp_server
from seqdemo.ui.gradio_queue import configure_queue
from seqdemo.ui.layout import AppLayout
from seqdemo.ui.middleware import SecurityMiddleware
from seqdemo.ui.page import FILE_TTL_SECONDS, load_script
from seqdemo.ui.theme import create_font_route, create_theme, list_scoped_stylesheets
from seqdemo.workspace.settings import AppSettings

logger = logging.getLogger(__name__)

_MAX_SESSIONS = 1000  # beyond this, the least recently used page loses its results
_LISTENER_CONCURRENCY_LIMIT = 8
_MAX_THREADS = 128  # several times the total of the workload classes' limits
_CACHE_CLEANUP_INTERVAL_SECONDS = FILE_TTL_SECONDS // 24
_WARM_UP_TEXTS = ("Seoul is large.", "서울은 크다.")


def build_app(access: AccessPolicy, hub_sync: HubSync | None = None) -> gr.Blocks:
    """Build the page, the endpoint and their queue, without starting a server."""
    with gr.Blocks(
        title=access.settings.title,
        analytics_enabled=False,
        delete_cache=(_CACHE_CLEANUP_INTERVAL_SECONDS, FILE_TTL_SECONDS),
    ) as blocks:
        AppLayout(blocks, access, hub_sync)
        add_gradio_endpoint(access)
    configure_queue(blocks, _LISTENER_CONCURRENCY_LIMIT)
    install_mcp_server()
    return blocks


def check_tab_models(settings: AppSettings) -> None:
    """Log each unavailable model of `settings`. Raise `UserError` for one on the wrong tab."""
    for tab, names in settings.models.items():
        for name in names:
            try:
                task = load_model(name).card.task
            except UserError as error:
                logger.warning("%s", settings.describe_unavailable_model(name, error))
                continue
            if TASK_SPECS[task].tab != tab:
                raise UserError(
                    "ui.model_on_wrong_tab",
                    path=settings.path,
                    model=name,
                    task=task,
                    tab=tab,
                    expected_tab=TASK_SPECS[task].tab,
                )


def _warm_up_models(settings: AppSettings) -> None:
    """Run each public model in both languages, so that the first request loads nothing."""
    logger.info("Loading the models.")
    for name in settings.public_models:
        try:
            model = load_model(name)
            for text in _WARM_UP_TEXTS:
                if TASK_SPECS[model.card.task].takes_pairs:
                    model.explain(text, text)
                else:
                    model(text)
                if name == "headlines":  # its zero-shot mode has a separate encoder
                    load_model(name, ["one", "another"])(text)
        except UserError as error:
            logger.warning("%s", error)


def _render_head() -> str:
    stylesheet = rendering.load_stylesheets("tokens", "document", "presentation")
    script = Markup(load_script("unproxy_listeners"))
    # A plain string, as `Markup` would escape whatever Gradio concatenates to it.
    return str(render_macro("layout", "head", stylesheet=stylesheet, script=script))


def build_launch_options(access: AccessPolicy) -> dict[str, Any]:
    """Return the arguments of `Blocks.launch`, other than the address."""
    return {
        "theme": create_theme(),
        "css_paths": list_scoped_stylesheets(),
        "head": _render_head(),
        "footer_links": [],
        "ssr_mode": False,
        "run_history": False,
        "enable_monitoring": False,
        "mcp_server": True,
        "max_threads": _MAX_THREADS,
        "max_file_size": MAX_FILE_BYTES,
        "state_session_capacity": _MAX_SESSIONS,
        "app_kwargs": {
            "middleware": [Middleware(SecurityMiddleware, access=access)],
            "routes": [create_api_route(access), create_font_route()],
        },
    }


def launch_app(host: str | None, port: int | None, share: bool, settings: AppSettings) -> None:
    """Serve the app until the process is interrupted.

    Args:
        host: The address to listen on. The default is GRADIO_SERVER_NAME, or else 127.0.0.1.
        port: The port to listen on. The default is Gradio's.
        share: Whether to create a public Gradio link. GRADIO_SHARE=true also creates one.
        settings: The app's settings.

    Raises:
        UserError: The settings assign a model to the wrong tab, or the address is unavailable.
    """
    host = host or os.environ.get("GRADIO_SERVER_NAME") or "127.0.0.1"
    share = share or os.environ.get("GRADIO_SHARE", "").lower() == "true"
    is_public = share or not is_loopback(host) or "SPACE_ID" in os.environ
    access = AccessPolicy(is_public, settings, get_password())
    IS_SERVING.set()
    if warning := select_device().warning:
        logger.warning("%s", warning)
    hub_sync = HubSync(settings.repository) if settings.repository else None
    if hub_sync:
        hub_sync.start()
    check_tab_models(settings)
    if settings.warm:
        _warm_up_models(settings)
    try:
        build_app(access, hub_sync).launch(
            server_name=host, server_port=port, share=share, **build_launch_options(access)
        )
    except (OSError, OverflowError) as error:
        if port:
            raise UserError("ui.cannot_listen", host=host, port=port) from error
        raise UserError("ui.cannot_listen_on_default_port", host=host) from error
