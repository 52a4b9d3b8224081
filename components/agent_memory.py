"""The whole stack, as one component."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict, Unpack

import pulumi
import pulumi_aws as aws

from agentcore_memory.schemas.namespaces import EDGES, PASSAGES, PROCESSOR, REFLECTIONS
from components import strategies
from components.api import Api
from components.config import MemoryConfig
from components.config.schema import with_placeholders
from components.delivery import Delivery
from components.graph import GraphProjection
from components.iam import grants, permissions
from components.iam.permissions import Access
from components.iam.reach import Reach, grant_problems
from components.ledger import Ledger
from components.memory import Memory
from components.monitoring import Monitoring
from components.processor import Processor
from components.strategies import ManagedStrategy, SelfManagedStrategy
from components.target import Target

ACTOR_TAG = "actorId"
MAX_POLICY_CHARACTERS = 6144


class AgentMemoryArgs(TypedDict, total=False):
    """What the same program may make. Each takes the place of the config key of its name."""

    kms_key_arn: pulumi.Input[str] | None
    stream_arn: pulumi.Input[str] | None
    alarm_topic_arn: pulumi.Input[str] | None
    graph_id: pulumi.Input[str] | None
    openai_api_key: pulumi.Input[str] | None


class AgentMemory(pulumi.ComponentResource):
    def __init__(
        self,
        name: str,
        config: MemoryConfig | None = None,
        opts: pulumi.ResourceOptions | None = None,
        *,
        extra_strategies: Sequence[ManagedStrategy] = (),
        **args: Unpack[AgentMemoryArgs],
    ) -> None:
        config = dataclasses.replace(config or MemoryConfig(), **args) if args else config or MemoryConfig()
        super().__init__("agentcore-memory:index:AgentMemory", name, None, opts)
        self._prefix = name
        self.target = self.site = target = Target.look_up(config, self)
        config, child = target.config, pulumi.ResourceOptions(parent=self)

        self.delivery = Delivery(name, target, child)
        self.ledger = Ledger(name, target, child)
        self.managed = [*strategies.managed_strategies(config), *extra_strategies]
        self_managed = SelfManagedStrategy(
            bucket_name=self.delivery.bucket.bucket,
            topic_arn=self.delivery.topic.arn,
            messages=config.message_trigger,
            tokens=config.token_trigger,
            idle_seconds=config.idle_trigger_seconds,
            history=config.history_window,
        )
        self.memory = Memory(name, target, [*self.managed, self_managed], [self.delivery], child)
        self.graph = (
            GraphProjection(name, target, config.graph_id, self.memory, self.ledger, child) if config.graph_id else None
        )
        self.processor = Processor(name, target, self.memory, self.delivery, self.ledger, self.graph, child)
        self.monitoring = Monitoring(name, target, self.memory, self.delivery, self.processor, self.graph, child)
        self.api: Api | None = None
        if config.api_issuer:
            self.api = Api(
                name,
                target,
                self.outputs_for_clients,
                self._document,
                self.delivery,
                self.ledger,
                self.monitoring,
                child,
            )
        self.agent_policy = self._policy("agent", grants.AGENT, Reach(groups=config.groups))
        self.actor_policy = self._policy("actor", grants.AGENT, Reach(tag=ACTOR_TAG, groups=config.groups))
        self.operator_policy = self._policy("operator", grants.OPERATOR, Reach())
        for policy, grant in config.grants.items():
            self.grant(
                f"{name}-grant-{policy}",
                grant["role"],
                *map(Access, grant["access"]),
                actor=grant.get("actor"),
                actor_tag=grant.get("actorTag"),
                groups=grant.get("groups"),
                tenant=grant.get("tenant"),
            )
        self.register_outputs(self.outputs)

    def grant(
        self,
        name: str,
        role: pulumi.Input[str],
        *access: Access,
        actor: pulumi.Input[str] | None = None,
        actor_tag: str | None = None,
        groups: Mapping[str, str] | None = None,
        tenant: str | None = None,
    ) -> aws.iam.RolePolicy:
        """Lets the role of this name do these things. `name` names the new policy.

        It reaches every actor, unless it is bound to a `tenant`, to `actor`, or to the one in the caller's principal or
        session tag `actor_tag`. `groups` are those that it may also `read`, or `write` statements for.
        """
        if problems := grant_problems(
            access, with_placeholders(actor), actor_tag, groups or {}, self.target.config.flat_actor_ids, tenant
        ):
            raise ValueError("\n".join(problems))

        def document(known: str | None) -> pulumi.Output[str]:
            return self._document(access, Reach(actor=known, tag=actor_tag, tenant=tenant, groups=groups or {}))

        late: pulumi.Output[Any] = pulumi.Output.from_input(actor)
        policy: pulumi.Output[Any] = document(actor) if isinstance(actor, str | None) else late.apply(document)
        return aws.iam.RolePolicy(name, role=role, policy=policy, opts=pulumi.ResourceOptions(parent=self))

    @property
    def outputs(self) -> dict[str, pulumi.Input[object]]:
        """All that an agent and memctl need. Export them under these names."""
        policies = {"agent": self.agent_policy, "actor": self.actor_policy, "operator": self.operator_policy}
        arns: dict[str, pulumi.Input[object]] = {f"{who}PolicyArn": policy.arn for who, policy in policies.items()}
        return self.outputs_for_clients | arns | ({"apiUrl": self.api.url} if self.api else {})

    @property
    def outputs_for_clients(self) -> dict[str, pulumi.Input[object]]:
        config, graph = self.target.config, self.graph
        profile = config.load_profile()
        namespaces = {strategy.name: strategy.namespace for strategy in self.managed}
        reflections = {one.name: one.reflection_namespace for one in self.managed if one.reflection_namespace}
        if reflections:
            namespaces[REFLECTIONS] = next(iter(reflections.values()))
        namespaces |= {name: config.namespace(name) for name in (PROCESSOR, EDGES)}
        outputs: dict[str, pulumi.Input[object]] = {
            "region": self.target.region,
            "memoryId": self.memory.id,
            "memoryArn": self.memory.arn,
            "strategyIds": self.memory.strategy_ids,
            "namespaces": namespaces,
            "bucketName": self.delivery.bucket.bucket,
            "topicArn": self.delivery.topic.arn,
            "queueUrl": self.delivery.queue.url,
            "deadLetterQueueUrl": self.delivery.dead_letters.url,
            "tableName": self.ledger.table.name,
            "functionName": self.processor.function.name,
            "messageTrigger": config.message_trigger,
            "minConfidence": config.min_confidence,
            "format": 2,
            "receipts": True,
            "passageNamespace": config.namespace(PASSAGES),
            "requireApproval": config.require_approval,
            "indexedKeys": self.memory.indexed_keys,
            "scopes": profile.scopes,
            "knownKeys": profile.known_keys,
            "reflectionNamespaces": reflections,
            "learning": config.learning,
            "alarmTopicArn": self.monitoring.topic_arn,
            "dashboardName": self.monitoring.dashboard.dashboard_name,
        }
        retention = {
            "answerRetentionDays": config.answer_retention_days,
            "historyRetentionDays": config.history_retention_days,
            "passageRetentionDays": config.passage_retention_days,
        }
        outputs |= {name: days for name, days in retention.items() if days}
        outputs |= {"groups": list(config.groups)} if config.groups else {}
        if graph:
            outputs |= {
                "graphId": config.graph_id,
                "graphQueueUrl": graph.queue.url,
                "graphDeadLetterQueueUrl": graph.dead_letters.url,
            }
        return outputs

    def _document(self, access: Sequence[Access], reach: Reach) -> pulumi.Output[str]:
        config, queued = self.target.config, [part for part in (self.delivery, self.graph) if part]
        managed = [(one.name, t) for one in self.managed for t in (one.namespace, one.reflection_namespace) if t]

        def write(arns: dict[str, Any]) -> pulumi.Output[str]:
            ids = arns.pop("strategy_ids")
            resources = grants.Resources(
                our_namespaces=[config.namespace(name) for name in (PROCESSOR, EDGES)],
                passage_namespace=config.namespace(PASSAGES),
                managed_namespaces=[
                    text.replace("{memoryStrategyId}", ids.get(name) or "{}") for name, text in managed
                ],
                groups=list(config.groups),
                flat_actor_ids=config.flat_actor_ids,
                key_use=self.target.key_use,
                **arns,
            )
            return permissions.document(s for one in access for s in grants.statements(resources, one, reach))

        # The ids are unknown in a preview that changes the Memory, so they are awaited only if a namespace holds one.
        needs_ids = reach.id and any("{memoryStrategyId}" in text for _, text in managed)
        return pulumi.Output.all(
            memory=self.memory.arn,
            bucket=self.delivery.bucket.arn,
            table=self.ledger.table.arn,
            indexes=[self.ledger.index_arn, self.ledger.due_index_arn],
            queues=[part.queue.arn for part in queued],
            dead_letters=[part.dead_letters.arn for part in queued],
            graph=self.graph.graph_arn if self.graph else None,
            strategy_ids=self.memory.strategy_ids if needs_ids else {},
        ).apply(write)

    def _policy(self, who: str, access: Sequence[Access], reach: Reach) -> aws.iam.Policy:
        def within_limit(text: str) -> str:
            if (size := len("".join(text.split()))) > MAX_POLICY_CHARACTERS:
                raise pulumi.RunError(
                    f"the {who} policy has {size:,} characters and IAM allows {MAX_POLICY_CHARACTERS:,}; "
                    "list fewer groups, and give roles the others with AgentMemory.grant"
                )
            return text

        return aws.iam.Policy(
            f"{self._prefix}-{who}",
            policy=self._document(access, reach).apply(within_limit),
            tags=self.target.tags,
            opts=pulumi.ResourceOptions(parent=self),
        )
