"""ASGI middleware for origin checks, request size limits and the sign-in routes."""

import shutil
from http import HTTPStatus

import regex
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from seqdemo import errors
from seqdemo.data.formats.streams import MAX_FILE_BYTES
from seqdemo.ui.auth import COOKIE_NAME, SESSION_TTL_SECONDS, AccessPolicy, is_cross_site
from seqdemo.ui.gradio_compat import get_upload_directory
from seqdemo.ui.page import MAX_UPLOAD_BYTES
from seqdemo.ui.scheduling import SMALL_REQUEST_BYTES

_MULTIPART_OVERHEAD_BYTES = 10_000
_MAX_REQUEST_BYTES = 20_000_000  # of any request but an upload
_MAX_IN_FLIGHT_BYTES = 200_000_000  # of all such requests that have no complete response yet
# Parsing JSON takes up to 200 bytes of memory per value. Each value follows one of these bytes.
_JSON_DELIMITERS = b"[{,"
_MAX_JSON_DELIMITERS = 500_000
_MIN_FREE_DISK_BYTES = 2_000_000_000  # below this, visitors cannot upload
_SESSION_ROUTES = ("/sign-in", "/sign-out")
# Gradio routes that the page does not use, and that fetch URLs, write files, run code or replace
# the inputs of a queued call.
_BLOCKED_ROUTES = regex.compile(
    r"(?<!/file=.*)/(?:proxy=|file=\w\w+:/|deep_link|component_server|process_recording|run-history"
    r"|stream/|(?:undo-)?vibe-)"
)


def _is_upload(path: str) -> bool:
    return path.partition("/gradio_api/")[2] == "upload"


def _is_disk_nearly_full() -> bool:
    upload_directory = get_upload_directory()
    candidates = (upload_directory, *upload_directory.parents)
    existing_directory = next(directory for directory in candidates if directory.exists())
    return shutil.disk_usage(existing_directory).free < _MIN_FREE_DISK_BYTES


class SecurityMiddleware:
    """Rejects disallowed HTTP requests before they reach Gradio, and handles signing in and out."""

    def __init__(self, app: ASGIApp, access: AccessPolicy) -> None:
        self.app = app
        self.access = access
        self._in_flight_bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        max_bytes = self._get_max_body_bytes(Request(scope))
        is_upload = _is_upload(scope["path"])  # streamed to disk, and not parsed
        received_bytes = 0
        delimiter_count = 0

        async def receive_with_limit() -> Message:
            """Enforce the limits as the body arrives, since it may have no Content-Length."""
            nonlocal received_bytes, delimiter_count
            message = await receive()
            chunk = message.get("body", b"")
            received_bytes += len(chunk)
            if chunk and not is_upload:
                self._in_flight_bytes += len(chunk)
                delimiter_count += sum(map(chunk.count, _JSON_DELIMITERS))
                self._check_body(received_bytes, delimiter_count)
            return message if received_bytes <= max_bytes else {"type": "http.disconnect"}

        async def send_with_frame_options(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["X-Frame-Options"] = "SAMEORIGIN"
            await send(message)

        request = Request(scope, receive_with_limit)
        is_local = self.access.is_local(request.headers)
        try:
            responder = await self._intercept_request(request) or self.app
            await responder(
                scope, receive_with_limit, send_with_frame_options if is_local else send
            )
        except HTTPException as error:  # from a body that FastAPI did not read itself
            await PlainTextResponse(error.detail, error.status_code)(scope, receive, send)
        finally:
            if not is_upload:
                self._in_flight_bytes -= received_bytes

    def _check_body(self, received_bytes: int, delimiter_count: int) -> None:
        """Raise `HTTPException` if holding or parsing the body would take too much memory."""
        if delimiter_count > _MAX_JSON_DELIMITERS:
            detail = f"The limit is {_MAX_JSON_DELIMITERS:,} commas and opening brackets."
            raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, detail)
        if received_bytes > SMALL_REQUEST_BYTES and self._in_flight_bytes > _MAX_IN_FLIGHT_BYTES:
            raise HTTPException(HTTPStatus.SERVICE_UNAVAILABLE, errors.Message("ui.server_busy"))

    def _get_max_body_bytes(self, request: Request) -> int:
        if request.scope["path"].endswith(_SESSION_ROUTES):
            return SMALL_REQUEST_BYTES  # rate-limited attempts wait in memory
        if not _is_upload(request.scope["path"]):
            return _MAX_REQUEST_BYTES
        is_owner = self.access.has_owner_rights(request.headers)
        return _MULTIPART_OVERHEAD_BYTES + (MAX_FILE_BYTES if is_owner else MAX_UPLOAD_BYTES)

    async def _intercept_request(self, request: Request) -> Response | None:
        """Return the response to `request`, or None if Gradio should handle it."""
        access = self.access
        headers = request.headers
        path = request.scope["path"]
        cross_site = is_cross_site(headers)
        is_navigation = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
        if access.is_direct(headers) and not access.is_local(headers):
            return PlainTextResponse(
                "Use localhost. A proxy must send X-Forwarded-For.", HTTPStatus.FORBIDDEN
            )
        if access.is_direct(headers) and cross_site and not is_navigation:
            return PlainTextResponse("Other websites cannot use this app.", HTTPStatus.FORBIDDEN)
        if _BLOCKED_ROUTES.search(path):
            return PlainTextResponse("Not Found", HTTPStatus.NOT_FOUND)
        max_bytes = self._get_max_body_bytes(request)
        if int(headers.get("content-length", 0)) > max_bytes:
            return PlainTextResponse(
                f"The limit is {max_bytes / 10**6:.3g} MB.", HTTPStatus.REQUEST_ENTITY_TOO_LARGE
            )
        is_visitor_upload = _is_upload(path) and not access.has_owner_rights(headers)
        if is_visitor_upload and _is_disk_nearly_full():
            return PlainTextResponse(
                "The server's disk is nearly full. Try again later.",
                HTTPStatus.INSUFFICIENT_STORAGE,
            )
        if request.method == "POST" and path.endswith(_SESSION_ROUTES):
            if cross_site:
                return _build_refusal(request, errors.Message("ui.cross_site_sign_in"))
            return await self._update_session(request, is_sign_out=path.endswith("/sign-out"))
        if path.endswith("/sign-in"):  # the page checks that the browser has kept the cookie
            if access.is_signed_in(headers):
                return Response(status_code=HTTPStatus.NO_CONTENT)
            return _build_refusal(request, errors.Message("ui.cookie_blocked"))
        return None

    async def _update_session(self, request: Request, is_sign_out: bool) -> Response:
        self.access.sign_out(request.headers)
        password = await request.body()
        if is_sign_out:
            return _build_cookie_response(request, token="", max_age_seconds=0)
        if await self.access.verify_password(password):
            token = self.access.create_session()
            return _build_cookie_response(request, token, SESSION_TTL_SECONDS)
        return PlainTextResponse("That is not the password.", HTTPStatus.UNAUTHORIZED)


def _build_refusal(request: Request, message: errors.Message) -> Response:
    language = "ko" if request.headers.get("accept-language", "").startswith("ko") else "en"
    text = errors.format_message(message.code, message.parameters, language)
    return PlainTextResponse(text, HTTPStatus.FORBIDDEN)


def _build_cookie_response(request: Request, token: str, max_age_seconds: int) -> Response:
    # A Space is embedded in a cross-site frame, where browsers keep only partitioned cookies.
    is_https = request.headers.get("origin", "").startswith("https:")
    same_site = "SameSite=None; Secure; Partitioned" if is_https else "SameSite=Strict"
    cookie = f"{COOKIE_NAME}={token}; Max-Age={max_age_seconds}; HttpOnly; Path=/; {same_site}"
    return Response(status_code=HTTPStatus.NO_CONTENT, headers={"Set-Cookie": cookie})
