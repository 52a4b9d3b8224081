"""Memory for a support agent, and the role that the agent runs under."""

import json

import pulumi
import pulumi_aws as aws

from components import Access, AgentMemory, MemoryConfig

memory = AgentMemory("support", MemoryConfig.from_stack("memory"))

trust = {
    "Effect": "Allow",
    "Principal": {"Service": "bedrock-agentcore.amazonaws.com"},
    "Action": "sts:AssumeRole",
    "Condition": memory.site.source("bedrock-agentcore", "*"),
}
agent = aws.iam.Role("agent", assume_role_policy=json.dumps({"Version": "2012-10-17", "Statement": [trust]}))
memory.grant("agent-memory", agent.name, Access.WRITE_EVENTS, Access.READ_EVENTS, Access.READ_RECORDS)

for name, value in memory.outputs.items():
    pulumi.export(name, value)
