"""From a stack of format 1. `format_1.json` is what a5c1f47 registered with everything on, long texts as digests."""

import hashlib
import json
from pathlib import Path

from components.strategies import guard
from tests.support.stacks import everything_on

RELEASED = json.loads(Path(__file__).with_name("format_1.json").read_text())
# Inputs that their providers update in place.
UPDATABLE = {
    "BucketLifecycleConfiguration": {"rules"},
    "Dashboard": {"dashboardBody"},
    "Function": {"code", "environment", "memorySize"},
    "Memory": {"memoryStrategies", "indexedKeys"},
    "MetricAlarm": {
        *("alarmDescription", "datapointsToAlarm", "evaluationPeriods", "metricQueries"),
        *("dimensions", "metricName", "namespace", "period", "statistic"),
    },
    "Policy": {"policy"},
    "QueuePolicy": {"policy"},
    "Role": {"description"},
    "RolePolicy": {"policy"},
    "Table": {"attributes", "globalSecondaryIndexes"},
}


def brief(value):
    if isinstance(value, dict):
        return {name: brief(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return list(map(brief, value))
    long = isinstance(value, str) and len(value) > 200
    return f"sha256:{hashlib.sha256(value.encode()).hexdigest()[:12]}" if long else value


def test_every_resource_stays_and_changes_only_in_place():
    now = {resource.urn: resource for resource in everything_on().resources}
    assert RELEASED.keys() <= now.keys()
    for urn, old in RELEASED.items():
        new = brief(now[urn].inputs)
        changed = {name for name in old | new if old.get(name) != new.get(name)}
        assert changed <= UPDATABLE.get(now[urn].type.rpartition(":")[2], set()), urn


def test_the_strategies_keep_their_kinds_and_namespaces():
    memory = everything_on().one("bedrockagentcore/Memory")
    assert guard.losses(RELEASED[memory.urn], memory.inputs) == {}


def test_the_ledger_only_gains_one_index():
    table = everything_on().one("dynamodb/Table")
    old, new = (inputs["globalSecondaryIndexes"] for inputs in (RELEASED[table.urn], table.inputs))
    assert new[:-1] == old
    assert all(attribute in table.inputs["attributes"] for attribute in RELEASED[table.urn]["attributes"])


def test_nothing_new_reaches_the_function_before_its_new_code():
    prod = everything_on()
    function = prod.one("lambda/Function", "processor").urn
    assert function in prod.one("s3/BucketNotification").depends_on
    assert function in prod.one("cloudwatch/EventTarget").depends_on
