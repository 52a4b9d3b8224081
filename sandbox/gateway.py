"""The sandbox's one loopback endpoint. It tells services apart by the scope of a request's signature."""

import contextlib
import io
import logging
import os
import re
import socket
import sqlite3
import threading
from collections.abc import Callable, Iterator
from typing import Any

from botocore.awsrequest import AWSPreparedRequest, AWSResponse
from werkzeug import Request, Response
from werkzeug.serving import ThreadedWSGIServer

from sandbox.faults import Faults
from sandbox.protocol import ServiceError, invalid
from sandbox.store import Store, disk_trouble

CONTROL_PATH = "/_sandbox/"
FOLDER_HEADER = "X-Sandbox-Folder"
FUNCTION_KEY = "function"
"""The access key of the Lambda functions, whose calls on the ledger are also subject to faults."""
_HERE = re.compile(r"(?i)(?:127\.0\.0\.1|(?:[\w.-]+\.)?localhost|host\.(?:docker|containers)\.internal)(?::\d+)?")
"""A page whose own name has been pointed at this machine sends no Origin, but does send that name."""

Handler = Callable[[Request], Response]


class PortTaken(OSError):
    pass


class _Body(io.BytesIO):
    """What botocore expects of urllib3's reply."""

    def stream(self) -> Iterator[bytes]:
        yield self.read()


class Gateway:
    def __init__(self, faults: Faults, control: Handler, store: Store, folder_id: str | None = None) -> None:
        self.services: dict[str, Handler] = {}
        """By signing name."""
        self.relayed: dict[str, Handler] = {}
        """Services that cost real money and time: only for clients in this process, and outside the lock."""
        self.lock = store
        """One request at a time, each saved before it is answered."""
        self._faults, self._control, self._folder_id = faults, control, folder_id

    @contextlib.contextmanager
    def listening(self, port: int) -> Iterator[str]:
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        try:
            listener = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise PortTaken(f"cannot listen on port {port} ({os.strerror(error.errno or 0)}); choose another") from None
        with listener:  # our own, since werkzeug's looks the host's name up in DNS and exits if the port is taken
            server = ThreadedWSGIServer("127.0.0.1", port, Request.application(self._respond), fd=listener.fileno())
            self._endpoint = f"http://127.0.0.1:{listener.getsockname()[1]}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield self._endpoint
        finally:
            server.shutdown()
            server.server_close()

    def shortcut(self, request: AWSPreparedRequest, **_: Any) -> AWSResponse | None:
        """botocore's `before-send` hook for clients in this process: the same request, without the socket."""
        if not request.url.startswith(f"{self._endpoint}/"):
            return None
        path = request.url.removeprefix(self._endpoint)
        body: Any = request.body.read() if hasattr(request.body, "read") else request.body  # type: ignore[union-attr]
        headers = {name: v.decode() if isinstance(v, bytes) else v for name, v in request.headers.items()}
        sent = Request.from_values(path, self._endpoint, method=request.method, headers=headers, data=body)
        reply = self._respond(sent, inside=True)
        return AWSResponse(request.url, reply.status_code, dict(reply.headers), _Body(reply.get_data()))  # type: ignore[arg-type]

    def _respond(self, request: Request, *, inside: bool = False) -> Response:
        scope = re.search(r"Credential=([^/]*)/[^/]*/[^/]*/([^/]*)/", request.headers.get("Authorization", ""))
        request.get_data()  # before the lock, which a slow sender would hold
        key, service = scope.groups() if scope else ("", "")
        try:
            return self._route(request, key, service, inside=inside)
        except ServiceError as error:
            return error.response(as_xml=service == "s3")
        except (sqlite3.OperationalError, OSError) as error:
            if not (trouble := disk_trouble(error)):
                raise
            return ServiceError(507, "InsufficientStorage", trouble).response(as_xml=service == "s3")

    def _route(self, request: Request, key: str, service: str, *, inside: bool) -> Response:
        if "Origin" in request.headers or "Sec-Fetch-Site" in request.headers or not _HERE.fullmatch(request.host):
            raise ServiceError(403, "AccessDeniedException", "the sandbox answers at 127.0.0.1, and not web pages")
        if request.headers.get(FOLDER_HEADER, self._folder_id) != self._folder_id:
            fix = "name the folder with --data, or start its own sandbox and read its outputs again"
            raise ServiceError(409, "OtherSandbox", f"the sandbox at {self._endpoint} is not that folder's; {fix}")
        if request.path.startswith(CONTROL_PATH):
            return self._control(request)
        if inside and service in self.relayed:
            return self.relayed[service](request)
        with self.lock:
            if service not in self.services:
                raise invalid(f"the sandbox serves signed requests for {', '.join(self.services)}")
            try:
                return self._serve(request, key, service)
            except ServiceError as error:  # within the transaction, since a call whose reply is lost was made
                return error.response(as_xml=service == "s3")

    def _serve(self, request: Request, key: str, service: str) -> Response:
        on_records = service == "bedrock-agentcore" and bool(re.search("/memoryRecord|/retrieve$", request.path))
        exposed = on_records or (service == "dynamodb" and key == FUNCTION_KEY)
        if on_records and self._faults.strikes("throttle"):
            raise ServiceError(429, "ThrottledException", "Rate exceeded")
        if exposed and self._faults.strikes("server-error"):
            raise ServiceError(500, "ServiceException", "Internal error")
        response = self.services[service](request)
        if exposed and self._faults.strikes("lost-reply"):
            raise ServiceError(504, "GatewayTimeout", "The call was made, and its reply lost")
        return response
