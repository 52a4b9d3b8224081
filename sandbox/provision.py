"""Builds in moto the buckets, topics, queues and tables that a program registered."""

from collections.abc import Callable
from typing import Any

from sandbox.deployment import Deployment

_QUEUE_ATTRIBUTES = {
    "visibilityTimeoutSeconds": "VisibilityTimeout",
    "messageRetentionSeconds": "MessageRetentionPeriod",
    "redrivePolicy": "RedrivePolicy",
}


def provision(deployment: Deployment, client: Callable[[str], Any], region: str) -> None:
    """Policies are left out: moto would refuse every call under the one that demands TLS."""
    location = {} if region == "us-east-1" else {"CreateBucketConfiguration": {"LocationConstraint": region}}
    for bucket in deployment.all("s3/Bucket"):
        client("s3").create_bucket(Bucket=bucket.state["bucket"], **location)
    for queue in sorted(deployment.all("sqs/Queue"), key=lambda queue: "redrivePolicy" in queue.state):
        attributes = {
            theirs: str(queue.state[ours]) for ours, theirs in _QUEUE_ATTRIBUTES.items() if ours in queue.state
        }
        fifo = {"FifoQueue": "true"} if queue.state.get("fifoQueue") else {}
        client("sqs").create_queue(QueueName=queue.state["name"], Attributes=attributes | fifo)
    for topic in deployment.all("sns/Topic"):
        client("sns").create_topic(Name=topic.state["name"])
    for subscription in (resource.state for resource in deployment.all("sns/TopicSubscription")):
        if subscription["protocol"] == "sqs":  # any other would be delivered outside this machine
            client("sns").subscribe(
                TopicArn=subscription["topic"],
                Protocol="sqs",
                Endpoint=subscription["endpoint"],
                Attributes={"RawMessageDelivery": str(subscription.get("rawMessageDelivery", False)).lower()},
            )
    for table in deployment.all("dynamodb/Table"):
        client("dynamodb").create_table(**_table(table.state))


def _table(state: dict[str, Any]) -> dict[str, Any]:
    def keys(spec: dict[str, Any]) -> list[dict[str, str]]:
        named = [(spec[key], kind) for key, kind in (("hashKey", "HASH"), ("rangeKey", "RANGE")) if key in spec]
        pairs = named or [(key["attributeName"], key["keyType"]) for key in spec["keySchemas"]]
        return [{"AttributeName": name, "KeyType": kind} for name, kind in pairs]

    indexes = [
        {
            "IndexName": index["name"],
            "KeySchema": keys(index),
            "Projection": {"ProjectionType": index["projectionType"]},
        }
        for index in state.get("globalSecondaryIndexes", [])
    ]
    return {
        "TableName": state["name"],
        "BillingMode": "PAY_PER_REQUEST",
        "KeySchema": keys(state),
        "AttributeDefinitions": [{"AttributeName": a["name"], "AttributeType": a["type"]} for a in state["attributes"]],
    } | ({"GlobalSecondaryIndexes": indexes} if indexes else {})
