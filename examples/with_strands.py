"""One turn of a Strands agent that has long-term memory: `with_strands.py SESSION TEXT`."""

import os
import sys

from bedrock_agentcore.memory.integrations.strands.config import AgentCoreMemoryConfig, RetrievalConfig
from bedrock_agentcore.memory.integrations.strands.session_manager import AgentCoreMemorySessionManager
from scripted_model import ScriptedModel
from strands import Agent

session, text = sys.argv[1:]
config = AgentCoreMemoryConfig(
    memory_id=os.environ["MEMORY_ID"],
    actor_id="ann",
    session_id=session,
    retrieval_config={"/custom/{actorId}/": RetrievalConfig()},
)
manager = AgentCoreMemorySessionManager(config, region_name=os.environ["AWS_REGION"])
Agent(model=ScriptedModel(), session_manager=manager, callback_handler=None)(text)
