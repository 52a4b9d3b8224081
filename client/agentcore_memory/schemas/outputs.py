"""A stack's outputs, as the Pulumi program exports them."""

import hashlib
from pathlib import Path
from typing import Any

import msgspec

FOLDER_HEADER = "X-Sandbox-Folder"


class Outputs(msgspec.Struct, rename="camel", kw_only=True):
    region: str
    memory_id: str
    namespaces: dict[str, str]
    strategy_ids: dict[str, str]
    bucket_name: str
    queue_url: str
    dead_letter_queue_url: str
    table_name: str
    function_name: str
    message_trigger: int
    min_confidence: float
    graph_id: str | None = None
    graph_queue_url: str | None = None
    graph_dead_letter_queue_url: str | None = None
    endpoint: str | None = None
    """Only a sandbox has one."""
    folder_id: str | None = None
    """Names a sandbox's data folder, so that no other sandbox answers in its place."""

    # A stack of format 1 has none of the rest.
    format: int = 1
    """From 2 on, the stack has an inbox."""
    scopes: dict[str, dict[str, list[str]]] | None = None
    """The profile's scope dimensions, each with its known values and their aliases."""
    known_keys: dict[str, list[str]] = {}
    """The profile's keys, each with some of its values."""
    reflection_namespaces: dict[str, str] = {}
    """For every episodic strategy, by its name."""
    learning: dict[str, Any] = {}
    """The config keys that decide what is learned, such as `extractor` and `profile`, for dry runs."""
    answer_retention_days: int | None = None
    history_retention_days: int | None = None
    receipts: bool = False
    """Whether a statement may ask for a receipt, and name what it replaces, and an entry its project."""
    passage_namespace: str | None = None
    """Apart from `namespaces`, so that a program which reads all of those does not begin to read passages."""
    passage_retention_days: int | None = None
    require_approval: bool = False
    groups: list[str] = []
    """Those that the config lists."""
    api_url: str | None = None
    api_trust: dict[str, Any] | None = None
    """How a sandbox signs its own tokens."""
    indexed_keys: list[str] = []
    """The metadata keys that records can be filtered by."""


def folder_id(path: Path) -> str:
    return hashlib.sha256(path.resolve().as_uri().encode()).hexdigest()[:16]
