"""Codex's session files. Its events hold what was typed; the items that it sent its model also hold its own text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from memctl.operations.projects import project_at, project_of
from memctl.operations.readers.messages import Fields, LeftOut, Message, session_id, time_of, whole

_LINES = ("session_meta", "turn_context", "event_msg", "response_item", "compacted")
_SPEAKERS = {"user_message": "USER", "UserMessage": "USER", "agent_message": "ASSISTANT", "AgentMessage": "ASSISTANT"}
_FILE_NAME = re.compile(r"(?:^|[/\\])rollout-[^/\\]*\.jsonl$")
_AFTER_THE_EDITORS_CONTEXT = "## My request for Codex:"


def recognises(fields: Fields) -> bool:
    return fields.get("type") in _LINES and isinstance(fields.get("payload"), dict)


def is_a_session(file: str) -> bool:
    return bool(_FILE_NAME.search(file))


@dataclass
class Rollout:
    """One file, whose first line says which session it is and where."""

    session: str = ""
    project: str = ""
    is_a_subagents: bool = False

    def read(self, fields: Fields) -> Iterator[Message | LeftOut]:
        kind, payload = fields.get("type"), fields.inner("payload")
        if kind == "session_meta" and not self.session:  # a fork also has its parent's
            self.session = session_id(payload.word("id")) if "id" in payload else ""
            folder = payload.word("cwd")
            self.project = project_at(payload.inner("git").word("repositoryurl")) or (folder and project_of(folder))
            self.is_a_subagents = "subagent" in payload.inner("source")
        said = payload.inner("item") if payload.get("type") == "item_completed" else payload
        if kind != "event_msg" or not (role := _SPEAKERS.get(str(said.get("type")))):
            return
        if self.is_a_subagents:
            yield LeftOut("messages of Codex's subagents")
        elif said.get("kind", "plain") == "plain":
            parts = content if isinstance(content := said.get("content"), list) else [{"text": said.get("message")}]
            text = "\n".join(
                part["text"] for part in parts if isinstance(part, dict) and isinstance(part.get("text"), str)
            )
            yield Message("", self.session, role, typed(whole(text)), time_of(fields), project=self.project)


def typed(text: str) -> str:
    return text.rpartition(_AFTER_THE_EDITORS_CONTEXT)[2].strip()
