"""The time that a query asks about: "yesterday", "last month", "in March". Days are UTC's."""

import re
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple, Self

from dateutil import parser
from dateutil.relativedelta import relativedelta

from agentcore_memory.errors import BadInput
from agentcore_memory.schemas.ends import COUNTS, MONTHS, UNITS, WEEKDAYS

_UNIT, _COUNT = "(?P<unit>day|week|month|year)s?", rf"(?P<count>\d{{1,3}}|{'|'.join(COUNTS)})(?: of)?"
_MONTH = f"(?P<month>{'|'.join(MONTHS)})"
_DAY, _YEAR = r"(?P<day>[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?", r"(?:,? (?P<year>20\d\d))?"
_SHAPES = [
    re.compile(rf"\b(?:{shape})\b")
    for shape in (
        r"(?P<word>yesterday|last night|earlier today|this morning)",
        rf"(?P<within>(?:the (?:last|past)|past)(?: {_COUNT})? {_UNIT})(?! of\b)",
        rf"(?<!the )(?P<which>last|this) (?:{_UNIT}|(?P<weekday>{'|'.join(WEEKDAYS)}))",
        rf"{_COUNT} {_UNIT} ago",
        rf"(?:in|during|last|(?P<since>since))(?: early| late| mid)?[ -]{_MONTH}{_YEAR}(?! \d)",
        r"in (?P<year>20\d\d)(?!-)",
        rf"on (?:the )?{_DAY}(?: of)? {_MONTH}{_YEAR}",
        rf"on {_MONTH} {_DAY}{_YEAR}",
    )
]
_END_OF_TIME = datetime(3000, 1, 1, tzinfo=UTC)


class Period(NamedTuple):
    start: datetime = datetime.fromtimestamp(0, UTC)
    end: datetime = _END_OF_TIME
    """The first moment after it."""
    words: str = ""
    """As the query has it."""
    month: int = 0
    """Set if the query gave a month and no year."""

    @classmethod
    def between(cls, after: date | str | None, before: date | str | None) -> Self | None:
        """From the start of `after` until the start of `before`."""
        if after is None and before is None:
            return None
        start, end = _moment("after", after) or cls().start, _moment("before", before) or _END_OF_TIME
        if start >= end:
            raise BadInput(f"nothing is after {after} and before {before}; a day counts from its start")
        return cls(start, end)

    def holds(self, moment: datetime) -> bool:
        return self.start <= moment < self.end


def period_in(query: str, now: float) -> Period | None:
    """None unless it names just one, since a question about two is about what lies between them."""
    found = [match for shape in _SHAPES for match in shape.finditer(query.lower())]
    if len(found) != 1:
        return None
    today = datetime.fromtimestamp(now, UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    parts = {name: text for name, text in found[0].groupdict().items() if text}
    start, end = _span(parts, today)
    month = start.month if parts.keys() == {"month"} else 0
    return Period(start, _END_OF_TIME if "since" in parts else end, found[0][0], month)


def _span(parts: dict[str, str], today: datetime) -> tuple[datetime, datetime]:
    unit, count = parts.get("unit", "day"), parts.get("count", "1")
    back, which = UNITS[unit] * (COUNTS.get(count) or int(count)), parts.get("which")
    if "within" in parts:
        return today - back, _END_OF_TIME
    if "month" in parts:
        month = MONTHS.index(parts["month"]) + 1
        number = int(parts.get("day", 1))
        year = int(parts.get("year", today.year - ((month, number) > (today.month, today.day))))
        unit, day = "day" if "day" in parts else "month", today + relativedelta(year=year, month=month, day=number)
    elif "year" in parts:
        unit, day = "year", today.replace(int(parts["year"]), 1, 1)
    elif "weekday" in parts:
        day = today - timedelta((today.weekday() - WEEKDAYS.index(parts["weekday"])) % 7 or 7 * (which == "last"))
    else:
        day = today if which == "this" or parts.get("word") in ("earlier today", "this morning") else today - back
    firsts = {
        "week": relativedelta(days=-day.weekday()),
        "month": relativedelta(day=1),
        "year": relativedelta(yearday=1),
    }
    start = day + firsts.get(unit, relativedelta())
    return start, start + UNITS[unit]


def _moment(name: str, given: date | str | None) -> datetime | None:
    if isinstance(given, str):
        try:
            given = parser.isoparse(given.strip().replace("/", "-"))
        except ValueError:
            raise BadInput(f"{name} is {given!r}; write a day like 2027-03-05, or a month like 2027-03") from None
    if isinstance(given, datetime):
        return given.replace(tzinfo=given.tzinfo or UTC)
    return datetime(given.year, given.month, given.day, tzinfo=UTC) if given else None
