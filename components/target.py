"""Where a stack is deployed, and what all of its resources share."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import ParamSpec, Self, TypeVar

import pulumi
import pulumi_aws as aws
import pulumi_aws_native as native

from components.config import MemoryConfig
from components.iam import permissions
from components.iam.permissions import Statement

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_PROFILE_PREFIXES = ("us", "us-gov", "eu", "apac", "jp", "au", "ca", "global")


@dataclass(frozen=True, kw_only=True)
class Target:
    partition: str
    region: str
    account: str
    config: MemoryConfig

    @classmethod
    def look_up(cls, config: MemoryConfig, parent: pulumi.Resource | None = None) -> Self:
        """From `parent`'s providers. aws-native makes the Memory and aws the rest, so the two must agree."""
        opts = pulumi.InvokeOptions(parent=parent)
        region, account = aws.get_region(opts=opts).region, aws.get_caller_identity(opts=opts).account_id
        # A provider whose own config is still unknown answers nothing, and is asked again in the update.
        native_region, native_account = native.get_region(opts).region, native.get_account_id(opts).account_id
        if (native_region or region, native_account or account) != (region, account) and region and account:
            raise pulumi.RunError(
                f"the aws provider deploys to {account} in {region}, and the aws-native provider, which makes the "
                f"Memory, to {native_account} in {native_region}; give both the same region and credentials, and "
                "pass both in ResourceOptions(providers=[...]) if you pass one"
            )
        partition = aws.get_partition(opts=opts).partition
        return cls(partition=partition, region=region, account=account, config=config.checked_for(region))

    @property
    def tags(self) -> dict[str, str] | None:
        return self.config.tags or None

    def arn(self, service: str, resource: str) -> str:
        return f"arn:{self.partition}:{service}:{self.region}:{self.account}:{resource}"

    def source(self, service: str, resource: str) -> dict[str, dict[str, str]]:
        """The condition that keeps a service from acting for another account."""
        return {
            "StringEquals": {"aws:SourceAccount": self.account},
            "ArnLike": {"aws:SourceArn": self.arn(service, resource)},
        }

    def model_arns(self, model_id: str) -> list[str]:
        """A profile routes to its model in other regions, so it needs that model in any region too."""
        prefix, _, model = model_id.partition(".")
        if prefix not in _PROFILE_PREFIXES:
            return [f"arn:{self.partition}:bedrock:{self.region}::foundation-model/{model_id}"]
        return [
            self.arn("bedrock", f"inference-profile/{model_id}"),
            f"arn:{self.partition}:bedrock:*::foundation-model/{model}",
        ]

    def key_use(self, *services: str, actions: tuple[str, ...] = permissions.USE_KEY) -> list[Statement]:
        """Use of the stack's key, only through these services. Nothing, without a key."""
        key = self.config.kms_key_arn
        return [permissions.allow(actions, [key], self._through(*services))] if key else []

    def aws_key_use(self, service: str) -> Statement:
        """The ARN of AWS's own key for a service is unknown until its first use, so it is named by its alias."""
        alias = {"ForAnyValue:StringEquals": {"kms:ResourceAliases": f"alias/aws/{service}"}}
        return permissions.allow(permissions.USE_KEY, [self.arn("kms", "key/*")], self._through(service) | alias)

    def guarded(self, parent: pulumi.Resource, *, always: bool = False) -> pulumi.ResourceOptions:
        """For a resource that holds memories. Never set on a component: its children would all inherit it."""
        on = always or self.config.protect_data
        return pulumi.ResourceOptions(
            parent=parent, protect=on or None, retain_on_delete=on or None, delete_before_replace=False
        )

    def _through(self, *services: str) -> dict[str, dict[str, object]]:
        # KMS takes amazonaws.com in this key in every partition.
        return {"StringEquals": {"kms:ViaService": [f"{service}.{self.region}.amazonaws.com" for service in services]}}


def also_as_site(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """The argument `target` was released under the name `site`."""

    @functools.wraps(function)
    def call(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        if "site" in kwargs:
            kwargs["target"] = kwargs.pop("site")
        return function(*args, **kwargs)

    signature = inspect.signature(function)
    site = inspect.Parameter("site", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Target)
    call.__signature__ = signature.replace(parameters=[*signature.parameters.values(), site])  # type: ignore[attr-defined]
    return call
