"""Memories in Markdown or plain text. An item keeps what its heading or lead-in says, since that may reverse it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from memctl.operations.readers.memories import told
from memctl.operations.readers.messages import LeftOut, Message, whole

_BULLET = re.compile(r"(?:[-*+•]|\d{1,6}[.)])(?:\s+|$)(?:\[[ xX]\]\s+)?")
_HEADING = re.compile(r"(#{1,6})(?:\s+(.*))?|\*\*([^*]*[^*.!?])\*\*:?")
_RULE = re.compile(r"[-*_=\s]{3,}|=+")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[-|:\s]+")
_FIELD = re.compile(r"[\w-]+:(?:\s.*)?")
_ONLY_A_TITLE = re.compile(
    r"(?i)(?:(?:my|our|the|user|team|project|general|other|misc|personal|important) )*"
    r"(?:notes?|memor(?:y|ies)|preferences|facts|rules|instructions|conventions|guidelines|about me|general|misc"
    r"|other|what (?:I|we) know|things to (?:know|remember)|\w+\.md)"
)
_ENDED = re.compile(r"[.!?。！？:][\"'”)*_`]*$")
_DANGLES = re.compile(r"(?i)(?:,|\b(?:an?|the|and|or|but|of|to|for|with|in|on|at|by|from|is|are|that|unless|not))$")
_ANNOUNCES = re.compile(r"(?i)\b(?:these|following|below|list)\b")
_WRAPPED_FROM = 60
"""A shorter line did not run out of room."""
_LAYOUT = LeftOut("headings, front matter and lines of code")
_Found = tuple[int, Message | LeftOut]


_HEADINGS, _BOLD, _LEAD_IN, _PARAGRAPH = -10, -3, -2, -1


@dataclass
class _Item:
    line: int
    depth: int
    """A heading's level counts from _HEADINGS, and a bullet's is its indentation."""
    parts: list[str] = field(default_factory=list)
    apart: bool = False
    """A blank line is above it."""
    leads: bool = False

    @property
    def text(self) -> str:
        return " ".join(self.parts)


def read_list(lines: Iterable[tuple[int, str]]) -> Iterator[_Found]:
    above: list[_Item] = []
    for item in _items(_prose(lines)):
        if isinstance(item, tuple):
            yield item
            continue
        yield from _settled(above, item)
        ends_a_list = item.depth == _PARAGRAPH and above and above[-1].depth >= _PARAGRAPH
        depth = _LEAD_IN if ends_a_list and (item.apart or item.text.endswith(":")) else item.depth
        above = [*(outer for outer in above if outer.depth < depth), item]
    yield from _settled(above, _Item(0, _HEADINGS))


def _settled(above: list[_Item], following: _Item) -> Iterator[_Found]:
    """The last item is a memory under those above it, or introduces the following one, or is both."""
    if not above:
        return
    *outer, last = above
    if last.depth == following.depth == _PARAGRAPH and last.text.rstrip("*_").endswith(":"):
        last.depth = _LEAD_IN
    nests, is_a_sentence = following.depth > last.depth, last.text.endswith(tuple(".!?。！？"))
    last.leads = last.depth < _PARAGRAPH or (nests and (not is_a_sentence or bool(_ANNOUNCES.search(last.text))))
    if last.depth < _PARAGRAPH or (last.leads and not is_a_sentence) or last.text.endswith(":"):
        yield last.line, _LAYOUT
    else:
        leads = (item.text.strip("*_:#. ") for item in outer if item.leads)
        yield last.line, told(": ".join([*(t for t in leads if t and not _ONLY_A_TITLE.fullmatch(t)), last.text]))


def _items(lines: Iterator[tuple[int, str | None]]) -> Iterator[_Item | _Found]:
    item: _Item | None = None
    columns: list[str] = []
    apart = False
    for number, line in lines:
        text = (line or "").strip()
        bullet, heading = _BULLET.match(text), _HEADING.fullmatch(text)
        if item and item.depth == _PARAGRAPH and _TABLE_RULE.fullmatch(text):
            columns, item = _cells(item.text), None
            continue
        if rule := _RULE.fullmatch(text):
            if item and item.depth == _PARAGRAPH and text[0] in "=-" and not _ENDED.search(item.text):
                item.depth = _HEADINGS + (1 if text[0] == "=" else 2)
        elif line and text and item and not (bullet or heading or text[0] == "|") and _continues(item, line):
            item.parts.append(text)
            continue
        if item:
            yield item
        item, columns = None, columns if "|" in text else []
        if line is None or rule:
            yield number, _LAYOUT
        elif heading:
            yield _Item(number, _HEADINGS + len(heading[1]) if heading[1] else _BOLD, [heading[2] or heading[3] or ""])
        elif columns:
            named = (
                f"{name}: {cell}" if name else cell for name, cell in zip(columns, _cells(text), strict=False) if cell
            )
            yield _Item(number, 0, ["; ".join(named)])
        elif text:
            indent = len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())
            item = _Item(number, indent if bullet else _PARAGRAPH, [text[bullet.end() if bullet else 0 :]], apart)
        apart = not text
    if item:
        yield item


def _continues(item: _Item, line: str) -> bool:
    """A plain list has a memory on each line, so a line must show that it was wrapped."""
    last, first = item.parts[-1], line.lstrip()[0]
    if item.depth >= 0 and line[0].isspace():
        return True
    cut_short = item.depth >= 0 or len(last) >= _WRAPPED_FROM or item.parts[0][:1].isupper()
    return not _ENDED.search(last) and bool(_DANGLES.search(last[-20:]) or (cut_short and first.islower()))


def _cells(row: str) -> list[str]:
    return [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", row.strip().strip("|"))]


def _prose(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str | None]]:
    """None for a line of front matter, code or a comment."""
    closing, begun, opened = "", False, False
    for number, line in lines:
        text = (line := re.sub(r"^(?:\s{0,3}>)+ ?", "", whole(line))).strip()
        if opened and text and not _FIELD.fullmatch(text):  # it was only a rule
            closing = ""
        opened = not begun and text == "---"
        if closing:
            closing = "" if (closing in text if closing == "-->" else text.startswith(closing)) else closing
        elif opened or text.startswith(("```", "~~~")) or (text == "+++" and not begun):
            closing = text[:3]
        elif text.startswith("<!--"):
            closing = "" if "-->" in text else "-->"
        else:
            begun |= bool(text)
            yield number, line
            continue
        begun = True
        yield number, None
