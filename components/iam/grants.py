"""What each kind of access to a deployed stack needs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from agentcore_memory.schemas import inbox, receipts
from agentcore_memory.schemas.namespaces import for_actor
from components.iam import permissions as can
from components.iam.permissions import Access, Condition, Statement, allow, deny
from components.iam.reach import Reach

AGENT = (Access.WRITE_EVENTS, Access.READ_EVENTS, Access.READ_RECORDS, Access.WRITE_STATEMENTS)
OPERATOR = (Access.WRITE_EVENTS, Access.READ_EVENTS, Access.READ_RECORDS, Access.ERASE, Access.OPERATE)
_ACTOR, _EXACT, _PATH = (f"bedrock-agentcore:{key}" for key in ("actorId", "namespace", "namespacePath"))


@dataclass(frozen=True, kw_only=True)
class Resources:
    """A stack's ARNs, and what else a policy must know of it."""

    memory: str
    bucket: str
    table: str
    indexes: Sequence[str]
    queues: Sequence[str]
    dead_letters: Sequence[str]
    graph: str | None
    our_namespaces: Sequence[str]
    passage_namespace: str
    """A group has none."""
    managed_namespaces: Sequence[str]
    """Templates, with the strategies' ids filled in."""
    groups: Sequence[str]
    flat_actor_ids: bool
    key_use: Callable[..., list[Statement]]


def statements(stack: Resources, access: Access, reach: Reach) -> list[Statement]:
    memory, key = [stack.memory], stack.key_use("bedrock-agentcore")
    own = reach.only({"StringLike" if reach.tenant else "StringEquals": {_ACTOR: reach.id}})
    match access:
        case Access.WRITE_EVENTS:
            # Nothing that is said in conversation may reach a group.
            barred = [*_groups(reach, [*stack.groups, *reach.groups]), *(["*/*"] if stack.flat_actor_ids else [])]
            condition = can.both(own, {"StringNotLike": {_ACTOR: sorted(set(barred))}} if barred else {})
            # Strands replaces an event, when it redacts or updates a message, by creating one and deleting the old.
            return [allow(can.WRITE_EVENTS + can.DELETE_EVENTS, memory, condition), *key]
        case Access.READ_EVENTS:
            return [allow(can.READ_EVENTS, memory, own), *key]
        case Access.READ_RECORDS:
            records = _own_records(stack, reach) if reach.id else [allow(can.READ_RECORDS, memory)]
            # A receipt names other notes, so only those who may read records get it.
            mine = f"{stack.bucket}/{receipts.prefix('agent', reach.id or '*')}*"
            receipt = [allow(can.READ_PAYLOADS, [mine], reach.only({})), *stack.key_use("s3")]
            return [*records, allow(can.FIND_SESSIONS, memory, own), *receipt, *_describe_memory(stack)]
        case Access.WRITE_STATEMENTS:
            return [*_write_statements(stack, reach), *stack.key_use("s3")]
        case Access.ERASE:
            return [
                *_write_memory(stack),
                allow(can.FIND_EVENTS + can.DELETE_EVENTS, memory),
                allow(can.DELETE_PAYLOADS, [f"{stack.bucket}/*"]),
            ]
        case Access.OPERATE:
            return [
                *_write_memory(stack),
                *_describe_memory(stack),
                allow(can.RETRY_EXTRACTIONS + can.READ_EVENTS, memory),
                allow(can.DELIVER_PAYLOADS + can.DELETE_PAYLOADS, [f"{stack.bucket}/{inbox.ROOT}*"]),
                allow(can.SCAN_LEDGER, [stack.table]),
                allow(can.MEASURE_QUEUE, stack.queues),
                allow(can.CONSUME_QUEUE + can.RESCHEDULE, stack.dead_letters),
                allow(can.READ_METRICS, ["*"]),  # the one action here that IAM cannot scope
            ]


def _describe_memory(stack: Resources) -> list[Statement]:
    """Stock clients ask for GetMemory's full view, for which the CloudFormation schema lists DescribeKey too."""
    key = stack.key_use("bedrock-agentcore", actions=can.USE_KEY + can.DESCRIBE_KEY)
    return [allow(can.FIND_STRATEGIES, [stack.memory]), *key]


def _write_memory(stack: Resources) -> list[Statement]:
    """Erasing and repairing go through the ledger as the processor does, and finish any write that it left."""
    return [
        allow(can.PUBLISH_RECORDS + can.FIND_ACTORS, [stack.memory]),
        allow(can.READ_LEDGER + can.WRITE_LEDGER, [stack.table]),
        allow(can.READ_INDEXES, stack.indexes),
        allow(can.FIND_PAYLOADS, [stack.bucket]),
        allow(can.READ_PAYLOADS, [f"{stack.bucket}/*"]),
        allow(can.ENQUEUE, stack.queues),
        *([allow(can.READ_GRAPH, [stack.graph])] if stack.graph else []),
        *stack.key_use("s3", "sqs", "dynamodb", "bedrock-agentcore"),
    ]


def _write_statements(stack: Resources, reach: Reach) -> Iterator[Statement]:
    """Only under `agent/`, from which the processor takes no pin and no operator's origin."""

    def prefixes(actors: Sequence[str]) -> list[str]:
        return [f"{inbox.prefix('agent', actor)}*" for actor in actors]

    def objects(actors: Sequence[str]) -> list[str]:
        return [f"{stack.bucket}/{prefix}" for prefix in prefixes(actors)]

    actors = [reach.id, *reach.writable] if reach.id else ["*"]
    yield allow(can.DELIVER_PAYLOADS, objects(actors), reach.only({}))
    yield allow(
        can.FIND_PAYLOADS, [stack.bucket], can.both(reach.only({}), {"StringLike": {"s3:prefix": prefixes(actors)}})
    )
    # Also for a bound grant, whose tag could hold a group's id.
    barred = _groups(reach, [g for g in {*stack.groups, *reach.groups} if reach.groups.get(g) != "write"]) + (
        ["*/*"] if stack.flat_actor_ids else []
    )
    if barred and not reach.actor:
        yield deny(can.DELIVER_PAYLOADS, objects(barred))


def _groups(reach: Reach, names: Sequence[str]) -> list[str]:
    """Their ids. A grant for any actor reaches every tenant's group of such a name too."""
    return sorted({*map(reach.own, names), *(f"*:{name}" for name in names if not (reach.actor or reach.tenant))})


def _own_records(stack: Resources, reach: Reach) -> Iterator[Statement]:
    """Unless ids are flat, a path under `ann` holds `ann/x`'s records too, so only whole namespaces are granted."""

    def where(key: str, patterns: list[str], unless: str = "") -> Statement:
        # Without the other key, so that an allowed value cannot carry a forbidden one in the same request.
        condition: Condition = {"StringLike": {key: patterns}, "Null": {_PATH if key == _EXACT else _EXACT: "true"}}
        deeper = {"StringNotLike": {key: unless}} if unless else {}
        return allow(can.READ_RECORDS, [stack.memory], reach.only(can.both(condition, deeper)))

    actor = reach.id or ""
    every = [*stack.our_namespaces, stack.passage_namespace, *stack.managed_namespaces]
    templates = sorted(set(filter(_starts_with_actor, every)))
    if reach.tenant:  # whatever lies under one of its ids is the tenant's too, and so are its groups
        paths = sorted({_start(template) + actor for template in templates})
        yield from (where(_EXACT, paths), where(_PATH, paths))
        return
    shared = [for_actor(template, group) for group in reach.groups for template in stack.our_namespaces]
    if stack.flat_actor_ids:
        paths = sorted({f"{_start(template)}{actor}/*" for template in templates})
        yield from (where(_EXACT, paths + shared), where(_PATH, paths))
        return
    distinct = [template for template in templates if not any(_can_pose_as(other, template) for other in templates)]
    yield where(_EXACT, [for_actor(t, actor) for t in distinct if "{sessionId}" not in t] + shared)
    for template in (template for template in distinct if "{sessionId}" in template):
        pattern = for_actor(template.replace("{sessionId}", "*"), actor)
        yield where(_EXACT, [pattern], unless="*" + "/*" * (template.count("/") + 1))


def _start(template: str) -> str:
    return template.partition("{actorId}")[0]


def _starts_with_actor(template: str) -> bool:
    """Any other namespace, such as one that all actors share, is nobody's own."""
    return "{actorId}/" in template and "{" not in _start(template)


def _can_pose_as(other: str, template: str) -> bool:
    """`/episodes/ann/x/` is the episodes of ann's session `x`, and the reflections of `ann/x`."""
    return _start(other) == _start(template) and other.count("/") < template.count("/")
