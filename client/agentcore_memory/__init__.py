"""Long-term memory for an agent, from an agentcore-memory stack or a sandbox."""

import importlib
from typing import TYPE_CHECKING

from agentcore_memory.errors import BadInput, Failure

__all__ = ["BadInput", "Client", "Excerpt", "Failure", "Note", "Receipt", "Session", "Stack", "recall"]

if TYPE_CHECKING:
    from agentcore_memory.client import Client, recall
    from agentcore_memory.reading.notes import Note
    from agentcore_memory.reading.past import Excerpt
    from agentcore_memory.receipt import Receipt
    from agentcore_memory.session import Session
    from agentcore_memory.stack import Stack
else:
    _HOMES = {
        "Client": "client",
        "recall": "client",
        "Excerpt": "reading.past",
        "Note": "reading.notes",
        "Receipt": "receipt",
        "Session": "session",
        "Stack": "stack",
    }

    def __getattr__(name: str) -> object:
        """On first use, since the processor takes only the schemas and pays for the rest at each cold start."""
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
