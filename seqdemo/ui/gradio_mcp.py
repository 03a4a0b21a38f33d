"""A replacement for Gradio's MCP server."""

import asyncio
import json
from typing import Any

from gradio import mcp, server_messages
from gradio.data_classes import PredictBodyInternal
from mcp.server import Server
from mcp.types import TextContent
from starlette.requests import Request

from seqdemo.errors import Message, UserError


class _JsonMcpServer(mcp.GradioMCPServer):
    """Returns JSON, and stops a call when its client disconnects.

    Gradio's returns a Python repr, and blocks one of the server's threads for each waiting call.
    """

    def create_mcp_server(self) -> Server[Any, Any]:
        server = super().create_mcp_server()
        server.call_tool()(self._call_tool)
        return server

    async def _call_tool(self, name: str, arguments: dict[str, Any]) -> Any:
        _, values, _, listener = self._prepare_tool_call_args(name, arguments)
        context = self.mcp_server.request_context
        # Gradio accepts only a queue route's path. The headers determine the caller's rights.
        request = Request({**context.request.scope, "path": "/gradio_api/queue/join"})  # type: ignore[union-attr]
        body = PredictBodyInternal(data=values, fn_index=listener._id, request=request)
        queue: Any = self.blocks._queue
        queue.set_server_app(self._app)
        is_queued, session_id, _ = await queue.push(body, request, None)
        if not is_queued:
            raise UserError("ui.server_busy")
        progress_token = context.meta.progressToken if context.meta else None
        buffer = queue.buffers[session_id]
        try:
            step = 0
            completed_type = server_messages.ProcessCompletedMessage
            while not isinstance(message := await buffer.get(), completed_type):
                step += 1
                if progress_token is not None:
                    await context.session.send_progress_notification(
                        progress_token, step, related_request_id=str(context.request_id)
                    )
        finally:
            await asyncio.shield(queue.cancel_session_calls(session_id))
        if not message.success:
            raise RuntimeError(message.output["error"] or Message("ui.call_failed"))
        [record] = message.output["data"]
        return [TextContent(type="text", text=json.dumps(record, ensure_ascii=False))], record


def install_mcp_server() -> None:
    """Make every later `Blocks.launch` use this module's MCP server."""
    mcp.GradioMCPServer = _JsonMcpServer  # type: ignore[misc]
