import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from mwe_client import Client, ModelError
from mwe_common.choices import Device
from mwe_models import kinds
from mwe_models.corpus.files import read_corpus
from mwe_models.store import ModelFolder
from support import EXAMPLE, codes_of, run, running_server, ten_columns, toy_corpus

PARTICLE_VERB = [
    {"form": form, "lemma": lemma, "upos": upos}
    for form, lemma, upos in map(
        str.split, ["ólo ólo PRON", "zubas zub VERB", "lez lez DET", "kato kato NOUN", "fóg fóg ADV"]
    )
]
without_gpu = pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")


@pytest.fixture(scope="module")
def client(neural_model):
    with running_server("--model-folder", neural_model, "--device", "cpu") as url, Client(url) as client:
        yield client


def test_a_file_is_tagged_through_the_server(client, file):
    gold = toy_corpus(60, seed=2)

    done = run(
        "mwe-client", "tag", file("a.conllu", ten_columns(gold)), "-m", "toy-mumuls", "--server", client.url
    )

    assert codes_of(done.stdout) == codes_of(gold)


def test_marginals_agree_with_the_confidence(client):
    [mwe] = client.tag([PARTICLE_VERB], model="toy-mumuls").sentences[0].mwes
    [sentence] = client.marginals([PARTICLE_VERB], model="toy-mumuls").sentences

    assert (mwe.category, mwe.word_ids) == ("VPC", [2, 5])
    assert sentence.candidates[0] == mwe
    assert 0.5 < mwe.confidence <= min(sentence.words[index].marginals["VPC"] for index in (1, 4)) + 1e-4


def test_the_end_of_a_long_sentence_is_tagged(client):
    plain = [*PARTICLE_VERB[:1], {"form": "vidas", "lemma": "vid", "upos": "VERB"}, *PARTICLE_VERB[2:4]]

    [sentence] = client.marginals([plain * 500 + PARTICLE_VERB], model="toy-mumuls").sentences

    assert len(sentence.words) == 2005
    assert np.argmax([word.marginals["VPC"] for word in sentence.words]) in (2001, 2004)


def test_bare_words_are_tagged_and_the_lack_is_reported(client):
    [sentence] = client.tag([[word["form"] for word in PARTICLE_VERB]], model="toy-mumuls").sentences

    assert sentence.lacks == ["LEMMA", "UPOS"]
    assert [mwe.word_ids for mwe in sentence.mwes] == [[2, 5]]


def test_no_sentences_give_no_result(client):
    assert client.tag([], model="toy-mumuls").sentences == []


def test_a_neural_model_is_used_only_by_name(client):
    with pytest.raises(ModelError, match="toy-mumuls"):
        client.tag([PARTICLE_VERB] * 20)


def test_the_server_starts_without_importing_torch():
    code = "import sys, mwe_server.answers, mwe_models.cli; sys.exit('torch' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_without_torch_other_models_work_and_a_neural_one_says_what_to_install(file, toy_files, tmp_path):
    absent = file("hidden/sitecustomize.py", "import sys\nsys.modules['torch'] = None\n")
    environment = os.environ | {"PYTHONPATH": str(absent.parent)}

    assert "VPC.full" in run("mwe-client", "tag", EXAMPLE, env=environment).stdout
    for command in (
        ["mwe-client", "tag", EXAMPLE, "-m", "bg-mumuls"],
        ["mwe-models", "train", "mumuls", toy_files[0], "-o", tmp_path / "model"],
    ):
        assert "pip install '.[neural]'" in run(*command, env=environment, status=1).stderr


@without_gpu
def test_asking_for_a_missing_gpu_is_an_error(train, tmp_path):
    assert "cuda was asked for" in train(tmp_path / "model", "--device", "cuda", status=1).stderr
    assert "cuda was asked for" in run("mwe-client", "tag", EXAMPLE, "--device", "cuda", status=1).stderr


@pytest.mark.gpu
@pytest.mark.parametrize(
    "options",
    [
        "--device cpu",
        "",
        "--embedding char-lstm --encoder bilstm",
        "--embedding char-gru --encoder convolution --classifier softmax",
        "--no-distance-bias",
        "--pretrained {} --learning-rate 0.01 --batch-tokens 400 --epochs 5",
    ],
)
def test_a_model_gives_the_same_on_either_device(train, toy_files, tiny_encoder, tmp_path, options):
    train(tmp_path / "model", "--epochs", 4, "--device", "cuda", *options.format(tiny_encoder).split())
    corpus, folder = read_corpus(toy_files[1:]), ModelFolder.open(tmp_path / "model")

    cpu, gpu = (kinds.load_mwe_tagger(folder, device) for device in (Device.CPU, Device.CUDA))

    for tagger in (cpu, gpu):
        assert [mwe[:3] for mwe in tagger.tag(corpus.batch)] == [mwe[:3] for mwe in corpus.mwes]
    assert gpu.marginals(corpus.batch).words == pytest.approx(cpu.marginals(corpus.batch).words, abs=0.05)


@pytest.mark.gpu
def test_the_server_tags_on_the_gpu(neural_model):
    with running_server("--model-folder", neural_model, "--device", "cuda") as url, Client(url) as client:
        [mwe] = client.tag([PARTICLE_VERB], model="toy-mumuls").sentences[0].mwes
        devices = {model.name: model.device for model in client.models()}

    assert mwe.word_ids == [2, 5]
    assert (devices["toy-mumuls"], devices["en"]) == ("cuda", "cpu")
