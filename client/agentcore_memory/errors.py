"""The two ways in which a call or a command fails, each with its exit status."""

from botocore.exceptions import ClientError, ConnectionError, HTTPClientError


class Failure(Exception):
    """Something went wrong; the message says what, and what to do."""

    status = 1


class BadInput(Failure):
    status = 2


class Unreachable(Failure):
    """What answered, if anything, was not the memory."""


def code_of(error: ClientError) -> str:
    return error.response.get("Error", {}).get("Code", "")


def is_denied(error: ClientError) -> bool:
    return "AccessDenied" in code_of(error) or code_of(error) == "403"


def is_passing(error: BaseException) -> bool:
    """The service is busy, down or out of reach, so the same call may work later."""
    if not isinstance(error, ClientError):
        return isinstance(error, Unreachable | ConnectionError | HTTPClientError)
    status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
    return code_of(error).startswith("Throttl") or status == 429 or status >= 500
