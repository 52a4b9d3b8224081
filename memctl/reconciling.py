"""Where an actor's records and graph differ from the ledger."""

from collections.abc import Iterator
from typing import Any

from memctl.stack import Stack
from memctl.writing import as_writer, persistently
from processor.graph import edges_of
from processor.reconcile import compare, repair


def reconcile(stack: Stack, actor: str, *, mend: bool) -> Iterator[dict[str, Any]]:
    """The graph is mended through its queue, a moment later."""
    topics = stack.backend.ledger.topics.read_all(actor)
    keys = {id_: topic.observations[-1].key for id_, topic in topics.items() if topic.observations}
    differences = persistently(stack, lambda: compare(stack.backend, actor))
    if differences and mend:
        as_writer(stack, lambda run: repair(run, actor))
    for kind, topic, record_id in differences:
        yield {"actor": actor, "in": "records", "difference": kind, "key": keys.get(topic or ""), "id": record_id}
    if not stack.graph:
        return
    wanted, held = edges_of(topics, stack.outputs.min_confidence), stack.graph.edges(actor)
    if wanted != held and mend:
        stack.backend.followups.sync_graph(actor)
    for id_, edge in (held | wanted).items():
        if wanted.get(id_) != held.get(id_):
            difference = "stray" if id_ not in wanted else "missing" if id_ not in held else "altered"
            yield {"actor": actor, "in": "graph", "difference": difference, "key": " ".join(edge[:3]), "id": None}
