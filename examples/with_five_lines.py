"""A Strands agent with memory, with MEMCTL_OUTPUTS set. Put your own model in the scripted one's place."""

from scripted_model import ScriptedModel
from strands import Agent

from agentcore_memory import Client
from agentcore_memory.strands import MemoryPlugin

chat = Client().session("me", "monday")
agent = Agent(model=ScriptedModel(), plugins=[MemoryPlugin(chat, flush=True)])
agent("Write a parser in Go.")
