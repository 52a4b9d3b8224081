"""Questions about the policies that a program registered."""

import json
from fnmatch import fnmatchcase

from sandbox.deployment import ACCOUNT

_ACTIONS = {
    "Converse": "InvokeModel",
    "HeadObject": "GetObject",
    "ListObjectsV2": "ListBucket",
}


def listed(value):
    return value if isinstance(value, list) else [value]


def statements(resource, field="policy"):
    return json.loads(resource.state[field])["Statement"]


class Policy:
    def __init__(self, resource):
        self.statements = statements(resource)
        self.grants = {
            (action, arn) for s in self.statements for action in listed(s["Action"]) for arn in listed(s["Resource"])
        }
        self.actions = {action for action, _ in self.grants}

    def grants_for(self, action, arn):
        return {(a, pattern) for a, pattern in self.grants if a == action and fnmatchcase(arn, pattern)}

    def allows(self, action, arn):
        return bool(self.grants_for(action, arn))


def role(deployment, name_ends):
    return Policy(deployment.one("iam/RolePolicy", name_ends))


def needs(service, operation, params):
    """The actions and resources that IAM checks for a call, in us-east-1."""
    action, here = f"{service}:{_ACTIONS.get(operation, operation)}", f"arn:aws:{service}:us-east-1:{ACCOUNT}"
    match service:
        case "s3":
            return {(action, f"arn:aws:s3:::{params['Bucket']}" + (f"/{params['Key']}" if "Key" in params else ""))}
        case "sqs":
            return {(action, f"{here}:{params['QueueUrl'].rpartition('/')[2]}")}
        case "dynamodb":
            index = f"/index/{params['IndexName']}" if "IndexName" in params else ""
            return {(action, f"{here}:table/{t}{index}") for t in params.get("RequestItems") or [params["TableName"]]}
        case "bedrock-agentcore":
            return {(action, f"{here}:memory/{params['memoryId']}")}
        case "bedrock":
            model = params["modelId"].partition(".")[2]
            routed = f"arn:aws:bedrock:us-west-2::foundation-model/{model}"
            return {(action, f"{here}:inference-profile/{params['modelId']}"), (action, routed)}
        case "neptune-graph":
            kinds = {"Read": "MATCH", "Write": "MERGE", "Delete": "DELETE"}
            arn = f"{here}:graph/{params['graphIdentifier']}"
            return {(f"{service}:{k}DataViaQuery", arn) for k, word in kinds.items() if word in params["queryString"]}
        case "monitoring":
            return {(f"cloudwatch:{operation}", "*")}
    raise AssertionError(f"no rule for {service}")
