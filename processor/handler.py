"""The processor's Lambda entry point. It only wires."""

import functools
import os
from pathlib import Path
from typing import Any

import boto3

from processor.batch import Consumer, batch_reply, read_batch
from processor.clients import CLIENT_CONFIG
from processor.draft import Policy
from processor.extractors import load_extractor
from processor.followups import Followups
from processor.ledger import Ledger, Table
from processor.pipeline import Pipeline
from processor.run import Backend
from processor.settings import Settings
from processor.store import RecordStore


@functools.cache
def consumer() -> Consumer:
    settings = Settings.read(os.environ)
    sqs = boto3.client("sqs", config=CLIENT_CONFIG)
    backend = Backend(
        ledger=Ledger(Table(boto3.client("dynamodb", config=CLIENT_CONFIG), settings.ledger_table)),
        store=RecordStore(boto3.client("bedrock-agentcore", config=CLIENT_CONFIG), settings.memory_id),
        followups=Followups(sqs, settings.queue_url, settings.graph_queue_url),
        policy=Policy(settings.min_confidence, settings.memory_namespace, settings.edge_namespace),
    )
    vocabulary = Path(os.environ["LAMBDA_TASK_ROOT"], settings.vocabulary_file) if settings.vocabulary_file else None
    extractor = load_extractor(settings.extractor, settings.model_id, vocabulary)
    return Consumer(Pipeline(settings, boto3.client("s3", config=CLIENT_CONFIG), extractor, backend), sqs)


def handle(event: dict[str, Any], context: Any) -> dict[str, Any]:
    return batch_reply(consumer().consume(read_batch(event), lambda: context.get_remaining_time_in_millis() / 1000))
