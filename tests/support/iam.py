"""Questions about the policies that a program registered, answered by IAM's rules of evaluation.

A condition operator that is not known here is an error, so that none is passed over.
"""

import contextlib
import json
import re
import threading
from typing import NamedTuple
from unittest import mock

from botocore.client import BaseClient
from botocore.exceptions import ClientError

from agentcore_memory import Stack
from sandbox.deployment import ACCOUNT

_ACTIONS = {
    "Converse": "InvokeModel",
    "HeadObject": "GetObject",
    "ListObjectsV2": "ListBucket",
    "DeleteObjects": "DeleteObject",
    "SendMessageBatch": "SendMessage",
}
_RECORD_KEYS = ("namespace", "namespacePath")
_AGENTCORE_KEYS = {
    **dict.fromkeys(("CreateEvent", "GetEvent", "DeleteEvent", "ListEvents"), ("actorId", "sessionId")),
    "ListSessions": ("actorId",),
    "ListMemoryRecords": _RECORD_KEYS,
    "RetrieveMemoryRecords": _RECORD_KEYS,
    "GetMemoryRecord": ("namespace",),
}


class Need(NamedTuple):
    action: str
    arn: str
    context: tuple = ()
    """The request's condition keys, as pairs."""


def listed(value):
    return value if isinstance(value, list) else [value]


def statements(resource, field="policy"):
    return json.loads(resource.state[field])["Statement"]


def _matches(value, pattern, context, wildcards=True):
    """A variable stands for its value as text. A pattern with a variable that is not set matches nothing."""
    regex = ""
    for variable, character in re.findall(r"\$\{(.+?)\}|(.)", pattern):
        if variable and variable not in context:
            return False
        wild = {"*": ".*", "?": "."}.get(character) if wildcards else None
        regex += wild or re.escape(context[variable] if variable else character)
    return value is not None and bool(re.fullmatch(regex, value))


def _holds(operator, key, wanted, context):
    operator = operator.removeprefix("ForAllValues:")  # our requests have one value
    if operator == "Null":
        return (key not in context) == (wanted == "true")
    wildcards, negated = {"StringEquals": (False, False), "StringLike": (True, False), "StringNotLike": (True, True)}[
        operator
    ]
    return negated != any(_matches(context.get(key), pattern, context, wildcards) for pattern in listed(wanted))


class Policy:
    def __init__(self, resource, **tags):
        """`resource` is a policy, or a list of statements. `tags` are the caller's."""
        self.statements = resource if isinstance(resource, list) else statements(resource)
        self._tags = {f"aws:PrincipalTag/{name}": value for name, value in tags.items()}
        allowing = [s for s in self.statements if s["Effect"] == "Allow"]
        self.grants = {
            (action, arn) for s in allowing for action in listed(s["Action"]) for arn in listed(s["Resource"])
        }
        self.actions = {action for action, _ in self.grants}

    def _matching(self, effect, action, arn, context):
        context = dict(context) | self._tags
        return {
            (action, pattern)
            for s in self.statements
            if s["Effect"] == effect and action in listed(s["Action"])
            for pattern in listed(s["Resource"])
            if _matches(arn, pattern, context)
            and all(
                _holds(op, key, v, context) for op, keys in s.get("Condition", {}).items() for key, v in keys.items()
            )
        }

    def grants_for(self, action, arn, context=()):
        return set() if self._matching("Deny", action, arn, context) else self._matching("Allow", action, arn, context)

    def allows(self, action, arn, context=()):
        return bool(self.grants_for(action, arn, context))


def whole_role(deployment, name_ends):
    """With the policy that it has for the memory."""
    return Policy([s for end in ("", "-memory") for s in statements(deployment.one("iam/RolePolicy", name_ends + end))])


def role(deployment, name_ends):
    return Policy(deployment.one("iam/RolePolicy", name_ends))


def needs(service, operation, params):
    """What IAM checks for a call, in us-east-1."""
    action, here = f"{service}:{_ACTIONS.get(operation, operation)}", f"arn:aws:{service}:us-east-1:{ACCOUNT}"
    match service:
        case "s3":
            bucket = f"arn:aws:s3:::{params['Bucket']}"
            objects = [params] if "Key" in params else params.get("Delete", {}).get("Objects", [])
            listing = Need(action, bucket, (("s3:prefix", params.get("Prefix", "")),))
            return {Need(action, f"{bucket}/{one['Key']}") for one in objects} or {listing}
        case "sqs":
            return {Need(action, f"{here}:{params['QueueUrl'].rpartition('/')[2]}")}
        case "dynamodb":
            index = f"/index/{params['IndexName']}" if "IndexName" in params else ""
            tables = params.get("RequestItems") or [params["TableName"]]
            keys = tuple(
                ("dynamodb:LeadingKeys", params[name]["pk"]["S"]) for name in ("Item", "Key") if name in params
            )
            return {Need(action, f"{here}:table/{table}{index}", keys) for table in tables}
        case "bedrock-agentcore":
            keys = tuple(
                (f"{service}:{key}", params[key]) for key in _AGENTCORE_KEYS.get(operation, ()) if key in params
            )
            return {Need(action, f"{here}:memory/{params['memoryId']}", keys)}
        case "bedrock":
            model = params["modelId"].partition(".")[2]
            routed = f"arn:aws:bedrock:us-west-2::foundation-model/{model}"
            return {Need(action, f"{here}:inference-profile/{params['modelId']}"), Need(action, routed)}
        case "neptune-graph":
            kinds = {"Read": "MATCH", "Write": "MERGE", "Delete": "DELETE"}
            arn = f"{here}:graph/{params['graphIdentifier']}"
            return {
                Need(f"{service}:{k}DataViaQuery", arn) for k, word in kinds.items() if word in params["queryString"]
            }
        case "monitoring":
            return {Need(f"cloudwatch:{operation}", "*")}
    raise AssertionError(f"no rule for {service}")


@contextlib.contextmanager
def enforcing(policy):
    """Refuses what the policy does not allow, for the clients that `Stack` makes. Yields what it refused."""
    refused, allowed, theirs, lock = set(), set(), [], threading.Lock()
    make_client, make_call = Stack.client, BaseClient._make_api_call

    def client(*arguments, **options):
        theirs.append(made := make_client(*arguments, **options))
        return made

    def call(self, operation, params):
        if self in theirs:
            needed = needs(self.meta.service_model.signing_name, operation, params)
            with lock:
                allowed.update(need for need in needed if policy.allows(*need))
                refused.update(needed - allowed)
            if needed - allowed:
                raise ClientError({"Error": {"Code": "AccessDeniedException"}}, operation)
        return make_call(self, operation, params)

    with mock.patch.object(Stack, "client", client), mock.patch.object(BaseClient, "_make_api_call", call):
        yield refused
    assert allowed
