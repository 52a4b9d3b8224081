"""Long-term memory: records, with the lags and failures that users of the real service report."""

import hashlib
import heapq
import json
import math
import operator
import time
import uuid
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from sandbox.agentcore.paging import page
from sandbox.agentcore.ranking import Ranking
from sandbox.faults import LIST_LAG_SECONDS, NOT_FOUND_SECONDS, TOKEN_LIFETIME_SECONDS, Faults
from sandbox.protocol import Json, invalid, not_found
from sandbox.store import DAY, Entry, Shelf, Store, last_with

Versions: TypeAlias = list[tuple[float, Json | None]]
"""A record as it was after each write; None once deleted."""

KEPT_TOKEN_SECONDS = 14 * DAY
KEPT_NAMESPACES = 32
_SYSTEM = "x-amz-agentcore-memory-"
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "EQUALS_TO": operator.eq,
    "CONTAINS": operator.contains,
    "BEFORE": operator.lt,
    "AFTER": operator.gt,
    "GREATER_THAN": operator.gt,
    "GREATER_THAN_OR_EQUALS": operator.ge,
    "LESS_THAN": operator.lt,
    "LESS_THAN_OR_EQUALS": operator.le,
}


class Records:
    def __init__(self, memory: Json, faults: Faults, store: Store, ranking: Ranking) -> None:
        self._faults, self._store, self._ranking = faults, store, ranking
        self._indexed = {entry["key"] for entry in memory.get("indexedKeys", [])}
        self._versions = Shelf(store, "records")
        """Ranked by namespace."""
        self._tokens = Shelf(store, "records/tokens")
        self._read: dict[tuple[str, str], list[Entry]] = {}
        """The namespaces last read, until one is written to, so that a search need not parse them all again."""

    def current(self) -> list[Json]:
        """Every record that exists, whatever a list would say."""
        return [record for entry in self._versions if (record := entry.value[-1][1])]

    def drop_old_versions(self) -> None:
        for id_, namespace, versions in (entry for entry in self._versions if len(entry.value) > 1):
            self._keep(id_, namespace, versions)

    def batch_create_memory_records(self, params: Json) -> Json:
        digest = hashlib.sha256(json.dumps(params, sort_keys=True).encode()).hexdigest()
        if seen := self._tokens.get(token := ascii(params.get("clientToken"))):
            at, first_digest, first_reply = seen
            if time.time() - at < TOKEN_LIFETIME_SECONDS or not self._faults.strikes("expired-token"):
                if first_digest != digest:
                    raise invalid("this clientToken was used with another request")
                return dict(first_reply)
        if any(len(record["namespaces"]) != 1 for record in params["records"]):
            raise invalid("a record needs exactly one namespace")
        reply = self._each(
            [r | {"memoryRecordId": f"mem-{uuid.UUID(int=self._store.serial())}"} for r in params["records"]],
            self._create,
        )
        if "clientToken" in params:
            self._tokens.put(token, (time.time(), digest, reply), expires=time.time() + KEPT_TOKEN_SECONDS)
        return reply

    def batch_update_memory_records(self, params: Json) -> Json:
        for record in params["records"]:
            if self._now(record["memoryRecordId"]) and self._faults.strikes("deleted-record"):
                self._write(record["memoryRecordId"], None)
        return self._change(params["records"], self._update)

    def batch_delete_memory_records(self, params: Json) -> Json:
        return self._change(params["records"], lambda record: self._write(record["memoryRecordId"], None))

    def delete_memory_record(self, params: Json) -> Json:
        if not self._writable(params["memoryRecordId"]):
            raise not_found("The record")
        self._write(params["memoryRecordId"], None)
        return {"memoryRecordId": params["memoryRecordId"]}

    def get_memory_record(self, params: Json) -> Json:
        if not (record := self._now(params["memoryRecordId"])):
            raise not_found("The record")
        return {"memoryRecord": _as_read(record)}

    def list_memory_records(self, params: Json) -> Json:
        empty = "lag" in self._faults and self._faults.random.random() < 0.1
        reply = page("memoryRecordSummaries", self._visible(params, params), params, empty=empty)
        return reply | {"memoryRecordSummaries": list(map(_as_read, reply["memoryRecordSummaries"]))}

    def retrieve_memory_records(self, params: Json) -> Json:
        criteria = params["searchCriteria"]
        records = list(self._visible(params, criteria))
        scores = self._ranking(criteria["searchQuery"], [record["content"]["text"] for record in records])
        best = heapq.nlargest(criteria.get("topK", 10), range(len(records)), key=scores.__getitem__)
        return page("memoryRecordSummaries", (_as_read(records[n]) | {"score": scores[n]} for n in best), params)

    def _change(self, records: list[Json], apply: Callable[[Json], None]) -> Json:
        """The service reports a missing record in either way: for the whole call, or for that record."""
        missing = {record["memoryRecordId"] for record in records if not self._writable(record["memoryRecordId"])}
        if missing and "not-found" in self._faults and self._faults.random.random() < 0.5:
            raise not_found("A record")
        reply = self._each([record for record in records if record["memoryRecordId"] not in missing], apply)
        reply["failedRecords"] += [
            {"memoryRecordId": id_, "status": "FAILED", "errorCode": 404} for id_ in sorted(missing)
        ]
        return reply

    def _each(self, records: list[Json], apply: Callable[[Json], None]) -> Json:
        if any(key.startswith(_SYSTEM) for record in records for key in record.get("metadata", {})):
            raise invalid(f"metadata keys that start with {_SYSTEM} are reserved")
        reply: Json = {"successfulRecords": [], "failedRecords": []}
        for record in records:
            names = {name: record[name] for name in ("memoryRecordId", "requestIdentifier") if name in record}
            if self._faults.strikes("record-failure"):
                reply["failedRecords"].append(names | {"status": "FAILED", "errorCode": 500})
            else:
                apply(record)
                reply["successfulRecords"].append(names | {"status": "SUCCEEDED"})
        return reply

    def _create(self, record: Json) -> None:
        self._write(record["memoryRecordId"], _stored(record) | {"createdAt": time.time()})

    def _update(self, record: Json) -> None:
        self._write(
            record["memoryRecordId"], (self._now(record["memoryRecordId"]) or {}) | {"metadata": {}} | _stored(record)
        )

    def _write(self, id_: str, record: Json | None) -> None:
        versions: Versions = [*(self._versions.get(id_) or []), (time.time(), record)]
        namespace = next(state for _, state in reversed(versions) if state)["namespaces"][0]
        self._keep(id_, namespace, versions)

    def _keep(self, id_: str, namespace: str, versions: Versions) -> None:
        """Only the versions that a lagging list can still show."""
        horizon = time.time() - LIST_LAG_SECONDS if "lag" in self._faults else math.inf
        while len(versions) > 1 and versions[1][0] < horizon:
            del versions[0]
        expires = None if versions[-1][1] else time.time() + LIST_LAG_SECONDS
        self._versions.put(id_, versions, rank=namespace, expires=expires)
        self._read = {span: found for span, found in self._read.items() if not span[0] <= namespace <= span[1]}

    def _now(self, id_: str) -> Json | None:
        versions: Versions = self._versions.get(id_) or [(0, None)]
        return versions[-1][1]

    def _writable(self, id_: str) -> bool:
        if not (record := self._now(id_)):
            return False
        return time.time() - record["createdAt"] >= NOT_FOUND_SECONDS or not self._faults.strikes("not-found")

    def _visible(self, params: Json, criteria: Json) -> Iterator[Json]:
        if ("namespace" in params) == ("namespacePath" in params):
            raise invalid("give either namespace or namespacePath")
        filters = criteria.get("metadataFilters", [])
        for key in (rule["left"]["metadataKey"] for rule in filters):
            if key not in self._indexed and not key.startswith(_SYSTEM):
                raise invalid(f"{key} is not an indexed key")
        path = params.get("namespacePath", "").rstrip("/") + "/"
        low, high = (params["namespace"],) * 2 if "namespace" in params else (path[:-1], last_with(path))
        horizon = time.time() - (LIST_LAG_SECONDS if self._faults.strikes("lag") else 0)
        found = self._read.pop((low, high), None) or list(self._versions.find(low=low, high=high))
        self._read = dict([*self._read.items(), ((low, high), found)][-KEPT_NAMESPACES:])
        for _, name, versions in found:
            at, record = versions[-1]
            if at > horizon:
                record = next((state for at, state in reversed(versions) if at <= horizon), None)
            if not record or record["namespaces"] != [name] or not (low == high or f"{name}/".startswith(path)):
                continue
            same_strategy = criteria.get("memoryStrategyId") in (None, record.get("memoryStrategyId"))
            if same_strategy and (not filters or all(_passes(record, rule) for rule in filters)):
                yield record


def _stored(record: Json) -> Json:
    """With a strategy's id, metadata outside that strategy's schema is dropped. Ours declare none."""
    dropped = ("requestIdentifier", "sourceNamespaces", "metadata" if "memoryStrategyId" in record else "")
    return {name: value for name, value in record.items() if name not in dropped}


def _as_read(record: Json) -> Json:
    return record | {
        "metadata": record.get("metadata", {}) | {f"{_SYSTEM}createdAt": {"dateTimeValue": record["createdAt"]}}
    }


def _passes(record: Json, rule: Json) -> bool:
    key = rule["left"]["metadataKey"]
    held = (_as_read(record) if key.startswith(_SYSTEM) else record).get("metadata", {}).get(key)
    if rule["operator"] not in _COMPARISONS:
        return (held is not None) is (rule["operator"] == "EXISTS")
    if not (wanted := rule.get("right", {}).get("metadataValue")):
        raise invalid(f"{rule['operator']} needs a value on the right")
    try:
        return held is not None and _COMPARISONS[rule["operator"]](*held.values(), *wanted.values())
    except TypeError:
        raise invalid(f"{rule['operator']} does not apply to these types") from None
