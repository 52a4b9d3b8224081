"""From what was read to the inbox's entries."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from agentcore_memory.schemas import events, inbox
from memctl.operations.bulk import Job
from memctl.operations.readers import Message, Spool
from processor.language.tongues import is_foreign


@dataclass
class Tally:
    """One actor's part of an import."""

    actor: str
    sessions: int = 0
    messages: int = 0
    memories: int = 0
    before_erasure: int = 0
    not_english: int = 0
    jobs: int = 0
    characters: int = 0
    first: int = 0
    last: int = 0


@dataclass(frozen=True)
class Import:
    spool: Spool
    window_size: int
    erased_at: Callable[[str], int]
    replies: bool = False
    """Whether a window in which only the assistant speaks is sent too, for its passages."""
    heard: Callable[[str, str], Callable[[Message], bool]] | None = None
    """For an actor's session, which of its messages a hook has stored already."""
    skipped: set[tuple[str, float | None]] = field(default_factory=set)

    def work(self, relearn: str = "") -> Iterator[tuple[str, Iterator[Job]]]:
        return ((actor, self._jobs(Tally(actor), relearn)) for actor in self.spool.actors())

    def tallies(self) -> Iterator[Tally]:
        for tally in map(Tally, self.spool.actors()):
            for job in self._jobs(tally):
                tally.jobs += 1
                tally.characters += characters(job)
            yield tally

    def _jobs(self, tally: Tally, relearn: str = "") -> Iterator[Job]:
        erased_at = self.erased_at(tally.actor)
        for session in self.spool.sessions(tally.actor):
            messages = self._counted(self._unheard(tally.actor, session), erased_at, tally)
            if session:
                tally.sessions += 1
                said, cut = map(_said, messages), events.Cut(self.window_size)
                yield from events.windows(session, said, cut, relearn=relearn, replies=self.replies)
            else:
                yield from map(statement, messages)

    def _unheard(self, actor: str, session: str) -> Iterator[Message]:
        was_heard = None
        for message in self.spool.session(actor, session):
            if message.project and self.heard:
                was_heard = was_heard or self.heard(actor, session)
            if was_heard and was_heard(message):
                self.skipped.add((actor, message.time))
            else:
                yield message

    @staticmethod
    def _counted(messages: Iterator[Message], erased_at: int, tally: Tally) -> Iterator[Message]:
        """What the processor would not read stays on this machine."""
        for message in (message for message in messages if message.role in ("USER", "ASSISTANT")):
            tally.memories += message.told
            tally.messages += not message.told
            tally.not_english += message.role == "USER" and not message.told and is_foreign(message.text[:1000])
            at = _at(message.time)
            tally.first, tally.last = min(tally.first or at, at), max(tally.last, at)
            if at > erased_at:
                yield message
            else:
                tally.before_erasure += 1


def statement(message: Message) -> inbox.Remember:
    at = _at(message.time)
    until = max(_at(message.until), at + 1) if message.until else None
    return inbox.Remember(at=at, text=message.text, until=until, imported=True)


def characters(job: Job) -> int:
    said = [job] if isinstance(job, inbox.Remember) else [*job.history, *job.messages]
    return sum(len(message.text) for message in said)


def _said(message: Message) -> inbox.Message:
    return inbox.Message(
        "USER" if message.role == "USER" else "ASSISTANT", message.text, _at(message.time), message.project
    )


def _at(seconds: float | None) -> int:
    return round((seconds or 0) * 1000)
