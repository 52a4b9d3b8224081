"""The two Lambda functions: the app behind API Gateway, and the eraser."""

import contextlib
import functools
import json
import os
from pathlib import Path
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from agentcore_memory import Client
from processor.admin import erasure
from processor.admin.stack import Stack

LEASE_SECONDS = 900
"""The eraser's timeout, so whoever held a lease that has run out is dead."""
LONGEST_ERASURE_MS = 600_000


def handle(event: dict[str, Any], context: Any) -> Any:
    return _adapter()(event, context)


def erase(_: object, context: Any) -> None:
    erasure.carry_out(_stack(), LEASE_SECONDS, lambda: context.get_remaining_time_in_millis() > LONGEST_ERASURE_MS)


@functools.cache
def _stack() -> Stack:
    profile = json.loads(Path(os.environ["LAMBDA_TASK_ROOT"], "profile.json").read_bytes())
    return Stack(json.loads(os.environ["OUTPUTS"]) | profile)


@functools.cache
def _adapter() -> Any:
    from mangum import Mangum

    from memory_api.app import make_app
    from memory_api.reach import Service
    from memory_api.tokens import Trust

    stack, trust = _stack(), Trust(**json.loads(os.environ["TRUST"]))
    return Mangum(make_app(Service(stack, Client(stack), trust, os.environ["API_URL"], _wake_eraser)), lifespan="off")


def _wake_eraser() -> None:
    """If this fails, its schedule still does."""
    with contextlib.suppress(BotoCoreError, ClientError):
        _stack().hasty.client("lambda").invoke(FunctionName=os.environ["ERASER"], InvocationType="Event")
