"""Writes that wait out an outage in memory, so that it does not stop the agent."""

import atexit
import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from botocore.exceptions import ClientError

from agentcore_memory.errors import code_of, is_passing

MAX_WAITING = 1000
KEPT_SECONDS = 900
PATIENCE_SECONDS = 3
LONGEST_PAUSE_SECONDS = 30

log = logging.getLogger("agentcore_memory")


class _Write(NamedTuple):
    call: Callable[[], object]
    expires: float


class Outbox:
    """In order, by one thread that runs only while something waits."""

    def __init__(self) -> None:
        self._waiting: deque[_Write] = deque()
        self._changed, self._nudged = threading.Condition(), threading.Event()
        self._failures = 0

    def put(self, call: Callable[[], object]) -> None:
        """`call` must be safe to repeat."""
        with self._changed:
            if len(self._waiting) >= MAX_WAITING:
                log.warning("a turn was not stored, since %d are waiting for the memory already", MAX_WAITING)
                return
            self._waiting.append(_Write(call, time.monotonic() + KEPT_SECONDS))
            if len(self._waiting) == 1:
                atexit.register(self._at_exit)
                threading.Thread(target=self._send_all, daemon=True).start()
        if not self.drain():
            log.warning("the memory is busy or down; this turn will be sent when it is back")

    def drain(self) -> bool:
        """Tries now, and waits a moment. Whether all is sent."""
        with self._changed:
            failures = self._failures
            self._nudged.set()
            self._changed.wait_for(lambda: not self._waiting or self._failures > failures, PATIENCE_SECONDS)
            return not self._waiting

    def _send_all(self) -> None:
        pause = 1
        while True:
            self._nudged.clear()
            finished = self._attempt(self._waiting[0])
            with self._changed:
                self._changed.notify_all()
                self._failures += not finished
                if finished:
                    self._waiting.popleft()
                if not self._waiting:
                    return atexit.unregister(self._at_exit)
            if not finished:
                self._nudged.wait(pause)
            pause = 1 if finished else min(pause * 2, LONGEST_PAUSE_SECONDS)

    def _attempt(self, write: _Write) -> bool:
        """False if it is worth another. Only an error's kind is logged, since its message may quote the turn."""
        try:
            write.call()
        except Exception as error:
            if is_passing(error) and time.monotonic() < write.expires:
                return False
            log.warning("a turn was not stored: %s", code_of(error) if isinstance(error, ClientError) else type(error))
        return True

    def _at_exit(self) -> None:
        if not self.drain():
            log.warning("the program is ending, and %d writes to the memory are lost", len(self._waiting))
