"""The API on this machine's loopback, with an issuer of its own: beside a sandbox, or for `memctl ui`."""

import contextlib
import secrets
import select
import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from agentcore_memory import Client, Failure
from processor.admin import erasure
from processor.admin.stack import Stack

RETRY_SECONDS = 60
_LOCAL_PARTS = ("claims", "staff_role", "service_role")


@contextlib.contextmanager
def beside_a_sandbox(outputs: Mapping[str, Any], trust: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """On the port after the sandbox's if that is free, so that a data folder keeps its address."""
    local = {name: trust[name] for name in _LOCAL_PARTS if name in trust} | {"secret": secrets.token_hex(32)}
    with hosted(Stack(outputs), local, int(outputs["endpoint"].rpartition(":")[2]) + 1) as url:
        yield {"apiUrl": url, "apiTrust": local}


@contextlib.contextmanager
def hosted(stack: Stack, trust: Mapping[str, Any], port: int = 0) -> Iterator[str]:
    """Yields its address. The app is loaded at the first request, which spares most sandboxes two seconds."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError):
        listener = socket.create_server(("127.0.0.1", 0))
    url, asked, ended = f"http://127.0.0.1:{listener.getsockname()[1]}", threading.Event(), threading.Event()
    with listener:
        serving = threading.Thread(target=_serve, args=(listener, stack, trust, url, asked.set, ended), daemon=True)
        serving.start()
        threading.Thread(target=_erase, args=(stack, asked, ended), daemon=True).start()
        try:
            yield url
        finally:
            ended.set()
            asked.set()
            serving.join(5)


def _serve(
    listener: socket.socket,
    stack: Stack,
    trust: Mapping[str, Any],
    url: str,
    wake: Callable[[], None],
    ended: threading.Event,
) -> None:
    while not select.select([listener], [], [], 0.1)[0]:
        if ended.is_set():
            return
    import uvicorn

    from memory_api.app import make_app
    from memory_api.reach import Service
    from memory_api.tokens import Trust

    app = make_app(Service(stack, Client(stack), Trust(**trust), url, wake))
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, lifespan="off", ws="none"))
    threading.Thread(target=lambda: setattr(server, "should_exit", ended.wait()), daemon=True).start()
    server.run([listener.dup()])


def _erase(stack: Stack, asked: threading.Event, ended: threading.Event) -> None:
    """Also what an earlier run left. On AWS the stack's own eraser may be at work too, which does no harm."""
    ended.wait(1)
    while not ended.is_set():
        asked.clear()
        with contextlib.suppress(Failure, BotoCoreError, ClientError):  # it stays pending, and is tried again
            erasure.carry_out(stack, 0, lambda: not ended.is_set())
        asked.wait(RETRY_SECONDS)
