import os
from pathlib import Path

import httpx
import pytest
from hypothesis import settings
from typer.testing import CliRunner

from mwe_models import load
from mwe_models.cli import app
from support import ROOT, running_server, toy_corpus

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Test files run side by side, so torch's own threads would only get in each other's way.
os.environ.setdefault("OMP_NUM_THREADS", "1")
for variable in ("MWE_SERVER", "MWE_MODELS", "MWE_TOKEN"):
    os.environ.pop(variable, None)


@pytest.fixture(scope="session")
def corpora():
    folder = Path(os.environ.get("MWE_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("MWE_DATA does not name a folder of corpora")
    return folder


@pytest.fixture(scope="session")
def parseme(corpora):
    return corpora / "parseme"


@pytest.fixture(scope="session")
def mwe_models():
    def invoke(*arguments, status=0):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture
def file(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def toy_model(tmp_path_factory, mwe_models):
    folder = tmp_path_factory.mktemp("toy")
    (folder / "train.cupt").write_bytes(toy_corpus(300).encode())
    mwe_models("train", "tree-crf", folder / "train.cupt", "-o", folder / "models" / "toy")
    return folder / "models" / "toy"


@pytest.fixture(scope="session")
def pipeline(toy_model):
    """With the models of `server`."""
    return load(models=toy_model.parent)


@pytest.fixture(scope="session")
def server(toy_model):
    with running_server("--models", toy_model.parent, "--workers", 2) as url:
        yield url


@pytest.fixture(scope="session")
def http(server):
    with httpx.Client(base_url=server, timeout=60, trust_env=False) as client:
        yield client
