"""Where a provider deploys, and what all stand-ins share."""

import hashlib
import re
from collections.abc import Mapping
from typing import Any, NamedTuple, Self, TypeAlias

from sandbox.deployment import ACCOUNT

Properties: TypeAlias = dict[str, Any]


class Refusal(Exception):
    """AWS would refuse this."""


class Place(NamedTuple):
    region: str
    partition: str
    account: str

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self:
        """From a provider's settings. The account is that of the last role that it assumes."""
        region = settings.get("region") or "us-east-1"
        partition = "aws-cn" if region.startswith("cn-") else "aws-us-gov" if "-gov-" in region else "aws"
        assumed = re.findall(r":iam::(\d{12}):", str(settings.get("assumeRoles") or settings.get("assumeRole")))
        return cls(region, partition, assumed[-1] if assumed else ACCOUNT)


def suffix(name: str, length: int) -> str:
    """In place of a random one, so that a data folder finds its resources again."""
    return hashlib.sha256(name.encode()).hexdigest()[:length]
