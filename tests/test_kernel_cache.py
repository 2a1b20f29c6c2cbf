import os
import subprocess
import sys

import pytest

from mwe_models.mwe.ahead import compile_decoding
from mwe_models.mwe.decoding import find_groups

CODE = """
from mwe_models.jit import announce_compiling
from mwe_models.features.hashing import key_of
announce_compiling()
print(key_of("a"))
"""


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: b"",
        lambda data: data[:2000] + bytes(500) + data[2500:],
    ],
    ids=["cut", "empty", "overwritten"],
)
def test_a_damaged_kernel_is_compiled_again_and_then_kept(tmp_path, damage):
    def start():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        done = subprocess.run(
            [sys.executable, "-c", CODE], env=environment, capture_output=True, text=True, check=True
        )
        return int(done.stdout), "Compiling" in done.stderr

    assert start() == (0xAF63DC4C8601EC8C, True)
    for path in tmp_path.glob("*/*"):
        path.write_bytes(damage(path.read_bytes()))

    assert [start(), start()] == [(0xAF63DC4C8601EC8C, True), (0xAF63DC4C8601EC8C, False)]


def test_the_kernel_that_is_compiled_ahead_is_the_one_that_tagging_runs(pipeline):
    pipeline.tag(text="We took a long look.", model="en")
    used = set(find_groups.signatures)
    compile_decoding()

    assert set(find_groups.signatures) == used
