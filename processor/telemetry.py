"""Logs and metrics. Lambda writes log records as JSON, with their `extra` fields."""

import json
import logging
import time
import traceback
from collections import Counter
from collections.abc import Sequence

from processor.errors import ProcessorError, explain
from processor.settings import METRIC_NAMESPACE

log = logging.getLogger("processor")


def log_failure(message_id: str, error: Exception) -> None:
    extra: dict[str, object] = {"message_id": message_id, "cause": explain(error)}
    if not isinstance(error, ProcessorError):  # not exc_info, which would print the exception's own words
        extra["trace"] = [f"{at.filename}:{at.lineno} {at.name}" for at in traceback.extract_tb(error.__traceback__)]
    log.warning("message failed", extra=extra)


def emit_metrics(memory_id: str, counts: Counter[str], lags: Sequence[float] = ()) -> None:
    """One line of CloudWatch's embedded metric format, which needs no API call and no permission."""
    values: dict[str, object] = dict(counts)
    if lags:
        values["LagSeconds"] = lags[:100]
    metrics = [{"Name": name, "Unit": "Seconds" if name == "LagSeconds" else "Count"} for name in values]
    directive = {"Namespace": METRIC_NAMESPACE, "Dimensions": [["MemoryId"]], "Metrics": metrics}
    header = {"Timestamp": int(time.time() * 1000), "CloudWatchMetrics": [directive]}
    print(json.dumps(values | {"MemoryId": memory_id, "_aws": header}), flush=True)
