"""Every public name with its arguments, and every command with its flags.

At a release, add its surface: `uv run python tests/support/surface.py > tests/released/COMMIT.txt`.
"""

import importlib
import inspect

import typer

MODULES = """
agentcore_memory agentcore_memory.langgraph agentcore_memory.session agentcore_memory.strands agentcore_memory.tools
components components.config components.strategies memctl processor processor.admin processor.profile
sandbox.deployment sandbox.faults sandbox.local sandbox.project
""".split()
OURS = {module.partition(".")[0] for module in MODULES}


def arguments(function):
    """Those before a `*` may be given by position."""
    try:
        parameters = [p for p in inspect.signature(function).parameters.values() if p.name not in ("self", "cls")]
    except (ValueError, TypeError):
        return []
    by_position = [p.name for p in parameters if p.kind < p.KEYWORD_ONLY]
    return [*by_position, "*", *(p.name for p in parameters if p.kind >= p.KEYWORD_ONLY)]


def surface():
    found = {}
    for path in MODULES:
        try:
            module = importlib.import_module(path)
        except ModuleNotFoundError:  # in an earlier release
            continue
        own = [name for name, value in vars(module).items() if getattr(value, "__module__", None) == path]
        for name in getattr(module, "__all__", [name for name in own if not name.startswith("_")]):
            found[f"{path}:{name}"] = arguments(value := getattr(module, name))
            bases = [base for base in getattr(value, "__mro__", ()) if base.__module__.partition(".")[0] in OURS]
            for member in {member for base in bases for member in vars(base) if not member.startswith("_")}:
                held = getattr(value, member, None)
                found[f"{path}:{name}.{member}"] = arguments(held) if inspect.isroutine(held) else []
    for name, command in typer.main.get_command(importlib.import_module("memctl.cli").app).commands.items():
        found[f"command:{name}"] = ["*", *(flag for one in command.params for flag in one.opts if flag[0] == "-")]
    return found


if __name__ == "__main__":
    for name, takes in sorted(surface().items()):
        print(name, *takes)
