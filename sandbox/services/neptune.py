"""Neptune Analytics' query API, over an embedded ladybug database."""

import contextlib
from pathlib import Path
from typing import Any

import ladybug

from sandbox.protocol import ServiceError, invalid, not_found

# Neptune needs no schema; ladybug does.
_SCHEMA = (
    "CREATE NODE TABLE IF NOT EXISTS Entity(uid STRING PRIMARY KEY, name STRING, actor STRING, memory STRING)",
    "CREATE REL TABLE IF NOT EXISTS RELATES(FROM Entity TO Entity, topic STRING, kind STRING, confidence DOUBLE)",
)
_COPIES = (
    (
        "MATCH (n:Entity) RETURN n.uid AS uid, n.name AS name, n.actor AS actor, n.memory AS memory",
        "UNWIND $rows AS r CREATE (:Entity {uid: r.uid, name: r.name, actor: r.actor, memory: r.memory})",
    ),
    (
        "MATCH (a)-[e:RELATES]->(b) RETURN a.uid AS a, b.uid AS b, e.topic AS topic, e.kind AS kind, e.confidence AS c",
        "UNWIND $rows AS r MATCH (a:Entity {uid: r.a}), (b:Entity {uid: r.b})"
        " CREATE (a)-[:RELATES {topic: r.topic, kind: r.kind, confidence: r.c}]->(b)",
    ),
)


class Neptune:
    def __init__(self, graph_id: str, file: Path | None = None) -> None:
        self.down = False
        self._graph_id, self._file = graph_id, file
        self._open(file)

    def execute_query(self, params: dict[str, Any]) -> dict[str, Any]:
        if self.down:
            raise ServiceError(500, "InternalServerException", "the graph is down")
        if params["graphIdentifier"] != self._graph_id:
            raise not_found(f"Graph {params['graphIdentifier']}")
        try:
            return {"results": self._rows(params["queryString"], params.get("parameters"))}
        except RuntimeError as error:
            raise invalid(str(error)) from None

    def scrub(self) -> None:
        """ladybug keeps the bytes of what was deleted, so what is left moves to a new file."""
        if not self._file:
            return
        left = [(write, self._rows(read)) for read, write in _COPIES]
        draft = self._file.with_name(f".{self._file.name}")
        for stale in draft.parent.glob(f"{draft.name}*"):
            stale.unlink()
        with contextlib.closing(Neptune(self._graph_id, draft)) as copy:
            for write, rows in left:
                if rows:
                    copy._connection.execute(write, {"rows": rows})
        self.close()
        draft.replace(self._file)
        self._open(self._file)

    def _rows(self, query: str, parameters: dict[str, Any] | None = None) -> list[dict[str, Any]]:
        result: Any = self._connection.execute(query, parameters or {})
        return list(result.rows_as_dict())

    def _open(self, file: Path | None) -> None:
        self._database = ladybug.Database(
            file or ":memory:", buffer_pool_size=2**28, max_db_size=2**30, max_num_threads=1
        )
        self._connection = ladybug.Connection(self._database)
        for statement in _SCHEMA:
            self._connection.execute(statement)

    def close(self) -> None:
        self._connection.close()
        self._database.close()
