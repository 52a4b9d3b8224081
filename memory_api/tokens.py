"""Whose tokens are trusted, and who a verified one says is calling."""

import functools
import json
import urllib.request
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import jwt

from agentcore_memory.errors import BadInput
from agentcore_memory.schemas.people import actor_for
from memory_api.problems import Problem

LOCAL = "urn:agentcore-memory:local"
"""The issuer of a sandbox, or of `memctl ui`. It signs with a secret that only it has."""
LEEWAY_SECONDS = 30
_PUBLIC = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)] + ["EdDSA"]
_CLAIMS = {"actor": "sub", "groups": "groups", "roles": "roles"}


@dataclass(frozen=True)
class Caller:
    subject: str
    tenant: str = ""
    groups: tuple[str, ...] = ()
    role: Literal["person", "service", "staff", "operator"] = "person"
    """An operator is staff who reaches every tenant, by actor id. Only `memctl ui` has one."""

    @property
    def is_staff(self) -> bool:
        return self.role in ("staff", "operator")


@dataclass(frozen=True, kw_only=True)
class Trust:
    issuer: str = LOCAL
    audience: str = "agentcore-memory"
    claims: Mapping[str, str] = field(default_factory=dict)
    staff_role: str = "memory-staff"
    service_role: str = "memory-service"
    secret: str = field(default="", repr=False)
    """Only for the local issuer."""
    operators: bool = False

    def caller(self, token: str, resource: str) -> Caller:
        """`resource` is this server's address, which an MCP client asks for as the audience."""
        try:
            claims = jwt.decode(
                token,
                self.secret or self._keys.get_signing_key_from_jwt(token),
                ["HS256"] if self.secret else _PUBLIC,
                options={"require": ["exp"]},
                audience=[self.audience, resource],
                issuer=[self.issuer],
                leeway=LEEWAY_SECONDS,
            )
        except (jwt.PyJWKClientConnectionError, OSError):
            raise Problem(503, "the issuer's keys cannot be read; try again, and check apiIssuer") from None
        except jwt.ExpiredSignatureError:
            raise Problem(401, "the token has expired; get a new one") from None
        except jwt.PyJWTError as error:
            raise Problem(
                401, f"the token is not valid here ({type(error).__name__}); check its issuer and audience"
            ) from None
        subject, tenant = (_one(self._claim(claims, name)) for name in ("actor", "tenant"))
        if not subject or (not tenant and "tenant" in self.claims):
            raise Problem(
                403, f"the token lacks the claim {self._name('tenant' if subject else 'actor')}, as one string"
            )
        try:
            actor_for(subject, tenant)
        except BadInput as error:
            raise Problem(403, str(error)) from None
        groups, roles = (_many(self._claim(claims, name), self._name(name)) for name in ("groups", "roles"))
        if self.staff_role in roles:
            return Caller(subject, tenant, groups, "operator" if self.operators else "staff")
        return Caller(subject, tenant, groups, "service" if self.service_role in roles else "person")

    def token(self, caller: Caller, expires: float) -> str:
        """Of the local issuer."""
        roles = [self.staff_role] if caller.is_staff else [self.service_role] * (caller.role == "service")
        given = {"actor": caller.subject, "tenant": caller.tenant, "groups": caller.groups, "roles": roles}
        claims = {self._name(name): value for name, value in given.items() if value}
        return jwt.encode({"iss": self.issuer, "aud": self.audience, "exp": int(expires)} | claims, self.secret)

    @functools.cached_property
    def _keys(self) -> jwt.PyJWKClient:
        with urllib.request.urlopen(f"{self.issuer.rstrip('/')}/.well-known/openid-configuration", timeout=5) as reply:
            try:
                return jwt.PyJWKClient(json.load(reply)["jwks_uri"], timeout=5)
            except (ValueError, LookupError):
                raise OSError from None

    def _name(self, part: str) -> str:
        return {**_CLAIMS, **({"tenant": "tenant"} if self.secret else {}), **self.claims}.get(part, "")

    def _claim(self, claims: Any, part: str) -> Any:
        """By its whole name, which may be a URL, or else as a path such as `realm_access.roles`."""
        if not (name := self._name(part)) or name in claims:
            return claims[name] if name else None
        for step in name.split("."):
            claims = claims.get(step) if isinstance(claims, dict) else None
        return claims


def _one(value: object) -> str:
    return str(value) if type(value) in (str, int) else ""


def _many(value: object, claim: str) -> tuple[str, ...]:
    """A list, or one name. Only OAuth's scopes are words in a string: a group's name may hold a space."""
    listed = (
        value.split()
        if isinstance(value, str) and claim in ("scope", "scp")
        else value
        if isinstance(value, list)
        else [value]
    )
    return tuple(one for one in listed if isinstance(one, str))
