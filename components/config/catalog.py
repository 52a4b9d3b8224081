"""The strategies that config can name, with their kinds, default namespaces and prompts."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from agentcore_memory.schemas.namespaces import (
    EDGE_NAMESPACE,
    EDGES,
    MEMORY_NAMESPACE,
    PASSAGE_NAMESPACE,
    PASSAGES,
    PROCESSOR,
)
from processor.profile import Profile

PROMPTS = Path(__file__).parent.parent / "strategies" / "prompts"
_PROMPTS_IN_FORMAT_1 = Path("components/prompts")


class Kind(NamedTuple):
    built_in: str
    override: str
    steps: tuple[str, ...]


SUMMARY = Kind("summary_memory_strategy", "summary_override", ("consolidation",))
SEMANTIC = Kind("semantic_memory_strategy", "semantic_override", ("extraction", "consolidation"))
PREFERENCE = Kind("user_preference_memory_strategy", "user_preference_override", ("extraction", "consolidation"))
EPISODIC = Kind("episodic_memory_strategy", "episodic_override", ("extraction", "consolidation", "reflection"))


class Stock(NamedTuple):
    kind: Kind
    namespace: str
    description: str
    prompt_files: str = ""

    @property
    def has_prompts(self) -> bool:
        return bool(self.prompt_files)


STOCK = {
    "SessionSummary": Stock(SUMMARY, "/summaries/{actorId}/{sessionId}/", "What happened recently"),
    "SemanticFacts": Stock(SEMANTIC, "/facts/{actorId}/", "Settled facts about systems and projects", "facts"),
    "ValidatedPreferences": Stock(PREFERENCE, "/preferences/{actorId}/", "Lasting choices, with scope", "preferences"),
    "EngineeringEpisodes": Stock(
        EPISODIC, "/episodes/{actorId}/{sessionId}/", "Finished tasks and lessons", "episodes"
    ),
}
NAMESPACES = {name: stock.namespace for name, stock in STOCK.items()} | {
    PROCESSOR: MEMORY_NAMESPACE,
    EDGES: EDGE_NAMESPACE,
    PASSAGES: PASSAGE_NAMESPACE,
}


def prompt_words(profile: Profile) -> dict[str, str]:
    """What a prompt file can name as `{{purpose}}` and so on."""
    scopes = (
        f"{dimension} (such as {', '.join(list(values)[:3])})" if values else dimension
        for dimension, values in profile.scopes.items()
    )
    return {
        "purpose": profile.purpose,
        "worth_keeping": profile.worth_keeping,
        "speaker": profile.speaker,
        "scopes": " or ".join(scopes) or "situation",
    }


def read_prompt(path: Path, words: Mapping[str, str] | None = None) -> str:
    if path.parent == _PROMPTS_IN_FORMAT_1 and not path.exists():
        path = PROMPTS / path.name
    text = path.read_text(encoding="utf-8-sig").strip()
    return re.sub(r"\{\{(\w+)\}\}", lambda found: (words or {}).get(found[1], found[0]), text)
