"""Authentication of the owner, and authorization to list and load models."""

import asyncio
import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

import gradio as gr
from starlette.requests import cookie_parser

from seqdemo.errors import UserError
from seqdemo.i18n import Translator
from seqdemo.inference.loading import load_model
from seqdemo.inference.model import Model
from seqdemo.models.hub import DownloadError
from seqdemo.models.registry import get_model_name, list_built_in_models, list_user_models
from seqdemo.workspace.settings import AppSettings

COOKIE_NAME = "seqdemo-owner"
SESSION_TTL_SECONDS = 12 * 3600

_FAILED_ATTEMPT_DELAY_SECONDS = 1
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via")

Headers = Mapping[str, str]


def is_loopback(host: str | None) -> bool:
    """Return whether `host` is "localhost" or a loopback IP address."""
    try:
        return host == "localhost" or ip_address((host or "").strip("[]")).is_loopback
    except ValueError:
        return False


def is_cross_site(headers: Headers) -> bool:
    """Return whether a page of another origin made the request.

    Browsers send Sec-Fetch-Site only over HTTPS and to localhost. Otherwise Origin is compared.
    """
    if fetch_site := headers.get("sec-fetch-site"):
        return fetch_site not in ("same-origin", "none")
    hosts = headers.get("host"), headers.get("x-forwarded-host")
    return "origin" in headers and headers["origin"].partition("://")[2] not in hosts


@dataclass(frozen=True)
class AccessPolicy:
    """Decides whether a request is the owner's or a visitor's, and what it may access.

    Attributes:
        public: Whether other machines can reach the server.
        settings: The app's settings.
        password: The owner's password. If it is empty, signing in is disabled.
    """

    public: bool
    settings: AppSettings
    password: str = field(default="", repr=False)
    _expiry_by_token: dict[str, float] = field(default_factory=dict, repr=False)
    _password_lock: asyncio.Lock = field(default_factory=asyncio.Lock, repr=False, compare=False)

    def is_direct(self, headers: Headers) -> bool:
        """Return whether the request can only have come from this machine."""
        return not self.public and not any(name in headers for name in _PROXY_HEADERS)

    def is_local(self, headers: Headers) -> bool:
        """Return whether the request is direct and has a loopback Host, unlike DNS rebinding."""
        try:
            host = urlsplit(f"//{headers.get('host', '')}").hostname
        except ValueError:
            return False
        return self.is_direct(headers) and is_loopback(host)

    def is_signed_in(self, headers: Headers) -> bool:
        """Return whether the request has an unexpired session token."""
        return self._expiry_by_token.get(_get_session_token(headers), 0) > time.time()

    def has_owner_rights(self, headers: Headers) -> bool:
        """Return whether the request is local or signed in, and is not cross-site."""
        is_trusted = self.is_local(headers) or self.is_signed_in(headers)
        return is_trusted and not is_cross_site(headers)

    def is_owner(self, request: gr.Request | None) -> bool:
        """Apply `has_owner_rights` to a Gradio request. A missing request has no rights."""
        return bool(request) and self.has_owner_rights(getattr(request, "headers", {}))

    async def verify_password(self, password: bytes) -> bool:
        """Return whether `password` is correct. Failures are rate-limited across all clients."""
        async with self._password_lock:
            if self.password and secrets.compare_digest(password, self.password.encode()):
                return True
            await asyncio.sleep(_FAILED_ATTEMPT_DELAY_SECONDS)
        return False

    def create_session(self) -> str:
        """Return a new session token for the owner."""
        token = secrets.token_urlsafe()
        self._expiry_by_token[token] = time.time() + SESSION_TTL_SECONDS
        return token

    def sign_out(self, headers: Headers) -> None:
        """Revoke the request's session token, if it has one."""
        self._expiry_by_token.pop(_get_session_token(headers), None)

    def get_refusal_message(self, translator: Translator) -> str:
        """Return the text that tells a visitor how to get the owner's rights."""
        return translator("sign_in_needed" if self.password else "no_password")

    def list_visible_models(self, request: gr.Request | None) -> dict[str, Path]:
        """Return the directories of the stored models that `request` may see, by name."""
        return self.list_permitted_models(self.is_owner(request))

    def list_permitted_models(self, is_owner: bool) -> dict[str, Path]:
        """Return the directories of the stored models of the owner, or of a visitor, by name."""
        directories = list_built_in_models() | list_user_models()
        if is_owner:
            return directories
        public_names = self.settings.public_models
        return {name: path for name, path in directories.items() if name in public_names}

    def load_model(self, name_or_reference: str, request: gr.Request | None) -> Model:
        """Load a model. Raise `UserError` if it is invalid, or private to the owner."""
        return self.load_permitted_model(name_or_reference, self.is_owner(request))

    def load_permitted_model(self, name_or_reference: str, is_owner: bool) -> Model:
        """Load a model for the owner, or for a visitor, who may use only the public ones."""
        if not is_owner:
            public_names = self.settings.public_models
            if get_model_name(name_or_reference) not in public_names:
                raise UserError("ui.model_not_public", names=public_names)
        try:
            return load_model(name_or_reference)
        except DownloadError:
            raise
        except UserError as error:
            raise UserError("ui.cannot_load_model", reason=error) from error


def _get_session_token(headers: Headers) -> str:
    return cookie_parser(headers.get("cookie", "")).get(COOKIE_NAME, "")
