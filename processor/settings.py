"""The environment variables that the Pulumi program sets and the functions read."""

from collections.abc import Mapping
from typing import Self

import msgspec

METRIC_NAMESPACE = "AgentCoreMemory"
RECENT_INDEX = "recent"
EXPIRY_ATTRIBUTE = "expires"
VOCABULARY_IN_BUNDLE = "vocabulary.toml"


class Environment(msgspec.Struct, frozen=True, kw_only=True, rename="upper"):
    memory_id: str
    ledger_table: str

    @classmethod
    def read(cls, environ: Mapping[str, str]) -> Self:
        return msgspec.convert(dict(environ), cls, strict=False)

    def variables(self) -> dict[str, str]:
        return {name: str(value) for name, value in msgspec.to_builtins(self).items() if value is not None}


class Settings(Environment, frozen=True, kw_only=True):
    payload_bucket: str
    queue_url: str
    memory_namespace: str
    edge_namespace: str
    min_confidence: float
    extractor: str
    model_id: str
    vocabulary_file: str | None = None
    graph_queue_url: str | None = None


class GraphSettings(Environment, frozen=True, kw_only=True):
    graph_id: str
    min_confidence: float
