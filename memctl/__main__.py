"""The entry point. A hook runs at every prompt, so it loads none of the other commands."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        from memctl.commands.hooking import run

        run(sys.argv[2:])
    else:
        from memctl import cli

        cli.main()


if __name__ == "__main__":
    main()
