"""Times are epoch milliseconds, and ISO 8601 in UTC where a person or a model reads them."""

from datetime import UTC, date, datetime

CLOCK_SKEW_MS = 300_000
"""How far a client's clock may be from AWS's, which refuses signatures past about this."""
DAY_MS = 86_400_000
UNDATED = date(1980, 1, 1)
"""The day of what was imported with no time. Nobody should read it as a date."""


def milliseconds(timestamp: float) -> int:
    """AgentCore's docs show seconds and its deliveries milliseconds. 1e11 is 1973 in one and 5138 in the other."""
    return round(timestamp if timestamp > 1e11 else timestamp * 1000)


def moment(at: int) -> str:
    return datetime.fromtimestamp(at // 1000, UTC).isoformat()


def is_undated(iso: str) -> bool:
    return iso.startswith(UNDATED.isoformat())
