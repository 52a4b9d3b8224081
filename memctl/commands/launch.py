"""Starting a sandbox for a command. Importing this loads none of it."""

import contextlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from agentcore_memory.errors import BadInput
from memctl.output.console import err, tell

if TYPE_CHECKING:
    from sandbox.agentcore.ranking import Embedder
    from sandbox.deployment import Deployment
    from sandbox.folder import DataFolder, Label
    from sandbox.local import Sandbox
    from sandbox.project import Project

_MEMORY = "bedrockagentcore/Memory"


@contextlib.contextmanager
def launched(
    stack: str | None,
    settings: Sequence[str],
    faults: str = "",
    seed: int = 0,
    *,
    port: int = 0,
    real_time: bool = False,
    data: Path | None = None,
    ranking: str | None = None,
    real_model: bool = False,
    component: str | None = None,
    project: "Project | None" = None,
) -> Iterator["Sandbox"]:
    """Unless given one, runs the project around the working folder. A data folder supplies what is not given."""
    from sandbox.faults import Faults
    from sandbox.folder import FORMAT, DataFolder, Label
    from sandbox.project import Project

    try:
        switches = Faults.parse(faults, seed)
    except ValueError as error:
        raise BadInput(str(error)) from None
    with refusals(), contextlib.ExitStack() as running:
        folder = DataFolder(data) if data else None
        kept = folder.read() if folder else Label(FORMAT, passages=True)
        setup = msgspec.structs.replace(
            kept,
            project=(project or Project.find()).label or kept.project,
            stack=stack or kept.stack,
            config=kept.config | dict(map(_setting, settings)),
            ranking=ranking or kept.ranking,
            real_model=real_model or kept.real_model,
            component=component or kept.component,
        )
        deployed = folder if folder and folder.deployment.exists() else None
        with err.status("Starting the sandbox"), ThreadPoolExecutor(1) as pool:
            program = pool.submit(_as_deployed, deployed, setup) if deployed else pool.submit(_under_mocks, setup)
            from memctl.operations.hosting import beside_a_sandbox
            from sandbox.local import Sandbox  # slow, so it is loaded while the program runs

            embedder = _embedder(setup.ranking)
            setup, deployment = program.result()
            sandbox = Sandbox(
                deployment,
                switches,
                port=port,
                real_time=real_time,
                data=data,
                embedder=embedder,
                real_model=setup.real_model,
                component=setup.component or None,
                beside=(lambda outputs: beside_a_sandbox(outputs, _trust(deployment))) if real_time else None,
            )
            if not setup.real_model:
                _refuse_a_model(sandbox.deployment, deployed)
            running.enter_context(sandbox)
        if folder:
            folder.keep_setup(setup)
        yield sandbox


@contextlib.contextmanager
def refusals() -> Iterator[None]:
    from sandbox.folder import FolderError
    from sandbox.project import ProgramError

    try:
        yield
    except (ProgramError, FolderError) as error:
        raise BadInput(str(error)) from None


def _as_deployed(folder: "DataFolder", setup: "Label") -> tuple["Label", "Deployment"]:
    kept, deployment, command = folder.read(), folder.read_deployment(), f"memctl pulumi --data {folder.path}"
    if (setup.stack, setup.config) != (kept.stack, kept.config):
        raise BadInput(
            f"{folder.path} runs the stack {kept.stack} as the Pulumi CLI deployed it, so it takes no --set or other "
            f"--stack; use `{command} config set`, and then `up`"
        )
    if not deployment.all(_MEMORY):
        raise BadInput(f"the stack {kept.stack} in {folder.path} has no Memory; run `{command} up`")
    tell(f"Running the stack {kept.stack}, as the Pulumi CLI deployed it.")
    return msgspec.structs.replace(setup, project=kept.project), deployment


def _under_mocks(setup: "Label") -> tuple["Label", "Deployment"]:
    """Only running a program shows whether it makes a memory, since any module may do that for it."""
    from sandbox.deployment import run_program
    from sandbox.project import ProgramError, Project

    stack, config = setup.stack, setup.config
    if root := setup.project:
        try:
            deployment = run_program(Project(Path(root)), stack, config)
        except ProgramError as error:
            raise ProgramError(f"{error}\nThat is the Pulumi project in {root}.") from None
        if deployment.all(_MEMORY):
            tell(f"Running the Pulumi project in {root}, with its stack {stack}.")
            return setup, deployment
        tell(f"The Pulumi project in {root} makes no AgentMemory.")
    # The stock project lies elsewhere, and would look for the user's files beside itself.
    files = {key: Path(str(config[key])) for key in ("profile", "vocabularyFile", "encoderFolder") if config.get(key)}
    config = config | {key: str(file.absolute()) for key, file in files.items() if file.suffix or key != "profile"}
    deployment = run_program(Project(), stack, ({} if setup.passages else {"passageRetentionDays": None}) | config)
    tell(f"Running the stock Pulumi project, with its stack {stack}.")
    return msgspec.structs.replace(setup, project="", config=config), deployment


def _trust(deployment: "Deployment") -> dict[str, Any]:
    """The claims and roles that the stack's own API would go by."""
    functions = (function for function in deployment.all("lambda/Function") if "TRUST" in function.variables)
    return next((msgspec.json.decode(function.variables["TRUST"]) for function in functions), {})


def _setting(text: str) -> tuple[str, object]:
    import yaml

    name, equals, value = text.partition("=")
    with contextlib.suppress(yaml.YAMLError):
        if equals:
            return name.strip(), yaml.safe_load(value)
    raise BadInput(f"--set has {text!r}; write it like --set messageTrigger=4")


def _embedder(ranking: str) -> "Embedder | None":
    if ranking == "words":
        return None
    from processor.learning import load_embedder

    try:
        return load_embedder()
    except ValueError as error:
        raise BadInput(str(error)) from None


def _refuse_a_model(deployment: "Deployment", deployed: "DataFolder | None") -> None:
    if any(function.variables.get("EXTRACTOR") == "bedrock" for function in deployment.all("lambda/Function")):
        fix = "add --set extractor=rules, or"
        if deployed:
            fix = f"run `memctl pulumi --data {deployed.path} config set extractor rules` and `up`, or give `sandbox`"
        raise BadInput(
            f"this stack's extractor is bedrock, and the sandbox has no model; {fix} --real-model to call Bedrock "
            "with your own credentials"
        )
