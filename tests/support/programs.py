"""A Pulumi program that is a function, run under the sandbox's mocks in this process."""

import asyncio
import os
from unittest import mock

import pulumi
from pulumi.runtime.settings import SETTINGS
from pulumi.runtime.stack import run_pulumi_func

from components import bundle
from sandbox import mocks
from sandbox.deployment import Deployment


class _Recorder(mocks.Recorder):
    def __init__(self, providers):
        super().__init__(providers)
        self.ignored = {}

    def RegisterResource(self, request):
        reply = super().RegisterResource(request)
        self.ignored[reply.urn] = list(request.ignoreChanges)
        return reply


def run_inline(program, *, preview=False):
    """The deployment's outputs are `hooks`, each by its name, and each resource's `ignored` inputs by its URN."""
    providers = mocks.Providers("us-east-1", preview)
    recorder, hooks, make_hook = _Recorder(providers), {}, pulumi.ResourceHook

    def noting(name, callback, opts=None):
        hooks[name] = make_hook(name, callback, opts)
        return hooks[name]

    async def run():
        pulumi.runtime.set_mocks(providers, "project", "dev", preview=preview, monitor=recorder)
        SETTINGS.outputs = set()  # which set_mocks leaves as a program that failed did
        await run_pulumi_func(program)

    with mock.patch.dict(os.environ, {bundle.SOURCES_ONLY: "1"}), mock.patch("pulumi.ResourceHook", noting):
        asyncio.run(run())
    return Deployment(recorder.registered, {"hooks": hooks, "ignored": recorder.ignored})
