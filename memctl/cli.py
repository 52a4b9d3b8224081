"""The command line's commands."""

import sys

import typer

from agentcore_memory.errors import Failure
from memctl.commands import (
    exporting,
    forgetting,
    hooking,
    hosting,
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
from memctl.output.failures import FORESEEN, explained

_COMMANDS = {
    "On this machine": (local.demo, local.run, local.sandbox, local.advance, hosting.token, scoring.evaluate),
    "Deploying": (local.init, rehearsing.pulumi),
    "An actor's memory": (
        recalling.recall,
        recalling.search,
        memory.list_,
        memory.why,
        reporting.report,
        hosting.ui,
        forgetting.forget,
    ),
    "For an agent": (hooking.hook, serving.mcp),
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
    except FORESEEN as error:
        for line in explained(error).splitlines():
            tell(f"memctl: {line}", "red")
        sys.exit(error.status if isinstance(error, Failure) else 1)
