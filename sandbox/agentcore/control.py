"""The control plane, as far as clients read it: the Memory and its strategies."""

from sandbox.protocol import Json

_TYPES = {
    "semanticMemoryStrategy": "SEMANTIC",
    "summaryMemoryStrategy": "SUMMARIZATION",
    "userPreferenceMemoryStrategy": "USER_PREFERENCE",
    "episodicMemoryStrategy": "EPISODIC",
    "customMemoryStrategy": "CUSTOM",
}
_CUSTOM_TYPES = {
    "semanticOverride": "SEMANTIC_OVERRIDE",
    "summaryOverride": "SUMMARY_OVERRIDE",
    "userPreferenceOverride": "USER_PREFERENCE_OVERRIDE",
    "episodicOverride": "EPISODIC_OVERRIDE",
    "selfManagedConfiguration": "SELF_MANAGED",
}
_AS_REGISTERED = (
    *("name", "description", "eventExpiryDuration", "indexedKeys"),
    *("encryptionKeyArn", "memoryExecutionRoleArn"),
)


class Control:
    def __init__(self, memory: Json, created: float) -> None:
        made = {"status": "ACTIVE", "createdAt": created, "updatedAt": created}
        self._summary = made | {"id": memory["memoryId"], "arn": memory["memoryArn"]}
        self.memory: Json = self._summary | {name: memory[name] for name in _AS_REGISTERED if name in memory}
        """What GetMemory answers. A test may change it."""
        self.memory["strategies"] = [
            made | _strategy(kind, strategy)
            for entry in memory["memoryStrategies"]
            for kind, strategy in entry.items()
            if "name" in strategy
        ]

    def get_memory(self, _: Json) -> Json:
        return {"memory": self.memory}

    def list_memories(self, _: Json) -> Json:
        return {"memories": [self._summary]}


def _strategy(kind: str, registered: Json) -> Json:
    templates = registered.get("namespaceTemplates", registered.get("namespaces", []))
    described: Json = {name: registered[name] for name in ("strategyId", "name", "description") if name in registered}
    for custom, settings in registered.get("configuration", {}).items():
        described["configuration"] = {"type": _CUSTOM_TYPES[custom]} | _configuration(custom, settings)
    return described | {"type": _TYPES[kind], "namespaces": templates, "namespaceTemplates": templates}


def _configuration(custom: str, settings: Json) -> Json:
    """It is read back in another shape than it is written in."""
    if custom == "selfManagedConfiguration":
        return {custom: settings}
    kind = custom.removesuffix("Override")
    return {
        step: {f"custom{step.title()}Configuration": {f"{kind}{step.title()}Override": override}}
        for step, override in settings.items()
    }
