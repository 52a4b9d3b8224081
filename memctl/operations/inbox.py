"""Waiting for the processor to finish with entries in the inbox."""

from collections.abc import Iterable

from agentcore_memory.errors import Failure
from processor.admin.stack import Stack

PATIENCE_SECONDS = 300
"""Without any entry finishing."""


def wait_for(stack: Stack, keys: Iterable[str]) -> None:
    """The processor deletes an entry when it is done. One that it refuses does not end the wait for the others."""
    if refused := [cause for key in keys if (cause := _wait(stack, key))]:
        raise Failure(
            f"the processor refused {len(refused)}, now among the dead letters: {refused[0]}; see `memctl status`"
        )


def _wait(stack: Stack, key: str) -> str | None:
    waited, pause = 0.0, 0.25
    while stack.is_pending(key):
        noted = stack.admin.failures() if waited > 2 else ()
        failure = next((one for one in noted if (one.payload or "").endswith(key)), None)
        if failure and failure.is_final:
            return failure.cause
        if waited > PATIENCE_SECONDS:
            cause = f" ({failure.cause})" if failure else ""
            raise Failure(f"it is still queued after {PATIENCE_SECONDS} seconds{cause}; see `memctl status`")
        stack.wait(pause)
        waited, pause = waited + pause, min(pause * 1.5, 5)
    return None
