"""The processor's Lambda entry point. It only wires."""

import functools
import os
from pathlib import Path
from typing import Any

import boto3

from processor.consumer import Consumer, batch_reply, read_batch
from processor.learning import Learner
from processor.ledger import Ledger, Table
from processor.pipeline import Pipeline
from processor.publishing.deferred import Deferred
from processor.publishing.records import Policy
from processor.publishing.store import RecordStore
from processor.publishing.writer import Backend
from processor.settings import Learning, Settings
from processor.timeouts import CLIENT_CONFIG
from processor.truth.retention import Terms


@functools.cache
def consumer() -> Consumer:
    settings = Settings.read(os.environ)
    sqs = boto3.client("sqs", config=CLIENT_CONFIG)
    days = (settings.answer_retention_days, settings.history_retention_days, settings.passage_retention_days)
    terms = Terms(settings.min_confidence, *days)
    backend = Backend(
        ledger=Ledger(Table(boto3.client("dynamodb", config=CLIENT_CONFIG), settings.ledger_table)),
        store=RecordStore(boto3.client("bedrock-agentcore", config=CLIENT_CONFIG), settings.memory_id),
        deferred=Deferred(sqs, settings.queue_url, settings.graph_queue_url),
        policy=Policy(terms, settings.memory_namespace, settings.edge_namespace, settings.passage_namespace),
    )
    learner = Learner.of(Learning.read({**os.environ, **_secrets(settings)}), Path(os.environ["LAMBDA_TASK_ROOT"]))
    return Consumer(Pipeline(settings, boto3.client("s3", config=CLIENT_CONFIG), learner, backend), sqs)


def _secrets(settings: Settings) -> dict[str, str]:
    if not (settings.openai_secret_arn and settings.openai_secret_version):
        return {}
    stored = boto3.client("secretsmanager", config=CLIENT_CONFIG).get_secret_value(
        SecretId=settings.openai_secret_arn, VersionId=settings.openai_secret_version
    )
    return {"OPENAI_API_KEY": stored["SecretString"]}


def handle(event: dict[str, Any], context: Any) -> dict[str, Any]:
    if "Records" not in event:  # the schedule
        consumer().tick()
        return {}
    return batch_reply(consumer().consume(read_batch(event), lambda: context.get_remaining_time_in_millis() / 1000))
