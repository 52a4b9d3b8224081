"""Runs a Python program against the engine. A script for the project's own Python, so it imports nothing of ours."""

import argparse
import asyncio
import logging
import runpy
import sys
import traceback
from pathlib import Path

import grpc
import pulumi

ALREADY_TOLD = 32


async def run(options: argparse.Namespace) -> int:
    pulumi.runtime.reset_options(
        project=options.project,
        stack=options.stack,
        parallel=options.parallel,
        engine_address=options.engine,
        monitor_address=options.monitor,
        preview=options.dry_run,
        organization=options.organization,
    )

    def program() -> None:
        sys.path.insert(0, str(Path.cwd()))
        runpy.run_path(options.program, run_name="__main__")

    try:
        await pulumi.runtime.run_in_stack(program)
    except pulumi.RunError as error:
        pulumi.log.error(str(error))
    except Exception as error:
        if not (isinstance(error, grpc.RpcError) and error.code() == grpc.StatusCode.UNAVAILABLE):  # the engine gave up
            pulumi.log.error(traceback.format_exc())
    else:
        return 0
    return ALREADY_TOLD


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    for name in ("--monitor", "--engine", "--organization", "--project", "--stack", "--root-directory", "program"):
        parser.add_argument(name)
    parser.add_argument("--parallel", type=int)
    parser.add_argument("--dry-run", action="store_true")
    logging.getLogger("asyncio").setLevel(logging.CRITICAL)  # it repeats a failure for every pending output
    sys.exit(asyncio.run(run(parser.parse_args())))
