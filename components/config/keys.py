"""Every stack config key, once: its type, default, range and description. docs/config.md is made from this."""

import re
from dataclasses import dataclass
from typing import Annotated, Any, NotRequired, TypedDict

from agentcore_memory.schemas.namespaces import EDGES, PASSAGES, PROCESSOR
from components.config import catalog
from components.config.schema import Late, LateText, key
from components.iam.permissions import Access
from processor.profile import Profile
from processor.profile.encoder import MODELS
from processor.settings import BUILT_IN, DEFAULT_MODEL, Learning

MODEL_ID = r"[a-z0-9-]+(\.[a-z0-9:-]+)+"
MAX_NAME_CHARACTERS = 48
_RETENTIONS = (1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653)
_MANAGED = tuple(catalog.STOCK)
ACCESS = tuple(access.value for access in Access)


class Grant(TypedDict):
    """What a role may do with the memory."""

    role: Annotated[Late, "The name of an IAM role."]
    access: Annotated[list[str], f"Any of {', '.join(ACCESS)}."]
    actor: NotRequired[Annotated[Late, "Binds it to this actor."]]
    actorTag: NotRequired[Annotated[str, "Binds it to the actor in this principal or session tag."]]
    tenant: NotRequired[Annotated[str, "Binds it to this tenant's people and groups."]]
    groups: NotRequired[Annotated[dict[str, str], "Groups that it may also `read`, or `write` statements for."]]


def _arn(service: str, resource: str, what: str) -> dict[str, Any]:
    return {"pattern": rf"arn:aws[a-z-]*:{service}:[a-z0-9-]+:\d{{12}}:{resource}", "form": f"the ARN of {what}"}


@dataclass(frozen=True, kw_only=True)
class Keys:
    """In Python the names are snake_case; in stack config, camelCase. `MemoryConfig` adds the checks."""

    message_trigger: int = key(
        10, "Messages after which AgentCore hands over a window.", span=(1, 50), set_by="AgentCore"
    )
    token_trigger: int = key(8000, "Tokens after which it hands one over.", span=(100, 500_000), set_by="AgentCore")
    idle_trigger_seconds: int = key(3000, "Silence after which it hands one over.", span=(10, 3000), set_by="AgentCore")
    history_window: int = key(10, "Earlier messages sent along as context.", span=(0, 50), set_by="AgentCore")
    event_expiry_days: int = key(30, "How long raw events are kept.", span=(3, 3650), set_by="AgentCore")
    payload_expiry_days: int = key(
        7, "How long payloads are kept. Queues keep messages as long, up to 14 days.", span=(1, 365)
    )
    memory_name: str | None = key(
        None,
        "Unique in the account and region. Defaults to `AgentMemory_<stack>`. Changing it replaces the Memory.",
        pattern=r"[a-zA-Z][a-zA-Z0-9_]{0,47}",
        form="a letter, then up to 47 letters, digits or underscores",
    )
    import_memory_arn: str | None = key(
        None, "Adopts this existing Memory, and protects it.", **_arn("bedrock-agentcore", "memory/[\\w-]+", "a Memory")
    )
    indexed_keys: dict[str, str] = key({}, "Indexed metadata keys besides ours: `{priority: NUMBER}`.")
    model_id: str = key(
        DEFAULT_MODEL,
        "The model of the `bedrock` extractor, and of managed strategies with their own prompts.",
        pattern=MODEL_ID,
        form="the id of a Bedrock model or inference profile",
    )
    managed_strategies: list[str] = key(list(_MANAGED), "The managed strategies that run.", choices=_MANAGED)
    built_in_strategies: list[str] = key([], "Those that run with AWS's prompts and model, not ours.", choices=_MANAGED)
    prompts: dict[str, dict[str, str]] = key(
        {}, "Your own prompt files, by strategy and step: `{SemanticFacts: {extraction: facts.txt}}`.", choices=_MANAGED
    )
    strategy_models: dict[str, str] = key({}, "A model other than `modelId`, by strategy.", choices=_MANAGED)
    namespaces: dict[str, str] = key(
        {}, "Namespace templates other than the defaults.", choices=(*_MANAGED, PROCESSOR, EDGES, PASSAGES)
    )
    managed_record_expiry_days: int | None = key(
        None,
        "How long the managed strategies' records are kept. It covers only those made afterwards.",
        span=(31, 36_500),
    )
    reflection_scope: str = key("actor", "How far reflection looks.", choices=("actor", "session"))
    extractor: str = key(
        "rules",
        "What finds memories in a window.",
        pattern="|".join([*BUILT_IN, r"\w+(\.\w+)*:\w+(\.\w+)*"]),
        form=f"{', '.join(BUILT_IN)} or module:callable",
    )
    profile: str = key("coding", "What is worth keeping: `coding`, `general`, or a TOML file of your own.")
    classifier_model: str = key("english", "The languages that `classifier` reads.", choices=tuple(MODELS))
    encoder_folder: str | None = key(None, "Where the base model of `classifier` is, if not on the model hub.")
    openai_url: str | None = key(
        None,
        "The endpoint of the `openai` extractor.",
        pattern=r"https?://[^\s@]+",
        form="a URL, usually ending in /v1",
    )
    openai_model: str | None = key(None, "The model that it asks for.")
    openai_api_key: LateText = key(
        None, "Its API key, if it needs one. Set it with `--secret`. It goes to Secrets Manager.", secret=True
    )
    also_redact: list[str] = key([], "What is redacted besides secrets and ids.", choices=("emails", "phones"))
    redact_patterns: list[str] = key([], "Regular expressions of your own to redact.")
    require_approval: bool = key(False, "Holds all that an operator did not tell, until `memctl approve`.")
    answer_retention_days: int | None = key(
        None, "An answer that nobody has confirmed for this long goes, unless it is pinned.", span=(1, 3650)
    )
    history_retention_days: int | None = key(None, "Quotes, and what no longer holds, go after this.", span=(1, 3650))
    passage_retention_days: int | None = key(
        None, "Keeps each conversation as passages, for this long after it was said.", span=(1, 3650)
    )
    vocabulary_file: str | None = key(None, "A TOML file that extends the profile's vocabulary.")
    extractor_requirements: list[str] = key([], "Packages that your own extractor needs in the bundle.")
    extractor_environment: dict[str, Late] = key(
        {}, "Environment variables for your own extractor. Kept secret in the state.", secret=True
    )
    extractor_permissions: list[dict[str, Any]] = key([], "IAM statements that your own extractor needs.")
    min_confidence_percent: int = key(70, "A memory below this waits in the ledger, unpublished.", span=(1, 100))
    processor_memory_mb: int = key(
        512, "The processor's memory. The multilingual classifier gets at least 1,024.", span=(256, 10_240)
    )
    processor_timeout_seconds: int = key(300, "The processor's timeout.", span=(30, 900))
    batch_size: int = key(10, "Jobs that one invocation takes, and whose writes are combined.", span=(1, 100))
    batch_window_seconds: int = key(5, "How long Lambda waits to fill a batch.", span=(0, 300), set_by="Lambda")
    max_concurrency: int = key(
        5, "Processors at once. See docs/cost.md before raising it.", span=(2, 1000), set_by="Lambda"
    )
    protect_data: bool = key(
        True, "Protects and retains the Memory and the ledger, and turns on point-in-time recovery."
    )
    allow_data_loss: list[str] = key([], "What an update may drop or change, by the names that a refusal gives.")
    groups: dict[str, str] = key(
        {}, "Groups, and whether the stock agent policies may `read` or also `write` each: `{team-payments: read}`."
    )
    grants: dict[str, Grant] = key(
        {}, "Policies for roles of yours, each by a name: `{agent: {role: my-agent, access: [read-records]}}`."
    )
    flat_actor_ids: bool = key(
        False, "No actor id holds a slash. Agents' grants then refuse such ids, and bound ones may search by path."
    )
    api_issuer: str | None = key(
        None, "Turns on the HTTP API, for this OIDC issuer's tokens.", pattern=r"https://[^\s@?#]+", form="an https URL"
    )
    api_audience: str | None = key(None, "The audience that those tokens must name.")
    api_claims: dict[str, str] = key(
        {},
        "Their claims, where not `{actor: sub, groups: groups, roles: roles}`. Naming `tenant` makes it required.",
        choices=("actor", "tenant", "groups", "roles"),
    )
    api_staff_role: str = key("memory-staff", "The role of those who may pin and approve for their tenant's people.")
    api_service_role: str = key("memory-service", "The role of a back end that acts for its tenant's people.")
    api_requests_per_second: int = key(25, "The API's throttle. Twice as many may come in a burst.", span=(1, 2500))
    kms_key_arn: LateText = key(
        None,
        "Encrypts everything with this key. Changing it replaces the Memory, and needs a new `memoryName`.",
        **_arn("kms", "key/[\\w-]+", "a KMS key"),
    )
    graph_id: LateText = key(
        None,
        "Projects edges into this Neptune Analytics graph.",
        pattern=r"g-[a-z0-9]{10}",
        form="g- and ten letters or digits",
    )
    stream_arn: LateText = key(
        None, "Streams record changes here.", **_arn("kinesis", "stream/[\\w.-]+", "a Kinesis stream")
    )
    stream_content: str = key("METADATA_ONLY", "What the stream carries.", choices=("METADATA_ONLY", "FULL_CONTENT"))
    alarm_topic_arn: LateText = key(
        None, "Where alarms go. Without it, a topic is made.", **_arn("sns", "[\\w-]+", "an SNS topic")
    )
    log_retention_days: int = key(30, "How long logs are kept.", choices=_RETENTIONS)
    tags: dict[str, str] = key({}, "Tags for every resource that takes them.")

    def name_for(self, stack: str) -> str:
        return self.memory_name or f"AgentMemory_{re.sub(r'[^a-zA-Z0-9]', '_', stack)}"[:MAX_NAME_CHARACTERS]

    @property
    def min_confidence(self) -> float:
        return self.min_confidence_percent / 100

    def namespace(self, name: str) -> str:
        return self.namespaces.get(name, catalog.NAMESPACES[name])

    @property
    def learning(self) -> dict[str, Any]:
        """The arguments of `Learning` that are set, but for the API key."""
        values = {name: getattr(self, name) for name in Learning.__struct_fields__ if name != "openai_api_key"}
        # Clients of earlier releases refuse an argument that they do not know.
        return {
            name: value for name, value in values.items() if value and (name, value) != ("classifier_model", "english")
        }

    def load_profile(self) -> Profile:
        return Profile.load(self.profile, self.vocabulary_file)
