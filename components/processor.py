"""The Lambda function behind the self-managed strategy."""

from pathlib import Path
from typing import Any

import pulumi

from components import bundle, permissions, plugin
from components.config import MemoryConfig
from components.delivery import Delivery
from components.graph import GraphProjection
from components.ledger import Ledger
from components.memory import Memory
from components.permissions import allow
from components.site import Site
from components.worker import make_worker
from processor.extractors import BUILT_IN
from processor.namespaces import EDGES, PROCESSOR
from processor.settings import VOCABULARY_IN_BUNDLE, Settings


class Processor(pulumi.ComponentResource):
    def __init__(
        self,
        name: str,
        site: Site,
        memory: Memory,
        delivery: Delivery,
        ledger: Ledger,
        graph: GraphProjection | None = None,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        super().__init__("agentcore-memory:index:Processor", name, None, opts)
        config = site.config
        statements = [
            allow(permissions.READ_PAYLOADS, [delivery.objects_arn]),
            allow(permissions.FIND_PAYLOADS, [delivery.bucket.arn]),
            allow(permissions.READ_LEDGER + permissions.WRITE_LEDGER, [ledger.table.arn]),
            allow(permissions.READ_RECENT_KEYS, [ledger.index_arn]),
            allow(permissions.PUBLISH_RECORDS, [memory.arn]),
            allow(permissions.RESCHEDULE + permissions.ENQUEUE, [delivery.queue.arn]),
            *site.key_use("s3", "sqs", "dynamodb", "bedrock-agentcore"),
            *({"Effect": "Allow"} | statement for statement in config.extractor_permissions),
        ]
        if config.extractor == "bedrock":
            statements.append(allow(permissions.CONVERSE, site.model_arns(config.model_id)))
        if graph:
            statements.append(allow(permissions.ENQUEUE, [graph.queue.arn]))
        environment = pulumi.Output.all(
            memory_id=memory.id,
            ledger_table=ledger.table.name,
            payload_bucket=delivery.bucket.bucket,
            queue_url=delivery.queue.url,
            graph_queue_url=graph.queue.url if graph else None,
        ).apply(lambda wires: config.extractor_environment | _settings(config, wires).variables())
        self.function, self.role, self.logs = make_worker(
            f"{name}-processor",
            site,
            self,
            code=_code(config),
            handler="processor.handler.handle",
            environment=pulumi.Output.secret(environment) if config.extractor_environment else environment,
            statements=statements,
            queue=delivery.queue,
            memory_mb=config.processor_memory_mb,
            timeout_seconds=config.processor_timeout_seconds,
            batch_size=config.batch_size,
            batch_window_seconds=config.batch_window_seconds,
            concurrency=config.max_concurrency,
        )
        self.register_outputs({"functionName": self.function.name})


def _settings(config: MemoryConfig, wires: dict[str, Any]) -> Settings:
    return Settings(
        memory_namespace=config.namespace(PROCESSOR),
        edge_namespace=config.namespace(EDGES),
        min_confidence=config.min_confidence,
        extractor=config.extractor,
        model_id=config.model_id,
        vocabulary_file=VOCABULARY_IN_BUNDLE if config.vocabulary_file else None,
        **wires,
    )


def _code(config: MemoryConfig) -> Path:
    own = config.extractor not in BUILT_IN
    files = {VOCABULARY_IN_BUNDLE: Path(config.vocabulary_file)} if config.vocabulary_file else {}
    if own and (source := plugin.source_of(config.extractor)):
        files[source.name] = source
    elif own and not config.extractor_requirements:
        raise bundle.BundleError(
            f"extractor is {config.extractor}, which is outside the project; list its package in extractorRequirements"
        )
    return bundle.build(files, config.extractor_requirements, all_services=own)
