"""The requirements, as pip would read them elsewhere. `make check-install` installs their lowest versions."""

import tomllib

import pytest
from packaging.requirements import Requirement

from support import ROOT


@pytest.mark.parametrize(
    ("platform", "machine", "has_morfeusz", "has_new_numba"),
    [
        ("linux", "x86_64", True, True),
        ("linux", "aarch64", False, True),
        ("darwin", "arm64", True, True),
        ("darwin", "x86_64", True, False),
        ("win32", "AMD64", True, True),
        ("win32", "ARM64", False, True),
    ],
)
def test_no_platform_is_asked_for_a_wheel_that_it_lacks(platform, machine, has_morfeusz, has_new_numba):
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    environment = {"sys_platform": platform, "platform_machine": machine}
    needed = [
        each for each in map(Requirement, listed) if not each.marker or each.marker.evaluate(environment)
    ]

    assert ("morfeusz2" in [each.name for each in needed]) == has_morfeusz
    assert all("0.63" in each.specifier for each in needed if each.name == "numba") == has_new_numba
