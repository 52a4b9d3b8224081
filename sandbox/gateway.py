"""The sandbox's one loopback endpoint. It tells services apart by the scope of a request's signature."""

import contextlib
import functools
import io
import logging
import re
import threading
from collections.abc import Callable, Iterator
from typing import Any

from botocore.awsrequest import AWSPreparedRequest, AWSResponse
from moto.moto_server.werkzeug_app import create_backend_app
from werkzeug import Request, Response
from werkzeug.serving import ThreadedWSGIServer

from sandbox.faults import Faults
from sandbox.protocol import ServiceError

IN_MOTO = ("s3", "sqs", "sns", "dynamodb")
CONTROL_PATH = "/_sandbox/"
FUNCTION_KEY = "function"
"""The access key of the Lambda functions, whose calls on the ledger are also subject to faults."""

Handler = Callable[[Request], Response]


@functools.cache
def moto_service(service: str) -> Handler:
    app = create_backend_app(service)  # type: ignore[arg-type]
    return lambda request: Response.from_app(app, request.environ, buffered=True)


class _Body(io.BytesIO):
    """What botocore expects of urllib3's reply."""

    def stream(self) -> Iterator[bytes]:
        yield self.read()


class _Server(ThreadedWSGIServer):
    def server_bind(self) -> None:
        # Not HTTPServer's, which looks the host's name up in DNS.
        self.socket.bind(self.server_address)
        self.server_address = self.socket.getsockname()


class Gateway:
    def __init__(self, faults: Faults, control: Handler) -> None:
        self.services: dict[str, Handler] = {service: moto_service(service) for service in IN_MOTO}
        """By signing name."""
        self.lock = threading.RLock()
        """One request at a time: under threads, moto's DynamoDB loses conditional writes."""
        self._faults, self._control = faults, control

    @contextlib.contextmanager
    def listening(self, port: int) -> Iterator[str]:
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        server = _Server("127.0.0.1", port, Request.application(self._respond))
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        self._endpoint = f"http://127.0.0.1:{server.port}"
        try:
            yield self._endpoint
        finally:
            server.shutdown()

    def shortcut(self, request: AWSPreparedRequest, **_: Any) -> AWSResponse | None:
        """botocore's `before-send` hook for clients in this process: the same request, without the socket."""
        if not request.url.startswith(f"{self._endpoint}/"):
            return None
        path = request.url.removeprefix(self._endpoint)
        body: Any = request.body.read() if hasattr(request.body, "read") else request.body  # type: ignore[union-attr]
        headers = {name: v.decode() if isinstance(v, bytes) else v for name, v in request.headers.items()}
        sent = Request.from_values(path, self._endpoint, method=request.method, headers=headers, data=body)
        reply = self._respond(sent)
        return AWSResponse(request.url, reply.status_code, dict(reply.headers), _Body(reply.get_data()))  # type: ignore[arg-type]

    def _respond(self, request: Request) -> Response:
        try:
            if request.path.startswith(CONTROL_PATH):
                return self._control(request)
            scope = re.search(r"Credential=([^/]*)/[^/]*/[^/]*/([^/]*)/", request.headers.get("Authorization", ""))
            if not scope or scope[2] not in self.services:
                raise ServiceError(
                    400, "ValidationException", f"the sandbox serves signed requests for {', '.join(self.services)}"
                )
            with self.lock:
                return self._serve(request, *scope.groups())
        except ServiceError as error:
            return error.response()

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
