"""Say something, or search what is remembered, with plain boto3: `with_boto3.py say|search TEXT`."""

import os
import sys
from datetime import UTC, datetime

import boto3

client, memory_id = boto3.client("bedrock-agentcore"), os.environ["MEMORY_ID"]
action, text = sys.argv[1:]

if action == "say":
    client.create_event(
        memoryId=memory_id,
        actorId="ann",
        sessionId="boto3",
        eventTimestamp=datetime.now(UTC),
        payload=[{"conversational": {"role": "USER", "content": {"text": text}}}],
    )
else:
    found = client.retrieve_memory_records(
        memoryId=memory_id,
        namespace="/custom/ann/",
        searchCriteria={
            "searchQuery": text,
            "metadataFilters": [
                {
                    "left": {"metadataKey": "category"},
                    "operator": "EQUALS_TO",
                    "right": {"metadataValue": {"stringValue": "preference"}},
                }
            ],
        },
    )
    for record in found["memoryRecordSummaries"]:
        print(record["content"]["text"])
