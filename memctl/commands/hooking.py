"""`memctl hook`. It leaves the event on disk and asks the relay, so it loads no boto3 and keeps no connection."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from memctl.operations.desk import SECONDS, SOCKET, Desk, Event, Target
from memctl.operations.projects import project_of

OFF_VARIABLE, OFF_FILE = "MEMCTL_OFF", ".agent-memory-off"
MOST_BYTES = 16 * 2**20
_WORDS = {"SessionStart": "source", "UserPromptSubmit": "prompt", "Stop": "last_assistant_message"}
_ASKING = ("SessionStart", "UserPromptSubmit")


def hook(
    actor: Annotated[str, typer.Option(help="Whose memory it is.", show_default=False)],
    group: Annotated[list[str] | None, typer.Option(help="A group to read beneath the actor.")] = None,
    stack: Annotated[
        str | None, typer.Option(help="A stack's full name for the Pulumi CLI: ORG/PROJECT/STACK.")
    ] = None,
    outputs: Annotated[Path | None, typer.Option(envvar="MEMCTL_OUTPUTS", help="A deployed stack's outputs.")] = None,
    data: Annotated[Path | None, typer.Option(help="Use the memory that is kept in this folder.")] = None,
) -> None:
    """Serve a hook of Claude Code or Codex. The event is JSON on standard input. It always exits with 0.

    Example: memctl hook --actor ann --data ~/.agent-memory
    """
    if os.environ.get(OFF_VARIABLE, "").lower() not in ("", "0", "false", "no"):
        return
    began = time.monotonic()
    fields = _within(SECONDS["UserPromptSubmit"], _read)
    name, folder = fields.get("hook_event_name"), Path(str(fields.get("cwd") or Path.cwd())).absolute()
    if name not in SECONDS or any((above / OFF_FILE).exists() for above in (folder, *folder.parents)):
        return
    if not (data or stack or outputs):
        raise ValueError("no memory is named; add --data DIR or --outputs FILE")
    if not (session := fields.get("session_id")):
        raise ValueError("the event has no session_id")
    target = Target(actor, group or [], _full(data), "" if data or stack else _full(outputs), stack or "")
    text = fields.get(_WORDS.get(name, ""))
    event = Event(name, str(session), project_of(str(folder)), text if isinstance(text, str) else "", time.time())
    reply = _within(began + SECONDS[name] - time.monotonic(), lambda: _hand_over(event, target))
    if problem := reply.get("problem"):
        raise ValueError(problem)
    if context := reply.get("context"):
        print(json.dumps({"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}}))


def run(arguments: list[str]) -> None:
    """Status 2 would erase the user's prompt, so every failure is a message, also one of usage."""
    app = typer.Typer(add_completion=False)
    app.command()(hook)
    try:
        typer.main.get_command(app).main(arguments, "memctl hook", standalone_mode=False)
    except Exception as error:
        cause = getattr(error, "format_message", error.__str__)() or type(error).__name__
        print(json.dumps({"systemMessage": f"memctl hook: {' '.join(cause.split())[:300]}"}))
    sys.stdout.flush()
    os._exit(0)  # a thread may still be reading standard input


def _full(path: Path | None) -> str:
    return str(path.expanduser().resolve()) if path else ""


def _read() -> dict[str, Any]:
    if len(given := sys.stdin.buffer.read(MOST_BYTES + 1)) > MOST_BYTES:
        raise ValueError(f"the event is over {MOST_BYTES:,} bytes")
    try:
        return dict(json.loads(given).items())
    except (ValueError, AttributeError, RecursionError):
        raise ValueError("standard input is not a hook's event, which is one JSON object") from None


def _within(seconds: float, work: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    ended: list[Any] = []

    def attempt() -> None:
        try:
            ended.append(work())
        except Exception as error:
            ended.append(error)

    (thread := threading.Thread(target=attempt, daemon=True)).start()
    thread.join(seconds)
    if not ended:
        raise TimeoutError("no answer in time, so this goes without the memory")
    if isinstance(ended[0], Exception):
        raise ended[0]
    return dict(ended[0])


def _hand_over(event: Event, target: Target) -> dict[str, Any]:
    desk = Desk.of(target)
    if event.name == "SessionEnd" or (event.name != "SessionStart" and event.text.strip()):
        desk.leave(event, target.actor)
    os.chdir(desk.folder(""))  # a socket's whole path may have only about a hundred bytes
    with socket.socket(socket.AF_UNIX) as line:
        if line.connect_ex(SOCKET):
            command, quiet = (
                [sys.executable, "-P", "-m", "memctl.commands.relay", json.dumps(target)],
                subprocess.DEVNULL,
            )
            with Path("relay.log").open("wb") as log:
                subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=log, start_new_session=True)
            while event.name in _ASKING and line.connect_ex(SOCKET):
                time.sleep(0.02)
        return ask(line, event, target.groups) if event.name in _ASKING else {}


def ask(line: socket.socket, event: Event, groups: list[str]) -> dict[str, Any]:
    line.sendall(json.dumps([event, groups]).encode() + b"\n")
    return dict(json.loads(line.makefile("rb").readline() or '{"problem": "the relay stopped, and will start again"}'))
