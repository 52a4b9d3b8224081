"""A refusal, as RFC 9457 has it. Its words never quote the request."""

from http import HTTPStatus

from botocore.exceptions import ClientError

from agentcore_memory.errors import BadInput, Failure, code_of, is_passing


class Problem(Exception):
    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.status, self.detail = status, detail

    @classmethod
    def of(cls, error: Exception) -> "Problem":
        if isinstance(error, Problem):
            return error
        if is_passing(error):
            return cls(503, "the memory is busy or down; try again shortly")
        if isinstance(error, Failure):
            return cls(422 if isinstance(error, BadInput) else 409, str(error))
        cause = (
            f"{error.operation_name} failed with {code_of(error)}"
            if isinstance(error, ClientError)
            else type(error).__name__
        )
        return cls(500, f"the request failed ({cause}); tell whoever runs this service")

    def body(self) -> dict[str, object]:
        return {
            "type": "about:blank",
            "title": HTTPStatus(self.status).phrase,
            "status": self.status,
            "detail": self.detail,
        }
