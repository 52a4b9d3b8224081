"""DynamoDB as the ledger uses it: consistent reads, and versioned items with a compressed JSON body."""

import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import msgspec
from boto3.dynamodb.types import TypeDeserializer, TypeSerializer
from botocore.exceptions import ClientError

from agentcore_memory.errors import code_of
from processor.errors import NewerFormat
from processor.settings import DUE_INDEX, EXPIRY_ATTRIBUTE, RECENT_INDEX

if TYPE_CHECKING:
    from mypy_boto3_dynamodb import DynamoDBClient

LEDGER_FORMAT = 2
MAX_BODY_BYTES = 350_000
"""DynamoDB allows an item 400 KB."""
RECEIPT_DAYS = 15
"""Longer than SQS can hold a message."""

Key: TypeAlias = tuple[str, str]
Item: TypeAlias = dict[str, Any]
T = TypeVar("T")


class ConditionFailed(Exception):
    """Someone else wrote first."""


def pack(value: object) -> bytes:
    return zlib.compress(msgspec.json.encode(value))


def unpack(body: Any, kind: type[T]) -> T:
    return msgspec.json.decode(zlib.decompress(bytes(body)), type=kind)


def actor_partition(actor: str) -> str:
    return f"actor#{actor}"


class Table:
    def __init__(self, client: "DynamoDBClient", name: str, now: Callable[[], float] | None = None) -> None:
        self._client, self._name = client, name
        self.now = now or (lambda: time.time())

    def expiry(self) -> Item:
        return {EXPIRY_ATTRIBUTE: int(self.now()) + RECEIPT_DAYS * 86_400}

    def get(self, key: Key) -> Item | None:
        return self.get_many([key]).get(key)

    def get_many(self, keys: Sequence[Key]) -> dict[Key, Item]:
        found: dict[Key, Item] = {}
        pending: list[Any] = [_key(key) for key in dict.fromkeys(keys)]  # DynamoDB refuses a key named twice
        while pending:
            reply = self._client.batch_get_item(
                RequestItems={self._name: {"Keys": pending[:100], "ConsistentRead": True}}
            )
            found |= {(item["pk"], item["sk"]): item for item in map(_read, reply["Responses"].get(self._name, []))}
            left = reply.get("UnprocessedKeys", {}).get(self._name)
            pending[:100] = left["Keys"] if left else []  # DynamoDB raises if it served none, so this ends
        return found

    def query(self, partition: str, prefix: str = "") -> Iterator[Item]:
        condition, values = "pk = :pk", {"pk": partition}
        if prefix:
            condition, values = f"{condition} AND begins_with(sk, :prefix)", values | {"prefix": prefix}
        pages = self._client.get_paginator("query").paginate(
            TableName=self._name, KeyConditionExpression=condition, ConsistentRead=True, **_values(values)
        )
        return (_read(item) for page in pages for item in page["Items"])

    def between(self, partition: str, low: str, high: str) -> Iterator[Item]:
        """In small pages, for a caller who stops early."""
        pages = self._client.get_paginator("query").paginate(
            TableName=self._name,
            KeyConditionExpression="pk = :pk AND sk BETWEEN :low AND :high",
            ConsistentRead=True,
            PaginationConfig={"PageSize": 20},
            **_values({"pk": partition, "low": low, "high": high}),
        )
        return (_read(item) for page in pages for item in page["Items"])

    def recent(self, partition: str, limit: int) -> list[Key]:
        reply = self._client.query(
            TableName=self._name,
            IndexName=RECENT_INDEX,
            KeyConditionExpression="pk = :pk",
            ScanIndexForward=False,
            Limit=limit,
            **_values({"pk": partition}),
        )
        return [(item["pk"]["S"], item["sk"]["S"]) for item in reply["Items"]]

    def due(self, timer: str, by: int, limit: int) -> list[Key]:
        pages = self._client.get_paginator("query").paginate(
            TableName=self._name,
            IndexName=DUE_INDEX,
            KeyConditionExpression="timer = :timer AND due <= :by",
            PaginationConfig={"MaxItems": limit},
            **_values({"timer": timer, "by": by}),
        )
        return [(item["pk"]["S"], item["sk"]["S"]) for page in pages for item in page["Items"]]

    def partitions(self, sort_key: str) -> Iterator[str]:
        pages = self._client.get_paginator("scan").paginate(
            TableName=self._name, FilterExpression="sk = :sk", ProjectionExpression="pk", **_values({"sk": sort_key})
        )
        return (item["pk"]["S"] for page in pages for item in page["Items"])

    def put(self, key: Key, fields: Item, condition: str = "", **values: object) -> Item:
        """Returns the item that it replaced."""
        item = _key(key) | _typed(fields | {"fmt": LEDGER_FORMAT})
        reply = self._write(self._client.put_item, condition, values, Item=item, ReturnValues="ALL_OLD")
        return _read(reply.get("Attributes", {}))

    def update(self, key: Key, change: str, condition: str = "", **values: object) -> Item:
        """Returns the item as it is afterwards."""
        reply = self._write(
            self._client.update_item, condition, values, Key=_key(key), UpdateExpression=change, ReturnValues="ALL_NEW"
        )
        return _read(reply["Attributes"])

    def delete(self, key: Key, condition: str = "", **values: object) -> None:
        self._write(self._client.delete_item, condition, values, Key=_key(key))

    def _write(self, call: Callable[..., Any], condition: str, values: Item, **request: Any) -> Any:
        if condition:
            request["ConditionExpression"] = condition
        try:
            return call(TableName=self._name, **request, **_values(values))
        except ClientError as error:
            if code_of(error) == "ConditionalCheckFailedException":
                raise ConditionFailed from None
            raise


def _key(key: Key) -> Item:
    return {"pk": {"S": key[0]}, "sk": {"S": key[1]}}


def _typed(fields: Item) -> Item:
    return {name: TypeSerializer().serialize(value) for name, value in fields.items()}


def _values(values: Item) -> Item:
    return {"ExpressionAttributeValues": {f":{k}": v for k, v in _typed(values).items()}} if values else {}


def _read(typed: Any) -> Item:
    item = {name: TypeDeserializer().deserialize(value) for name, value in typed.items()}
    if item.get("fmt", 0) > LEDGER_FORMAT:
        raise NewerFormat(f"the ledger holds format {item['fmt']} and this release reads {LEDGER_FORMAT}; upgrade it")
    return item
