"""memctl's operations in the sandbox's process, where they can be killed, and raced by the processor."""

import itertools
import threading
import time
from collections.abc import Callable
from typing import Any

from memctl import Stack
from processor.admin.erasure import LAG_SECONDS
from sandbox.credentials import new_session
from sandbox.local import Sandbox

_READS = ("List", "Get", "BatchGet", "Query")


class Killed(BaseException):
    """The operator's process ends here."""


class Operator(Stack):
    def __init__(self, sandbox: Sandbox) -> None:
        session = new_session(sandbox.gateway.shortcut)
        session.events.register("before-call", self._before_call)
        super().__init__(sandbox.outputs, session)
        self._sandbox = sandbox
        self.before_write: Callable[[], None] = lambda: None
        self.lag_waited = 0.0
        self.inside_a_worker = False
        """A worker is suspended in this thread, so no other can run."""

    def die_at(self, write: float) -> None:
        """Counted from now. Every later write fails too, so no clean-up gets through."""
        writes = itertools.count()

        def before_write() -> None:
            if next(writes) >= write:
                raise Killed

        self.before_write = before_write

    def now(self) -> float:
        return time.time()

    def wait(self, seconds: float) -> None:
        self.lag_waited += seconds * (seconds == LAG_SECONDS)
        self._sandbox.skip(seconds) if self.inside_a_worker else self._sandbox.advance(seconds)

    def _before_call(self, model: Any, **_: Any) -> None:
        if not model.name.startswith(_READS) and (
            self.inside_a_worker or threading.current_thread() is threading.main_thread()
        ):
            self.before_write()
