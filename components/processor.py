"""The Lambda function behind the self-managed strategy."""

from pathlib import Path
from typing import Any

import pulumi
import pulumi_aws as aws

from agentcore_memory.schemas import inbox, receipts
from agentcore_memory.schemas.namespaces import EDGES, PASSAGES, PROCESSOR
from components import bundle
from components.config import MemoryConfig, plugin
from components.delivery import Delivery
from components.graph import GraphProjection
from components.iam import permissions
from components.iam.permissions import allow
from components.ledger import Ledger
from components.memory import Memory
from components.target import Target, also_as_site
from components.worker import make_worker, wake
from processor.profile import BUILT_IN_PROFILES
from processor.profile.encoder import ENCODER_IN_BUNDLE, MODELS, EncoderUnavailable, find_encoder
from processor.settings import BUILT_IN, TICK_MINUTES, VOCABULARY_IN_BUNDLE, Learning, Settings

PROFILE_IN_BUNDLE = "profile.toml"


class Processor(pulumi.ComponentResource):
    @also_as_site
    def __init__(
        self,
        name: str,
        target: Target,
        memory: Memory,
        delivery: Delivery,
        ledger: Ledger,
        graph: GraphProjection | None = None,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        super().__init__("agentcore-memory:index:Processor", name, None, opts)
        config = target.config
        encoder = _encoder(config)
        statements = [
            allow(permissions.READ_PAYLOADS, [delivery.objects_arn]),
            allow(permissions.FIND_PAYLOADS, [delivery.bucket.arn]),
            allow(permissions.READ_LEDGER + permissions.WRITE_LEDGER, [ledger.table.arn]),
            allow(permissions.READ_INDEXES, [ledger.index_arn, ledger.due_index_arn]),
            allow(permissions.DELETE_PAYLOADS, [delivery.objects_arn]),
            allow(permissions.DELIVER_PAYLOADS, [pulumi.Output.concat(delivery.bucket.arn, f"/{receipts.ROOT}*")]),
            allow(permissions.PUBLISH_RECORDS, [memory.arn]),
            allow(permissions.RESCHEDULE + permissions.ENQUEUE, [delivery.queue.arn]),
            *target.key_use("s3", "sqs", "dynamodb", "bedrock-agentcore"),
            *({"Effect": "Allow"} | statement for statement in config.extractor_permissions),
        ]
        if config.extractor == "bedrock":
            statements.append(allow(permissions.CONVERSE, target.model_arns(config.model_id)))
        if graph:
            statements.append(allow(permissions.ENQUEUE, [graph.queue.arn]))
        secret = self._keep_secret(f"{name}-openai", target, config.openai_api_key) if config.openai_api_key else None
        if secret:
            statements += [allow(permissions.READ_SECRET, [secret.secret_id]), *target.key_use("secretsmanager")]
        wires = pulumi.Output.all(
            memory_id=memory.id,
            ledger_table=ledger.table.name,
            payload_bucket=delivery.bucket.bucket,
            queue_url=delivery.queue.url,
            graph_queue_url=graph.queue.url if graph else None,
            openai_secret_arn=secret.secret_id if secret else None,
            openai_secret_version=secret.version_id if secret else None,
        )
        environment = pulumi.Output.all(wires, config.extractor_environment).apply(
            lambda late: late[1] | _variables(config, encoder, late[0])
        )
        self.function, self.role, self.logs = make_worker(
            f"{name}-processor",
            target,
            self,
            code=_code(config, encoder),
            handler="processor.handler.handle",
            environment=pulumi.Output.secret(environment) if config.extractor_environment else environment,
            statements=statements,
            queue=delivery.queue,
            memory_mb=max(config.processor_memory_mb, MODELS[config.classifier_model].lambda_mb if encoder else 0),
            timeout_seconds=config.processor_timeout_seconds,
            batch_size=config.batch_size,
            batch_window_seconds=config.batch_window_seconds,
            concurrency=config.max_concurrency,
        )
        wake(f"{name}-tick", target, self, self.function, TICK_MINUTES)
        # After the function, since one of format 1 would refuse these. Not under Delivery, which the Memory waits for.
        aws.s3.BucketNotification(
            f"{name}-inbox",
            bucket=delivery.bucket.id,
            queues=[{"queue_arn": delivery.queue.arn, "events": ["s3:ObjectCreated:*"], "filter_prefix": inbox.ROOT}],
            opts=pulumi.ResourceOptions(parent=self, depends_on=[self.function, *delivery.queue_policies]),
        )
        self.register_outputs({"functionName": self.function.name})

    def _keep_secret(self, name: str, target: Target, text: pulumi.Input[str]) -> aws.secretsmanager.SecretVersion:
        child = pulumi.ResourceOptions(parent=self)
        secret = aws.secretsmanager.Secret(name, kms_key_id=target.config.kms_key_arn, tags=target.tags, opts=child)
        return aws.secretsmanager.SecretVersion(
            name, secret_id=secret.arn, secret_string=pulumi.Output.secret(text), opts=child
        )


def _variables(config: MemoryConfig, encoder: Path | None, wires: dict[str, Any]) -> dict[str, str]:
    settings = Settings(
        memory_namespace=config.namespace(PROCESSOR),
        edge_namespace=config.namespace(EDGES),
        passage_namespace=config.namespace(PASSAGES),
        passage_retention_days=config.passage_retention_days,
        min_confidence=config.min_confidence,
        require_approval=config.require_approval,
        answer_retention_days=config.answer_retention_days,
        history_retention_days=config.history_retention_days,
        **wires,
    )
    learning: dict[str, Any] = config.learning | {key: name for key, (name, _) in _bundled(config).items()}
    if encoder:
        learning["encoder_folder"] = str(encoder) if bundle.sources_only() else ENCODER_IN_BUNDLE
    return Learning(**learning).variables() | settings.variables()


def _bundled(config: MemoryConfig) -> dict[str, tuple[str, Path]]:
    """The user's files, by the key that names each: its name in the bundle, and where it is here."""
    files = {}
    if config.profile.lower() not in BUILT_IN_PROFILES:
        files["profile"] = PROFILE_IN_BUNDLE, Path(config.profile)
    if config.vocabulary_file:
        files["vocabulary_file"] = VOCABULARY_IN_BUNDLE, Path(config.vocabulary_file)
    return files


def _encoder(config: MemoryConfig) -> Path | None:
    try:
        return (
            find_encoder(config.encoder_folder, config.classifier_model).absolute()
            if config.extractor == "classifier"
            else None
        )
    except EncoderUnavailable as error:
        raise bundle.BundleError(str(error)) from None


def _code(config: MemoryConfig, encoder: Path | None) -> Path:
    own, files = config.extractor not in BUILT_IN, dict(_bundled(config).values())
    if own and (source := plugin.source_of(config.extractor)):
        files[source.name] = source
    elif own and not config.extractor_requirements:
        raise bundle.BundleError(
            f"extractor is {config.extractor}, which is outside the project; list its package in extractorRequirements"
        )
    return bundle.build(files, config.extractor_requirements, all_services=own, encoder=encoder)
