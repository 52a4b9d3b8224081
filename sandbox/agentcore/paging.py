"""Pages of results."""

from collections.abc import Sequence
from typing import Any

from sandbox.protocol import invalid


def page(field: str, items: Sequence[Any], params: dict[str, Any], *, empty: bool = False) -> dict[str, Any]:
    if not (token := params.get("nextToken", "0").rstrip("+")).isdecimal():
        raise invalid("nextToken is not one that was handed out")
    start = int(token)
    if empty and start < len(items):  # allowed, and marked so that no token is handed out twice
        return {field: [], "nextToken": params.get("nextToken", "0") + "+"}
    end = start + params.get("maxResults", 20)
    return {field: items[start:end]} | ({"nextToken": str(end)} if end < len(items) else {})
