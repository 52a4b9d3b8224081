"""The sandbox: builds what a Pulumi program registered, and moves messages through it."""

import contextlib
import json
import sqlite3
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self
from unittest import mock

from botocore.config import Config
from moto.core.base_backend import BackendDict
from werkzeug import Request, Response

from sandbox.agentcore import SERVICE, AgentCore
from sandbox.agentcore.ranking import Embedder, by_embeddings, by_words
from sandbox.agentcore.triggers import Job
from sandbox.clock import movable_clock
from sandbox.credentials import isolated, new_session, sandbox_variables
from sandbox.deployment import Deployment, run_program
from sandbox.faults import Faults
from sandbox.folder import DataFolder
from sandbox.functions import CALL_SECONDS, Call, Function, Host
from sandbox.gateway import FUNCTION_KEY, Gateway, PortTaken
from sandbox.interleaving import Interleaving
from sandbox.poller import Poller
from sandbox.protocol import Api, invalid
from sandbox.schedule import Schedule
from sandbox.services.bedrock import relay
from sandbox.services.cloudwatch import CloudWatch
from sandbox.services.dynamodb import DynamoDB
from sandbox.services.engine import drop_leftovers
from sandbox.services.notifications import Notifications
from sandbox.services.s3 import S3
from sandbox.services.secrets import Secrets
from sandbox.services.sqs import Queues
from sandbox.store import Store, disk_trouble

LONGEST_STEP_SECONDS = 600
LONGEST_ADVANCE_SECONDS = 365 * 86_400
LOG_LINES = 10_000
REST_SECONDS = 0.05
SCRUB_SECONDS = 10
SERVED_BESIDE = "memory_api."
"""These functions trust a real issuer, so `beside` serves their app with another."""


class Sandbox:
    """A context manager. Only one can be open in a process, since moto's state and the clock are the process's."""

    def __init__(
        self,
        deployment: Deployment | None = None,
        faults: Faults | None = None,
        *,
        port: int = 0,
        real_time: bool = False,
        data: Path | None = None,
        embedder: Embedder | None = None,
        real_model: bool = False,
        component: str | None = None,
        beside: Callable[[dict[str, Any]], contextlib.AbstractContextManager[dict[str, Any]]] | None = None,
    ) -> None:
        """Without `real_time`, time stands still unless it is moved. With `data`, all is kept in that folder.

        An `embedder` ranks retrievals. With `real_model`, the functions' Converse calls go to Bedrock. `component`
        names the `AgentMemory` to run, in a program that has several. `beside` is given the outputs, runs for as long
        as the sandbox does, and yields more outputs.
        """
        self.deployment = (deployment or run_program()).only(component)
        self.faults = faults or Faults()
        self._memory = self.deployment.one("bedrockagentcore/Memory").state
        self.region: str = self._memory["memoryArn"].split(":")[3]
        self.logs: deque[str] = deque(maxlen=LOG_LINES)
        self.watchers: list[Callable[[Call], None]] = []
        """Called before and after each AWS call that a function makes."""
        self.on_job: Callable[[Job], None] = lambda _: None
        self.on_log: Callable[[str], None] = self.logs.append
        self._port, self._real_time, self._real_model = port, real_time, real_model
        self.folder = DataFolder(data) if data else None
        self._ranking = by_embeddings(embedder) if embedder else by_words
        self._beside = beside
        self._clients: dict[str, Any] = {}
        self._session: Any = None
        self._working = threading.RLock()

    def __enter__(self) -> Self:
        folder = self.folder
        with contextlib.ExitStack() as cleanup:
            if folder:
                cleanup.enter_context(folder.owned(self._memory["memoryId"]))
            self._store = folder.open_store() if folder else Store()
            close_store = weakref.finalize(self, self._store.close)  # a test may read the records after its `with`
            if folder:
                cleanup.callback(close_store)
            self.gateway = Gateway(self.faults, self._control, self._store, folder.id if folder else None)
            if self._real_model:
                self.gateway.relayed["bedrock"] = cleanup.enter_context(relay(self.region))
            crashed = not self._store.notes.get("stopped")
            self._shift = cleanup.enter_context(movable_clock(self._store, running=self._real_time))
            cleanup.callback(BackendDict.reset)
            with self._store:  # an agent that is already calling waits until all is built
                self.endpoint = self._listen(cleanup)
                self.outputs = self.deployment.outputs | {"endpoint": self.endpoint}
                self.outputs |= {"folderId": folder.id} if folder else {}
                self.variables = sandbox_variables(self.endpoint, self.region)
                self._start_services()
                self._start_functions(cleanup)
            if self._beside:
                self.outputs |= cleanup.enter_context(self._beside(self.outputs))
            if folder:
                self._resume(folder, crashed=crashed)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def client(self, service: str) -> Any:
        """A boto3 client for the sandbox."""
        if service not in self._clients:
            with mock.patch.dict("os.environ", isolated(self.variables), clear=True):
                config = Config(retries={"mode": "standard", "total_max_attempts": 10})
                self._session = self._session or new_session(self.gateway.shortcut)
                self._clients[service] = self._session.client(service, config=config)
        return self._clients[service]

    def say(self, actor: str, session: str, text: str, role: str = "USER", at: float | None = None) -> None:
        """One message, as CreateEvent would add it. Unless it is given a time, it takes a second to say."""
        if at is None:
            self._shift(1)
        payload = [{"conversational": {"role": role, "content": {"text": text}}}]
        with self.gateway.lock:
            self.agentcore.add_event(
                actorId=actor, sessionId=session, eventTimestamp=time.time() if at is None else at, payload=payload
            )

    def skip(self, seconds: float) -> None:
        """Moves the clock, and leaves what falls due for later."""
        self._shift(seconds)

    def advance(self, seconds: float = 0) -> bool:
        """Moves the clock, and does all that is then due. False if nothing was."""
        with self._working:
            self._shift(seconds)
            self._tick()
            worked = False
            while self._work():
                worked = True
            self._store.expire()  # after the work, so that what waited while the sandbox was stopped is not lost
            return worked

    def serve(self, until: Callable[[], bool]) -> None:
        """Does the work as it falls due. It stops between two batches, however many are waiting."""
        scrubbed, stopping, trouble = time.monotonic(), False, None
        while not stopping:
            stopping = until()
            try:
                with self._working:
                    self._tick()
                    if self._work():
                        continue
                    self._store.expire()
                if time.monotonic() > scrubbed + SCRUB_SECONDS:
                    self._store.scrub()
                    scrubbed, trouble = time.monotonic(), None
            except (sqlite3.OperationalError, OSError) as error:  # reading still works, and the work waits for room
                if not (cause := disk_trouble(error)):
                    raise
                if cause != trouble:
                    with contextlib.suppress(OSError):  # the log may be on that disk
                        self.on_log(trouble := cause)
            time.sleep(REST_SECONDS)

    def scrub(self) -> None:
        """Leaves no byte of what was erased in the folder's files."""
        self.advance()
        with self._working:
            with self._store:
                self.agentcore.records.drop_old_versions()
                for graph in self._graphs:
                    graph.scrub()
            self._store.scrub(thoroughly=True)

    def settle(self) -> None:
        """Moves the clock until every session has gone idle and every queue is empty."""
        with self._working:
            self.advance()
            step = 1.0
            while True:
                notice = self._notifications.outbox.first()
                due = min(filter(None, (self.agentcore.triggers.next_due(), notice and notice.rank)), default=None)
                if any(poller.has_messages() for poller in self.pollers):
                    step = 1 if self.advance(step) else min(step * 2, LONGEST_STEP_SECONDS)
                elif due is not None:
                    self.advance(max(due - time.time(), 0) + 0.001)
                else:
                    return

    def deliver(self) -> bool:
        """AgentCore puts each job that is due in the bucket and announces it on the topic. S3 announces objects."""
        triggers = self.agentcore.triggers
        with self._store:
            jobs = triggers.due_jobs()
            for job in jobs:
                ids = {name: job.payload[name] for name in ("memoryId", "strategyId")}
                notice = {"jobId": job.id, "s3PayloadLocation": f"s3://{triggers.bucket}/{job.id}.json"} | ids
                self._s3.put(triggers.bucket, f"{job.id}.json", json.dumps(job.payload).encode())
                self._queues.publish(triggers.topic_arn, json.dumps(notice))
            notices = self._notifications.outbox.take(time.time())
            for entry in notices:
                self._queues.send(*entry.value)
        for job in jobs:
            self.on_job(job)
        return bool(jobs or notices)

    def records(self, *, passages: bool = False) -> list[dict[str, Any]]:
        """Every record but the passages, or only those, with its content parsed and its metadata as plain values."""
        start = self.outputs.get("passageNamespace", "none").partition("{")[0]
        with self.gateway.lock:
            stored = self.agentcore.records.current()
        found = [
            {
                "namespace": record["namespaces"][0],
                "content": _parsed(record["content"]["text"]),
                "metadata": {key: next(iter(typed.values())) for key, typed in record.get("metadata", {}).items()},
            }
            for record in stored
            if record["namespaces"][0].startswith(start) == passages
        ]
        return sorted(found, key=lambda record: (record["namespace"], json.dumps(record["content"])))

    def dead_letters(self) -> int:
        policies = [json.loads(poller.queue.state["redrivePolicy"]) for poller in self.pollers]
        return sum(self._queues.depth(policy["deadLetterTargetArn"].rpartition(":")[2]) for policy in policies)

    def _tick(self) -> None:
        for schedule in self._schedules:
            schedule.tick()

    def _work(self) -> bool:
        """One round: deliveries, and a batch for each function."""
        worked = self.deliver() | any([poller.poll() for poller in self.pollers])  # noqa: C419 - every one is polled
        drop_leftovers()
        return worked

    def _listen(self, cleanup: contextlib.ExitStack) -> str:
        """A folder's last port is tried first, so that its clients' outputs stay true. A copy leaves it alone."""
        if self.folder and not self._port and self.folder.read().folder_id in ("", self.folder.id):
            with contextlib.suppress(PortTaken):
                return cleanup.enter_context(self.gateway.listening(self.folder.read().port))
        return cleanup.enter_context(self.gateway.listening(self._port))

    def _resume(self, folder: DataFolder, *, crashed: bool) -> None:
        if crashed:
            self._end_leases()
        for poller in self.pollers:
            self._queues.release(poller.queue.state["name"])
        self._tick()
        self._work()  # so that the last words before a stop are known to the first question after it
        folder.announce(self.outputs)

    def _end_leases(self) -> None:
        """The functions died with the sandbox, so nobody is left to give theirs back. See docs/formats.md."""
        ledger, table = self.client("dynamodb"), self.outputs["tableName"]
        for page in ledger.get_paginator("scan").paginate(TableName=table):
            for head in (item for item in page["Items"] if "holder" in item):
                key = {"pk": head["pk"], "sk": head["sk"]}
                ledger.update_item(TableName=table, Key=key, UpdateExpression="REMOVE holder, held_until")

    def _start_services(self) -> None:
        """Policies are left out: moto would refuse every call under the one that demands TLS."""
        deployment, region, store = self.deployment, self.region, self._store
        self.agentcore = AgentCore(self._memory, self.faults, store, self._ranking)
        self._notifications = Notifications(deployment, self.faults, store)
        self._s3 = S3(deployment, region, store, self._notifications.created)
        self._queues = Queues(deployment, region, store)
        self._metrics = CloudWatch(store, self._queues.age)
        self.gateway.services |= {
            SERVICE: self.agentcore,
            "s3": self._s3,
            "sqs": self._queues.sqs,
            "sns": self._queues.sns,
            "dynamodb": DynamoDB(deployment, region, store),
            "monitoring": self._metrics,
            "secretsmanager": Secrets(deployment),
        }

    def _log(self, line: str) -> None:
        self._metrics.read_log(line)
        self.on_log(line)

    def _start_functions(self, cleanup: contextlib.ExitStack) -> None:
        variables = sandbox_variables(self.endpoint, self.region, FUNCTION_KEY)
        host = Host(
            self.faults,
            Interleaving(self.faults.random),
            self._shift,
            variables,
            self.watchers,
            self._log,
            self.gateway.shortcut,
            0 if self._real_time else CALL_SECONDS,
        )
        self.pollers, self._graphs = [], []
        functions = {
            r.state["arn"]: Function(r, host, cleanup)
            for r in self.deployment.all("lambda/Function")
            if not r.state["handler"].startswith(SERVED_BESIDE)
        }
        rules = {rule.state["name"]: rule for rule in self.deployment.all("cloudwatch/EventRule")}
        self._schedules = [
            Schedule(rule, functions[target.state["arn"]], self._store.notes)
            for target in self.deployment.all("cloudwatch/EventTarget")
            if target.state["arn"] in functions and "scheduleExpression" in (rule := rules[target.state["rule"]]).state
        ]
        for mapping in self.deployment.all("lambda/EventSourceMapping"):
            function = self.deployment.with_arn(mapping.state["functionName"])
            queue = self.deployment.with_arn(mapping.state["eventSourceArn"])
            self.pollers.append(Poller(mapping, queue, functions[function.state["arn"]], host, self._queues))
            if graph_id := function.variables.get("GRAPH_ID"):
                from sandbox.services.neptune import Neptune

                graph = Neptune(graph_id, self.folder.graph if self.folder else None)
                self.graph = cleanup.enter_context(contextlib.closing(graph))
                self._graphs.append(graph)
                self.gateway.services["neptune-graph"] = Api("neptune-graph", self.graph)

    def _control(self, request: Request) -> Response:
        """GET tells the time. POST with {"seconds": n} advances, with {} settles, and with {"scrub": true} scrubs."""
        if request.method == "POST":
            body = request.get_json(silent=True)
            seconds = body.get("seconds") if isinstance(body, dict) else -1
            if not (seconds is None or (isinstance(seconds, int | float) and 0 <= seconds <= LONGEST_ADVANCE_SECONDS)):
                raise invalid(f'send JSON: {{}} or {{"seconds": 0 to {LONGEST_ADVANCE_SECONDS}}}')
            if body == {"scrub": True}:
                self.scrub()
            else:
                self.settle() if seconds is None else self.advance(seconds)
        return Response(json.dumps({"now": time.time()}), mimetype="application/json")


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text
