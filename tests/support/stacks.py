"""The stock program under mocks. A run takes seconds, so each is kept for the process."""

import functools
import json
import shutil

from sandbox.deployment import run_program
from sandbox.project import STOCK, Project

KEY = "arn:aws:kms:us-east-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab"
STREAM = "arn:aws:kinesis:us-east-1:123456789012:stream/changes"
GRAPH = "g-0123456789"
API = {"apiIssuer": "https://id.example.com/", "apiAudience": "memory", "groups": {"team": "read"}}


def deploy(stack="dev", *, preview=False, **config):
    return _deploy(stack, json.dumps(config, sort_keys=True), preview)


@functools.cache
def _deploy(stack, config, preview):
    return run_program(stack=stack, config=json.loads(config), preview=preview)


def everything_on(*, preview=False):
    return deploy("prod", preview=preview, kmsKeyArn=KEY, graphId=GRAPH, streamArn=STREAM)


def copy_project(folder):
    """The stock project, for a test to edit."""
    for file in [STOCK / "__main__.py", *STOCK.glob("Pulumi*.yaml")]:
        shutil.copy(file, folder)
    return Project(folder)


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))
