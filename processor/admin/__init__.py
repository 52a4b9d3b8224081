"""The operator's only door to the ledger."""

from processor.admin.door import Admin
from processor.admin.history import Entry, Story, matching, no_such_key
from processor.admin.patience import persistently
from processor.admin.reviewing import NO_PROJECT, Item

__all__ = ["NO_PROJECT", "Admin", "Entry", "Item", "Story", "matching", "no_such_key", "persistently"]
