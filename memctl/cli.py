"""The command line's entry point: its commands, and one clear line for each way of failing."""

import sqlite3
import sys

import typer
from botocore import exceptions as aws

from agentcore_memory.errors import Failure, code_of, is_denied
from memctl.commands import (
    exporting,
    forgetting,
    importing,
    local,
    memory,
    operate,
    options,
    recalling,
    rehearsing,
    reporting,
    scoring,
    serving,
    steering,
    verifying,
)
from memctl.output.console import tell
from processor.errors import ProcessorError, explain

_COMMANDS = {
    "On this machine": (local.demo, local.run, local.sandbox, local.advance, scoring.evaluate),
    "Deploying": (local.init, rehearsing.pulumi),
    "An actor's memory": (
        recalling.recall,
        recalling.search,
        memory.list_,
        memory.why,
        reporting.report,
        forgetting.forget,
    ),
    "For an agent": (serving.mcp,),
    "Steering it": (
        steering.remember,
        steering.retract,
        steering.unpin,
        steering.review,
        steering.approve,
        steering.reject,
    ),
    "In and out": (importing.import_, importing.backfill, exporting.export, exporting.restore),
    "A stack's health": (verifying.verify, operate.status, operate.actors, operate.redrive, operate.reconcile),
}
_BAD_CREDENTIALS = (
    "ExpiredToken",
    "UnrecognizedClient",
    "InvalidClientTokenId",
    "InvalidAccessKeyId",
    "InvalidSignature",
)

app = typer.Typer(
    help="Long-term memory for agents on Amazon Bedrock AgentCore. Start with: memctl demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, and so conversation text
)
for panel, commands in _COMMANDS.items():
    for command in commands:
        name = "eval" if command is scoring.evaluate else command.__name__.removesuffix("_")
        settings = rehearsing.PASSING_ON if command is rehearsing.pulumi else None
        app.command(name, rich_help_panel=panel, context_settings=settings)(command)


@app.callback()
def _around_a_command(context: typer.Context) -> None:
    context.with_resource(options.connections)


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]  # memories are in any language
    try:
        app(prog_name="memctl")
    except (Failure, ProcessorError, aws.BotoCoreError, aws.ClientError, OSError, sqlite3.OperationalError) as error:
        for line in _explained(error).splitlines():
            tell(f"memctl: {line}", "red")
        sys.exit(error.status if isinstance(error, Failure) else 1)


def _explained(error: Exception) -> str:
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
