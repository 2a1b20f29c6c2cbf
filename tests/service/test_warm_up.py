import subprocess
import sys

import pytest

from support import ROOT

# In a process of its own, since other tests have run the kernels.
CODE = """
import sys
from pathlib import Path

from numba.core.dispatcher import Dispatcher

from mwe_common.choices import Device, Verb
from mwe_common.cutting import Chunk, Piece
from mwe_common.formats import InputFormat
from mwe_common.requests import FileRequest
from mwe_models.corpus.limits import Limits
from mwe_models.pipeline.batching import run
from mwe_models.pipeline.catalogue import discover
from mwe_models.pipeline.engine import Engine

def compiled():
    modules = [module for name, module in sys.modules.items() if name.startswith("mwe_")]
    kernels = [each for module in modules for each in vars(module).values() if isinstance(each, Dispatcher)]
    return {(kernel.__name__, types) for kernel in kernels for types in kernel.signatures}

catalogue, examples = discover(None, []), Path(sys.argv[1])
engine = Engine(catalogue, Device.CPU, Limits())
engine.warm_up(preloaded := sys.argv[2].split())
warm = compiled()
for name, models in {"english.conllu": "en", "english.txt": "en ga bg", "tekst.txt": "pl pl-morph"}.items():
    whole, kind = (examples / name).read_bytes(), InputFormat.TEXT if "txt" in name else InputFormat.CONLLU
    for model in set(models.split()) & set(preloaded):
        for data in whole, whole.partition(b"\\n\\n" if kind == InputFormat.CONLLU else b".")[0]:
            for lexicon in {b"", b"" if "morph" in model else b"give up\\tVID\\nmake a decision\\tVID"}:
                for verb in Verb.TAG, Verb.MARGINALS:
                    chunk = Chunk(Piece(data))
                    run(engine.tag_file(FileRequest(verb, chunk, lexicon, kind, model=model)))
print(len(warm) > 0, *sorted(name for name, _ in compiled() - warm))
"""


@pytest.mark.parametrize("models", ["en", "ga bg pl pl-morph"])
def test_warming_up_compiles_all_that_requests_run(models):
    """Or else a container with a read-only cache compiles at every start."""
    done = subprocess.run(
        [sys.executable, "-c", CODE, ROOT / "examples", models], capture_output=True, text=True
    )

    assert done.stdout.split() == ["True"], done.stderr
