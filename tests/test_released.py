"""A program that was written against a release keeps working."""

from pathlib import Path

import pytest

from tests.support.releases import RELEASES
from tests.support.surface import surface


def by_position(arguments):
    return [name.replace("site", "target") for name in arguments[: arguments.index("*")]] if arguments else []


@pytest.mark.parametrize("release", RELEASES)
def test_every_name_argument_and_flag_is_still_there(release):
    lines = Path(__file__).with_name("released").joinpath(f"{release}.txt").read_text().splitlines()
    released, now = {name: arguments for name, *arguments in map(str.split, lines)}, surface()
    assert released.keys() - now.keys() == set()
    assert {name: gone for name, old in released.items() if (gone := set(old) - set(now[name]))} == {}
    moved = (
        name for name, old in released.items() if by_position(old) != by_position(now[name])[: len(by_position(old))]
    )
    assert list(moved) == []
