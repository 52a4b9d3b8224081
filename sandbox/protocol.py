"""Serves a REST-JSON API whose routes and validation are read from botocore's model of it."""

import functools
import html
import json
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias
from urllib.parse import unquote

from botocore import xform_name
from botocore.model import ServiceModel
from werkzeug import Request, Response

from sandbox.credentials import loader

Json: TypeAlias = dict[str, Any]

_TYPES: dict[str, Any] = {
    "structure": dict,
    "map": dict,
    "list": list,
    "string": str,
    "boolean": bool,
    "integer": int,
    "long": int,
    "double": int | float,
    "timestamp": int | float,
}


class ServiceError(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code

    def response(self, *, as_xml: bool = False) -> Response:
        if as_xml:
            error = f"<Error><Code>{self.code}</Code><Message>{html.escape(str(self))}</Message></Error>"
            return Response(error, self.status, mimetype="application/xml")
        body = json.dumps({"__type": self.code, "message": str(self)})
        return Response(body, self.status, {"x-amzn-ErrorType": self.code}, mimetype="application/json")


def invalid(message: str) -> ServiceError:
    return ServiceError(400, "ValidationException", message)


def not_found(what: str) -> ServiceError:
    return ServiceError(404, "ResourceNotFoundException", f"{what} was not found")


@functools.cache
def _model(service: str) -> Any:
    return ServiceModel(loader().load_service_model(service, "service-2"), service)


def validate(service: str, operation: str, params: dict[str, Any]) -> None:
    """botocore itself checks no pattern and no maximum."""
    for problem in _problems(params, _model(service).operation_model(operation).input_shape, operation):
        raise invalid(problem)


def _problems(value: Any, shape: Any, path: str) -> Iterator[str]:
    if getattr(shape, "is_document_type", False):
        return
    if not isinstance(value, _TYPES.get(shape.type_name, object)):
        yield f"{path} must be of type {shape.type_name}"
        return
    rules = shape.metadata
    size = len(value) if isinstance(value, str | list | dict) else value
    if ("min" in rules and size < rules["min"]) or ("max" in rules and size > rules["max"]):
        yield f"{path} has size {size}; the allowed range is {rules.get('min', 0)} to {rules.get('max', 'any')}"
    elif "pattern" in rules and not re.fullmatch(rules["pattern"], value, re.ASCII):
        yield f"{path} must match {rules['pattern']}"
    elif "enum" in rules and value not in rules["enum"]:
        yield f"{path} must be one of {', '.join(rules['enum'])}"
    elif shape.type_name == "structure":
        yield from (f"{path}.{name} is required" for name in shape.required_members if name not in value)
        if rules.get("union") and len(value) != 1:
            yield f"{path} must have exactly one member"
        for name in value.keys() & shape.members.keys():
            yield from _problems(value[name], shape.members[name], f"{path}.{name}")
    elif shape.type_name == "list":
        for number, item in enumerate(value):
            yield from _problems(item, shape.member, f"{path}[{number}]")
    elif shape.type_name == "map":
        for key, item in value.items():
            yield from _problems(key, shape.key, f"a key of {path}")
            yield from _problems(item, shape.value, f"{path}.{key}")


class Api:
    """Each public method of a backend that is named like an operation serves it, with the parameters as a dict."""

    def __init__(self, service: str, *backends: object) -> None:
        self._service = service
        self._routes: list[tuple[Any, re.Pattern[str], Callable[[dict[str, Any]], Any]]] = []
        model = _model(service)
        for name in model.operation_names:
            for handler in filter(None, (getattr(backend, xform_name(name), None) for backend in backends)):
                operation = model.operation_model(name)
                self._routes.append(
                    (
                        operation,
                        re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", operation.http["requestUri"])),
                        handler,
                    )
                )

    def __call__(self, request: Request) -> Response:
        path = request.environ["RAW_URI"].partition("?")[0]  # not yet unquoted, since an actor id may hold a slash
        for operation, pattern, handler in self._routes:
            if operation.http["method"] == request.method and (found := pattern.fullmatch(path)):
                params = _params(request, found, operation.input_shape)
                validate(self._service, operation.name, params)
                return Response(
                    json.dumps(handler(params)), operation.http.get("responseCode", 200), mimetype="application/json"
                )
        raise ServiceError(400, "UnknownOperationException", f"the sandbox does not serve {request.method} {path}")


def _params(request: Request, route: re.Match[str], shape: Any) -> dict[str, Any]:
    places: dict[str, Any] = {
        "body": json_body(request),
        "uri": {name: unquote(value) for name, value in route.groupdict().items()},
        "header": request.headers,
        "querystring": request.args,
    }
    given = {
        name: places[member.serialization.get("location", "body")].get(member.serialization.get("name", name))
        for name, member in shape.members.items()
    }
    return {name: value for name, value in given.items() if value is not None}


def json_body(request: Request) -> dict[str, Any]:
    try:
        return dict(json.loads(request.get_data() or b"{}"))
    except (ValueError, TypeError, RecursionError):
        raise invalid("the body is not a JSON object") from None
