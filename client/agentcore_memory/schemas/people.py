"""From an identity provider's subjects and tenants to actor ids, one to one."""

import re
from urllib.parse import unquote

from agentcore_memory.errors import BadInput
from agentcore_memory.schemas.namespaces import ACTOR_ID

_ODD = re.compile(r"[^a-zA-Z0-9_-]|_(?=[^a-zA-Z0-9-])")
_LEAD = "0__x"
"""Before an id that would not start with a letter or a digit. `__` is otherwise always followed by a byte's hex."""


def actor_for(subject: str, tenant: str = "") -> str:
    """`ann` stays as it is, `auth0|abc` is `auth0__7cabc`, and in the tenant `acme`, `ann` is `acme:ann`."""
    actor = tenant_prefix(tenant) + _escaped(subject)
    if not (subject and ACTOR_ID.fullmatch(actor)):
        raise BadInput("a subject must not be empty, and with its tenant has up to 255 characters once escaped")
    return actor


def tenant_prefix(tenant: str) -> str:
    """Of all its actors' ids. No escaped name holds a colon, so `acme`'s is not the start of `acme2`'s."""
    return f"{_escaped(tenant)}:" if tenant else ""


def subject_of(actor: str, tenant: str = "") -> str | None:
    """None unless `actor_for` gives this id in this tenant."""
    name = actor.removeprefix(tenant_prefix(tenant)).removeprefix(_LEAD)
    subject = unquote(re.sub(r"__([0-9a-f]{2})", r"%\1", name))
    return subject if subject and tenant_prefix(tenant) + _escaped(subject) == actor else None


def as_typed(text: str) -> str:
    """An operator's name for an actor: its id, or a subject such as `ann@example.com` or `acme:auth0|abc`."""
    if not re.fullmatch(r"\S*[@|.+]\S*", text):
        return text
    tenant, colon, subject = text.partition(":")
    return actor_for(subject, tenant) if colon else actor_for(text)


def _escaped(name: str) -> str:
    text = _ODD.sub(lambda odd: "".join(f"__{byte:02x}" for byte in odd[0].encode(errors="surrogatepass")), name)
    return text if text[:1].isalnum() else f"{_LEAD}{text}"
