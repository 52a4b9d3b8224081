"""Bedrock's Converse, scripted, behind the sandbox's loopback endpoint."""

import json

from werkzeug import Response

from sandbox.protocol import ServiceError, validate

USAGE = {"inputTokens": 1000, "outputTokens": 50, "totalTokens": 1050}


def reply(*blocks, stop="tool_use"):
    return {"output": {"message": {"role": "assistant", "content": list(blocks)}}, "stopReason": stop, "usage": USAGE}


def answer(*findings, stop="tool_use"):
    return reply({"toolUse": {"toolUseId": "t", "name": "remember", "input": {"findings": findings}}}, stop=stop)


def finding(quote, key="coding.indentation", value="tabs", **fields):
    return {"kind": "preference", "quote": quote, "turn": 0, "key": key, "value": value} | fields


class Converse:
    """Plays its script in order, and then repeats the last step: a reply, an error, or a function of the document."""

    def __init__(self, sandbox, *script):
        self.script, self.requests = list(script), []
        sandbox.gateway.services["bedrock"] = self

    @property
    def documents(self):
        return [json.loads(request["messages"][0]["content"][0]["text"]) for request in self.requests]

    def __call__(self, request):
        self.requests.append(json.loads(request.get_data()))
        validate("bedrock-runtime", "Converse", self.requests[-1] | {"modelId": request.path.split("/")[2]})
        step = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        if isinstance(step, ServiceError):
            raise step
        return Response(json.dumps(step(self.documents[-1]) if callable(step) else step), mimetype="application/json")
