"""A dry run: one actor's memory, learned and merged as the processor would, in this process and without a write."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Any, Self

from agentcore_memory.schemas import inbox
from agentcore_memory.schemas.namespaces import EDGE_NAMESPACE, MEMORY_NAMESPACE
from processor.intake.conversation import Conversation
from processor.intake.inbox import Posted, window_of
from processor.known import Known
from processor.learning import Learner
from processor.ledger.topics import Topic
from processor.publishing import records
from processor.publishing.working_copy import WorkingCopy
from processor.truth.relearning import Rereading
from processor.truth.retention import Terms


@dataclass(frozen=True)
class Rehearsal:
    learner: Learner
    copy: WorkingCopy
    metrics: Counter[str] = field(default_factory=Counter)
    unerased: Callable[[Conversation], Conversation] = lambda heard: heard

    @classmethod
    def afresh(cls, learner: Learner, threshold: float, metrics: Counter[str]) -> Self:
        """Of someone of whom nothing is known. Its time is the last message's."""
        policy = records.Policy(Terms(threshold), MEMORY_NAMESPACE, EDGE_NAMESPACE)
        return cls(learner, WorkingCopy("rehearsal", 0, policy, None, 0), metrics)

    def hear(self, entry: inbox.Conversation) -> None:
        window = window_of(entry, self.copy.actor, "", self.copy.now if self.copy.ledger else 0)
        self.copy.now = max(self.copy.now, window.end)
        heard = self.learner.hear(window, self.metrics)
        found = self.learner.observe(self._known().shown_in(self.unerased(heard)))
        self.copy.merge(found, Rereading.of(window, heard) if entry.relearn else None)

    def tell(self, entry: inbox.Remember | inbox.Retract) -> None:
        self.copy.now = max(self.copy.now, entry.at)
        context = self._known().shown_in(Conversation(actor=self.copy.actor, session="", turns=()))
        posted = Posted("", "agent", self.copy.actor, entry)
        self.copy.merge(self.learner.be_told(posted, entry.at, replace(context, metrics=self.metrics)))

    def contents(self) -> list[dict[str, Any]]:
        """Of the records that would be published."""
        self.copy.read_all()
        truths = (self.copy.policy.terms.resolve(t.observations, self.copy.now) for t in self.copy.topics.values())
        return [records.content(answer) for truth in truths for answer in truth.answers]

    def _known(self) -> Known:
        self.copy.read_all()
        topics = self.copy.topics

        def read(ids: Collection[str]) -> dict[str, Topic]:
            return {id_: topics[id_] for id_ in ids if id_ in topics}

        return Known(self.copy.recent, read, self.copy.policy.terms, self.copy.now)
