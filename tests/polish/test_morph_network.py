import subprocess
import sys

import numpy as np
import pytest
import torch

from mwe_common.errors import ModelError
from mwe_models import kinds, load
from mwe_models.neural.morph_network import MorphNetwork
from mwe_models.polish.network import PART, Network
from mwe_models.polish.network_input import NetworkDesign
from mwe_models.store import ModelFolder, write_model
from toy_language import TAGSET, toy_graphs


@pytest.fixture(scope="module")
def model(tmp_path_factory, mwe_models):
    folder = tmp_path_factory.mktemp("network")
    for name, text in {"a.dag": toy_graphs(60, 0), "dev.dag": toy_graphs(20, 1), "toy.cfg": TAGSET}.items():
        (folder / name).write_text(text)
    options = "--tagset", folder / "toy.cfg", "--dev", folder / "dev.dag", "--neural", "--neural-epochs", 3
    mwe_models(
        "train", "dag-crf", folder / "a.dag", "-o", folder / "models" / "toy", "--device", "cpu", *options
    )
    return folder / "models" / "toy"


def test_a_model_with_a_network_is_also_offered_without_it(model):
    pipeline = load(models=model.parent)
    scores = {
        each.name: each.scores["dev"]["f1"] for each in pipeline.models() if each.name.startswith("toy")
    }
    graphs = [pipeline.marginals(dag=toy_graphs(1, 2), model=name).graphs for name in scores]

    assert scores == {"toy": 1, "toy-fast": 1}
    assert graphs[0] != graphs[1]


def test_it_runs_without_torch(model):
    code = "import sys, mwe_models; mwe_models.load(sys.argv[1]).tag(dag=sys.argv[2])"
    code += "; sys.exit('torch' in sys.modules)"

    subprocess.run([sys.executable, "-c", code, model, toy_graphs(1, 2)], check=True)


def test_onnxruntime_gives_what_torch_gives():
    torch.manual_seed(0)
    trained, bags = MorphNetwork(3, torch.zeros((1, 1), dtype=torch.int64)).eval(), torch.randn(7, 96)
    keys = {"keys": np.arange(1, 4, dtype=np.uint64), "tag_keys": np.ones(1, np.uint64)}
    with torch.no_grad():
        words = trained.norm(bags)
        context = torch.cat([trained.lstm(stretch)[0] for stretch in words.split([5, 2])])
        expected = trained.output(torch.cat([context, words], dim=1)).relu()
    network = Network(NetworkDesign(), trained.to_arrays(3) | keys)

    assert network._states(bags.numpy(), np.array([0, 5, 7])) == pytest.approx(expected.numpy(), abs=0.01)


@pytest.mark.parametrize("name", ["recurrent1", "steps", "output"])
def test_weights_of_the_wrong_shape_are_refused(model, tmp_path, name):
    folder = ModelFolder.open(model)
    parts = kinds.load_morph_tagger(folder).to_parts()
    parts[PART] = parts[PART] | {name: np.ascontiguousarray(parts[PART][name][..., 1:])}
    write_model(tmp_path / "bad", folder.manifest, parts)

    with pytest.raises(ModelError, match="its network's weights"):
        kinds.load_morph_tagger(ModelFolder.open(tmp_path / "bad"))
