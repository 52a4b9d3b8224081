"""The stand-in for every resource but the Memory: a name, an ARN, and the inputs that replace it."""

from sandbox.stand_ins.place import Place, Properties, Refusal, suffix

_ARNS = {
    "Topic": "sns:{region}:{account}:{name}",
    "Queue": "sqs:{region}:{account}:{name}",
    "Table": "dynamodb:{region}:{account}:table/{name}",
    "Function": "lambda:{region}:{account}:function:{name}",
    "LogGroup": "logs:{region}:{account}:log-group:{name}",
    "Role": "iam::{account}:role/{name}",
    "Policy": "iam::{account}:policy/{name}",
    "Bucket": "s3:::{name}",
}
_NAMING = "name namePrefix bucket region"
_REPLACING = {
    "Api": "protocolType",
    "BucketObjectv2": "key",
    "Dashboard": "dashboardName",
    "EventRule": "eventBusName",
    "EventSourceMapping": "eventSourceArn",
    "EventTarget": "eventBusName rule targetId",
    "Function": "packageType",
    "LogDelivery": "deliveryDestinationArn deliverySourceName",
    "LogDeliverySource": "logType resourceArn",
    "LogGroup": "logGroupClass",
    "Permission": "action function principal sourceArn",
    "Policy": "description path",
    "Queue": "fifoQueue",
    "QueuePolicy": "queueUrl",
    "Role": "path",
    "RolePolicy": "role",
    "SecretVersion": "secretId secretString",
    "Table": "hashKey rangeKey",
    "Topic": "fifoTopic",
    "TopicPolicy": "arn",
    "TopicSubscription": "endpoint protocol topic",
}
"""For the kinds that our components make. Any other kind is replaced only under another name."""


class Plain:
    deletes_first = False

    def __init__(self, place: Place, type_: str) -> None:
        self._place = place
        self._service, self._kind = type_.split(":")[1].split("/")[0], type_.rpartition(":")[2]
        self.replacing = f"{_NAMING} {_REPLACING.get(self._kind, '')}".split()

    def create(self, logical_name: str, inputs: Properties) -> tuple[str, Properties]:
        kind, place = self._kind, self._place
        naming = "bucket" if kind == "Bucket" else "name"
        name = inputs.get(naming) or f"{logical_name}-{suffix(logical_name, 7)}"
        name += ".fifo" if inputs.get("fifoQueue") and not name.endswith(".fifo") else ""
        arn = _ARNS.get(kind, f"{self._service}:{{region}}:{{account}}:{kind.lower()}/{{name}}")
        made = {naming: name, "arn": f"arn:{place.partition}:{arn.format(name=name, **place._asdict())}"}
        if kind == "Queue":
            made["url"] = f"https://sqs.{place.region}.amazonaws.com/{place.account}/{name}"
        if kind == "Api":
            made["apiEndpoint"] = f"https://{suffix(name, 10)}.execute-api.{place.region}.amazonaws.com"
        if kind == "SecretVersion":
            made["versionId"] = suffix(str(inputs), 32)
        id_ = {"Graph": f"g-{suffix(name, 10)}", "Secret": made["arn"]}.get(kind, name)
        return id_, made | inputs

    def update(self, id_: str, logical_name: str, inputs: Properties, *, preview: bool) -> Properties:
        return self.create(logical_name, inputs)[1]

    def read(self, id_: str, inputs: Properties, outputs: Properties) -> tuple[Properties, Properties] | None:
        """Its inputs and outputs. Whatever is imported exists."""
        return inputs, outputs or self.create(id_, {"bucket" if self._kind == "Bucket" else "name": id_})[1]

    def delete(self, id_: str, outputs: Properties) -> None:
        if outputs.get("deletionProtectionEnabled"):
            raise Refusal(f"{id_} has deletion protection")
