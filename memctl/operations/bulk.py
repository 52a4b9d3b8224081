"""Many entries through the inbox: cut into jobs, and sent no faster than the processor finishes them."""

import itertools
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from agentcore_memory.errors import Failure
from agentcore_memory.reading.wording import count
from agentcore_memory.schemas import inbox
from memctl.operations.inbox import wait_for
from processor.admin.stack import Stack

WAVE = 30
"""Three stock batches. Each makes up to three record calls, of the 20 a second that an account may."""
WAVE_SECONDS = 1
ONE_ACTORS_SHARE = 10
"""One batch. More would only wait for the actor's lease, and use up receives."""
MOST_FAILURES = 30

Job = inbox.Conversation | inbox.Remember


def waves(work: Iterable[tuple[str, Iterator[Job]]]) -> Iterator[dict[str, list[Job]]]:
    """Each actor's jobs keep their order, and only a wave's worth of actors is begun at a time."""
    waiting, begun = iter(work), deque[tuple[str, Iterator[Job]]]()
    while True:
        wave: dict[str, list[Job]] = {}
        room, unfinished = WAVE, []
        while room and (turn := begun.popleft() if begun else next(waiting, None)):
            share = min(room, ONE_ACTORS_SHARE)
            if jobs := list(itertools.islice(turn[1], share)):
                wave[turn[0]] = jobs
                room -= len(jobs)
            if len(jobs) == share:
                unfinished.append(turn)
        if not wave:
            return
        begun.extend(unfinished)
        yield wave


@dataclass
class Sender:
    """A job that fails does not hold up the rest, unless so many do that the fault must be the stack's."""

    stack: Stack
    on_done: Callable[[int], object] = lambda _: None
    sent: int = 0
    done_before: int = 0
    _failed: int = 0
    _causes: dict[str, None] = field(default_factory=dict)

    def send(self, work: Iterable[tuple[str, Iterator[Job]]], *, wait: bool = True) -> None:
        """Without `wait`, only the last wave is left in flight."""
        keys: list[str] = []
        began = 0.0
        for wave in waves(work):
            if keys:
                self._finish(keys)
                if not self.stack.outputs.endpoint:
                    time.sleep(max(began + WAVE_SECONDS - time.monotonic(), 0))
            began = time.monotonic()
            keys = [key for actor, jobs in wave.items() for key in self._send(actor, jobs)]
        if wait and keys:
            self._finish(keys)
        if self._failed:
            raise self._failure("The others are done.")

    def _send(self, actor: str, jobs: list[Job]) -> list[str]:
        to = inbox.Address("operator", actor)
        by_key = {inbox.encode(to, self.stack.as_understood(job))[0]: job for job in jobs}
        finished = self.stack.admin.finished(actor, list(by_key))
        keys = [self.stack.send(to, job) for key, job in by_key.items() if key not in finished]
        self.sent += len(keys)
        self.done_before += len(jobs) - len(keys)
        self.on_done(len(jobs) - len(keys))
        return keys

    def _finish(self, keys: list[str]) -> None:
        try:
            wait_for(self.stack, keys)
        except Failure as error:
            self._causes[str(error)] = None
            self._failed += (left := sum(map(self.stack.is_pending, keys)))
            if self._failed >= MOST_FAILURES or left == len(keys) >= ONE_ACTORS_SHARE:
                raise self._failure("Nothing more was sent.") from None
        self.on_done(len(keys))

    def _failure(self, rest: str) -> Failure:
        summary = f"{count(self._failed, 'job')} did not finish. {rest}"
        advice = "See `memctl status`. Once that is mended, run this again: it skips what is done."
        return Failure("\n".join([*itertools.islice(self._causes, 3), summary, advice]))
