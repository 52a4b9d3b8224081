"""The app: what every request passes through, the page's files, and remote MCP."""

import logging
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from memory_api import routes, shapes
from memory_api.problems import Problem
from memory_api.reach import Reach, Service

MAX_BODY_BYTES = 1_000_000
METADATA = "/.well-known/oauth-protected-resource"
PAGE = {"/": "live.html", "/live.js": "live.js", "/style.css": "style.css"}
OPEN = (*PAGE, "/openapi.json", METADATA, f"{METADATA}/mcp")
"""Every other path needs a token."""
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_REFUSAL = {
    "description": "A refusal",
    "content": {"application/problem+json": {"schema": shapes.ProblemDetails.model_json_schema()}},
}
log = logging.getLogger("memory_api")


def make_app(service: Service) -> FastAPI:
    app = FastAPI(title="agentcore-memory", version="1", docs_url=None, redoc_url=None, redirect_slashes=False)
    app.state.service, own = service, urlsplit(service.url)
    app.include_router(routes.router, responses={"4XX": _REFUSAL, "5XX": _REFUSAL})
    app.router.add_route("/mcp", _Mcp(service), methods=["POST"], include_in_schema=False)  # type: ignore[arg-type]

    def refusal(problem: Problem, **headers: str) -> Response:
        if problem.status == 401:
            headers["WWW-Authenticate"] = f'Bearer resource_metadata="{service.url}{METADATA}"'
        if problem.status == 503:
            headers["Retry-After"] = "2"
        return JSONResponse(problem.body(), problem.status, headers, "application/problem+json")

    async def admit(request: Request) -> None:
        """Before any of the body is read."""
        host = request.headers.get("host", "")
        if service.trust.secret and host not in (own.netloc, f"localhost:{own.port}"):
            raise Problem(403, f"this server answers only at {service.url}")
        if request.headers.get("origin", service.url) not in (service.url, f"{own.scheme}://{host}"):
            raise Problem(403, "another site's page may not call this API; call it from your back end")
        if request.url.path in OPEN:
            return
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise Problem(401, "send a token, as `Authorization: Bearer TOKEN`")
        request.state.caller = await run_in_threadpool(service.trust.caller, token.strip(), f"{service.url}/mcp")
        if "transfer-encoding" in request.headers and "content-length" not in request.headers:
            raise Problem(411, "send the body with a Content-Length")
        if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
            raise Problem(413, f"the body is over {MAX_BODY_BYTES:,} bytes; send less at a time")

    @app.middleware("http")
    async def around(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        try:
            await admit(request)
            response = await answer(request)
        except Exception as error:
            response = refusal(problem := Problem.of(error))
            if problem.status >= 500:  # without the traceback, whose messages may quote a conversation
                log.error(problem.detail)
        response.headers.update(_HEADERS)
        return response

    @app.exception_handler(RequestValidationError)
    def invalid(_: Request, error: RequestValidationError) -> Response:
        causes = (
            f"{'.'.join(ascii(step).strip(chr(39))[:40] for step in one['loc'][:2])}: {one['msg']}"
            for one in error.errors()[:5]
        )
        return refusal(Problem(422, "; ".join(causes)))

    @app.exception_handler(HTTPException)
    def unrouted(_: Request, error: HTTPException) -> Response:
        return refusal(Problem(error.status_code, f"{error.detail}; see /openapi.json"), **(error.headers or {}))

    def file(request: Request) -> Response:
        path = Path(__file__).with_name("page") / PAGE[request.url.path]
        return Response(path.read_bytes(), media_type=_TYPES[path.suffix])

    def metadata() -> dict[str, Any]:
        return {
            "resource": f"{service.url}/mcp",
            "authorization_servers": [service.trust.issuer],
            "bearer_methods_supported": ["header"],
        }

    for path in (*PAGE, METADATA, f"{METADATA}/mcp"):
        app.get(path, include_in_schema=False)(file if path in PAGE else metadata)
    return app


class _Mcp:
    """The tools of `memctl mcp`, made anew for each request's caller, so that nothing is shared between two."""

    def __init__(self, service: Service) -> None:
        self._service = service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        from mcp.server.streamable_http_manager import (
            StreamableHTTPSessionManager,
        )  # slow, and most requests do without

        from memory_api.mcp_server import server

        request = Request(scope)
        reach = Reach.of(self._service, request.state.caller, request.query_params.get("actor"))
        if reach.is_a_group:
            raise Problem(403, "no tool writes to a group; use /v1/remember")
        project = request.query_params.get("project", "")
        tools = server(reach.stack, reach.chat(context={"projects": project}), remote=True)
        manager = StreamableHTTPSessionManager(tools, json_response=True, stateless=True)
        async with manager.run():
            await manager.handle_request(scope, receive, send)
