"""The one metric that the sandbox serves: the age of each queue's oldest message, which SQS tells in no other way."""

import time
from datetime import UTC, datetime

from moto.sqs.models import sqs_backends
from werkzeug import Request, Response

from sandbox.deployment import ACCOUNT
from sandbox.gateway import moto_service


def queue_ages(region: str, request: Request) -> Response:
    from moto.cloudwatch.models import cloudwatch_backends  # slow to import, and only `memctl status` asks

    now = time.time()
    data = [
        {
            "MetricName": "ApproximateAgeOfOldestMessage",
            "Dimensions": [{"Name": "QueueName", "Value": name}],
            "Value": max((now - (message.sent_timestamp or 0) / 1000 for message in queue._messages), default=0),
            "Timestamp": datetime.fromtimestamp(now - 60, UTC).replace(tzinfo=None),
        }
        for name, queue in sqs_backends[ACCOUNT][region].queues.items()
    ]
    metrics = cloudwatch_backends[ACCOUNT][region]
    metrics.reset()
    metrics.put_metric_data("AWS/SQS", data)
    return moto_service("cloudwatch")(request)
