"""The command line, and `recall` for agents. Importing this loads neither Pulumi nor moto."""

import importlib
from typing import TYPE_CHECKING

__all__ = ["BadInput", "Failure", "Stack", "recall"]

if TYPE_CHECKING:
    from agentcore_memory import BadInput, Failure, recall
    from processor.admin.stack import Stack
else:

    def __getattr__(name: str) -> object:
        """On first use, since a hook must not wait for boto3."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(
            importlib.import_module("processor.admin.stack" if name == "Stack" else "agentcore_memory"), name
        )
