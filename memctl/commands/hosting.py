"""`memctl token` and `memctl ui`."""

import getpass
import secrets
import signal
import threading
from typing import Annotated

import typer

from agentcore_memory.errors import BadInput
from agentcore_memory.schemas.people import actor_for
from memctl.commands.options import Data, OutputsFile, StackName, connect
from memctl.operations.hosting import hosted
from memctl.output.console import tell

HOURS = 12


def token(
    subject: Annotated[str, typer.Argument(help="Who it is for, such as ann or auth0|abc.", show_default=False)],
    tenant: Annotated[str, typer.Option(help="Their tenant.", show_default=False)] = "",
    group: Annotated[list[str] | None, typer.Option(help="A group that they are in.")] = None,
    staff: Annotated[bool, typer.Option("--staff", help="They may pin and approve for their tenant.")] = False,
    service: Annotated[bool, typer.Option("--service", help="A back end that acts for its tenant's people.")] = False,
    outputs: OutputsFile = None,
    data: Data = None,
) -> None:
    """Print a token that only this run of a sandbox accepts.

    Example: memctl token ann --tenant acme --data ~/.memory
    """
    from memory_api.tokens import Caller, Trust

    actor_for(subject, tenant)
    if not (outputs or data) or not (trust := (stack := connect(None, outputs, data)).outputs.api_trust):
        raise BadInput("only a sandbox takes our tokens; give its --data or --outputs, or ask your own issuer")
    caller = Caller(subject, tenant, tuple(group or ()), "staff" if staff else "service" if service else "person")
    print(Trust(**trust).token(caller, stack.now() + HOURS * 3600))


def ui(
    browse: Annotated[bool, typer.Option(help="Open it in a browser.")] = True,
    stack: StackName = None,
    outputs: OutputsFile = None,
    data: Data = None,
) -> None:
    """Serve the page on this machine, to look through anyone's memory with your own credentials.

    Example: memctl ui --stack prod
    """
    from memory_api.tokens import Caller, Trust

    deployed, stop = connect(stack, outputs, data), threading.Event()
    secret = secrets.token_hex(32)
    with hosted(deployed, {"secret": secret, "operators": True}) as url:
        signed = Trust(secret=secret).token(Caller(getpass.getuser(), role="staff"), deployed.now() + HOURS * 3600)
        print(address := f"{url}/#token={signed}", flush=True)
        tell(f"Whoever has that address acts as you, for {HOURS} hours or until Ctrl-C.")
        if browse:
            typer.launch(address)
        for name in (signal.SIGINT, signal.SIGTERM):
            signal.signal(name, lambda *_: stop.set())
        stop.wait()
