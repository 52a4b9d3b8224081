"""The one sandbox on a data folder, which every command with `--data` joins or starts."""

import contextlib
import json
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agentcore_memory.errors import BadInput, Failure
from memctl.commands.launch import refusals
from memctl.output.console import tell

if TYPE_CHECKING:
    from sandbox.folder import DataFolder

START_SECONDS = 600
"""Long enough to download an embedding model."""


@contextlib.contextmanager
def shared(
    data: Path,
    stack: str | None = None,
    settings: Sequence[str] = (),
    *,
    ranking: str | None = None,
    real_model: bool = False,
    component: str | None = None,
) -> Iterator[tuple[dict[str, Any], Callable[[], None]]]:
    """The sandbox's outputs, and a function that starts it again if it has stopped.

    One that this starts runs until its last user has left.
    """
    from sandbox.folder import DataFolder

    named = {"stack": stack, "ranking": ranking, "component": component}
    options = [f"--{name}={value}" for name, value in named.items() if value]
    options += [f"--set={setting}" for setting in settings] + ["--real-model"] * real_model

    def running(options: Sequence[str] = ()) -> dict[str, Any]:
        with refusals(), folder.starting() as my_turn:
            if not (joined and my_turn):
                raise Failure(f"the sandbox on {folder.path} is stuck starting or stopping; see {folder.log}")
            return _join_or_start(folder, options)

    def revive() -> None:
        if running()["endpoint"] != outputs["endpoint"]:
            raise Failure(f"the sandbox on {folder.path} has moved to another port; restart this server")

    with refusals():
        folder = DataFolder(data)
        was_running = folder.is_owned()
        with contextlib.ExitStack() as leaving:
            if not was_running:
                leaving.callback(folder.wait_until_stopped_or_used)
            joined = leaving.enter_context(folder.in_use())
            outputs = running(options)
            if was_running and options:
                tell(f"Joined the sandbox on {folder.path}, with the settings that it was started with.", "yellow")
            yield outputs, revive


def _join_or_start(folder: "DataFolder", options: Sequence[str]) -> dict[str, Any]:
    started: subprocess.Popen[bytes] | None = None
    deadline = time.monotonic() + START_SECONDS
    while time.monotonic() < deadline:
        if folder.is_owned():
            if outputs := _answering(folder):
                return outputs
        elif not started:
            started = _detach(folder, options)
        elif status := started.returncode:
            said = folder.log.read_text(errors="replace").splitlines()
            errors = [line.removeprefix("memctl: ") for line in said if line.startswith("memctl: ")]
            cause = "\n".join(dict.fromkeys(errors) or said[-10:])
            raise (BadInput if status == 2 else Failure)(cause or f"the sandbox ended with status {status}")
        time.sleep(0.05)
    raise Failure(f"the sandbox on {folder.path} did not start; see {folder.log}")


def _detach(folder: "DataFolder", options: Sequence[str]) -> "subprocess.Popen[bytes]":
    """In a session of its own, so that it outlives an agent that ends its whole process group."""
    command = [sys.executable, "-P", "-m", "memctl", "sandbox", f"--data={folder.path}", "--while-used", *options]
    with folder.log.open("wb") as log:
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=log, start_new_session=True)
    threading.Thread(target=process.wait, daemon=True).start()
    return process


def _answering(folder: "DataFolder") -> dict[str, Any] | None:
    with contextlib.suppress(OSError):
        outputs: dict[str, Any] = json.loads(folder.outputs.read_bytes())
        socket.create_connection(("127.0.0.1", folder.read().port), timeout=5).close()
        return outputs
    return None
