"""Every IAM action that the program grants, named for its intent."""

import enum
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import pulumi

Statement: TypeAlias = dict[str, Any]
Condition: TypeAlias = Mapping[str, Mapping[str, object]]


def _actions(service: str, names: str) -> tuple[str, ...]:
    return tuple(f"{service}:{name}" for name in names.split())


WRITE_EVENTS = _actions("bedrock-agentcore", "CreateEvent")
READ_EVENTS = _actions("bedrock-agentcore", "GetEvent ListEvents ListSessions")
DELETE_EVENTS = _actions("bedrock-agentcore", "DeleteEvent")
FIND_EVENTS = _actions("bedrock-agentcore", "ListEvents ListSessions")
READ_RECORDS = _actions("bedrock-agentcore", "GetMemoryRecord ListMemoryRecords RetrieveMemoryRecords")
FIND_SESSIONS = _actions("bedrock-agentcore", "ListSessions")
FIND_ACTORS = _actions("bedrock-agentcore", "ListActors")
FIND_STRATEGIES = _actions("bedrock-agentcore", "GetMemory")
PUBLISH_RECORDS = _actions(
    "bedrock-agentcore",
    "BatchCreateMemoryRecords BatchUpdateMemoryRecords BatchDeleteMemoryRecords GetMemoryRecord ListMemoryRecords",
)
RETRY_EXTRACTIONS = _actions("bedrock-agentcore", "ListMemoryExtractionJobs StartMemoryExtractionJob")

RUN_PROMPTS = _actions("bedrock", "InvokeModel InvokeModelWithResponseStream")
CONVERSE = _actions("bedrock", "InvokeModel")

LOCATE_BUCKET = _actions("s3", "GetBucketLocation")
DELIVER_PAYLOADS = _actions("s3", "PutObject")
READ_PAYLOADS = _actions("s3", "GetObject")
FIND_PAYLOADS = _actions("s3", "ListBucket")  # without it, S3 reports a missing payload as AccessDenied
DELETE_PAYLOADS = _actions("s3", "DeleteObject")
ANNOUNCE_PAYLOADS = _actions("sns", "GetTopicAttributes Publish")

CONSUME_QUEUE = _actions("sqs", "ReceiveMessage DeleteMessage GetQueueAttributes")
RESCHEDULE = _actions("sqs", "ChangeMessageVisibility")
ENQUEUE = _actions("sqs", "SendMessage")
MEASURE_QUEUE = _actions("sqs", "GetQueueAttributes")

READ_LEDGER = _actions("dynamodb", "BatchGetItem Query")
WRITE_LEDGER = _actions("dynamodb", "PutItem UpdateItem DeleteItem")
READ_INDEXES = _actions("dynamodb", "Query")
SCAN_LEDGER = _actions("dynamodb", "Scan")

READ_GRAPH = _actions("neptune-graph", "ReadDataViaQuery")
WRITE_GRAPH = _actions("neptune-graph", "ReadDataViaQuery WriteDataViaQuery DeleteDataViaQuery")
WRITE_STREAM = _actions("kinesis", "DescribeStream PutRecords")
WRITE_LOGS = _actions("logs", "CreateLogStream PutLogEvents")
INVOKE = _actions("lambda", "InvokeFunction")
NOTE_REQUESTS = _actions("dynamodb", "PutItem")
READ_SECRET = _actions("secretsmanager", "GetSecretValue")
READ_METRICS = _actions("cloudwatch", "GetMetricStatistics")

USE_KEY = _actions("kms", "Decrypt GenerateDataKey")
DESCRIBE_KEY = _actions("kms", "DescribeKey")
ENCRYPT_MEMORY = _actions(
    "kms", "CreateGrant Decrypt DescribeKey GenerateDataKey GenerateDataKeyWithoutPlaintext ReEncryptFrom ReEncryptTo"
)


class Access(enum.Enum):
    """What `AgentMemory.grant` can let a role do."""

    WRITE_EVENTS = "write-events"
    READ_EVENTS = "read-events"
    READ_RECORDS = "read-records"
    WRITE_STATEMENTS = "write-statements"
    ERASE = "erase"
    OPERATE = "operate"


def allow(actions: Iterable[str], resources: Sequence[pulumi.Input[str]], condition: Any = None) -> Statement:
    statement = {"Effect": "Allow", "Action": sorted(set(actions)), "Resource": list(resources)}
    return statement | ({"Condition": condition} if condition else {})


def deny(actions: Iterable[str], resources: Sequence[pulumi.Input[str]]) -> Statement:
    return allow(actions, resources) | {"Effect": "Deny"}


def both(one: Condition, other: Condition) -> Condition:
    return {operator: {**one.get(operator, {}), **other.get(operator, {})} for operator in {**one, **other}}


def admit(service: str, action: str, resource: pulumi.Input[str] | None, condition: Any) -> Statement:
    """A resource's or a role's own policy for an AWS service. The condition names the source."""
    statement = {"Effect": "Allow", "Principal": {"Service": f"{service}.amazonaws.com"}, "Action": action}
    return statement | {"Condition": condition} | ({} if resource is None else {"Resource": resource})


def deny_without_tls(action: str, resources: Sequence[pulumi.Input[str]]) -> Statement:
    condition = {"Bool": {"aws:SecureTransport": "false"}}
    return {"Effect": "Deny", "Principal": "*", "Action": action, "Resource": list(resources), "Condition": condition}


def document(statements: Iterable[Statement]) -> pulumi.Output[str]:
    """Numbers the statements, since SNS refuses a policy with several that have no Sid."""

    def unique(resolved: list[Statement]) -> list[Statement]:
        return [{"Sid": f"S{n}"} | statement for n, statement in enumerate(resolved) if statement not in resolved[:n]]

    resolved = pulumi.Output.from_input(list(statements)).apply(unique)
    return pulumi.Output.json_dumps({"Version": "2012-10-17", "Statement": resolved})
