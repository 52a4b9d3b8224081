"""The HTTP API, remote MCP and the page: one ASGI app, for Lambda and for this machine."""
