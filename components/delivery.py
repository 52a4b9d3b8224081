"""How a batch gets from AgentCore to the processor: bucket, topic and queue."""

import pulumi
import pulumi_aws as aws

from agentcore_memory.schemas import receipts
from components.iam import permissions
from components.queues import make_queues
from components.target import Target, also_as_site
from processor.settings import ATTEMPTS


class Delivery(pulumi.ComponentResource):
    @also_as_site
    def __init__(self, name: str, target: Target, opts: pulumi.ResourceOptions | None = None) -> None:
        super().__init__("agentcore-memory:index:Delivery", name, None, opts)
        config, child = target.config, pulumi.ResourceOptions(parent=self)

        self.bucket = aws.s3.Bucket(
            f"{name}-payloads", force_destroy=not config.protect_data, tags=target.tags, opts=child
        )
        self.objects_arn = pulumi.Output.concat(self.bucket.arn, "/*")
        self.topic = aws.sns.Topic(
            f"{name}-jobs", kms_master_key_id=config.kms_key_arn or "alias/aws/sns", tags=target.tags, opts=child
        )
        self.visibility_seconds = 6 * config.processor_timeout_seconds + config.batch_window_seconds
        self.queue, self.dead_letters, self.queue_policies = make_queues(
            f"{name}-jobs",
            target,
            self,
            visibility_seconds=self.visibility_seconds,
            attempts=ATTEMPTS,
            topic_arn=self.topic.arn,
            bucket_arn=self.bucket.arn,
        )
        self.subscription = aws.sns.TopicSubscription(
            f"{name}-jobs",
            topic=self.topic.arn,
            protocol="sqs",
            endpoint=self.queue.arn,
            raw_message_delivery=True,
            redrive_policy=pulumi.Output.json_dumps({"deadLetterTargetArn": self.dead_letters.arn}),
            opts=pulumi.ResourceOptions(parent=self, depends_on=self.queue_policies),
        )
        self._secure_bucket(f"{name}-payloads", target)
        # Replaces SNS's default policy, which lets anyone in the account publish. Roles need a grant of their own.
        aws.sns.TopicPolicy(
            f"{name}-jobs",
            arn=self.topic.arn,
            policy=permissions.document(
                [
                    permissions.deny_without_tls("sns:Publish", [self.topic.arn]),
                    permissions.admit(
                        "bedrock-agentcore", "sns:Publish", self.topic.arn, target.source("bedrock-agentcore", "*")
                    ),
                ]
            ),
            opts=child,
        )
        self.register_outputs(
            {"bucketName": self.bucket.bucket, "topicArn": self.topic.arn, "queueUrl": self.queue.url}
        )

    def _secure_bucket(self, name: str, target: Target) -> None:
        bucket, key, child = self.bucket.id, target.config.kms_key_arn, pulumi.ResourceOptions(parent=self)
        private = aws.s3.BucketPublicAccessBlock(
            name,
            bucket=bucket,
            block_public_acls=True,
            block_public_policy=True,
            ignore_public_acls=True,
            restrict_public_buckets=True,
            opts=child,
        )
        encryption = aws.s3.BucketServerSideEncryptionConfigurationRuleApplyServerSideEncryptionByDefaultArgs(
            sse_algorithm="aws:kms" if key else "AES256", kms_master_key_id=key
        )
        rule = aws.s3.BucketServerSideEncryptionConfigurationRuleArgs(
            apply_server_side_encryption_by_default=encryption, bucket_key_enabled=bool(key)
        )
        aws.s3.BucketServerSideEncryptionConfiguration(name, bucket=bucket, rules=[rule], opts=child)
        aws.s3.BucketLifecycleConfiguration(
            name,
            bucket=bucket,
            rules=[
                {
                    "id": "expire-payloads",
                    "status": "Enabled",
                    "filter": {},
                    "expiration": {"days": target.config.payload_expiry_days},
                    "abort_incomplete_multipart_upload": {"days_after_initiation": 1},
                },
                {
                    "id": "expire-receipts",
                    "status": "Enabled",
                    "filter": {"prefix": receipts.ROOT},
                    "expiration": {"days": 1},
                },
            ],
            opts=child,
        )
        aws.s3.BucketPolicy(
            name,
            bucket=bucket,
            policy=permissions.document([permissions.deny_without_tls("s3:*", [self.bucket.arn, self.objects_arn])]),
            opts=pulumi.ResourceOptions(parent=self, depends_on=[private]),
        )
