"""The base models of `classifier`, which a contributor may be unable to download, and CI may not."""

import functools
import os

import pytest

from processor.profile.encoder import EncoderUnavailable, find_encoder


def encoder_folder(model="english"):
    if isinstance(found := _sought(model), EncoderUnavailable):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(found))
    return found


@functools.cache
def _sought(model):
    try:
        return find_encoder(name=model)
    except EncoderUnavailable as error:
        return error
