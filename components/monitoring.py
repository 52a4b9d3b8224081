"""Alarms and the dashboard. docs/operations.md says what to do for each alarm."""

import math
from typing import Any, NamedTuple

import pulumi
import pulumi_aws as aws

from components.delivery import Delivery
from components.graph import GraphProjection
from components.iam import permissions
from components.memory import Memory
from components.processor import Processor
from components.queues import retention_seconds
from components.target import Target, also_as_site
from processor.settings import METRIC_NAMESPACE

PERIOD_SECONDS = 300
STALE_SECONDS = 1800
LONGEST_BACKOFF_SECONDS = 900
"""The processor's, between two attempts at a job."""
WAKING_SECONDS = 900
"""How long SQS may take to report on a queue that was idle."""
AGENTCORE_NAMESPACES = {"failed-extractions": "AWS/Bedrock-AgentCore", "failed-extractions-alt": "Bedrock-AgentCore"}
"""AWS's docs give both spellings. An alarm or a chart takes one query, so there is one for each."""


class Metric(NamedTuple):
    namespace: str
    name: str
    dimension: str
    value: pulumi.Input[str]
    statistic: str = "Sum"

    def line(self) -> list[Any]:
        return [self.namespace, self.name, self.dimension, self.value, {"stat": self.statistic}]

    def query(self, id_: str) -> dict[str, Any]:
        metric = {"namespace": self.namespace, "metric_name": self.name, "dimensions": {self.dimension: self.value}}
        return {"id": id_, "metric": metric | {"stat": self.statistic, "period": PERIOD_SECONDS}, "return_data": False}


def _depth(queue: aws.sqs.Queue) -> Metric:
    return Metric("AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", queue.name, "Maximum")


def _age(queue: aws.sqs.Queue) -> Metric:
    return Metric("AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", queue.name, "Maximum")


class Monitoring(pulumi.ComponentResource):
    @also_as_site
    def __init__(
        self,
        name: str,
        target: Target,
        memory: Memory,
        delivery: Delivery,
        processor: Processor,
        graph: GraphProjection | None = None,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        super().__init__("agentcore-memory:index:Monitoring", name, None, opts)
        self._prefix, self._target = name, target
        self.topic_arn = pulumi.Output.from_input(target.config.alarm_topic_arn or self._make_topic())
        self.alarms: dict[str, aws.cloudwatch.MetricAlarm] = {}

        def ours(metric: str, statistic: str = "Sum") -> Metric:
            return Metric(METRIC_NAMESPACE, metric, "MemoryId", memory.id, statistic)

        errors, throttles = (
            Metric("AWS/Lambda", m, "FunctionName", processor.function.name) for m in ("Errors", "Throttles")
        )
        # A query, since an ordinary alarm sees a metric only if it names every dimension, and AgentCore adds others.
        failed_extractions = {
            alarm: pulumi.Output.concat(
                f'SELECT SUM(FailedExtraction) FROM "{space}" WHERE "Resource" = \'', memory.arn, "'"
            )
            for alarm, space in AGENTCORE_NAMESPACES.items()
            if target.config.managed_strategies
        }
        self.watch("dead-letters", "Jobs are in the dead-letter queue", _depth(delivery.dead_letters))
        self.watch(
            "dead-letters-expiring",
            "Dead letters will soon expire with their payloads",
            _age(delivery.dead_letters),
            retention_seconds(target) // 2,
        )
        self.watch("queue-age", "Jobs are waiting too long", _age(delivery.queue), STALE_SECONDS)
        self.watch("processor-errors", "The processor crashed or timed out", errors)
        self.watch("processor-throttles", "Lambda is throttling the processor", throttles)
        self._watch_stuck_jobs(ours("StuckJobs"), delivery)
        for alarm, expression in failed_extractions.items():
            query = {"id": "failed", "expression": expression, "period": PERIOD_SECONDS, "return_data": True}
            self._alarm(alarm, "A managed strategy failed to extract", metric_queries=[query])
        if graph:
            self.watch("graph-dead-letters", "Graph updates are in their dead-letter queue", _depth(graph.dead_letters))
            self.watch("graph-queue-age", "The graph is falling behind", _age(graph.queue), STALE_SECONDS)

        queues = [delivery.queue, delivery.dead_letters, *([graph.queue, graph.dead_letters] if graph else [])]
        charts = {
            "Jobs": [ours(m).line() for m in ("Jobs", "Postponed", "Failures", "Refusals", "StuckJobs")],
            "Jobs that taught something": [ours(m).line() for m in ("Jobs", "JobsThatTaught", "JobsWithoutText")],
            "Findings dropped, by cause": [ours(f"{why}Findings").line() for why in ("Unquoted", "Invalid", "Erased")],
            "Findings that began to wait": [ours("FindingsWaiting").line()],
            "Records changed": [ours(f"Records{m}").line() for m in ("Created", "Updated", "Deleted")],
            "Lag and queue age (seconds)": [
                ours("LagSeconds", "p50").line(),
                ours("LagSeconds", "p99").line(),
                _age(delivery.queue).line(),
            ],
            "Queue depth": [_depth(queue).line() for queue in queues],
            "Processor": [errors.line(), throttles.line()],
            "Model tokens": [ours("ModelInputTokens").line(), ours("ModelOutputTokens").line()],
            "Redactions and repairs": [ours(m).line() for m in ("Redactions", "CreatesReplayed", "StraysDeleted")],
        } | {
            f"Failed managed extractions ({AGENTCORE_NAMESPACES[alarm]})": [[{"expression": query, "id": "failed"}]]
            for alarm, query in failed_extractions.items()
        }
        widgets = [
            {
                "type": "metric",
                "width": 12,
                "height": 6,
                "properties": {"title": title, "metrics": lines, "region": target.region, "period": PERIOD_SECONDS},
            }
            for title, lines in charts.items()
        ]
        self.dashboard = aws.cloudwatch.Dashboard(
            name,
            dashboard_name=memory.id,
            dashboard_body=pulumi.Output.json_dumps({"widgets": widgets}),
            opts=pulumi.ResourceOptions(parent=self),
        )
        self.register_outputs({"topicArn": self.topic_arn})

    def _make_topic(self) -> pulumi.Output[str]:
        target, name, child = self._target, f"{self._prefix}-alarms", pulumi.ResourceOptions(parent=self)
        # CloudWatch cannot publish under alias/aws/sns, so without a customer key this topic is not encrypted.
        topic = aws.sns.Topic(name, kms_master_key_id=target.config.kms_key_arn, tags=target.tags, opts=child)
        source = target.source("cloudwatch", "alarm:*")
        policy = permissions.document([permissions.admit("cloudwatch", "sns:Publish", topic.arn, source)])
        aws.sns.TopicPolicy(name, arn=topic.arn, policy=policy, opts=child)
        return topic.arn

    def _watch_stuck_jobs(self, stuck: Metric, delivery: Delivery) -> None:
        """A failing job shows only when it is received, so one sighting holds the alarm until the next is overdue."""
        config = self._target.config
        hidden = max(delivery.visibility_seconds, config.processor_timeout_seconds + LONGEST_BACKOFF_SECONDS)
        either = {"id": "either", "expression": "FILL(stuck, 0) + FILL(dead, 0)", "return_data": True}
        self._alarm(
            "job-failures",
            "A job has been failing for 15 minutes, or is a dead letter",
            periods=math.ceil((hidden + config.batch_window_seconds + WAKING_SECONDS) / PERIOD_SECONDS),
            datapoints_to_alarm=1,
            metric_queries=[stuck.query("stuck"), _depth(delivery.dead_letters).query("dead"), either],
        )

    def watch(self, name: str, meaning: str, metric: Metric, above: int = 0) -> None:
        self._alarm(
            name,
            meaning,
            above,
            namespace=metric.namespace,
            metric_name=metric.name,
            dimensions={metric.dimension: metric.value},
            statistic=metric.statistic,
            period=PERIOD_SECONDS,
        )

    def _alarm(self, name: str, meaning: str, above: int = 0, periods: int = 1, **metric: Any) -> None:
        self.alarms[name] = aws.cloudwatch.MetricAlarm(
            f"{self._prefix}-{name}",
            alarm_description=f"{meaning}. See `{name}` in docs/operations.md.",
            comparison_operator="GreaterThanThreshold",
            threshold=above,
            evaluation_periods=periods,
            treat_missing_data="notBreaching",
            alarm_actions=[self.topic_arn],
            ok_actions=[self.topic_arn],
            tags=self._target.tags,
            opts=pulumi.ResourceOptions(parent=self),
            **metric,
        )
