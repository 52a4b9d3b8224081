"""The AgentCore Memory, its execution role and its logs."""

import asyncio
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import pulumi
import pulumi_aws as aws
import pulumi_aws_native as native
from pulumi.output import Unknown

from agentcore_memory.schemas.records import INDEXED_KEYS
from components import bundle, memory_names
from components.adoption import Adopted
from components.config.checks import MAX_INDEXED_KEYS
from components.iam import permissions
from components.strategies import Strategy, guard
from components.target import Target, also_as_site

IAM_SETTLE_SECONDS = 30
MAX_STRATEGIES = 6


class Memory(pulumi.ComponentResource):
    @also_as_site
    def __init__(
        self,
        name: str,
        target: Target,
        strategies: Sequence[Strategy],
        after: Sequence[pulumi.Resource] = (),
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        """`after` is whatever must exist before AgentCore delivers anything."""
        if len({strategy.name for strategy in strategies}) < len(strategies) or len(strategies) > MAX_STRATEGIES:
            names = ", ".join(strategy.name for strategy in strategies)
            raise ValueError(f"the strategies are {names}; AgentCore allows {MAX_STRATEGIES}, each with its own name")
        super().__init__("agentcore-memory:index:Memory", name, None, opts)
        config, child = target.config, pulumi.ResourceOptions(parent=self)
        memory_name = memory_names.claim(name, target)
        adopted = Adopted.look_up(config, self)
        describe = partial(guard.describe, memory_name, adopted=bool(adopted))

        # Any AgentCore resource in this account and region: the service has refused the narrower memory/*.
        trust = permissions.admit("bedrock-agentcore", "sts:AssumeRole", None, target.source("bedrock-agentcore", "*"))
        self.role = aws.iam.Role(
            f"{name}-execution",
            description=pulumi.Output.from_input(config.kms_key_arn).apply(describe),
            assume_role_policy=permissions.document([trust]),
            tags=target.tags,
            opts=pulumi.ResourceOptions(parent=self, hooks=_role_hooks(name, config.memory_name, adopted)),
        )
        statements = [statement for strategy in strategies for statement in strategy.statements(target)]
        statements += target.key_use("bedrock-agentcore", actions=permissions.ENCRYPT_MEMORY)
        inputs: dict[str, Any] = {
            "description": "Long-term memory for agents",
            "memory_strategies": [strategy.render() for strategy in strategies],
            "indexed_keys": config.indexed_keys,
            "stream_delivery_resources": _stream(config.stream_arn, config.stream_content),
            "tags": target.tags,
        }
        inputs = adopted.kept_in(inputs) if adopted else inputs
        inputs["indexed_keys"] = _indexed(inputs["indexed_keys"])
        self.indexed_keys: list[str] = [indexed["key"] for indexed in inputs["indexed_keys"]]
        if stream := inputs["stream_delivery_resources"]:
            arns = [resource["kinesis"]["data_stream_arn"] for resource in stream["resources"]]
            statements += [permissions.allow(permissions.WRITE_STREAM, arns), *target.key_use("kinesis")]
        if statements:
            policy = permissions.document(statements)
            after = [*after, aws.iam.RolePolicy(f"{name}-execution", role=self.role.name, policy=policy, opts=child)]

        options = pulumi.ResourceOptions(
            depends_on=list(after),
            hooks=_hooks(name, config.allow_data_loss),
            import_=config.import_memory_arn,
            # A default name depends on the order of a program's components, which must never replace a Memory.
            ignore_changes=None if config.memory_name else ["name"],
        )
        self.memory = native.bedrockagentcore.Memory(
            name,
            name=memory_name,
            event_expiry_duration=config.event_expiry_days,
            memory_execution_role_arn=self.role.arn,
            encryption_key_arn=config.kms_key_arn,
            **inputs,
            opts=target.guarded(self, always=bool(config.import_memory_arn)).merge(options),
        )
        self.id = self.memory.memory_id
        self.arn = self.memory.memory_arn
        self.strategy_ids = self.memory.memory_strategies.apply(_ids_by_name)
        self.logs = self._deliver_logs(name, target)
        self.register_outputs({"id": self.id, "arn": self.arn})

    def _deliver_logs(self, name: str, target: Target) -> aws.cloudwatch.LogGroup:
        """Failed deliveries to the bucket and the topic show nowhere else."""
        config, child = target.config, pulumi.ResourceOptions(parent=self)
        logs = aws.cloudwatch.LogGroup(
            f"{name}-service",
            name=pulumi.Output.concat("/aws/vendedlogs/bedrock-agentcore/memory/APPLICATION_LOGS/", self.id),
            retention_in_days=config.log_retention_days,
            kms_key_id=config.kms_key_arn,
            tags=target.tags,
            opts=child,
        )
        # Names of log deliveries take 60 characters, and a Memory's id up to 59.
        source = aws.cloudwatch.LogDeliverySource(
            f"{name}-service",
            name=self.id,
            log_type="APPLICATION_LOGS",
            resource_arn=self.arn,
            tags=target.tags,
            opts=child,
        )
        destination = aws.cloudwatch.LogDeliveryDestination(
            f"{name}-service",
            name=self.id,
            delivery_destination_configuration={"destination_resource_arn": logs.arn},
            tags=target.tags,
            opts=child,
        )
        aws.cloudwatch.LogDelivery(
            f"{name}-service",
            delivery_source_name=source.name,
            delivery_destination_arn=destination.arn,
            tags=target.tags,
            opts=child,
        )
        return logs


def _hooks(name: str, allowed: Sequence[str]) -> pulumi.ResourceHookBinding:
    def refuse_losses(args: pulumi.ResourceHookArgs) -> None:
        # Outputs, since `pulumi refresh` prunes the old inputs against a list that comes in any order.
        if refusal := guard.refusal(args.old_outputs or args.old_inputs or {}, args.new_inputs or {}, allowed):
            raise pulumi.RunError(refusal)

    async def wait_for_iam(_: pulumi.ResourceHookArgs) -> None:
        """AgentCore tries the role at once, and aws-native does not retry a refusal."""
        await asyncio.sleep(0 if bundle.sources_only() else IAM_SETTLE_SECONDS)

    check = pulumi.ResourceHook(f"{name}-refuse-losses", refuse_losses, pulumi.ResourceHookOptions(on_dry_run=True))
    wait = pulumi.ResourceHook(f"{name}-wait-for-iam", wait_for_iam)
    return pulumi.ResourceHookBinding(before_create=[wait], before_update=[check, wait])


def _role_hooks(name: str, memory_name: str | None, adopted: Adopted | None) -> pulumi.ResourceHookBinding:
    """On the role, which is updated first: the hooks of a replaced or imported Memory never see the old one."""

    def refuse_new_key(args: pulumi.ResourceHookArgs) -> None:
        old, new = ((inputs or {}).get("description") for inputs in (args.old_inputs, args.new_inputs))
        if not (isinstance(old, str) and isinstance(new, str | Unknown)):  # a secret is neither
            return
        if refusal := guard.key_refusal(old, new if isinstance(new, str) else None, memory_name):
            raise pulumi.RunError(refusal)

    def refuse_second_memory(args: pulumi.ResourceHookArgs) -> None:
        if adopted and (refusal := adopted.refusal_on_a_deployed_stack((args.old_outputs or {}).get("arn"))):
            raise pulumi.RunError(refusal)

    checks = {"refuse-second-memory": refuse_second_memory} if adopted else {}
    return pulumi.ResourceHookBinding(
        before_update=[
            pulumi.ResourceHook(f"{name}-{what}", check, pulumi.ResourceHookOptions(on_dry_run=True))
            for what, check in (checks | {"refuse-new-key": refuse_new_key}).items()
        ]
    )


def _indexed(theirs: Mapping[str, str]) -> list[Any]:
    """An adopted Memory's keys cannot be removed, so ours take the room that is left. Recall does without them."""
    wanted = list(({**theirs} | INDEXED_KEYS).items())
    if left_out := [key for key, _ in wanted[MAX_INDEXED_KEYS:]]:
        pulumi.log.warn(f"indexedKeys leaves no room for {', '.join(left_out)}, so records cannot be filtered by that")
    return [{"key": key, "type": kind} for key, kind in wanted[:MAX_INDEXED_KEYS]]


def _stream(arn: pulumi.Input[str] | None, level: str) -> Any:
    content = [{"type": "MEMORY_RECORDS", "level": level}]
    return {"resources": [{"kinesis": {"data_stream_arn": arn, "content_configurations": content}}]} if arn else None


def _ids_by_name(entries: Sequence[Any] | None) -> dict[str, str]:
    """AgentCore returns strategies in no particular order."""
    found = (strategy for entry in entries or [] for strategy in entry.values() if strategy)
    return {strategy.name: strategy.strategy_id for strategy in found if strategy.get("name")}
