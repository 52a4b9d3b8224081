"""One actor's topics, changed in memory while their lease is held."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from agentcore_memory.schemas import scopes
from processor.errors import LimitExceeded
from processor.ledger.table import MAX_BODY_BYTES, pack
from processor.ledger.topics import Published, Topic, Topics
from processor.publishing.plan import Plan, plan
from processor.publishing.records import Policy
from processor.truth import passages
from processor.truth.forgetting import Span, is_residue, unquoted
from processor.truth.observations import PASSAGE, Observation, by_topic
from processor.truth.relearning import Rereading, Settled

OPERATORS_BYTES = 20_000
"""Of a key's item, so that an operator can still correct one that is full."""


@dataclass
class WorkingCopy:
    actor: str
    erased_at: int
    policy: Policy
    ledger: Topics | None
    """None for a rehearsal that starts with nothing."""
    now: int
    topics: dict[str, Topic] = field(default_factory=dict)
    errors: dict[str, Exception] = field(default_factory=dict)
    """Topics that could not be published, by id."""
    _stored: dict[str, Topic] = field(default_factory=dict)
    _whole: bool = False

    def read(self, ids: Collection[str]) -> None:
        unread = [id_ for id_ in ids if id_ not in self.topics]
        self._take(self.ledger.read(self.actor, unread) if self.ledger else dict.fromkeys(unread, Topic()))

    def read_all(self) -> None:
        if self.ledger and not self._whole:
            stored, self._whole = self.ledger.read_all(self.actor), True
            self._take({id_: topic for id_, topic in stored.items() if id_ not in self.topics})

    def read_all_passages(self) -> list[str]:
        """Returns their ids."""
        stored = self.ledger.read_passages(self.actor) if self.ledger else {}
        self._take({id_: topic for id_, topic in stored.items() if id_ not in self.topics})
        return [id_ for id_ in self.topics if id_.startswith(PASSAGE) and id_ != PASSAGE]

    def read_passages_near(self, lines: Sequence[Observation]) -> list[str]:
        """Returns the ids of those that may hold these lines, which are of one session."""
        session, (start, end) = lines[0].session, passages.bounds(lines)
        stored = self.ledger.passages_from(self.actor, session, start) if self.ledger else iter(())
        for id_, topic in stored:
            if topic.observations and passages.bounds(topic.observations)[0] > end + passages.WIDEST_SLACK_MS:
                break
            self._take({} if id_ in self.topics else {id_: topic})
        low, session_place = passages.place_of(session, start), passages.place_of(session)
        return [id_ for id_ in self.topics if id_ >= low and id_.startswith(session_place)]

    def put(self, id_: str, observations: Collection[Observation]) -> None:
        self.topics[id_] = self._with(self.topics[id_], observations)

    @property
    def keys(self) -> dict[str, Topic]:
        """Its topics, without the passages."""
        return {id_: topic for id_, topic in self.topics.items() if not id_.startswith(PASSAGE)}

    def recent(self, limit: int) -> list[Topic]:
        """The most recently touched topics first, without what is forgotten. Those that it lacks are only looked at."""
        stored = self.ledger.read_recent(self.actor, limit) if self.ledger and not self._whole else {}
        topics = {id_: self._with(topic, topic.observations) for id_, topic in stored.items()} | self.keys
        said = (topic for topic in topics.values() if topic.observations)
        return sorted(said, key=lambda topic: -topic.observations[-1].at)[:limit]

    def plan(self, id_: str) -> Plan:
        return plan(self.policy.records(self.actor, self.topics[id_], self.now), self.topics[id_].records)

    def forgotten(self, observations: Sequence[Observation]) -> set[Observation]:
        self.read({seen.topic for seen in observations})
        return {seen for seen in observations if self._is_forgotten(seen, self.topics[seen.topic])}

    def unforgotten(self, observations: Sequence[Observation]) -> list[Observation]:
        """What may still be stored of a job's observations."""
        if not (gone := self.forgotten(observations)):
            return list(observations)
        grouped = by_topic(unquoted((seen for seen in observations if seen not in gone), gone))
        return [
            s for id_, new in grouped.items() for s in new if not is_residue(s, [*new, *self.topics[id_].observations])
        ]

    def merge(self, observations: Sequence[Observation], rereading: Rereading | None = None) -> None:
        """All of them or, past a limit, none."""
        left: dict[str, Topic] = {}
        if rereading:
            self.read_all()
            erased = (span for topic in self.keys.values() for span in topic.erased_spans)
            settled = Settled.of((topic.observations for topic in self.keys.values()), erased)
            observations = [seen for seen in observations if seen not in settled]
            for id_, topic in self.keys.items():
                kept = [seen for seen in topic.observations if not rereading.replaces(seen) or seen in settled]
                left |= {id_: self._with(topic, kept)} if len(kept) < len(topic.observations) else {}
        merged = dict(left)
        for id_, new in by_topic(self.unforgotten(observations)).items():
            topic = left.get(id_, self.topics[id_])
            merged[id_] = topic = self._with(topic, [*topic.observations, *new])
            self.policy.records(self.actor, topic, self.now)  # refuses a record that AgentCore would
            limit = MAX_BODY_BYTES - OPERATORS_BYTES * (not any(seen.decides for seen in new))
            if len(pack(topic)) > limit:
                raise LimitExceeded(f"one key's observations would pass {limit:,} bytes")
        self.topics |= merged

    def unquote(self, gone: Collection[Observation], but: str) -> None:
        self.read_all()
        for id_ in self.keys.keys() - {but}:
            self.put(id_, unquoted(self.topics[id_].observations, gone))

    def forget(self, id_: str, cells: Collection[scopes.Cell] | None, gone: Collection[Observation], at: int) -> None:
        """Drops what was said of a key, or of some of its scopes, and leaves a wordless mark against any late job."""
        topic = self.topics[id_]
        kept = set(topic.observations).difference(gone)
        if any(seen.everywhere for seen in gone):  # or the answers that it ended would stand again
            kept &= {
                s for answer in self.policy.terms.resolve(topic.observations, self.now).answers for s in answer.evidence
            }
        spans = {*topic.forgotten_spans, *(Span.of(seen) for seen in gone)}
        marks = dict(topic.forgotten_scopes) | dict.fromkeys(map(scopes.identity, cells or ()), at)
        topic = replace(
            topic,
            forgotten_at=topic.forgotten_at if cells else at,
            forgotten_scopes=tuple(sorted(marks.items())) if cells else (),
            forgotten_spans=tuple(sorted(spans)),
        )
        self.topics[id_] = self._with(topic, unquoted(kept, gone))

    def note(self, id_: str, record_id: str, published: Published | None) -> None:
        """What is known of a record; None when it no longer exists."""
        known = {other: state for other, state in self.topics[id_].records.items() if other != record_id}
        self.topics[id_] = replace(self.topics[id_], records=known | ({record_id: published} if published else {}))

    def unsaved(self) -> list[str]:
        """A topic that has fallen due stays so until its records have followed."""
        for id_, topic in self.topics.items():
            if not (0 < topic.due <= self.now and any(self.plan(id_))):
                self.topics[id_] = replace(topic, due=self.policy.terms.next_change(topic.observations, self.now))
        return [id_ for id_, topic in self.topics.items() if topic != self._stored[id_]]

    def save(self, id_: str) -> None:
        if self.ledger:
            self.topics[id_] = self._stored[id_] = self.ledger.write(self.actor, id_, self.topics[id_])

    def _take(self, topics: dict[str, Topic]) -> None:
        self._stored |= topics
        self.topics |= {id_: self._with(topic, topic.observations) for id_, topic in topics.items()}

    def _is_forgotten(self, seen: Observation, topic: Topic) -> bool:
        return 0 < max(self.erased_at, topic.cutoff(seen.cell)) >= seen.earliest

    def _with(self, topic: Topic, observations: Collection[Observation]) -> Topic:
        alive = [seen for seen in observations if not self._is_forgotten(seen, topic)]
        kept = self.policy.terms.kept([seen for seen in alive if not is_residue(seen, alive)], self.now)
        marks = tuple((cell, at) for cell, at in topic.forgotten_scopes if at > self.erased_at)
        forgotten_at = topic.forgotten_at if topic.forgotten_at > self.erased_at else 0
        spans = topic.forgotten_spans if marks or forgotten_at else ()
        return replace(
            topic, observations=kept, forgotten_at=forgotten_at, forgotten_scopes=marks, forgotten_spans=spans
        )
