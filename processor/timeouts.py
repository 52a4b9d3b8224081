"""How long an AWS call may take. The lease's grace period is derived from it."""

from botocore.config import Config

_ATTEMPTS, _CONNECT_SECONDS, _READ_SECONDS = 3, 3, 10

CLIENT_CONFIG = Config(
    connect_timeout=_CONNECT_SECONDS,
    read_timeout=_READ_SECONDS,
    retries={"mode": "standard", "total_max_attempts": _ATTEMPTS},
)
_PAUSES = [2**retry + 5 for retry in range(_ATTEMPTS - 1)]
"""botocore's longest backoff, and the five seconds that a reply's `x-amz-retry-after` can add to each."""
_MARGIN_SECONDS = 8
"""For looking up the host, and for two machines' clocks."""
LONGEST_CALL_SECONDS = _ATTEMPTS * (_CONNECT_SECONDS + _READ_SECONDS) + sum(_PAUSES) + _MARGIN_SECONDS
