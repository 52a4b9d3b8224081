"""memctl and other programs, as a user starts them."""

import contextlib
import json
import os
import subprocess
import sys

import pytest


def run(*command, status=0, given="", env=None, cwd=None):
    data = given if isinstance(given, bytes) else given.encode()
    environment = {name: value for name, value in (os.environ | (env or {})).items() if value is not None}
    done = subprocess.run(
        list(map(str, command)), input=data, capture_output=True, env=environment, cwd=cwd, check=False, timeout=900
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert status in (None, done.returncode), done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def memctl(*arguments, **options):
    return run(sys.executable, "-P", "-m", "memctl", *arguments, **options)


@contextlib.contextmanager
def sandbox_process(*options):
    """`memctl sandbox` and its outputs. It ends by SIGKILL."""
    command = [sys.executable, "-m", "memctl", "sandbox", "--json", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield process, json.loads(process.stdout.readline())
        finally:
            process.kill()


def rows(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def required(found, name):
    """A program that a contributor may lack, and CI may not."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return found
