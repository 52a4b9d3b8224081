"""The same with the bedrock-agentcore SDK: `with_memory_client.py say|search TEXT`."""

import os
import sys

from bedrock_agentcore.memory import MemoryClient

client, memory_id = MemoryClient(region_name=os.environ["AWS_REGION"]), os.environ["MEMORY_ID"]
action, text = sys.argv[1:]

if action == "say":
    client.create_event(memory_id, actor_id="ann", session_id="sdk", messages=[(text, "USER")])
else:
    for record in client.retrieve_memories(memory_id, namespace="/custom/ann/", query=text):
        print(record["content"]["text"])
