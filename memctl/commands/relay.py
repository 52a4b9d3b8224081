"""The process behind the hooks of one actor. The first hook starts it, and it ends when it has been idle."""

import contextlib
import fcntl
import json
import socket
import socketserver
import sys
import threading
import time
from pathlib import Path
from typing import IO, TYPE_CHECKING

from memctl.operations.desk import SOCKET, Desk, Event, Target

if TYPE_CHECKING:
    from memctl.operations.attending import Attendant

IDLE_SECONDS = 2 * 3600
"""With a session open. Without one, it stays only for the next to begin."""
LINGER_SECONDS = 60
RETRY_SECONDS = 5
CATCH_UP_SECONDS = 20


class Relay(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True

    def __init__(self, target: Target) -> None:
        self.target, self.desk = target, Desk.of(target)
        self.attendant: Attendant | None = None
        self.problem, self.last_asked = "", time.monotonic()
        self.starts_a_sandbox = bool(target.data) and not _is_listening(Path(target.data))
        self.tried, self.caught_up = threading.Event(), threading.Event()
        Path(SOCKET).unlink(missing_ok=True)
        super().__init__(SOCKET, _Request)

    def answer(self, event: Event, groups: list[str]) -> dict[str, str]:
        """A session's start waits until the last one is learned. A prompt waits for no sandbox."""
        self.last_asked = time.monotonic() if self.attendant or not self.problem else self.last_asked
        if event.name == "SessionStart":
            self.caught_up.clear()
            deadline = time.monotonic() + CATCH_UP_SECONDS
            while not (self.caught_up.wait(0.05) or self.problem) and time.monotonic() < deadline:
                pass
        elif not self.starts_a_sandbox:
            self.tried.wait(CATCH_UP_SECONDS)
        if not (attendant := self.attendant):
            return {"problem": f"{self.problem or 'the memory is starting'}; what you say waits on disk"}
        try:
            return {"context": attendant.context(event, groups)}
        except Exception as error:
            return {"problem": f"{_cause(error)}; what you say waits on disk"}

    def work(self) -> None:
        """After a failure it tries for a while, and then ends, so that the next hook brings new credentials."""
        from memctl.commands.options import connect, connections
        from memctl.operations.attending import Attendant

        where = [Path(path) if path else None for path in (self.target.outputs, self.target.data)]
        while self._is_wanted(LINGER_SECONDS):
            try:
                with connections:
                    self.attendant = attendant = Attendant(
                        connect(self.target.stack or None, *where), self.target.actor, self.desk
                    )
                    self.problem = ""
                    self.tried.set()
                    self._attend(attendant)
                    return
            except Exception as error:
                self.attendant, self.problem = None, _cause(error)
                self.tried.set()
                time.sleep(RETRY_SECONDS)

    def _attend(self, attendant: "Attendant") -> None:
        while self._is_wanted(IDLE_SECONDS if attendant.open else LINGER_SECONDS):
            awaited = not self.caught_up.is_set()
            if attendant.send_waiting():
                self.last_asked = time.monotonic()
            if awaited:
                attendant.wait_until_learned(CATCH_UP_SECONDS / 2)
                self.caught_up.set()
            time.sleep(0.1)
        Path(SOCKET).unlink(missing_ok=True)  # from here on, a hook starts the next relay
        attendant.finish()

    def _is_wanted(self, seconds: float) -> bool:
        return time.monotonic() < self.last_asked + seconds and (self.desk.path / SOCKET).exists()


class _Request(socketserver.StreamRequestHandler):
    server: Relay

    def handle(self) -> None:
        with contextlib.suppress(OSError):  # the hook has given up
            if line := self.rfile.readline():
                event, groups = json.loads(line)
                self.wfile.write(json.dumps(self.server.answer(Event(*event), groups)).encode() + b"\n")


def _is_listening(folder: Path) -> bool:
    with contextlib.suppress(OSError, ValueError, LookupError):
        socket.create_connection(("127.0.0.1", json.loads((folder / "sandbox.json").read_bytes())["port"]), 1).close()
        return True
    return False


def _cause(error: Exception) -> str:
    """Of an error that we did not foresee only the kind, since its message may quote a prompt."""
    from memctl.output.failures import FORESEEN, explained

    return explained(error) if isinstance(error, FORESEEN) else f"the relay failed with {type(error).__name__}"


def _has(lock: IO[str]) -> bool:
    with contextlib.suppress(BlockingIOError):
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


def main(target: Target) -> None:
    with Path("relay.lock").open("w") as lock:
        while not _has(lock):  # another relay is starting, or ending
            with socket.socket(socket.AF_UNIX) as line:
                if not line.connect_ex(SOCKET):
                    return
            time.sleep(0.1)
        with Relay(target) as relay:
            threading.Thread(target=relay.serve_forever, daemon=True).start()
            try:
                relay.work()
            finally:
                Path(SOCKET).unlink(missing_ok=True)


if __name__ == "__main__":
    main(Target(*json.loads(sys.argv[1])))
