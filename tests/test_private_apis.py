"""What we use of dependencies beyond their documented interface. pyproject.toml bounds each one's version.

numba's cache classes, and the options and dispatchers of `jit.py`, have `test_kernel_cache.py`.
"""

import subprocess
import sys

import morfeusz2

from mwe_models import kinds
from mwe_models.store import BUNDLED, ModelFolder


def test_the_calls_beneath_morfeuszs_wrapper_give_what_it_gives():
    analyser = kinds.load_morph_tagger(ModelFolder.open(BUNDLED / "pl-morph")).analyser
    for word in ("zrobiłbym", "Krakowie", "miałem"):
        ours = {
            (word[start:end], lemma, details.commonness)
            for (start, end), rows in analyser.analyse(word).items()
            for lemma, details in rows
        }
        documented = {
            (form, lemma, ",".join(names))
            for _, _, (form, lemma, _, names, _) in morfeusz2.Morfeusz().analyse(word)
        }

        assert documented <= ours


def test_httpx_works_without_its_command_line():
    code = "import sys; sys.modules['httpx._main'] = None; import httpx; sys.exit('click' in sys.modules)"

    subprocess.run([sys.executable, "-c", code], check=True)
