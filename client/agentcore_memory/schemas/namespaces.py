"""Where the processor's records live, and which ids AgentCore accepts."""

import re

# The names of namespaces in the stack's config and outputs.
PROCESSOR = "CustomMemoryProcessor"
EDGES = "Relationships"
PASSAGES = "Passages"
REFLECTIONS = "Reflections"

MEMORY_NAMESPACE = "/custom/{actorId}/"
EDGE_NAMESPACE = "/graph/{actorId}/relationships/"
PASSAGE_NAMESPACE = "/passages/{actorId}/"

ACTOR_ID = re.compile(r"(?!.*::|.*:$)[a-zA-Z0-9][a-zA-Z0-9_/:-]{0,254}")
SESSION_ID = re.compile(r"[a-zA-Z0-9][a-zA-Z0-9_-]{0,99}")


def for_actor(template: str, actor: str) -> str:
    """The id goes in unchanged, as AgentCore puts it. So `ann/x` lies under `ann`: match exactly, never by path."""
    return template.replace("{actorId}", actor)
