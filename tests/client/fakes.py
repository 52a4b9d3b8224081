"""A stack whose records are in a list, for tests that need no sandbox."""

import json
import re
from datetime import UTC, datetime

from botocore.exceptions import ClientError

from agentcore_memory import Stack
from agentcore_memory.schemas import inbox
from agentcore_memory.store import Stored

NOW = datetime(2027, 3, 1, 12, tzinfo=UTC).timestamp()
NAMESPACES = {
    "SessionSummary": "/summaries/{actorId}/{sessionId}/",
    "SemanticFacts": "/facts/{actorId}/",
    "ValidatedPreferences": "/preferences/{actorId}/",
    "EngineeringEpisodes": "/episodes/{actorId}/{sessionId}/",
    "Reflections": "/episodes/{actorId}/",
    "CustomMemoryProcessor": "/custom/{actorId}/",
    "Relationships": "/graph/{actorId}/relationships/",
}


class FakeStack(Stack):
    """It is its own record reader. Nothing processes its inbox: a test does, with `pending.clear()` and `answer`."""

    def __init__(self, namespaces=None, **outputs):
        namespaces = NAMESPACES | (namespaces or {})
        names = ("region", "memoryId", "bucketName", "queueUrl", "deadLetterQueueUrl", "tableName", "functionName")
        ids = {name: f"{name}-id" for name in namespaces if name not in ("Reflections", "Relationships")}
        known = {"namespaces": namespaces, "strategyIds": ids, "messageTrigger": 10, "minConfidence": 0.7, "format": 2}
        super().__init__(dict.fromkeys(names, "x") | known | outputs)
        self.records, self.hasty, self.time = self, self, NOW
        self.stored, self.calls, self.sent, self.pending, self.failing, self.meanings = [], [], [], set(), {}, {}
        self.made, self.denies_paths = 0, False

    def put(self, namespace, content, **summary):
        self.made += 1
        text = content if isinstance(content, str) else json.dumps(content)
        created = {"createdAt": datetime.fromtimestamp(self.time, UTC)}
        self.stored.append(Stored(f"mem-{self.made:036}", namespace, text, created | summary))
        return self.stored[-1]

    def answer(self, key, value, scope=None, actor="ann", **fields):
        content = {"key": key, "value": value, "category": "preference", "applies_when": scope or {}, "format": 2}
        rest = {"confidence": 0.9, "source_sessions": ["s-0"], "origin": "said", "as_of": "2027-02-01"}
        return self.put(f"/custom/{actor}/", content | rest | fields)

    def now(self):
        return self.time

    def send(self, to, entry):
        key, _ = inbox.encode(to, entry)
        self.sent.append(entry)
        self.pending.add(key)
        return key

    def is_pending(self, key):
        return key in self.pending

    def get(self, id_):
        return next((record for record in self.stored if record.id == id_), None)

    def talk(self, day, *texts, session="s-0"):
        """One passage, in which the user and the assistant take turns."""
        lines = [
            {"text": text, "speaker": ("user", "assistant")[n % 2], "at": f"{day}T09:{n:02}:00Z"}
            for n, text in enumerate(texts)
        ]
        return self.put("/passages/ann/", {"kind": "passage", "lines": lines, "session": session, "format": 2})

    def listed(self, namespace, *, and_below=False, only=()):
        return self._read("list", namespace, and_below)

    def search(self, namespace, query, limit, *, and_below=False, only=()):
        """By shared words, after a query that is in `meanings` is put into other words."""
        words = set(re.findall(r"\w+", self.meanings.get(query, query)))
        found = self._read("search", namespace, and_below)
        scores = ({"score": 0.25 + len(words & set(re.findall(r"\w+", record.text)))} for record in found)
        scored = (record._replace(summary=record.summary | score) for record, score in zip(found, scores, strict=True))
        return sorted(scored, key=lambda record: -record.summary["score"])[:limit]

    def _read(self, kind, namespace, and_below):
        self.calls.append((kind, namespace))
        if code := "AccessDeniedException" if and_below and self.denies_paths else self.failing.get(namespace):
            raise ClientError({"Error": {"Code": code}}, kind)
        return [
            r for r in self.stored if (r.namespace.startswith(namespace) if and_below else r.namespace == namespace)
        ]
