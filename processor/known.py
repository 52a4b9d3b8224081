"""What an extractor is shown of an actor's memory."""

import functools
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import msgspec

from processor.intake.conversation import Conversation
from processor.ledger.topics import Topic
from processor.publishing import records
from processor.truth.observations import Observation, by_topic, topic_id
from processor.truth.retention import Terms

RECENT_TOPICS = 100


@dataclass(frozen=True)
class Known:
    recent: Callable[[int], Iterable[Topic]]
    """The most recently touched topics first."""
    read: Callable[[Collection[str]], Mapping[str, Topic]]
    terms: Terms
    now: int
    pending: Sequence[Observation] = ()
    """What earlier jobs of the batch have found, which is in no topic yet."""

    def shown_in(self, conversation: Conversation) -> Conversation:
        return replace(conversation, known=functools.cache(self.latest), stored=self.under)

    def latest(self) -> list[dict[str, Any]]:
        return self._contents(reversed(self.pending), self.recent(RECENT_TOPICS))

    def under(self, keys: Collection[str]) -> list[dict[str, Any]]:
        ids = set(map(topic_id, keys))
        return self._contents((seen for seen in self.pending if seen.topic in ids), self.read(ids).values())

    def _contents(self, pending: Iterable[Observation], topics: Iterable[Topic]) -> list[dict[str, Any]]:
        """A waiting value counts as known, so that its second mention lands on the key of the first."""
        found, terms = [], self.terms
        for said in by_topic(chain(pending, *(topic.observations for topic in topics))).values():
            released = (msgspec.structs.replace(seen, held=False) for seen in said)
            found += (
                terms.resolve(said, self.now).answers or terms._replace(threshold=0).resolve(released, self.now).answers
            )
        return [records.content(answer) | {"quote": answer.latest.quote} for answer in found]
