"""Claude Code's session files. Most of their "user" lines were written by the program, not typed."""

import re
from collections.abc import Iterator

from memctl.operations.projects import project_of
from memctl.operations.readers.messages import ROLES, Fields, Message, session_of, texts, time_of

_MARKS = ("parentuuid", "leafuuid", "issidechain", "snapshot")
_BOOKKEEPING = ("summary", "queue-operation", "file-history-snapshot")
_NOT_TYPED = (
    "ismeta",
    "issidechain",
    "iscompactsummary",
    "isvisibleintranscriptonly",
    "isapierrormessage",
    "tooluseresult",
    "plancontent",
)
_NOTICES = ("[Request interrupted by user", "This session is being continued from a previous conversation")
_WRAPPER = re.compile(r"\s*+<([a-z]++[_-][a-z_-]++)(?:\s[^<>]{0,500})?>")
_FILE_NAME = re.compile(r"(?:^|[/\\])[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\.jsonl$")
_OPENING = re.compile(rf'\{{\s*"(?:parentUuid|isSidechain|type":\s*"(?:{"|".join(_BOOKKEEPING)}))"')
_TYPED_AFTER_A_HASH = "user-memory-input"


def recognises(fields: Fields) -> bool:
    if not isinstance(kind := fields.get("type"), str):
        return False
    if kind in _BOOKKEEPING or isinstance(fields.get("message"), dict):
        return "text" not in fields and (kind in _BOOKKEEPING or "content" in fields.inner("message"))
    if kind.upper() in ROLES and kind != "system":
        return False
    return bool(fields.first(_MARKS)) or ("sessionid" in fields and not fields.has_text)


def is_a_session(file: str, first_line: str) -> bool:
    """For a file whose first line may be torn."""
    return bool(_FILE_NAME.search(file) or _OPENING.match(first_line))


def read(fields: Fields) -> Iterator[Message]:
    kind, queued = fields.get("type"), fields.inner("attachment")
    if kind in ("user", "assistant"):
        if "message" not in fields:
            raise ValueError('it has no "message", as Claude Code writes on such a line')
        content = fields.inner("message").get("content")
    elif queued.get("type") == "queued_command" and queued.get("commandmode", "prompt") == "prompt":
        kind, content = "user", queued.get("prompt")  # typed while the assistant was working
    else:
        return
    if _is_generated(fields) or _is_generated(queued):
        return
    text = "\n".join(filter(None, map(typed, texts(content)) if kind == "user" else texts(content)))
    project = project_of(folder) if (folder := fields.word("cwd")) else ""
    yield Message("", session_of(fields), kind.upper(), text, time_of(fields), project=project, id=fields.word("uuid"))


def _is_generated(fields: Fields) -> bool:
    return (
        any(map(fields.get, _NOT_TYPED))
        or fields.inner("origin").get("kind", "human") != "human"
        or fields.get("promptsource") == "system"
        or fields.inner("message").get("model") == "<synthetic>"
    )


def typed(text: str) -> str:
    """Without the elements that come first, such as <command-name>, <bash-stdout> and <ide_selection>."""
    start = 0
    while tag := _WRAPPER.match(text, start):
        if not (closing := re.compile(rf"</{tag[1]}(?:\s[^<>]{{0,500}})?>").search(text, tag.end())):
            return ""
        if tag[1] == _TYPED_AFTER_A_HASH:
            return text[tag.end() : closing.start()].strip()
        start = closing.end()
    return "" if (text := text[start:].strip()).startswith(_NOTICES) else text
