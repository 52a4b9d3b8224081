"""Whose memory a grant reaches."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from agentcore_memory.schemas.namespaces import ACTOR_ID
from agentcore_memory.schemas.people import actor_for, tenant_prefix
from components.iam.permissions import Access, Condition, both


def group_problems(groups: Mapping[str, str], flat_actor_ids: bool) -> list[str]:
    problems = []
    for group, access in groups.items():
        if not ACTOR_ID.fullmatch(group):
            problems.append(f"groups has {group!r}; a group's id has up to 255 letters, digits and _-/:")
        elif flat_actor_ids and "/" in group:
            problems.append(f"groups has {group!r}; with flatActorIds, a group's id holds no slash either")
        elif access not in ("read", "write"):
            problems.append(f"groups.{group} is {access!r}; choose from read, write")
    return problems


def grant_problems(
    access: Sequence[Access],
    actor: str | None,
    tag: str | None,
    groups: Mapping[str, str],
    flat_actor_ids: bool,
    tenant: str | None = None,
) -> list[str]:
    if not access:
        return ["a grant needs at least one Access, such as READ_RECORDS"]
    if (actor, tag, tenant) != (None, None, None) and {Access.ERASE, Access.OPERATE} & set(access):
        return ["ERASE and OPERATE reach every actor, so they cannot be bound to one; grant them apart"]
    try:
        Reach(actor=actor, tag=tag, tenant=tenant)
    except ValueError as error:
        return [str(error)]
    return group_problems(groups, flat_actor_ids)


@dataclass(frozen=True, kw_only=True)
class Reach:
    """Every actor, a tenant's, one, or the one in the caller's tag; and `read` or `write` for each group."""

    actor: str | None = None
    tag: str | None = None
    tenant: str | None = None
    groups: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.tenant is not None and not (self.tenant and self.actor is None and self.tag is None):
            raise ValueError("a grant's tenant takes a name, and no actor or actor_tag beside it")
        if self.actor is not None and self.tag is not None:
            raise ValueError("a grant is bound by actor or by actor_tag; give only one")
        if self.actor is not None and (not ACTOR_ID.fullmatch(self.actor) or "/" in self.actor):
            raise ValueError(
                f"a grant cannot be bound to {self.actor!r}; it takes an id of letters, digits and _-: "
                "and no slash, since IAM cannot tell ann/x's records from ann's"
            )
        if self.tag is not None and not re.fullmatch(r"[\w.:/=+@-]{1,128}", self.tag):
            raise ValueError(f"actor_tag is {self.tag!r}; give the key of a tag, such as actorId")

    @property
    def id(self) -> str | None:
        """The actor, as a policy names it."""
        if self.tenant:
            return f"{tenant_prefix(self.tenant)}*"
        return f"${{aws:PrincipalTag/{self.tag}}}" if self.tag else self.actor

    def own(self, group: str) -> str:
        """A group's id: a tenant has its own of each name."""
        return actor_for(group, self.tenant) if self.tenant else group

    @property
    def writable(self) -> list[str]:
        return [self.own(group) for group, access in self.groups.items() if access == "write"]

    def only(self, condition: Condition) -> Condition:
        """`condition` if the grant is bound. A tag counts only if it holds an id that could be given as `actor`."""
        if not self.tag:
            return condition if self.id else {}
        key = f"aws:PrincipalTag/{self.tag}"
        return both(condition, {"StringLike": {key: "?*"}, "StringNotLike": {key: "*/*"}})
