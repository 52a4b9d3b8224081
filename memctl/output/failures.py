"""One clear line for each way of failing."""

import sqlite3

from botocore import exceptions as aws

from agentcore_memory.errors import Failure, code_of, is_denied
from processor.errors import ProcessorError, explain

FORESEEN = (Failure, ProcessorError, aws.BotoCoreError, aws.ClientError, OSError, sqlite3.OperationalError)
_BAD_CREDENTIALS = (
    "ExpiredToken",
    "UnrecognizedClient",
    "InvalidClientTokenId",
    "InvalidAccessKeyId",
    "InvalidSignature",
)


def explained(error: Exception) -> str:
    if isinstance(error, aws.NoCredentialsError | aws.PartialCredentialsError):
        return "there are no AWS credentials; set AWS_PROFILE, or sign in with `aws sso login`"
    if isinstance(error, aws.EndpointConnectionError):
        host = "/".join(str(error.kwargs["endpoint_url"]).split("/")[:3])
        fix = "start `memctl sandbox`" if host.startswith("http:") else "check the network"
        return f"nothing answers at {host}; {fix}"
    if isinstance(error, aws.ClientError):
        code, call = code_of(error), error.operation_name
        if code in ("InsufficientStorage", "OtherSandbox"):  # the sandbox's own
            return str(error.response["Error"]["Message"])
        if code.startswith(_BAD_CREDENTIALS):
            return f"AWS does not accept these credentials ({code}); sign in again"
        if is_denied(error):
            return f"access to {call} is denied; attach the stack's operatorPolicyArn, or for recall its agentPolicyArn"
        if "NotFound" in code or "NoSuch" in code or "NonExistent" in code:
            return f"{call} cannot find the stack's resource; check the account, and that the outputs are current"
    if isinstance(error, sqlite3.OperationalError):
        return f"{error}; if the disk is full, free some space and try again"
    return explain(error) if isinstance(error, ProcessorError) else str(error)
