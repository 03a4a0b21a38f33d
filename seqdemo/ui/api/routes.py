"""The routes of the HTTP API, their authorization and their status codes."""

import os
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse, Response
from pydantic import ValidationError
from starlette.routing import Route

from seqdemo.data.records import get_input_texts
from seqdemo.errors import UserError
from seqdemo.inference.loading import load_model
from seqdemo.models.hub import DownloadError
from seqdemo.models.registry import LANGUAGE_ROUTES, read_cards
from seqdemo.progress import ProgressCallback
from seqdemo.ui.api import schemas
from seqdemo.ui.api.prediction import MAX_INPUT_COUNT, predict_records
from seqdemo.ui.api.workers import WorkerPools
from seqdemo.ui.auth import AccessPolicy
from seqdemo.ui.page import MAX_TEXT_CHARACTERS

_STATUSES_BY_ERROR_CODE = {
    "ui.invalid_json": HTTPStatus.BAD_REQUEST,
    "ui.invalid_token": HTTPStatus.UNAUTHORIZED,
    "ui.model_not_public": HTTPStatus.FORBIDDEN,
    "ui.cannot_load_model": HTTPStatus.NOT_FOUND,
    "ui.text_too_long": HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    "ui.too_many_inputs": HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    "ui.server_busy": HTTPStatus.SERVICE_UNAVAILABLE,
}
_ERROR_DESCRIPTIONS = {
    HTTPStatus.BAD_REQUEST: "The body is not JSON.",
    HTTPStatus.UNAUTHORIZED: "The bearer token is not the owner's password.",
    HTTPStatus.FORBIDDEN: "The model is not offered to visitors, or another website is calling.",
    HTTPStatus.NOT_FOUND: "The model does not exist, or cannot be loaded.",
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: f"The limits are {MAX_INPUT_COUNT:,} inputs, and "
    f"{MAX_TEXT_CHARACTERS:,} characters in total.",
    HTTPStatus.UNPROCESSABLE_ENTITY: "A field is invalid, or an input does not suit the model.",
    HTTPStatus.SERVICE_UNAVAILABLE: "The queue is full, or an encoder cannot be downloaded.",
}
_ERROR_HEADERS = {
    HTTPStatus.UNAUTHORIZED: {"WWW-Authenticate": "Bearer"},
    HTTPStatus.SERVICE_UNAVAILABLE: {"Retry-After": "5"},
}
_INPUT_OVERHEAD_CHARACTERS = 10  # a short input costs about as much as this many more characters
_OPTIONAL_BEARER: dict[str, Any] = {"security": [{}, {"owner": []}]}


def create_api_route(access: AccessPolicy) -> Route:
    """Return the route of every path under /v1, for the server's application."""
    api = FastAPI(
        title="seqdemo",
        version="1",
        openapi_url="/v1/openapi.json",
        docs_url=None,  # both pages load scripts from other hosts
        redoc_url=None,
        exception_handlers={UserError: _build_error_response},
    )
    workers = WorkerPools()
    request_body = {"schema": schemas.PredictRequest.model_json_schema()}

    @api.post(
        "/v1/predict",
        operation_id="predict",
        response_model=schemas.PredictResponse,
        responses=_describe_errors(*_ERROR_DESCRIPTIONS),
        openapi_extra=_OPTIONAL_BEARER
        | {"requestBody": {"required": True, "content": {"application/json": request_body}}},
    )
    async def predict(request: Request) -> Response:
        """Find entities, parts of speech or topics, or compare sentence pairs."""
        is_owner = await _authenticate_owner(access, request)
        body = _parse_body(await request.body())
        inputs = body.list_inputs()

        def build_response(progress: ProgressCallback) -> Response:
            model = access.load_permitted_model(body.model, is_owner)
            return JSONResponse({"results": predict_records(model, inputs, progress)})

        character_count = sum(len(text) for item in inputs for text in get_input_texts(item))
        # The overhead never makes a valid call oversized, as that class only sends refusals.
        cost = min(character_count + _INPUT_OVERHEAD_CHARACTERS * len(inputs), MAX_TEXT_CHARACTERS)
        return await workers.run(build_response, max(cost, character_count), request.receive)

    @api.get(
        "/v1/models",
        operation_id="list_models",
        response_model=schemas.ModelsResponse,
        responses=_describe_errors(HTTPStatus.UNAUTHORIZED),
        openapi_extra=_OPTIONAL_BEARER,
    )
    async def list_models(request: Request) -> schemas.ModelsResponse:
        """List the models that the caller may use."""
        is_owner = await _authenticate_owner(access, request)
        await request.body()
        return await workers.run(lambda _: _summarize_models(access, is_owner), 0, request.receive)

    bearer_scheme = {"type": "http", "scheme": "bearer", "description": "SEQDEMO_PASSWORD"}
    api.openapi()["components"]["securitySchemes"] = {"owner": bearer_scheme}
    return Route("/v1/{path:path}", api)


async def _authenticate_owner(access: AccessPolicy, request: Request) -> bool:
    """Return whether the caller is the owner. Raise `UserError` for a wrong bearer token."""
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    is_hub_token = "SPACE_ID" in os.environ and token.startswith("hf_")  # opens a private Space
    if scheme.lower() != "bearer" or is_hub_token or not access.password:
        return access.has_owner_rights(request.headers)
    if not await access.verify_password(token.strip(" ").encode("latin-1")):
        raise UserError("ui.invalid_token")
    return True


def _parse_body(content: bytes) -> schemas.PredictRequest:
    """Parse `content` whatever its declared type, since curl and fetch do not default to JSON."""
    try:
        return schemas.PredictRequest.model_validate_json(content)
    except ValidationError as error:
        problem = error.errors(include_url=False, include_input=False)[0]
        if problem["type"] == "json_invalid":
            raise UserError("ui.invalid_json", reason=problem["msg"]) from None
        field = f"{problem['loc'][0]!s:.80}" if problem["loc"] else "body"
        raise UserError("ui.invalid_request", field=field) from None


def _summarize_models(access: AccessPolicy, is_owner: bool) -> schemas.ModelsResponse:
    routers = [
        name for name in LANGUAGE_ROUTES if is_owner or name in access.settings.public_models
    ]
    cards = [load_model(name).card for name in routers]
    cards += read_cards(access.list_permitted_models(is_owner))
    return schemas.ModelsResponse(
        models=[schemas.ModelSummary.model_validate(card, from_attributes=True) for card in cards]
    )


def _describe_errors(*statuses: HTTPStatus) -> dict[int | str, dict[str, Any]]:
    return {
        status.value: {"model": schemas.ErrorResponse, "description": _ERROR_DESCRIPTIONS[status]}
        for status in statuses
    }


async def _build_error_response(request: Request, error: UserError) -> Response:
    status = _STATUSES_BY_ERROR_CODE.get(error.code, HTTPStatus.UNPROCESSABLE_ENTITY)
    if isinstance(error, DownloadError):
        status = HTTPStatus.SERVICE_UNAVAILABLE
    content = {"code": error.code, "detail": str(error)}
    return JSONResponse(content, status, _ERROR_HEADERS.get(status))
