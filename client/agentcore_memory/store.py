"""Reading AgentCore's records."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from botocore.exceptions import ClientError

from agentcore_memory.errors import code_of

if TYPE_CHECKING:
    from mypy_boto3_bedrock_agentcore import BedrockAgentCoreClient

PAGE = 100
QUERY_CHARACTERS = 10_000
_NOT_FOUND = "ResourceNotFoundException"


class Stored(NamedTuple):
    id: str
    namespace: str
    text: str
    summary: Mapping[str, Any]


class Filter(NamedTuple):
    """On an indexed metadata key."""

    key: str
    operator: str
    value: float | str | None = None


class RecordReader:
    def __init__(self, client: "BedrockAgentCoreClient", memory_id: str) -> None:
        self._client, self._memory_id = client, memory_id

    def get(self, id_: str) -> Stored | None:
        try:
            return _stored(self._client.get_memory_record(memoryId=self._memory_id, memoryRecordId=id_)["memoryRecord"])
        except ClientError as error:
            if code_of(error) == _NOT_FOUND:
                return None
            raise

    def listed(self, namespace: str, *, and_below: bool = False, only: Sequence[Filter] = ()) -> Iterator[Stored]:
        """Lags writes by minutes, both ways."""
        where = _where(namespace, and_below) | _filters(only)
        paginator = self._client.get_paginator("list_memory_records")
        for page in paginator.paginate(memoryId=self._memory_id, PaginationConfig={"PageSize": PAGE}, **where):
            yield from map(_stored, page["memoryRecordSummaries"])

    def search(
        self, namespace: str, query: str, limit: int, *, and_below: bool = False, only: Sequence[Filter] = ()
    ) -> list[Stored]:
        """Best first."""
        pages = self._client.get_paginator("retrieve_memory_records").paginate(
            memoryId=self._memory_id,
            searchCriteria={"searchQuery": query[:QUERY_CHARACTERS], "topK": limit} | _filters(only),
            PaginationConfig={"PageSize": limit, "MaxItems": limit},
            **_where(namespace, and_below),
        )
        return [_stored(summary) for page in pages for summary in page["memoryRecordSummaries"]]


def _where(namespace: str, and_below: bool) -> Any:
    return {"namespacePath" if and_below else "namespace": namespace}


def _filters(only: Sequence[Filter]) -> Any:
    rules = [
        {"left": {"metadataKey": key}, "operator": operator}
        | ({} if value is None else {"right": {"metadataValue": {kind: value}}})
        for key, operator, value in only
        for kind in ["stringValue" if isinstance(value, str) else "numberValue"]
    ]
    return {"metadataFilters": rules} if rules else {}


def _stored(summary: Mapping[str, Any]) -> Stored:
    namespace = next(iter(summary["namespaces"]), "")
    return Stored(summary["memoryRecordId"], namespace, summary["content"].get("text", ""), summary)
