"""`memctl pulumi`."""

from pathlib import Path
from typing import Annotated

import typer

from memctl.commands.launch import refusals
from memctl.commands.options import Component
from memctl.output.console import tell

PASSING_ON = {"ignore_unknown_options": True, "allow_interspersed_args": False}
"""All that follows the first of the CLI's words is the CLI's, even `--help`."""


def pulumi(
    arguments: Annotated[list[str], typer.Argument(help="For the Pulumi CLI, such as: up --yes", show_default=False)],
    data: Annotated[Path, typer.Option(help="The folder for its state, and for the sandbox.", show_default=False)],
    component: Component = None,
) -> None:
    """Rehearse with the Pulumi CLI: your project, stand-ins for AWS, and a state of its own.

    Example: memctl pulumi --data rehearsal up --yes
    """
    from sandbox.cli import run_pulumi
    from sandbox.folder import DataFolder
    from sandbox.project import Project

    with refusals():
        folder, project = DataFolder(data), Project.find(any_language=True)
        tell(f"Rehearsing {project.label or 'the stock project'} against stand-ins. Nothing reaches AWS.")
        status = run_pulumi(folder, project, arguments, tell)
        if component:
            folder.relabel(component=component)
    raise typer.Exit(status)
