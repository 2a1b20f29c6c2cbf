import shutil

import numpy as np
import pytest
import torch

from mwe_common.choices import Device
from mwe_common.errors import ModelError
from mwe_models import kinds
from mwe_models.corpus.files import read_corpus
from mwe_models.neural.fitting import Fitter
from mwe_models.neural.network import Network
from mwe_models.neural.schedule import Schedule
from mwe_models.neural.settings import NeuralSettings
from mwe_models.neural.training import Trainer
from mwe_models.scoring.parseme import mwe_based
from mwe_models.store import ModelFolder
from support import HEADER, row, toy_corpus

SMALL = ["--embedding", "word", "--encoder", "bilstm"]


def f1_of(folder, path):
    corpus = read_corpus([path])
    return mwe_based(corpus.mwes, kinds.load_mwe_tagger(ModelFolder.open(folder)).tag(corpus.batch)).f1


def test_the_default_learns_and_is_stored_in_half_precision(neural_model, toy_files):
    folder = ModelFolder.open(neural_model)

    assert f1_of(neural_model, toy_files[1]) == folder.manifest.scores["dev"]["f1"] == 1
    assert folder.manifest.columns_used == ["FORM", "LEMMA", "UPOS"]
    assert {array.dtype for array in folder.read("weights").values()} == {np.dtype(np.float16)}
    assert list(neural_model.parent.iterdir()) == [neural_model]


@pytest.mark.parametrize(
    "options",
    [
        "--embedding word --encoder bilstm --classifier softmax --labels paper",
        "--embedding char-gru --pooling average --encoder convolution --labels paper",
    ],
)
def test_the_papers_other_layers_learn(train, toy_files, tmp_path, options):
    train(tmp_path / "model", *options.split(), "--epochs", 2)

    assert f1_of(tmp_path / "model", toy_files[1]) == 1


def test_a_pretrained_encoder_is_tuned_and_saved_whole(train, toy_files, tiny_encoder, tmp_path):
    encoder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    options = ["--learning-rate", 0.01, "--batch-tokens", 400, "--epochs", 5]
    train(tmp_path / "model", "--pretrained", encoder, *options)
    shutil.rmtree(encoder)

    assert f1_of(tmp_path / "model", toy_files[1]) > 0.9


def interrupt_second_epoch(patch):
    run_epoch = Fitter.run_epoch

    def interrupted(fitter, number, advance):
        if number == 1:
            raise KeyboardInterrupt
        return run_epoch(fitter, number, advance)

    patch.setattr(Fitter, "run_epoch", interrupted)


def test_an_interrupted_run_goes_on_to_the_same_bytes(train, tmp_path, monkeypatch):
    options = [*SMALL, "--epochs", 2, "--learning-rate", 1e-5]
    train(tmp_path / "unbroken", *options)

    with monkeypatch.context() as patch:
        interrupt_second_epoch(patch)
        train(tmp_path / "broken", *options, status=130)
    assert "other data or options" in train(tmp_path / "broken", *options, "--seed", 1, status=1).stderr
    assert "Going on after epoch 1" in train(tmp_path / "broken", *options).stderr

    unbroken, broken = (ModelFolder.open(tmp_path / name) for name in ("unbroken", "broken"))
    assert broken.manifest.settings["training"]["best_epoch"] == 2
    assert broken.checksum == unbroken.checksum


def test_a_model_too_large_for_the_gpu_is_a_clear_error(train, tmp_path, monkeypatch):
    def step(optimiser):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(torch.optim.AdamW, "step", step)

    assert "no room for the model" in train(tmp_path / "model", *SMALL, status=1).stderr


@pytest.mark.gpu
@pytest.mark.parametrize(("first", "second"), [("cpu", "cuda"), ("cuda", "cpu")])
def test_a_run_goes_on_on_the_other_device(train, tmp_path, monkeypatch, first, second):
    with monkeypatch.context() as patch:
        interrupt_second_epoch(patch)
        train(tmp_path / "model", "--epochs", 2, "--device", first, status=130)

    assert "Going on after epoch 1" in train(tmp_path / "model", "--epochs", 2, "--device", second).stderr


def test_a_damaged_checkpoint_is_named(train, file):
    checkpoint = file("model.checkpoint", "cut short")

    assert "model.checkpoint: the checkpoint is damaged" in train(checkpoint.with_suffix(""), status=1).stderr


def test_with_no_dev_file_it_stops_early_on_a_part_of_train(mwe_models, toy_files, tmp_path):
    options = [*SMALL, "--batch-tokens", 40, "--patience", 1]

    log = mwe_models("train", "mumuls", toy_files[0], "-o", tmp_path / "model", *options).stderr

    best = ModelFolder.open(tmp_path / "model").manifest.settings["training"]["best_epoch"]
    assert log.count("Epoch ") == best + 1


def test_unannotated_and_held_out_sentences_teach_nothing(file):
    corpus = read_corpus([file("a.cupt", toy_corpus(200) + row(1, "a", 0, "*") + row(2, "b", 1, "_"))])

    trainer = Trainer(corpus, np.zeros(201, bool), NeuralSettings(), Device.CPU)

    assert sorted([*trainer.taught, *trainer.held_out]) == list(range(200))


def test_a_step_that_runs_out_of_memory_is_done_in_pieces(toy_files, monkeypatch):
    fitter = Trainer(read_corpus(toy_files[:1]), np.zeros(200, bool), NeuralSettings(), Device.CPU).fitter
    fitter.network.eval()
    sentences, forward = np.arange(40), Network.forward
    whole = fitter.network.loss(fitter.tokens, sentences, 512, fitter.labels)

    def short_of_memory(network, tokens, some, max_tokens):
        if len(some) > 20:
            raise torch.OutOfMemoryError
        return forward(network, tokens, some, max_tokens)

    monkeypatch.setattr(Network, "forward", short_of_memory)

    assert fitter.step(sentences, averaging=1).item() == pytest.approx(whole.item(), rel=1e-4)
    assert fitter.budget.max_tokens == 64


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ("--embedding word --pooling max", 2, "no effect with --embedding word"),
        ("--encoder bilstm --no-distance-bias", 2, "no effect with --encoder bilstm"),
        ("--pretrained x --encoder bilstm", 2, "no effect with --pretrained"),
        ("--pretrained ./no/such/folder", 1, "./no/such/folder: cannot load the encoder: there is no"),
    ],
)
def test_wrong_options_are_refused(train, tmp_path, options, status, cause):
    assert cause in train(tmp_path / "model", *options.split(), status=status).stderr
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "cause"),
    [(HEADER + row(1, "a", 0, "*"), "no annotated MWE"), (toy_corpus(15), "too few")],
    ids=["none", "few"],
)
def test_too_little_data_is_refused(mwe_models, file, tmp_path, text, cause):
    assert (
        cause
        in mwe_models("train", "mumuls", file("a.cupt", text), "-o", tmp_path / "model", status=1).stderr
    )


def test_weights_that_do_not_fit_the_layers_are_a_damaged_model(neural_model, tmp_path):
    manifest = shutil.copytree(neural_model, tmp_path / "mine") / "model.json"
    manifest.write_text(manifest.read_text().replace('"crf"', '"softmax"'))

    with pytest.raises(ModelError, match=r"mine: the model is damaged.*design.classifier is not"):
        kinds.load_mwe_tagger(ModelFolder.open(manifest.parent))


@pytest.mark.parametrize(
    ("settings", "device", "pass_tokens", "expected"),
    [
        (NeuralSettings(), "cuda", 15_000, 512),
        (NeuralSettings(), "cuda", 100_000, 4608),
        (NeuralSettings(), "cuda", 10**7, 8192),
        (NeuralSettings(), "cpu", 50_000, 512),
        (NeuralSettings(), "cpu", 10**7, 2048),
        (NeuralSettings(batch_tokens=100), "cuda", 10**7, 100),
        (NeuralSettings(body="an-encoder"), "cuda", 10**7, 384),
    ],
)
def test_a_step_grows_with_the_corpus_and_most_on_a_gpu(settings, device, pass_tokens, expected):
    assert Schedule.of(settings, device, pass_tokens).batch_tokens == expected


def test_a_run_keeps_its_schedule_when_it_goes_on(toy_files):
    first, second = (
        Trainer(read_corpus(toy_files[:1]), np.zeros(200, bool), NeuralSettings(), Device.CPU).fitter
        for _ in range(2)
    )
    first.schedule = Schedule.of(NeuralSettings(), "cuda", 100_000)

    second.restore(first.state())

    assert (second.schedule, second.budget.max_tokens) == (first.schedule, 4608)
