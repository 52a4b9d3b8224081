"""One message: our own line, or an OpenAI-style one, under the names that logs give its fields."""

import functools
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Self

from agentcore_memory.schemas.namespaces import SESSION_ID
from agentcore_memory.schemas.text import digest
from memctl.operations.readers.times import read_time

ROLES = {role: role for role in ("USER", "ASSISTANT", "TOOL", "OTHER")} | {
    "HUMAN": "USER",
    "AI": "ASSISTANT",
    "MODEL": "ASSISTANT",
    "FUNCTION": "TOOL",
    "SYSTEM": "OTHER",
    "DEVELOPER": "OTHER",
}
_SPEAKERS = ROLES | {"CUSTOMER": "USER"} | dict.fromkeys(("BOT", "CHATBOT", "AGENT", "GPT", "CHATGPT"), "ASSISTANT")
_ACTOR = ("actor", "actorid", "userid", "user", "username", "customerid", "useremail")
_SESSION = ("session", "sessionid", "conversationid", "conversation", "threadid", "thread", "chatid")
_TIME = ("time", "timestamp", "eventtimestamp", "createdat", "createtime", "datetime")
_OTHER_TIME = re.compile(
    r"(?:creat(?:ed?|ion)|sent|posted|inserted|event|message)?(?:at|date|time|timestamp|ts)(?:utc|ms)?|created(?:on|utc)?"
)
_WHO = re.compile(r"(?:sender|speaker|author|from|participant)(?:id|name|role|type)?")
_KIND = ("type", "messagetype", "kind")
_ANYONES_KINDS = ("message", "msg", "text", "chat", "note", "preference", "fact")
_FLAGS = {"isuser": True, "ishuman": True, "isbot": False, "isassistant": False, "isai": False}
_CLOCK = re.compile(r"(?i)\d\d?(?::\d\d|\s?[ap]m)")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_COLOUR = re.compile(r"\x1b\[[\d;]*+[mK]")


class Message(NamedTuple):
    """What a file does not say is empty, until `Spool` fills it in."""

    actor: str
    session: str
    role: str
    text: str
    time: float | None
    told: bool = False
    """A memory from a list, rather than something said in a conversation."""
    until: float | None = None
    project: str = ""
    id: str = ""
    """Where a format copies messages between files, what tells a copy."""


class LeftOut(NamedTuple):
    what: str
    """In the plural, since the user is told how many."""


class Fields(dict[str, Any]):
    """An object's fields that hold something, by names without case or punctuation."""

    given: Mapping[str, Any]

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        fields = cls((_plain(name), value) for name, value in given.items() if not _is_blank(value))
        fields.given = given
        return fields

    def first(self, names: Iterable[str]) -> str:
        return next((name for name in names if name in self), "")

    def spelling(self, name: str) -> str:
        return next((given.strip() for given in self.given if _plain(given) == name), name)

    def inner(self, name: str) -> "Fields":
        return Fields.of(value if isinstance(value := self.get(name), dict) else {})

    def word(self, name: str) -> str:
        """An id or a name. An object stands for the one that it holds."""
        if isinstance(value := self.get(name, ""), dict):
            inner = self.inner(name)
            value = inner.get(
                inner.first(("role", "userid", "id", "name") if _WHO.fullmatch(name) else ("userid", "id"))
            )
        if isinstance(value, bool) or not isinstance(value, str | int):
            raise ValueError(f"{self.spelling(name)} must be a string, in quotes")
        return whole(str(value).strip())

    def names(self, *names: str) -> bool:
        """Whether it has one of these, even an empty one."""
        return any(_plain(name) in names for name in self.given)

    @property
    def has_text(self) -> bool:
        return self.names("text", "content")


def read_message(fields: Fields, around: str = "") -> Message:
    """`around` is the actor that its list names, which counts for more than a speaker's name."""
    role, speaker = _who(fields)
    text = fields.get("text", fields.get("content"))
    if text is None and not (fields.has_text or fields.first(("toolcalls", "functioncall", "refusal"))):
        raise ValueError('it has no "text" or "content"; docs/importing.md lists the formats that are read')
    actor = actor_of(fields) or around or speaker
    return Message(actor, session_of(fields), role, "\n".join(texts(text)), time_of(fields))


def read_role(given: str) -> str:
    if not (role := ROLES.get(given.strip().upper())):
        raise ValueError(f"role is {given[:80]!r}; choose from USER, ASSISTANT, TOOL and OTHER")
    return role


def texts(content: object) -> Iterator[str]:
    """A string, or a list of parts of which only text is speech: not tool calls, their results, images or thinking."""
    for part in content if isinstance(content, list) else [content]:
        if isinstance(part, dict) and (isinstance(content, list) or "text" in part):
            spoken = part.get("type", "text") in ("text", "input_text", "output_text")
            part = part.get("text") if spoken else None
            part = part.get("value") if isinstance(part, dict) else part
        if isinstance(part, str):
            yield whole(part)
        elif part is not None:
            raise ValueError('"text" must be a string, in quotes')


def whole(text: str) -> str:
    """Without a terminal's colour codes, or the half of a character that is left by a cut through an emoji."""
    return _HALF_CHARACTER.sub("\ufffd", _COLOUR.sub("", text))


def actor_of(fields: Fields) -> str:
    for holder in (fields, fields.inner("metadata")):
        if name := holder.first(_ACTOR):
            return holder.word(name)
    return ""


def session_of(fields: Fields, *other_names: str) -> str:
    if "session" in fields and not SESSION_ID.fullmatch(given := fields.word("session")):
        raise ValueError(f"session is {given[:80]!r}; AgentCore allows up to 100 ASCII letters, digits and _-")
    for holder in (fields, fields.inner("metadata")):
        if name := holder.first((*_SESSION, *other_names)):
            return session_id(holder.word(name))
    return ""


def session_id(given: str) -> str:
    """Another program's id, as one that AgentCore allows."""
    return given if SESSION_ID.fullmatch(given) else f"chat-{digest(whole(given))[:12]}"


def time_of(fields: Fields) -> float | None:
    for holder in (fields, fields.inner("metadata")):
        if name := holder.first(_TIME) or next(filter(_OTHER_TIME.fullmatch, holder), ""):
            apart = "date" in holder and name != "date" and _CLOCK.match(str(holder[name]).strip())
            return read_time(f"{holder['date']} {holder[name]}" if apart else holder[name], holder.spelling(name))
    return None


def _who(fields: Fields) -> tuple[str, str]:
    """The role, and the person if a field such as `sender` names one. A doubt is refused, never taken for the user."""
    roles = {"role": read_role(fields.word("role"))} if "role" in fields else {}
    names = {}
    for name in filter(_WHO.fullmatch, fields):
        if role := _SPEAKERS.get(fields.word(name).upper()):
            roles[name] = role
        else:
            names[name] = fields.word(name)
    for name in fields.keys() & _FLAGS.keys() if not roles else ():
        roles[name] = "USER" if (str(fields[name]).lower() in ("true", "1")) == _FLAGS[name] else "ASSISTANT"
    if not roles and (name := fields.first(_KIND)) and (kind := fields.word(name)).lower() not in _ANYONES_KINDS:
        if not (role := _SPEAKERS.get(re.sub(r"[_ -]?(?:MESSAGE|RESULT|CALL|USE)$", "", kind.upper()))):
            raise ValueError(f'{fields.spelling(name)} is {kind[:80]!r}, which may say who spoke; add a "role"')
        roles[name] = role
    if len({role == "USER" for role in roles.values()}) > 1:
        raise ValueError(f"{' and '.join(map(fields.spelling, roles))} disagree on who spoke; keep one")
    if roles:
        role = next(iter(roles.values()))
        return role, (next(iter(names.values()), "") or fields.word("name")) if role == "USER" else ""
    for name, value in names.items():
        if value != actor_of(fields):
            raise ValueError(
                f'{fields.spelling(name)} is {value[:80]!r}, which could be a person or an assistant; add a "role"'
            )
    named = _SPEAKERS.get(fields.word(fields.first(("user", "username"))).upper())
    return named or "USER", ""


@functools.lru_cache(1024)
def _plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower())


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())
