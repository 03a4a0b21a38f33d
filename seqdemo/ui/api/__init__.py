"""The HTTP API under /v1, and the Gradio endpoint, which is also the MCP tool."""
