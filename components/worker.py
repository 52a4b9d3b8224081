"""A Lambda function with its role and its logs, and what wakes it: a queue, or a schedule."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pulumi
import pulumi_aws as aws

from components import bundle
from components.code import upload
from components.iam import permissions
from components.iam.permissions import Statement
from components.target import Target


class Worker(NamedTuple):
    function: aws.lambda_.Function
    role: aws.iam.Role
    logs: aws.cloudwatch.LogGroup


def make_function(
    name: str,
    target: Target,
    parent: pulumi.Resource,
    *,
    code: Path,
    handler: str,
    environment: pulumi.Input[Mapping[str, str]],
    statements: Sequence[Statement],
    memory_mb: int,
    timeout_seconds: int,
) -> Worker:
    config, child = target.config, pulumi.ResourceOptions(parent=parent)
    logs = aws.cloudwatch.LogGroup(
        name, retention_in_days=config.log_retention_days, kms_key_id=config.kms_key_arn, tags=target.tags, opts=child
    )
    # IfExists, since Lambda does not document that it sends a source when it assumes a function's role.
    trust = permissions.admit(
        "lambda", "sts:AssumeRole", None, {"StringEqualsIfExists": {"aws:SourceAccount": target.account}}
    )
    role = aws.iam.Role(name, assume_role_policy=permissions.document([trust]), tags=target.tags, opts=child)
    own = [permissions.allow(permissions.WRITE_LOGS, [pulumi.Output.concat(logs.arn, ":log-stream:*")])]
    policy = aws.iam.RolePolicy(name, role=role.name, policy=permissions.document([*own, *statements]), opts=child)
    function = aws.lambda_.Function(
        name,
        runtime=f"python{bundle.PYTHON}",
        architectures=["arm64"],
        **upload(name, code, target, parent),
        handler=handler,
        role=role.arn,
        memory_size=memory_mb,
        timeout=timeout_seconds,
        environment={"variables": environment},
        logging_config={
            "log_format": "JSON",
            "log_group": logs.name,
            "application_log_level": "INFO",
            "system_log_level": "INFO",
        },
        tags=target.tags,
        opts=pulumi.ResourceOptions(parent=parent, depends_on=[policy]),
    )
    return Worker(function, role, logs)


def make_worker(
    name: str,
    target: Target,
    parent: pulumi.Resource,
    *,
    statements: Sequence[Statement],
    queue: aws.sqs.Queue,
    batch_size: int,
    batch_window_seconds: int | None,
    concurrency: int,
    **function: Any,
) -> Worker:
    consuming = permissions.allow(permissions.CONSUME_QUEUE, [queue.arn])
    worker = make_function(name, target, parent, statements=[consuming, *statements], **function)
    aws.lambda_.EventSourceMapping(
        name,
        event_source_arn=queue.arn,
        function_name=worker.function.arn,
        batch_size=batch_size,
        maximum_batching_window_in_seconds=batch_window_seconds,
        function_response_types=["ReportBatchItemFailures"],
        # Not reserved concurrency, which throttles and so uses up a message's receives.
        scaling_config={"maximum_concurrency": concurrency},
        tags=target.tags,
        opts=pulumi.ResourceOptions(parent=parent),
    )
    return worker


def wake(name: str, target: Target, parent: pulumi.Resource, function: aws.lambda_.Function, minutes: int) -> None:
    """Straight to the function, since EventBridge could write to an encrypted queue only under a key policy."""
    child = pulumi.ResourceOptions(parent=parent)
    rule = aws.cloudwatch.EventRule(name, schedule_expression=f"rate({minutes} minutes)", tags=target.tags, opts=child)
    permission = aws.lambda_.Permission(
        name,
        action="lambda:InvokeFunction",
        function=function.name,
        principal="events.amazonaws.com",
        source_arn=rule.arn,
        opts=child,
    )
    aws.cloudwatch.EventTarget(
        name,
        rule=rule.name,
        arn=function.arn,
        opts=pulumi.ResourceOptions(parent=parent, depends_on=[permission]),
    )
