"""Work that is waiting or has failed: the queues, their dead letters, and managed extractions."""

import contextlib
import itertools
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from botocore.exceptions import ClientError

from agentcore_memory.errors import code_of
from agentcore_memory.schemas.times import moment
from processor.admin import Admin
from processor.admin.stack import Stack
from processor.settings import METRIC_NAMESPACE

SHOWN = 200
HOLD_SECONDS = 900
_DEPTHS = {
    "waiting": "ApproximateNumberOfMessages",
    "in_flight": "ApproximateNumberOfMessagesNotVisible",
    "delayed": "ApproximateNumberOfMessagesDelayed",
}
_LEARNING = {
    "jobs": "Jobs",
    "jobs_that_taught": "JobsThatTaught",
    "messages_in_an_unread_language": "UnreadMessages",
    "jobs_without_text": "JobsWithoutText",
    "findings_set_to_wait": "FindingsWaiting",
    "dropped_without_a_quote": "UnquotedFindings",
    "dropped_as_invalid": "InvalidFindings",
    "dropped_as_erased": "ErasedFindings",
    "model_input_tokens": "ModelInputTokens",
    "model_output_tokens": "ModelOutputTokens",
}
Row = dict[str, Any]


def depths(stack: Stack) -> list[Row]:
    outputs = stack.outputs
    urls = {
        "jobs": outputs.queue_url,
        "dead letters": outputs.dead_letter_queue_url,
        "graph": outputs.graph_queue_url,
        "graph dead letters": outputs.graph_dead_letter_queue_url,
    }
    return [
        {"queue": name} | _depth(stack, url) | {"oldest_seconds": _age(stack, url)} for name, url in urls.items() if url
    ]


def failures(stack: Stack, dead: int) -> tuple[list[Row], list[Row]]:
    """The newest dead letters, and jobs that are being retried, by the processor's notes.

    No message is received, since that would hide it from the alarm. `dead` is how many their queue holds.
    """
    noted = stack.admin.failures()
    final = [one for one in noted if one.is_final][:dead]
    retried = [one for one in noted if not one.is_final and not one.cause.startswith(("ActorBusy", "OutOfTime"))]
    letters, failing = (
        [
            {"id": one.message_id, "sent": moment(one.sent), "payload": one.payload, "cause": one.cause}
            for one in some[:SHOWN]
        ]
        for some in (final, retried)
    )
    cause = "none noted: the processor crashed or timed out, or SNS could not reach the queue"
    unnoted = [{"id": None, "sent": None, "payload": None, "cause": cause}] * (min(dead, SHOWN) - len(letters))
    return letters + unnoted, failing


def learning(stack: Stack) -> Row:
    """The processor's own metrics over the last day."""
    now = datetime.fromtimestamp(stack.now(), UTC)

    def total(metric: str) -> int:
        points = stack.client("cloudwatch").get_metric_statistics(
            Namespace=METRIC_NAMESPACE,
            MetricName=metric,
            Dimensions=[{"Name": "MemoryId", "Value": stack.outputs.memory_id}],
            StartTime=now - timedelta(days=1),
            EndTime=now + timedelta(minutes=1),
            Period=3600,
            Statistics=["Sum"],
        )["Datapoints"]
        return int(sum(point["Sum"] for point in points))

    return {name: total(metric) for name, metric in _LEARNING.items()}


def failed_extractions(stack: Stack) -> list[Row]:
    paginator = stack.client("bedrock-agentcore").get_paginator("list_memory_extraction_jobs")
    names = {id_: name for name, id_ in stack.outputs.strategy_ids.items()}
    return [
        {
            "job": job["jobID"],
            "strategy": names.get(job.get("strategyId"), job.get("strategyId")),
            "actor": job.get("actorId"),
            "cause": job.get("failureReason"),
        }
        for page in paginator.paginate(memoryId=stack.outputs.memory_id, filter={"status": "FAILED"})
        for job in page["jobs"]
    ]


def redrive(stack: Stack, *, discard: bool) -> Iterator[Row]:
    """Each row has an `outcome`. A dead letter that cannot be run again stays, unless it is to be discarded."""
    outputs, sqs = stack.outputs, stack.client("sqs")
    pairs = {outputs.dead_letter_queue_url: outputs.queue_url}
    if outputs.graph_dead_letter_queue_url and outputs.graph_queue_url:
        pairs[outputs.graph_dead_letter_queue_url] = outputs.graph_queue_url
    malformed = {one.message_id: one.cause for one in stack.admin.failures() if one.cause.startswith("InvalidEntry")}
    for source, target in pairs.items():
        with _holding(stack, source) as held:
            # No more than there are now, since one that fails again comes back under a new id.
            for message in itertools.islice(held, _depth(stack, source)["waiting"]):
                group = message["Attributes"].get("MessageGroupId")
                problem = None if group else malformed.get(message["MessageId"]) or _hopeless(stack, message["Body"])
                if not problem:
                    fifo = {"MessageGroupId": group, "MessageDeduplicationId": uuid.uuid4().hex} if group else {}
                    sqs.send_message(QueueUrl=target, MessageBody=message["Body"], **fifo)
                if discard or not problem:
                    sqs.delete_message(QueueUrl=source, ReceiptHandle=message.pop("ReceiptHandle"))
                    stack.admin.clear_failure(message["MessageId"])
                outcome = "retried" if not problem else "discarded" if discard else "kept"
                yield {"kind": "dead_letter"} | _describe(message) | {"outcome": outcome, "problem": problem}
    for job in failed_extractions(stack):
        stack.client("bedrock-agentcore").start_memory_extraction_job(
            memoryId=outputs.memory_id, extractionJob={"jobId": job["job"]}
        )
        yield {"kind": "failed_extraction"} | job | {"outcome": "retried", "problem": None}


def _depth(stack: Stack, url: str) -> Row:
    found = stack.client("sqs").get_queue_attributes(QueueUrl=url, AttributeNames=list(_DEPTHS.values()))["Attributes"]
    return {ours: int(found[theirs]) for ours, theirs in _DEPTHS.items()}


def _age(stack: Stack, url: str) -> int | None:
    """From CloudWatch, so a minute or two old, and unknown for a queue that has been idle."""
    now = datetime.fromtimestamp(stack.now(), UTC)
    points = stack.client("cloudwatch").get_metric_statistics(
        Namespace="AWS/SQS",
        MetricName="ApproximateAgeOfOldestMessage",
        Dimensions=[{"Name": "QueueName", "Value": url.rpartition("/")[2]}],
        StartTime=now - timedelta(minutes=15),
        EndTime=now,
        Period=60,
        Statistics=["Maximum"],
    )["Datapoints"]
    return int(max(points, key=lambda point: point["Timestamp"])["Maximum"]) if points else None


@contextlib.contextmanager
def _holding(stack: Stack, url: str) -> Iterator[Iterator[Row]]:
    """A queue's messages. Those that still have their ReceiptHandle at the end are made visible again."""
    sqs, taken = stack.client("sqs"), []
    options = {"MaxNumberOfMessages": 10, "VisibilityTimeout": HOLD_SECONDS, "MessageSystemAttributeNames": ["All"]}
    wait = 0 if stack.outputs.endpoint else 2  # on AWS, a reply without a wait may be empty when the queue is not

    def messages() -> Iterator[Row]:
        while batch := sqs.receive_message(QueueUrl=url, WaitTimeSeconds=wait, **options).get("Messages"):
            taken.extend(batch)
            yield from batch

    try:
        yield messages()
    finally:
        for message in (message for message in taken if "ReceiptHandle" in message):
            sqs.change_message_visibility(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"], VisibilityTimeout=0)


def _describe(message: Row) -> Row:
    try:
        payload = "s3://" + "/".join(location) if (location := Admin.location(message["Body"])) else None
    except ValueError:
        payload = None
    return {"id": message["MessageId"], "sent": moment(int(message["Attributes"]["SentTimestamp"])), "payload": payload}


def _hopeless(stack: Stack, body: str) -> str | None:
    try:
        if not (location := Admin.location(body)):
            return None
    except ValueError:
        return "it is not a notification from AgentCore"
    bucket, key = location
    if bucket != stack.outputs.bucket_name:
        return "its payload is in another bucket"
    try:
        stack.client("s3").head_object(Bucket=bucket, Key=key)
    except ClientError as error:
        if code_of(error) != "404":
            raise
        return None if stack.admin.was_erased(key) else "its payload has expired"
    return None
