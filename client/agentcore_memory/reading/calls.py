"""Calls made side by side, which a reader may stop waiting for."""

import math
import threading
import time
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import Future, wait
from typing import NamedTuple, TypeVar

from agentcore_memory.errors import is_passing

_Name = TypeVar("_Name", bound=Hashable)
_AT_ONCE = 10
"""As many as botocore has connections."""


class Patience(NamedTuple):
    deadline: float = math.inf
    """On the monotonic clock. With one, a busy or silent service is no error; denied access always is."""

    @property
    def partial(self) -> bool:
        return self.deadline < math.inf

    @property
    def left(self) -> float | None:
        return max(self.deadline - time.monotonic(), 0) if self.partial else None

    def third(self) -> "Patience":
        return Patience(time.monotonic() + (self.left or 0) / 3) if self.partial else self


class Calls:
    """One that outlasts its reader goes on, so a slow source is there for the next turn, and is not asked twice."""

    def __init__(self) -> None:
        self._running: dict[Hashable, Future[None]] = {}
        self._slots = threading.Semaphore(_AT_ONCE)

    def failed(self, calls: Mapping[_Name, Callable[[], None]], patience: Patience) -> list[_Name]:
        self._running = {name: future for name, future in self._running.items() if not future.done()}
        for name in calls.keys() - self._running.keys():
            self._running[name] = future = Future[None]()
            # A daemon, since Python would wait for a pool's threads before it exits.
            threading.Thread(target=self._run, args=(calls[name], future), daemon=True).start()
        done = wait([self._running[name] for name in calls], patience.left).done
        for error in filter(None, (future.exception() for future in done)):
            if not (patience.partial and is_passing(error)):
                raise error
        return [name for name in calls if self._running[name] not in done or self._running[name].exception()]

    def _run(self, call: Callable[[], None], future: "Future[None]") -> None:
        with self._slots:
            try:
                call()
                future.set_result(None)
            except BaseException as error:
                future.set_exception(error)
