"""Deploys long-term memory for agents. Settings come from Pulumi.<stack>.yaml."""

import pulumi

from components import AgentMemory, MemoryConfig

memory = AgentMemory("agent-memory", MemoryConfig.from_stack())

for name, value in memory.outputs.items():
    pulumi.export(name, value)
