"""A stack as its operator sees it."""

import functools

import agentcore_memory
from processor.admin.door import Admin


class Stack(agentcore_memory.Stack):
    @functools.cached_property
    def admin(self) -> Admin:
        return Admin(self)

    def scrub(self) -> None:
        """A data folder's files are the user's own, so erasing reaches their bytes."""
        if self.outputs.endpoint:
            self._clock({"scrub": True})

    # Released under these names.
    backend = property(lambda self: self.admin.backend)
    graph = property(lambda self: self.admin.graph)
