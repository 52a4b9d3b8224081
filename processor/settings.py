"""The environment variables that the Pulumi program sets and the functions read."""

from collections.abc import Mapping
from typing import Self

import msgspec

from agentcore_memory.schemas.namespaces import PASSAGE_NAMESPACE

BUILT_IN = ("rules", "classifier", "bedrock", "openai")
DEFAULT_MODEL = "us.anthropic.claude-haiku-4-5-20251001-v1:0"
METRIC_NAMESPACE = "AgentCoreMemory"
ATTEMPTS = 30
"""A dead worker's lease costs about nine. With the processor's backoff, thirty ride out five hours of outage."""
RECENT_INDEX = "recent"
DUE_INDEX = "due"
EXPIRY_ATTRIBUTE = "expires"
TICK_MINUTES = 5
"""How often the processor is woken to look for answers that have run out."""
UNREAD = (
    "This extractor learns nothing from those; set extractor to classifier with classifierModel: multilingual, "
    "or to a model."
)
VOCABULARY_IN_BUNDLE = "vocabulary.toml"


class _Variables(msgspec.Struct, frozen=True, kw_only=True, rename="upper", omit_defaults=True):
    """A list travels as JSON."""

    @classmethod
    def read(cls, environ: Mapping[str, str]) -> Self:
        lists = [f.encode_name for f in msgspec.structs.fields(cls) if f.default == () and f.encode_name in environ]
        return msgspec.convert(dict(environ) | {n: msgspec.json.decode(environ[n]) for n in lists}, cls, strict=False)

    def variables(self) -> dict[str, str]:
        values = msgspec.to_builtins(self).items()
        return {name: v if isinstance(v, str) else msgspec.json.encode(v).decode() for name, v in values}


class Learning(_Variables, frozen=True, kw_only=True):
    """What decides the findings in a conversation. Each field is the config key of the same name."""

    extractor: str = "rules"
    profile: str = "coding"
    vocabulary_file: str | None = None
    classifier_model: str = "english"
    encoder_folder: str | None = None
    model_id: str = DEFAULT_MODEL
    openai_url: str | None = None
    openai_model: str | None = None
    openai_api_key: str | None = None
    also_redact: tuple[str, ...] = ()
    redact_patterns: tuple[str, ...] = ()

    @property
    def reads_only_english(self) -> bool:
        return self.extractor == "rules" or (self.extractor, self.classifier_model) == ("classifier", "english")


class Environment(_Variables, frozen=True, kw_only=True):
    memory_id: str
    ledger_table: str
    min_confidence: float
    answer_retention_days: int | None = None


class Settings(Environment, frozen=True, kw_only=True):
    payload_bucket: str
    queue_url: str
    memory_namespace: str
    edge_namespace: str
    passage_namespace: str = PASSAGE_NAMESPACE
    passage_retention_days: int | None = None
    graph_queue_url: str | None = None
    require_approval: bool = False
    history_retention_days: int | None = None
    openai_secret_arn: str | None = None
    openai_secret_version: str | None = None
    """Named, so that a new key changes the function and no warm copy keeps the old one."""


class GraphSettings(Environment, frozen=True, kw_only=True):
    graph_id: str
