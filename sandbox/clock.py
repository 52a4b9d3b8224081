"""One movable clock for everything in the sandbox's process: AgentCore, the queues and the functions."""

import contextlib
import time
import types
from collections.abc import Callable, Iterator
from unittest import mock

import time_machine


@contextlib.contextmanager
def movable_clock(*, running: bool) -> Iterator[Callable[[float], None]]:
    """Yields the function that moves it forward. Unless `running`, nothing else does."""
    with (
        time_machine.travel(time.time(), tick=running) as traveller,
        # botocore's waits between retries pass on this clock too, so that faults cost no real time.
        mock.patch("botocore.endpoint.time", types.SimpleNamespace(sleep=traveller.shift)),
    ):
        yield traveller.shift
