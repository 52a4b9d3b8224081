"""What people say and operators do, chosen at random, with the model kept in step."""

import contextlib
import itertools
import random
import time
from collections import Counter
from collections.abc import Callable

from agentcore_memory.reading.actor_records import ActorRecords
from agentcore_memory.schemas import inbox
from memctl import Stack
from processor.admin import erasure
from processor.timeouts import LONGEST_CALL_SECONDS
from processor.truth.observations import topic_id
from sandbox import functions
from sandbox.functions import Call
from sandbox.local import Sandbox
from simulation import meddling, stores
from simulation.model import Model, Statement
from simulation.operator import Killed, Operator

ACTORS = ("ann", "ann/x")
LANGUAGES = ("Python", "C#", "C++", "TypeScript")
SERVICES = ("service-a", "service-b", "service-c")
CHOICES = {
    "coding.indentation": ("tabs", "2 spaces", "4 spaces"),
    "coding.quotes": ("single quotes", "double quotes"),
}

PAUSE_SECONDS = 120
"""Between acts whose order matters, since a fault rounds a payload's times down to the minute."""


class Script:
    def __init__(self, seed: int, sandbox: Sandbox, *, steering: bool = True) -> None:
        """Without `steering`, people only talk."""
        self._random, self._sandbox, self._steering = random.Random(seed), sandbox, steering
        self._operator, self._serial = Operator(sandbox), itertools.count(10)
        self._words: list[tuple[tuple[str, ...], str]] = []
        """What still may be stored, by actor and key."""
        self._erased: dict[str, bool] = {}
        """What may not, and whether that goes for the raw conversation too."""
        self.model, self.acts = Model(), Counter[str]()
        self.traces: set[str] = set()
        self.misreviewed = 0

    def play(self, sessions: int) -> None:
        sandbox, chance = self._sandbox, self._random.random
        for number in range(sessions):
            actor = self._random.choice(ACTORS)
            for _ in range(self._random.randint(2, 7)):
                sandbox.say(actor, f"s-{number}", self._numbered(actor, self._sentence(actor)))
                if chance() < 0.3:
                    sandbox.say(actor, f"s-{number}", self._numbered(actor, "Noted."), "ASSISTANT")
                if self._steering and chance() < 0.05:
                    self._forget(actor)
            for _ in range(self._random.randint(0, 3) if self._steering else 0):
                sandbox.skip(PAUSE_SECONDS)
                acts = [self._tell, self._review, self._forget, self._meddle, self._tell_and_erase]
                self._random.choices(acts, [6, 3, 1, 2, 1])[0](actor)
            sandbox.skip(PAUSE_SECONDS)
            if chance() < 0.4:
                sandbox.advance()
        sandbox.settle()
        for _ in range(4 if self._steering else 0):  # past every end, with ticks to spare for those that are killed
            sandbox.advance(3600)
            sandbox.settle()
        if self._erased:
            self._search(stores.learned(sandbox), stores.raw(sandbox) + stores.files(sandbox))
            self.acts["folders_searched"] += bool(sandbox.folder)

    def _numbered(self, actor: str, text: str) -> str:
        number = str(next(self._serial) + 1000)
        self.model.messages[actor, number] += 1
        self.acts["messages"] += 1
        return f"{text}\n\nThanks ({number})"

    def _sentence(self, actor: str) -> str:
        kinds = {"scoped": 10, "general": 1, "everywhere": 1, "link": 4, "unlink": 3, "new name": 2 * self._steering}
        [kind] = self._random.choices(list(kinds), list(kinds.values()))
        source, target = self._random.sample(SERVICES, 2)
        key = self._random.choice(list(CHOICES))
        value, statements = self._random.choice(CHOICES[key]), self.model.statements
        if kind in ("link", "unlink"):
            statements[actor, source, target].append(Statement("depends_on" if kind == "link" else None))
            words = f"{source} {'no longer ' * (kind == 'unlink')}depends on {target}"
            return self._noted(words, actor, source, target)
        if kind == "new name":
            name = f"lib{next(self._serial)}x-api"
            statements[actor, name, target].append(Statement("depends_on"))
            return f"{self._noted(name, actor, name, target)} depends on {target}."
        if kind == "scoped":
            languages = self._random.sample(LANGUAGES, self._random.randint(1, 2))
            for language in languages:
                statements[actor, key, language].append(Statement(value))
            return self._noted(f"From now on use {value} for {' and '.join(languages)}", actor, key)
        for language in LANGUAGES if kind == "everywhere" else ():
            statements[actor, key, language].append(Statement(None, from_wider=True))
        statements[actor, key, ""].append(Statement(value))
        return self._noted(f"From now on use {value}{' everywhere' * (kind == 'everywhere')}", actor, key)

    def _noted(self, words: str, *about: str) -> str:
        whole = words if words.startswith("lib") else f"{words}."
        self._words.append((about, whole))
        self._erased.pop(whole, None)
        return whole

    def _tell(self, actor: str, language: str = "", operator: bool | None = None) -> None:
        key, language, chance = (
            "coding.indentation",
            language or self._random.choice(LANGUAGES[:2]),
            self._random.random,
        )
        operator, now = chance() < 0.6 if operator is None else operator, time.time()
        statement = Statement(self._random.choice(CHOICES[key]), operator, pin=operator and chance() < 0.7)
        skew = self._random.choice([0, meddling.SKEW_MS, -meddling.SKEW_MS * operator])  # behind, an agent backdates
        at, scope = int(now * 1000) + skew, {"languages": [language]}
        self.acts["skewed_clocks"] += bool(skew)
        entry: inbox.Entry
        if chance() < 0.15:
            statement, entry = Statement(None, operator), inbox.Retract(key=key, scope=scope, at=at)
        else:
            if chance() < 0.3:
                statement.value, statement.until = f"{next(self._serial)} spaces", now + self._random.uniform(300, 9000)
            until = int(statement.until * 1000) if statement.until < float("inf") else None
            entry = inbox.Remember(
                text=statement.value or "", key=key, scope=scope, at=at, pin=statement.pin, until=until
            )
            self.acts.update(pins=statement.pin, ends=bool(until))
        self.model.statements[actor, key, language].append(statement)
        self._operator.send(inbox.Address("operator" if operator else "agent", actor), entry)
        self.acts["statements"] += 1

    def _meddle(self, actor: str) -> None:
        key = f"rule.{next(self._serial)}"
        kind, pin = meddling.around_a_pin(self._random, self._sandbox, self._operator, actor, key)
        self.model.statements[actor, key, ""].append(pin)
        self.acts[f"{kind}_pins"] += 1

    def _tell_and_erase(self, actor: str) -> None:
        word = f"told{next(self._serial)}x"
        self._erased[word] = True
        self.traces |= {word} if meddling.recalls_what_was_erased(self._sandbox, self._operator, actor, word) else set()
        self.acts["erased_notes"] += 1

    def _review(self, actor: str) -> None:
        """What the product lists must be what the model holds against a pin. Then one item is acted on."""
        for operator in (True, False):  # or a conflict would be too rare to test anything
            self._tell(actor, LANGUAGES[0], operator)
            self._sandbox.skip(PAUSE_SECONDS)
        self._sandbox.settle()
        self._sandbox.skip(PAUSE_SECONDS)
        key, admin, now = "coding.indentation", self._operator.admin, time.time()
        states = {language: self.model.replay((actor, key, language), now) for language in LANGUAGES}
        expected = {
            (one.value or "", lang) for lang, (_, _, against) in states.items() for one in against if not one.from_wider
        }
        items = [item for item in admin.review(actor) if item.key == key]
        listed = {(seen.value, seen.cell[0][1]) for item in items for seen in item.observations if seen.cell}
        self.misreviewed += len(expected ^ listed)
        if scoped := [item for item in items if all(seen.cell for seen in item.observations)]:
            item, approve = self._random.choice(scoped), self._random.random() < 0.5
            admin.decide(actor, [item], approve=approve)
            for seen in item.observations:
                made, value = self.model.statements[actor, key, seen.cell[0][1]], seen.value or None
                if approve:
                    made.append(Statement(value, operator=True, until=seen.until / 1000 or float("inf")))
                else:
                    made[:] = [one for one in made if one.operator or one.from_wider or one.value != value]
            self.acts["approvals" if approve else "rejections"] += 1
        elif pinned := [language for language, (_, is_pinned, _) in states.items() if is_pinned]:
            admin.unpin(actor, topic_id(key), {"languages": pinned[:1]})
            for statement in self.model.statements[actor, key, pinned[0]]:
                statement.pin = False
            self.acts["unpins"] += 1

    def _forget(self, actor: str) -> None:
        """Between two calls of a worker, or with workers between its own. Often it is killed, and run again."""
        sandbox, operator = self._sandbox, self._operator
        about = self._random.choice([(actor,)] * 3 + [about for about, _ in self._words if about[0] == actor])
        owned, countdown = ActorRecords[Stack](operator, actor), itertools.count(self._random.randrange(25), -1)

        def attempt() -> None:
            if len(about) == 1:
                erasure.erase_actor(owned, erasure.LAG_SECONDS, lambda _: None)
            else:
                erasure.erase_key(owned, topic_id(" depends_on ".join(about[1:])), None)

        def in_a_worker(_: Call) -> None:
            if not next(countdown):
                operator.inside_a_worker = True
                self.acts["erasures_in_a_job"] += 1
                deadline = time.time() + LONGEST_CALL_SECONDS
                operator.lag_waited = 0
                self._insist(attempt)
                if time.time() - operator.lag_waited > deadline:  # it waited out the lease, so the worker is dead
                    raise functions.Killed

        sandbox.skip(PAUSE_SECONDS)
        sandbox.watchers.append(in_a_worker)
        sandbox.advance()
        sandbox.watchers.remove(in_a_worker)
        if not operator.inside_a_worker:
            self._insist(attempt)
        operator.inside_a_worker = False
        self.model.forget(*about)
        gone = {words for said, words in self._words if said[: len(about)] == about}
        self._words = [(said, words) for said, words in self._words if said[: len(about)] != about]
        # Only a name is said just once. A sentence may also be in the raw conversation of a key that was forgotten.
        self._erased |= {w: len(about) == 1 and w.startswith("lib") for w in gone - {words for _, words in self._words}}
        self._search(stores.ledger(sandbox))
        self.acts["erased_actors" if len(about) == 1 else "erased_keys"] += 1
        sandbox.skip(PAUSE_SECONDS)

    def _insist(self, attempt: Callable[[], None]) -> None:
        operator, dead = self._operator, False

        def before_write() -> None:
            nonlocal dead
            if dead := dead or self._random.random() < 0.04:
                raise Killed
            if not operator.inside_a_worker and self._random.random() < 0.2:
                self._sandbox.advance(1)

        operator.before_write = before_write
        with contextlib.suppress(Killed):
            attempt()
        operator.before_write = lambda: None
        if dead:
            self.acts["killed_erasures"] += 1
            attempt()

    def _search(self, learned: str, raw: str = "") -> None:
        self.traces |= {
            words for words, everywhere in self._erased.items() if words in learned or (everywhere and words in raw)
        }
