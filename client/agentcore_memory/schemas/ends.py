"""When a statement stops holding: "until Friday", "for the next two weeks", "through March".

Nothing tells us the speaker's time zone, so days are UTC's. A wrong end loses a lasting memory, so what could be read
in another way has none, and keeps its end in its words.
"""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from agentcore_memory.schemas.text import tidy
from agentcore_memory.schemas.times import moment

MONTHS = "january february march april may june july august september october november december".split()
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()
COUNTS = {word: n for n, word in enumerate(_NUMBERS, 1)} | {"a": 1, "an": 1, "couple": 2, "fourteen": 14, "thirty": 30}
UNITS = {
    "minute": relativedelta(minutes=1),
    "hour": relativedelta(hours=1),
    "day": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "fortnight": relativedelta(weeks=2),
    "month": relativedelta(months=1),
    "quarter": relativedelta(months=3),
    "year": relativedelta(years=1),
}
_JUST_PAST = timedelta(days=31)
"""A date without a year that went by this lately is not next year's."""
_CLAUSE_CHARACTERS = 200

_MONTH = rf"(?:{'|'.join(MONTHS)}|(?:sept|{'|'.join(month[:3] for month in MONTHS)})\b\.?)"
_WEEKDAY = rf"(?:{'|'.join(WEEKDAYS)}|tues|weds|thurs?|{'|'.join(day[:3] for day in WEEKDAYS)})\b"
_PERIOD = r"(?P<period>day|weekend|week|month|quarter|year)\b"
_SPAN = rf"(?:(?:a )?(?P<count>\d{{1,3}}|{'|'.join(COUNTS)})(?: of| more)? )?(?P<unit>{'|'.join(UNITS)})(?P<many>s)?\b"
_NO_NOUN = r"(?= ?(?:$|[^\w\s'-]|- |(?:i|we|so|and|but|at|please|never|always|don't|do|use|no|because|inclusive)\b))"
_DAY = r"(?:the )?(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?:,? (?P<year>\d{4}))?"
_DATES = [
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    r"(?P<either>\d\d?)[-/.](?P<other>\d\d?)[-/.](?P<year>\d{4})",
    rf"{_DAY}(?: of |[ -])?(?P<month>{_MONTH}){_YEAR}",
    rf"(?P<month>{_MONTH}) {_DAY}{_YEAR}",
    rf"the (?P<day>\d\d?)(?:st|nd|rd|th){_NO_NOUN}",
]
_CLOCK = (
    r"(?:noon|midday|(?P<hour>\d\d?)(?::(?P<minute>\d\d))? ?(?P<half>[ap])\.?m\b\.?|(?P<time>\d\d?:\d\d))"
    r"(?: ?(?:utc|gmt)\b(?![+-])| (?P<zone>[ecmp][sd]?t|[cew]es?t|[bij]st|ae[sd]t|utc|gmt|eastern|pacific|central)\b)?"
)

_ISO = r"(\d{4}-\d\d-\d\d[t ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:z|[+-]\d\d(?::?\d\d)?|(?= utc|[.,]?$|,)))(?: utc)?"

_UNTIL = r"\b(?:until|untill|till?|(?P<through>through|thru))(?: and including| at least)?:? "
_FOR_THE_NEXT = rf"\bfor (?:the (?:next|coming)|another|(?=\w+ more ))\s?{_SPAN}"
_AWAY_FOR = (
    r"\b(?:i'm|i am|we're|we are|(?:i|we)(?:'ll| will) be) "
    rf"(?:away|out|off|abroad|travell?ing|staying|on (?:\w+ )?(?:leave|holiday|vacation|call))\b"
    rf"[\w ]{{0,30}}? for {_SPAN}"
)
_THIS_PERIOD = (
    rf"\bfor (?:the (?:rest|remainder) of (?:the |this |to)|this ){_PERIOD}(?!')|\btoday only\b"
    r"|\bto(?:day|night)(?=[.!]?$)"
    r"|(?:^|(?<=just )|(?<=only ))for today\b(?!')"
    r"|\bthis (?P<bare>weekend|week|month|quarter)\b(?!')"
)
_RECURS = (
    r"\b(?:every (?:\w*day|week|month|year|night|morning)|each (?:\w*day|week|month|year)|usually|normally|typically"
    r"|generally|often|(?:week|mon|tues|wednes|thurs|fri|satur|sun)days|whenever)\b"
)
_PAST = r"\b(?:was|were|had|did|(?:was|were|had|did)n't|used to|(?:i|we) (?:\w+[^e\s]ed|ran|kept|went|took|got))\b"
_NOT_AN_END = (
    r"\b(?:wait(?:s|ing)?|postponed?|delay(?:ed)?|defer(?:red)?|put off|(?:have|has|got) $"
    r"|(?:i|we|they|it) (?:don't|do not)|doesn't|does not"
    r"|(?:not|\w+n't) (?:be )?(?:start|begin|arriv|open|due|land|mov)\w*)"
)
_A_BAN = r"(?:please )?(?:don't|dont|do not|never|no) (?!(?:forget|worry|bother|need|idea|luck|think|know|feel)\b)"
_RANGE = rf"\b(?:{_WEEKDAY}|{_MONTH}) $"
_PERUSED = r"\b(?:go|goes|going|look|read|run|walk|sort|scroll|search) $"
_A_CHANGE = (
    r"\b(?:(?:switch|mov|migrat|start|adopt|upgrad|chang|join|launch|decid|becom|learn|turn)(?:e|ed|ing)|starts?|began"
    r"|became|found|got|bought|quit|new|now|since|from|as of|earlier|later|just \w+ed|been|\w+'ve|about|of this)\b"
)


class _End(NamedTuple):
    at: datetime | None
    start: int
    stop: int


def read_end(text: str, said_at: int) -> int | None:
    """The last millisecond at which `text` holds; None unless it dates exactly one end, after it was said."""
    end = _only_end(tidy(text), said_at)
    return round(end.at.timestamp() * 1000) if end and end.at else None


def read_until(until: date | timedelta | str, now: int) -> int:
    """The same, for a length of time, a time (in UTC unless it says otherwise), a day, or the words for one."""
    if isinstance(until, timedelta):
        return now + round(until.total_seconds() * 1000)
    if isinstance(until, str):
        try:
            until = (date if len(until.strip()) <= 10 else datetime).fromisoformat(until.strip().upper())
        except ValueError:
            if end := read_end(f"until {until}", now):
                return end
            raise ValueError(
                f"until is {str(until)[:80]!r}, which is not one clear time after {moment(now)}; "
                "write it like 2027-03-01, 2027-03-01T17:00+01:00, friday or '2 weeks'"
            ) from None
    if not isinstance(until, datetime):
        until = _last(_next("day", datetime(until.year, until.month, until.day, tzinfo=UTC)))
    return round(until.replace(tzinfo=until.tzinfo or UTC).timestamp() * 1000)


def without_end(text: str, said_at: int) -> str:
    """Without the words that `read_end` dates, which would mislead a later reader."""
    if not (end := _only_end(words := tidy(text), said_at)):
        return text
    before, after = words[: end.start].rstrip(" ,'’"), words[end.stop :]
    before = re.sub(r"(?i)(?:^|,? )(?:just|only|all|up|from now)$", "", before)
    after = re.sub(r"(?i)^ (?:only|inclusive)\b", "", after)
    return (before + after).lstrip(" ,:")


def _only_end(text: str, said_at: int) -> _End | None:
    lower = text.replace("İ", "I").replace("’", "'").lower()  # of the same length
    try:
        now = datetime.fromtimestamp(said_at / 1000, UTC)
        ends = {end.at: end for end in _ends(lower, now)}
    except (ValueError, OverflowError):  # 31 February
        return None
    return next((end for at, end in ends.items() if len(ends) == 1 and at and at > now), None)


def _ends(text: str, now: datetime) -> Iterator[_End]:
    for cue in re.finditer(_UNTIL, text):
        before, after = _around(cue, text)
        if not cue.start() and (end := _option(text[cue.end() :], now)):
            yield _End(end, 0, len(text))
        elif not re.search(f"{_PAST}|{_NOT_AN_END}", before) and not re.search(_RECURS, f"{before} {after}"):
            through = bool(cue["through"])
            if re.search(_RANGE, before) or (through and (re.search(_PERUSED, before) or re.match(r"\w+'s", after))):
                continue
            words = _Words(text[cue.end() : cue.end() + _CLAUSE_CHARACTERS])
            if end := _moment(words, now, through):
                words.take(r"'s [\w-]+")
                yield _End(end, cue.start(), cue.end() + words.taken)
    for pattern in (_FOR_THE_NEXT, _AWAY_FOR, _THIS_PERIOD):
        for cue in re.finditer(pattern, text):
            before, after = _around(cue, text)
            clause, found = before + cue[0] + after, cue.groupdict()
            # In "always show the forecast for the next week", the week belongs to the forecast.
            if re.search(f"{_RECURS}|{_PAST}", clause) or re.search(rf"\balways\b|{_UNTIL}", before):
                continue
            if cue[0] in ("today", "tonight") and not re.match(_A_BAN, before):
                continue
            if "unit" in found:
                yield _End(_after(cue, now), cue.start() + cue[0].rindex("for "), cue.end())
            elif not (found["bare"] and re.search(_A_CHANGE, clause)):
                yield _End(_last(_next(found["period"] or found["bare"] or "day", now)), *cue.span())


class _Words:
    """Text that is read from its start."""

    def __init__(self, text: str) -> None:
        self._text, self.taken = text, 0

    def take(self, pattern: str) -> re.Match[str] | None:
        if found := re.compile(pattern).match(self._text, self.taken):
            self.taken = found.end()
        return found


def _around(cue: re.Match[str], text: str) -> tuple[str, str]:
    """The rest of its clause, on either side."""
    border = r"[;!?]|\. |,? (?:so|but|because|while) |, "
    before = text[max(0, cue.start() - _CLAUSE_CHARACTERS) : cue.start()]
    return re.split(border, before)[-1], re.split(border, text[cue.end() : cue.end() + _CLAUSE_CHARACTERS])[0]


def _option(words: str, now: datetime) -> datetime | None:
    """What is an end only when it is all there is, as in `--until 17:00` or `--until "2 weeks"`."""
    if span := re.fullmatch(rf"(?:in )?{_SPAN}", words):
        return _after(span, now)
    if (clock := re.fullmatch(_CLOCK, words)) and (end := _at(clock, now)):
        return end if end > now else end + UNITS["day"]
    return None


def _moment(words: _Words, now: datetime, through: bool) -> datetime | None:
    if iso := words.take(_ISO):
        exact = datetime.fromisoformat(iso[1].upper())
        return exact.replace(tzinfo=exact.tzinfo or UTC)
    if span := words.take(rf"{_SPAN} from (?:now|today)"):
        return _after(span, now)
    through = bool(words.take(r"(?:the )?(?:end|close) of (?:the )?|after ")) or through
    clock = words.take(rf"{_CLOCK},? (?:on )?")
    if not (day := _day(words, now)):
        return None if clock else _period_end(words, now, through)
    clock = clock or words.take(rf",? (?:at )?{_CLOCK}")
    return _at(clock, day) if clock else _last(_next("day", day))


def _day(words: _Words, now: datetime) -> datetime | None:
    for pattern in _DATES:
        if dated := words.take(rf"(?:{_WEEKDAY},? )?{pattern}(?!\w|:\d)"):
            return _date(dated.groupdict(), now)
    if near := words.take(r"today|tonight|(tomorrow)"):
        return now + timedelta(days=bool(near[1]))
    if named := words.take(rf"(?:this coming |this |(next) )?({_WEEKDAY})( (?:of )?next week)?"):
        ahead = [day[:3] for day in WEEKDAYS].index(named[2][:3]) - now.weekday()
        # Of the two days that "next Friday" can mean, the later: too early an end is the worse mistake.
        return now + timedelta(days=ahead + 7 if named[1] or named[3] or ahead <= 0 else ahead)
    return None


def _date(parts: dict[str, str | None], now: datetime) -> datetime | None:
    day, month = int(parts.get("day") or 0), _month(parts.get("month") or str(now.month))
    if parts.get("either"):
        month, day = sorted(int(parts[name] or 0) for name in ("either", "other"))
        if month != day <= 12:  # 03/04/2027
            return None
    if year := parts.get("year"):
        return datetime(int(year), month, day, tzinfo=UTC)
    if (month, day) >= (now.month, now.day):
        first = datetime(now.year, month, day, tzinfo=UTC)
    elif parts.get("month"):
        first = datetime(now.year + 1, month, day, tzinfo=UTC)
    else:
        return _next("month", now).replace(day=day)
    return first if first - UNITS["year"] < now - _JUST_PAST else None


def _period_end(words: _Words, now: datetime, through: bool) -> datetime | None:
    """A freeze "until March" is over when March begins, and one "through March" when it ends."""
    if named := words.take(rf"(?:next |this )?(?P<month>{_MONTH}){_YEAR}(?!\w| \d)"):
        month = _month(named["month"])
        start = datetime(int(named["year"] or now.year + (month < now.month)), month, 1, tzinfo=UTC)
        return _last(start + UNITS["month"] if through else start)
    if year := words.take(rf"20\d\d{_NO_NOUN}"):
        return _last(datetime(int(year[0]) + through, 1, 1, tzinfo=UTC))
    if short := words.take(r"eo([dwmqy])\b|year[ -]end|(?:the )?new year\b"):
        period = next(name for name in ("day", "week", "month", "quarter", "year") if name[0] == (short[1] or "y"))
        return _last(_next(period, now))
    if (relative := words.take(rf"(?:this |the |(?P<next>next) )?{_PERIOD}(?! of)")) and (through or relative["next"]):
        start = _next(relative["period"], now)
        return _last(_next(relative["period"], start) if through and relative["next"] else start)
    return None


def _after(span: re.Match[str], now: datetime) -> datetime | None:
    if span["many"] and not span["count"]:
        return None
    count = span["count"] or "1"
    end = now + UNITS[span["unit"]] * (COUNTS.get(count) or int(count))
    return end if span["unit"] in ("minute", "hour") else _last(_next("day", end))


def _at(clock: re.Match[str], day: datetime) -> datetime | None:
    if clock["zone"]:
        return None
    hour, minute = map(int, (clock["time"] or f"{clock['hour'] or 12}:{clock['minute'] or 0}").split(":"))
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    return day.replace(hour=hour, minute=minute, second=0, microsecond=0)


def _next(period: str, now: datetime) -> datetime:
    """When the period after the present one begins. Weeks begin on Monday."""
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    if months := {"month": 1, "quarter": 3, "year": 12}.get(period):
        return today + relativedelta(day=1, months=months - (now.month - 1) % months)
    return today + timedelta(days=1 if period == "day" else 7 - now.weekday())


def _last(before: datetime) -> datetime:
    """So that an end on Friday shows Friday's date."""
    return before - timedelta(milliseconds=1)


def _month(name: str) -> int:
    return int(name) if name.isdigit() else [month[:3] for month in MONTHS].index(name[:3]) + 1
