"""The optional HTTP API: a gateway, the function that answers, and the one that erases."""

import importlib.util
import json
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pulumi
import pulumi_aws as aws

from agentcore_memory.schemas import inbox, receipts
from components import bundle
from components.delivery import Delivery
from components.iam import grants
from components.iam import permissions as can
from components.iam.permissions import Access, Statement, allow
from components.iam.reach import Reach
from components.ledger import Ledger
from components.monitoring import Metric, Monitoring
from components.target import Target
from components.worker import Worker, make_function, wake

REQUIREMENTS = ("fastapi", "mangum", "mcp", "pyjwt[crypto]")
TIMEOUT_SECONDS = 29
"""API Gateway gives up at 30."""
ERASER_SECONDS, ERASER_MINUTES = 900, 5
_IN_THE_BUNDLE = ("scopes", "knownKeys")
"""Outputs that would not fit in a function's 4 KB of variables."""
_LOGGED = (
    "requestId requestTime httpMethod status responseLength responseLatency identity.sourceIp integrationErrorMessage"
)
"""No path, query or header, since those can name a person or a key."""


class Api(pulumi.ComponentResource):
    def __init__(
        self,
        name: str,
        target: Target,
        outputs: Mapping[str, pulumi.Input[object]],
        policy_for: Callable[[Sequence[Access], Reach], pulumi.Output[str]],
        delivery: Delivery,
        ledger: Ledger,
        monitoring: Monitoring,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        super().__init__("agentcore-memory:index:Api", name, None, opts)
        name, config, child = f"{name}-api", target.config, pulumi.ResourceOptions(parent=self)
        self.gateway = aws.apigatewayv2.Api(
            name, name=f"{name}-{pulumi.get_stack()}", protocol_type="HTTP", tags=target.tags, opts=child
        )
        self.url = self.gateway.api_endpoint
        code = _code({key: outputs[key] for key in _IN_THE_BUNDLE})
        small = {key: value for key, value in outputs.items() if key not in (*_IN_THE_BUNDLE, "learning")}

        def function(
            part: str, handler: str, access: Sequence[Access], own: list[Statement], seconds: int, **variables: Any
        ) -> Worker:
            made = make_function(
                name + part,
                target,
                self,
                code=code,
                handler=f"memory_api.aws.{handler}",
                environment=pulumi.Output.all(OUTPUTS=pulumi.Output.json_dumps(small), **variables),
                statements=own,
                memory_mb=1024,
                timeout_seconds=seconds,
            )
            aws.iam.RolePolicy(
                f"{name}{part}-memory", role=made.role.name, policy=policy_for(access, Reach()), opts=child
            )
            return made

        self.eraser = function("-eraser", "erase", [Access.READ_RECORDS, Access.ERASE], [], ERASER_SECONDS)
        wake(f"{name}-eraser", target, self, self.eraser.function, ERASER_MINUTES)
        trust = {
            "issuer": config.api_issuer,
            "audience": config.api_audience,
            "claims": config.api_claims,
            "staff_role": config.api_staff_role,
            "service_role": config.api_service_role,
        }
        self.server = function(
            "",
            "handle",
            grants.AGENT,
            [*_beyond_an_agent(target, delivery, ledger), allow(can.INVOKE, [self.eraser.function.arn])],
            TIMEOUT_SECONDS,
            TRUST=json.dumps(trust),
            API_URL=self.url,
            ERASER=self.eraser.function.name,
        )
        self._route(name, target)
        monitoring.watch(
            "api-errors", "The API is failing", Metric("AWS/ApiGateway", "5xx", "ApiId", self.gateway.id), 4
        )
        for alarm, meaning, metric, part in (
            ("api-throttles", "Lambda is throttling the API", "Throttles", self.server),
            ("api-erasures", "An erasure has failed, and is not done", "Errors", self.eraser),
        ):
            monitoring.watch(alarm, meaning, Metric("AWS/Lambda", metric, "FunctionName", part.function.name))
        self.register_outputs({"url": self.url})

    def _route(self, name: str, target: Target) -> None:
        """Everything goes to the app, which verifies tokens itself. The gateway's authorizer takes only RSA."""
        config, child, api_id = target.config, pulumi.ResourceOptions(parent=self), self.gateway.id
        aws.lambda_.Permission(
            name,
            action="lambda:InvokeFunction",
            function=self.server.function.name,
            principal="apigateway.amazonaws.com",
            source_arn=pulumi.Output.concat(target.arn("execute-api", ""), api_id, "/*"),
            opts=child,
        )
        integration = aws.apigatewayv2.Integration(
            name,
            api_id=api_id,
            integration_type="AWS_PROXY",
            integration_uri=self.server.function.arn,
            payload_format_version="2.0",
            opts=child,
        )
        to = pulumi.Output.concat("integrations/", integration.id)
        aws.apigatewayv2.Route(name, api_id=api_id, route_key="$default", target=to, opts=child)
        logs = aws.cloudwatch.LogGroup(
            f"{name}-access",
            retention_in_days=config.log_retention_days,
            kms_key_id=config.kms_key_arn,
            tags=target.tags,
            opts=child,
        )
        aws.apigatewayv2.Stage(
            name,
            api_id=api_id,
            name="$default",
            auto_deploy=True,
            default_route_settings={
                "throttling_rate_limit": config.api_requests_per_second,
                "throttling_burst_limit": 2 * config.api_requests_per_second,
            },
            access_log_settings={
                "destination_arn": logs.arn,
                "format": json.dumps({field: f"$context.{field}" for field in _LOGGED.split()}),
            },
            tags=target.tags,
            opts=child,
        )


def _beyond_an_agent(target: Target, delivery: Delivery, ledger: Ledger) -> list[Statement]:
    """It reads the ledger, and speaks for staff. It can neither write a record nor change a key in the ledger."""
    bucket, table = delivery.bucket.arn, [ledger.table.arn]
    as_operator = f"{inbox.ROOT}operator/"
    return [
        allow(can.DELIVER_PAYLOADS, [pulumi.Output.concat(bucket, "/", as_operator, "*")]),
        allow(can.FIND_PAYLOADS, [bucket], {"StringLike": {"s3:prefix": f"{as_operator}*"}}),
        allow(can.READ_PAYLOADS, [pulumi.Output.concat(bucket, "/", receipts.key_for(as_operator), "*")]),
        allow(can.READ_LEDGER + can.SCAN_LEDGER, table),
        allow(can.NOTE_REQUESTS, table, {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": "request#*"}}),
        *target.key_use("dynamodb"),
    ]


def _code(profile: Mapping[str, object]) -> Path:
    spec = importlib.util.find_spec("memory_api")
    if not (spec and spec.origin):
        raise bundle.BundleError("the package memory_api is missing; install agentcore-memory again")
    with tempfile.TemporaryDirectory() as scratch:
        (file := Path(scratch, "profile.json")).write_text(json.dumps(profile))
        return bundle.build({"memory_api": Path(spec.origin).parent, file.name: file}, REQUIREMENTS, all_services=True)
