"""What a command line asks of the Pulumi CLI, and whether a rehearsal can allow it."""

import argparse
from collections.abc import Sequence
from typing import NamedTuple

from sandbox.project import ProgramError

_CHANGING = ("up", "update", "refresh", "destroy", "down", "import", "state")
_ON_A_STACK = (*_CHANGING, "preview", "pre", "config", "stack", "cancel")
_ON_NONE = ("about", "help", "version", "whoami")
_CHOOSING_A_STACK = ("init", "new", "select", "ls", "list", "rm", "remove")
_REACHING_OUT = ("--cwd", "-C", "--config-file", "--secrets-provider", "--remote", "--client")


class Asked(NamedTuple):
    stack: str | None
    needs_a_stack: bool
    changes_state: bool


def read(given: Sequence[str]) -> Asked:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--stack", "-s", nargs="?")
    parser.add_argument("--color", nargs="?")
    parser.add_argument(*_REACHING_OUT, dest="outside", nargs="?", const="given")
    options, rest = parser.parse_known_args(given)
    command, second, *_ = *(word for word in rest if not word.startswith("-")), "help", ""
    if command not in _ON_A_STACK + _ON_NONE or second == "change-secrets-provider":
        raise ProgramError(
            f"`pulumi {' '.join(rest)}` could change the project or reach another host, so run it without memctl; "
            "a rehearsal has preview, up, refresh, destroy, import, config, stack and state"
        )
    if options.outside:
        raise ProgramError(
            f"a rehearsal keeps to its own files, so it takes none of {', '.join(_REACHING_OUT)}; "
            "run it in the project's folder, without that option"
        )
    chooses = command == "stack" and second in _CHOOSING_A_STACK
    needs = command in _ON_A_STACK and not chooses and not {"-h", "--help"} & set(rest)
    changes = command in _CHANGING or (command, second) == ("stack", "import")
    return Asked(options.stack and options.stack.rpartition("/")[2], needs, changes and "--remove" not in rest)
