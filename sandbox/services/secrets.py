"""GetSecretValue, for the secrets that the program registered."""

import json

from werkzeug import Request, Response

from sandbox.deployment import Deployment
from sandbox.protocol import ServiceError, json_body, not_found, validate


class Secrets:
    def __init__(self, deployment: Deployment) -> None:
        self._versions = [resource.state for resource in deployment.all("secretsmanager/SecretVersion")]

    def __call__(self, request: Request) -> Response:
        if not request.headers.get("X-Amz-Target", "").endswith(".GetSecretValue"):
            raise ServiceError(400, "UnknownOperationException", "of Secrets Manager, the sandbox has GetSecretValue")
        validate("secretsmanager", "GetSecretValue", params := json_body(request))
        for version in self._versions:
            if params["SecretId"] == version["secretId"] and params.get("VersionId") in (None, version["versionId"]):
                reply = {"ARN": version["secretId"], "SecretString": version.get("secretString")}
                return Response(json.dumps(reply), mimetype="application/x-amz-json-1.1")
        raise not_found("That secret")
