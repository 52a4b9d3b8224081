"""The source of truth, in one DynamoDB table. docs/formats.md lists its items."""

from processor.ledger.actors import Actors
from processor.ledger.creates import Creates
from processor.ledger.failures import Failures
from processor.ledger.jobs import Jobs
from processor.ledger.requests import Requests
from processor.ledger.sessions import Sessions
from processor.ledger.table import Table
from processor.ledger.topics import Topics

__all__ = ["Ledger", "Table"]


class Ledger:
    def __init__(self, table: Table) -> None:
        self.now = table.now
        self.actors = Actors(table)
        self.topics = Topics(table)
        self.jobs = Jobs(table)
        self.creates = Creates(table)
        self.failures = Failures(table)
        self.requests = Requests(table)
        self.sessions = Sessions(table)

    def now_ms(self) -> int:
        return int(self.now() * 1000)
