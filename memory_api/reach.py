"""Whose memory a request reaches. Every route and tool gets its actor here, and nowhere else."""

from collections.abc import Callable
from dataclasses import dataclass

from agentcore_memory import Client, Session
from agentcore_memory.client import short_max_age
from agentcore_memory.reading.actor_records import ActorRecords
from agentcore_memory.reading.applicability import Context
from agentcore_memory.schemas.people import actor_for, as_typed, subject_of
from memory_api.problems import Problem
from memory_api.tokens import Caller, Trust
from processor.admin.stack import Stack


@dataclass(frozen=True)
class Service:
    stack: Stack
    client: Client
    trust: Trust
    url: str
    wake_eraser: Callable[[], object]


@dataclass(frozen=True)
class Reach:
    service: Service
    caller: Caller
    actor: str
    is_a_group: bool

    @classmethod
    def of(cls, service: Service, caller: Caller, named: str | None) -> "Reach":
        subject = named or caller.subject
        if subject != caller.subject and caller.role == "person":
            raise Problem(403, "this token reaches only its own memory; leave out `actor`")
        if (is_a_group := subject in service.stack.outputs.groups) and not (named and caller.is_staff):
            raise Problem(403, "that is the name of a group, which only staff may open")
        actor = as_typed(subject) if caller.role == "operator" else actor_for(subject, caller.tenant)
        return cls(service, caller, ActorRecords(service.stack, actor).actor, is_a_group)

    @property
    def stack(self) -> Stack:
        return self.service.stack

    def for_staff(self, what: str) -> None:
        if not self.caller.is_staff:
            raise Problem(403, f"only staff may {what}")

    def chat(
        self, session: str | None = None, context: Context | None = None, groups: list[str] | None = None
    ) -> Session:
        """Only a listed group is read, since a name from a token could otherwise be a person's."""
        listed, own = self.stack.outputs.groups, self.caller.groups
        if refused := [
            g for g in groups or () if g not in (own if self.caller.role == "person" else listed) or g not in listed
        ]:
            raise Problem(403, f"{len(refused)} of these groups are not this token's, or not in the stack's config")
        if groups is None:
            is_own = self.actor == actor_for(self.caller.subject, self.caller.tenant)
            groups = [group for group in own if group in listed and is_own]
        ids = [actor_for(group, self.caller.tenant) if self.caller.tenant else group for group in groups]
        max_age = short_max_age(self.stack)
        return self.service.client.session(self.actor, session, groups=ids, context=context, max_age=max_age)

    def people(self) -> list[str]:
        """As `actor` takes them."""
        actors = sorted(self.stack.admin.actors())
        if self.caller.role == "operator":
            return actors
        return sorted(filter(None, (subject_of(actor, self.caller.tenant) for actor in actors)))
