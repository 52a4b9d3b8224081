"""The DynamoDB table that holds what is true."""

import pulumi
import pulumi_aws as aws

from components.site import Site
from processor.settings import EXPIRY_ATTRIBUTE, RECENT_INDEX


class Ledger(pulumi.ComponentResource):
    def __init__(self, name: str, site: Site, opts: pulumi.ResourceOptions | None = None) -> None:
        super().__init__("agentcore-memory:index:Ledger", name, None, opts)
        config = site.config
        self.table = aws.dynamodb.Table(
            f"{name}-ledger",
            billing_mode="PAY_PER_REQUEST",
            hash_key="pk",
            range_key="sk",
            attributes=[{"name": "pk", "type": "S"}, {"name": "sk", "type": "S"}, {"name": "touched", "type": "N"}],
            global_secondary_indexes=[
                {
                    "name": RECENT_INDEX,
                    "projection_type": "KEYS_ONLY",
                    "key_schemas": [
                        {"attribute_name": "pk", "key_type": "HASH"},
                        {"attribute_name": "touched", "key_type": "RANGE"},
                    ],
                }
            ],
            ttl={"attribute_name": EXPIRY_ATTRIBUTE, "enabled": True},
            point_in_time_recovery={"enabled": config.protect_data},
            deletion_protection_enabled=config.protect_data,
            server_side_encryption={"enabled": True, "kms_key_arn": config.kms_key_arn} if config.kms_key_arn else None,
            tags=site.tags,
            opts=site.guarded(self),
        )
        self.index_arn = pulumi.Output.concat(self.table.arn, "/index/", RECENT_INDEX)
        self.register_outputs({"tableName": self.table.name})
