"""Where neural work runs. A copy on the CPU stands in for the GPU's, but in the last tests."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import torch

from mwe_common.errors import DeviceLostError, UnavailableError
from mwe_models import kinds
from mwe_models.corpus.files import read_corpus
from mwe_models.neural.placement import Placement
from mwe_models.store import ModelFolder
from support import Server, eventually, toy_corpus

SENTENCE, PAGE, BOOK = 10, 1000, 1_000_000
# The GPU has room for two further workers. While the file `full` exists, those do not start.
ROOMY = """
import os, pathlib, sys
if sys.orig_argv[-1] == "mwe_server.work":
    if pathlib.Path(__file__).with_name("full").exists():
        os._exit(1)
    from mwe_models.pipeline.engine import Engine
    Engine.gpu_room = lambda engine: 2 * bool(engine.registry.devices())
"""


@pytest.fixture
def network(neural_model):
    return kinds.load_mwe_tagger(ModelFolder.open(neural_model), "cpu").network


def test_the_cpu_keeps_small_batches_and_works_on_while_the_gpu_starts(network, monkeypatch):
    on_gpu, asked, ready = network.copy_on(network.device), threading.Event(), threading.Event()
    monkeypatch.setattr(Placement, "_start", lambda _: (asked.set(), ready.wait(60), on_gpu)[-1])
    placement = Placement(network, may_use_gpu=True)

    assert placement.network_for(SENTENCE) is network
    assert not asked.is_set()
    assert placement.network_for(PAGE) is network
    assert asked.wait(60)
    threading.Timer(0.1, ready.set).start()
    assert placement.network_for(BOOK) is on_gpu
    assert [placement.network_for(tokens) for tokens in (PAGE, SENTENCE)] == [on_gpu, network]


@pytest.mark.parametrize("error", [UnavailableError("no room"), DeviceLostError("busy or unavailable")])
def test_auto_does_without_a_gpu_that_does_not_start(network, monkeypatch, error):
    def start(_):
        raise error

    monkeypatch.setattr(Placement, "_start", start)
    placement = Placement(network, may_use_gpu=True)

    with pytest.warns(UserWarning, match="without the GPU"):
        assert (placement.network_for(BOOK), placement.device) == (network, "cpu")


def test_auto_tags_on_the_cpu_while_the_gpu_is_full(neural_model, toy_files, monkeypatch):
    def forward(*_):
        raise torch.OutOfMemoryError

    tagger, corpus = kinds.load_mwe_tagger(ModelFolder.open(neural_model), "cpu"), read_corpus(toy_files[1:])
    full = tagger.network.copy_on(tagger.network.device)
    full.forward = forward
    monkeypatch.setattr(tagger.placement, "network_for", lambda _: full)

    assert [mwe[:3] for mwe in tagger.tag(corpus.batch)] == [mwe[:3] for mwe in corpus.mwes]


def tag_at_once(server, model, times):
    """The replies, which must all be the same."""
    address, body = f"{server.url}/v1/tag/file?model={model.name}&from=cupt", toy_corpus(1500)
    with ThreadPoolExecutor(times) as threads:
        replies = list(
            threads.map(
                lambda _: httpx.post(address, content=body, timeout=200, trust_env=False), range(times)
            )
        )
    assert {(reply.status_code, reply.text) for reply in replies} == {(200, replies[0].text)}
    return replies


def test_workers_share_a_gpu_as_far_as_it_has_room_and_one_that_cannot_start_fails_no_request(
    neural_model, file
):
    folder = file("stand-in/sitecustomize.py", ROOMY).parent
    options = "--model-folder", neural_model, "--preload", neural_model.name, "--workers", 2
    with Server(*options, env=os.environ | {"PYTHONPATH": str(folder)}) as server:
        workers = server.metric("mwe_workers ")
        (folder / "full").touch()
        assert {reply.headers["MWE-Workers"] for reply in tag_at_once(server, neural_model, 4)} == {"2"}
        assert server.metric("mwe_workers_lost_total")

        (folder / "full").unlink()
        eventually(
            lambda: tag_at_once(server, neural_model, 3) and server.metric("mwe_workers ") == workers + 1
        )


@pytest.mark.parametrize(("given", "expected"), [({}, "PASSIVE"), ({"OMP_WAIT_POLICY": "ACTIVE"}, "ACTIVE")])
def test_torchs_threads_sleep_while_they_wait_unless_the_user_says_otherwise(given, expected):
    environment = {name: value for name, value in os.environ.items() if "OMP_" not in name} | given
    code = "import mwe_models.neural.training"

    done = subprocess.run(
        [sys.executable, "-c", code],
        env=environment | {"OMP_DISPLAY_ENV": "verbose"},
        capture_output=True,
        text=True,
    )

    assert f"OMP_WAIT_POLICY = '{expected}'" in done.stderr
    assert "GOMP_SPINCOUNT = '300000'" not in done.stderr


@pytest.mark.gpu
def test_auto_gives_the_same_whichever_device_takes_a_batch(neural_model, toy_files):
    batch, folder = read_corpus(toy_files[1:]).batch, ModelFolder.open(neural_model)
    cpu, auto = (kinds.load_mwe_tagger(folder, device) for device in ("cpu", "auto"))

    auto.placement.started()

    assert [auto.placement.network_for(size).device.type for size in (5, batch.word_count)] == ["cpu", "cuda"]
    assert auto.marginals(batch).words == pytest.approx(cpu.marginals(batch).words, abs=1e-4)


@pytest.mark.gpu
def test_a_gpu_that_runs_out_of_memory_gets_smaller_batches(neural_model, file):
    batch = read_corpus([file("long.cupt", toy_corpus(6000))]).batch
    tagger = kinds.load_mwe_tagger(ModelFolder.open(neural_model), "cuda")
    # This thread needs its own workspace for cuBLAS.
    tagger.tag(read_corpus([file("short.cupt", toy_corpus(1))]).batch)
    torch.cuda.empty_cache()
    allowed, shortages = torch.cuda.memory_reserved() + 2**25, torch.cuda.memory_stats()["num_ooms"]

    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])
    try:
        in_small_batches = tagger.marginals(batch).words
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)

    assert torch.cuda.memory_stats()["num_ooms"] > shortages
    assert in_small_batches == pytest.approx(tagger.marginals(batch).words, abs=1e-4)


@pytest.mark.gpu
def test_a_server_starts_further_workers_on_the_gpu(neural_model):
    with Server("--model-folder", neural_model, "--preload", neural_model.name, "--workers", 2) as server:
        workers = server.metric("mwe_workers ")
        eventually(
            lambda: tag_at_once(server, neural_model, 4) and server.metric("mwe_workers ") == workers + 1
        )
