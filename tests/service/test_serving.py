"""The server under load and faults. Its workers are paused to fill its queues, so nothing here is timed."""

import json
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from mwe_common.cores import available_cores
from mwe_server.cli import argument_parser, settings_of
from mwe_server.errors import RefusalError
from mwe_server.settings import ServerSettings
from support import EXAMPLE, Server, dag, eventually, free_port, has_ended, paused, run, toy_corpus

QUEUE = 70
SENTENCES = toy_corpus(64, seed=7).partition("\n")[2].split("\n\n")[:-1]
TOY = "/v1/tag/file?model=toy&from=cupt"


@pytest.fixture(scope="module")
def served(toy_model):
    options = ["--max-queued-requests", QUEUE, "--max-batch-tokens", 1000, "--max-held-bytes", 100_000]
    with Server("--model-folder", toy_model, "--preload", "toy", "--workers", 1, *options) as server:
        assert server.url
        yield server


@pytest.fixture(scope="module")
def http(served):
    limits = httpx.Limits(max_connections=None)
    with httpx.Client(base_url=served.url, timeout=120, trust_env=False, limits=limits) as client:
        yield client


def queue_up(pool, server, http, requests):
    """Behind one more, which the paused worker has been given."""
    batches = server.metric("mwe_batch_requests_count")
    pool.submit(http.post, TOY, content=SENTENCES[0])
    eventually(lambda: server.metric("mwe_batch_requests_count") > batches)
    replies = [pool.submit(http.post, route, **options) for route, options in requests]
    eventually(lambda: server.metric("mwe_queued_requests") == len(replies))
    return replies


def together(server, http, requests):
    """The replies, and the number of batches that they took."""
    with ThreadPoolExecutor(len(requests) + 1) as pool, paused(server):
        replies = queue_up(pool, server, http, requests)
        batches = server.metric("mwe_batch_requests_count")
    return [reply.result() for reply in replies], server.metric("mwe_batch_requests_count") - batches


def content_of(reply):
    return reply.status_code, reply.headers.get("MWE-Summary"), reply.content


def raw_request(server, head):
    connection = socket.create_connection(("127.0.0.1", httpx.URL(server.url).port), timeout=60)
    connection.sendall(f"POST {TOY} HTTP/1.1\r\nHost: a\r\n{head}".encode())
    return connection


def test_64_callers_share_batches_of_20_and_each_gets_its_serial_reply(served, http):
    requests = [(TOY + "&to=jsonl", {"content": sentence}) for sentence in SENTENCES]
    replies, batches = together(served, http, requests)

    assert batches == 4
    assert {reply.status_code for reply in replies} == {200}
    assert list(map(content_of, replies)) == [content_of(http.post(to, **body)) for to, body in requests]


def test_every_kind_of_request_merges_and_a_bad_one_fails_no_other(served, http):
    english = EXAMPLE.read_text().split("\n\n")[:3]
    polish = ["Miałem kota. Coś zrobił?", "", "Wszyscy się cieszą.\n\nZażółć xyzzy.", "Gdzieś był"]
    requests = [
        *(
            (f"/v1/{verb}/file?model=en", {"content": text})
            for verb in ("tag", "marginals")
            for text in english
        ),
        ("/v1/tag/file?model=en", {"content": "1 bad"}),
        ("/v1/tag/file?model=en", {"content": english[0].replace("\t0\t", "\t_\t").replace("VERB", "_")}),
        (
            "/v1/tag",
            {"json": {"model": "en", "text": "He spilled the beans.", "lexicon": {"spill bean": "X"}}},
        ),
        ("/v1/tag", {"json": {"text": "She never gives up."}}),
        ("/v1/tag", {"json": {"model": "en", "sentences": []}}),
        ("/v1/tag", {"content": "{"}),
        *(
            (f"/v1/{verb}", {"json": {"model": model, "text": text}})
            for verb, model in (("tag", "pl"), ("tag", "pl-morph"), ("marginals", "pl-morph"))
            for text in polish
        ),
        *(("/v1/segment", {"json": {"text": text, "strategy": "shortest"}}) for text in polish),
        *(
            ("/parse", {"json": {"dag": text}})
            for text in (dag("0 1 Tak tak part"), "0 1", dag("0 1 Q q ign"))
        ),
    ]
    replies, batches = together(served, http, requests)

    assert batches == 4
    assert sorted(reply.status_code for reply in replies)[-4:] == [200, 400, 422, 422]
    assert list(map(content_of, replies)) == [content_of(http.post(to, **body)) for to, body in requests]


def test_a_request_over_the_budget_runs_alone(served, http):
    replies, batches = together(served, http, [(TOY, {"content": toy_corpus(170)})] * 2)

    assert ([reply.status_code for reply in replies], batches) == ([200, 200], 2)


def test_overload_gets_429_while_probes_and_other_models_answer_and_then_it_recovers(served, http):
    with ThreadPoolExecutor(QUEUE + 2) as pool, paused(served):
        accepted = queue_up(pool, served, http, [(TOY, {"content": SENTENCES[0]})] * QUEUE)
        refused = [http.post(TOY, content=SENTENCES[0]) for _ in range(10 * QUEUE)]
        accepted.append(pool.submit(http.post, "/v1/tag/file?model=en", content=EXAMPLE.read_text()))
        eventually(lambda: served.metric("mwe_queued_requests") == QUEUE + 1)
        refused.append(http.post("/v1/tag/file?model=pl", content=b"#" * 99_000))

        assert [http.get(f"/health/{probe}").status_code for probe in ("live", "ready")] == [200, 200]
    assert {(each.status_code, each.headers["Retry-After"], each.json()["code"]) for each in refused} == {
        (429, "1", "overloaded")
    }
    assert {reply.result().status_code for reply in accepted} == {200}
    assert http.post("/v1/tag/file?model=toy", content=b"#" * 200_000).status_code == 200
    assert served.metric("mwe_held_bytes") == 0


def test_work_for_a_caller_who_has_left_is_dropped(served, http):
    with ThreadPoolExecutor() as pool, paused(served):
        queue_up(pool, served, http, [])
        batches = served.metric("mwe_batch_requests_count")
        with raw_request(served, "Content-Length: 1\r\n\r\n#"):
            eventually(lambda: served.metric("mwe_queued_requests") == 1)
        eventually(lambda: served.metric("mwe_queued_requests") == 0)

    assert served.metric("mwe_batch_requests_count") == batches
    assert '"status": 499' in served.log


def test_a_body_is_refused_before_it_is_all_sent(served):
    with raw_request(served, "Content-Length: 999999999\r\n\r\n") as declared:
        assert declared.recv(100).startswith(b"HTTP/1.1 413")
    with raw_request(served, f"Transfer-Encoding: chunked\r\n\r\nfffffff\r\n{'#' * 17_000_000}") as chunked:
        assert chunked.recv(100).startswith(b"HTTP/1.1 413")


def test_a_worker_that_dies_is_replaced_and_fails_no_request(served, http):
    with ThreadPoolExecutor() as pool, paused(served) as [worker]:
        reply = pool.submit(http.post, TOY, content=SENTENCES[1])
        eventually(lambda: served.metric("mwe_held_bytes"))
        worker.kill()

    assert reply.result().content == http.post(TOY, content=SENTENCES[1]).content
    assert (served.metric("mwe_workers_lost_total"), served.metric("mwe_workers ")) == (1, 1)


def test_logs_and_metrics_have_ids_and_counts_but_nothing_that_a_user_wrote(served, http):
    secret = "Zebulon"
    words = served.metric('mwe_words_total{model="toy"}')
    http.post(TOY, content=SENTENCES[0].replace("lez", secret), headers={"X-Request-ID": "job-17"})
    replies = [
        http.post(TOY, content=secret, headers={"X-Request-ID": f"{secret} 1"}),
        http.post(f"/v1/tag?{secret}={secret}"),
        http.post("/v1/tag", json={"model": secret, "text": secret}),
        http.post("/v1/tag", json={secret: secret}),
        http.post(TOY, content=secret, headers={"Content-Type": f"multipart/form-data; boundary={secret}"}),
        http.post("/parse", json={"dag": secret}),
        http.get(f"/{secret}"),
        http.get(f"/page/{secret}"),
    ]
    eventually(lambda: replies[-1].headers["X-Request-ID"] in served.log)
    lines = {line.get("id"): line for line in map(json.loads, filter(is_json, served.log.splitlines()))}

    assert secret not in served.log + http.get("/metrics").text
    assert lines["job-17"].items() >= {"route": "/v1/tag/file", "model": "toy", "words": 5}.items()
    assert [lines[reply.headers["X-Request-ID"]]["status"] for reply in replies] == [
        reply.status_code for reply in replies
    ]
    assert served.metric('mwe_words_total{model="toy"}') == words + 5


def is_json(line):
    return line.startswith("{")


def test_a_bug_is_logged_without_its_message():
    try:
        {}["Zebu" + "lon"]
    except KeyError as bug:
        error = RefusalError.of(bug)

    assert error.trace.endswith("KeyError")
    assert "Zebulon" not in repr(error)


def test_from_start_to_sigterm(toy_model):
    """Live before it is ready; a slow body is given up; SIGTERM to every process finishes accepted work."""
    port = free_port()
    settings = {"MWE_PRELOAD": "toy", "MWE_WORKERS": "1", "MWE_BODY_TIMEOUT_SECONDS": "1"}
    with (
        Server("--port", port, "--model-folder", toy_model, env=os.environ | settings) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as http,
    ):
        eventually(lambda: any("mwe_server.work" in child.cmdline() for child in server.children()))
        with paused(server):
            assert [http.get(f"/health/{probe}").status_code for probe in ("live", "ready")] == [200, 503]
        assert server.url == f"http://127.0.0.1:{port}"
        assert http.get("/health/ready").status_code == 200
        with raw_request(server, "Content-Length: 2\r\n\r\n#") as slow:
            assert slow.recv(100).startswith(b"HTTP/1.1 408")

        with ThreadPoolExecutor() as pool, paused(server) as [worker]:
            replies = queue_up(pool, server, http, [(TOY, {"content": text}) for text in SENTENCES[:3]])
            for process in (server, worker):
                process.send_signal(signal.SIGTERM)
            eventually(lambda: all(each.status != "LISTEN" for each in server.net_connections()))

        assert [reply.result().status_code for reply in replies] == [200] * 3
        assert server.wait(60) == 0
        assert has_ended(worker)
        assert "worker ended" not in server.log


def test_a_token_guards_all_but_the_probes_and_the_pages():
    with Server("--preload", "", "--workers", 1, env=os.environ | {"MWE_TOKEN": "sésame"}) as server:
        with httpx.Client(base_url=server.url, trust_env=False) as http:
            guarded = [
                http.request(method, route, headers=headers)
                for route, methods in http.get("/openapi.json").json()["paths"].items()
                for method in methods
                for headers in ({}, {"Authorization": "Bearer sesame"})
                if not route.startswith("/health")
            ]

            assert {(reply.status_code, reply.json()["code"]) for reply in guarded} == {(401, "unauthorized")}
            assert {http.get(route).status_code for route in ("/", "/docs", "/health/ready")} == {200}
        command = "mwe-client", "tag", EXAMPLE, "--server", server.url
        assert "MWE_TOKEN" in run(*command, status=1).stderr
        assert "VPC" in run(*command, env=os.environ | {"MWE_TOKEN": "sésame"}).stdout
        assert "same" not in server.log


def test_a_model_that_cannot_be_loaded_stops_the_start(toy_model, tmp_path):
    manifest = json.loads((toy_model / "model.json").read_text())
    for part in toy_model.glob("*.safetensors"):
        (tmp_path / part.name).symlink_to(part)
    (tmp_path / "model.json").write_text(json.dumps(manifest | {"settings": {}}))
    arguments = "--model-folder", tmp_path, "--preload", tmp_path.name

    for more in (["--port", 0], ["--check"]):
        [line] = run("mwe-server", *arguments, *more, status=1).stderr.splitlines()
        assert line.startswith(f"{tmp_path}: the model is damaged")


def test_every_setting_is_a_flag_and_a_variable(monkeypatch):
    for name, value in {
        "WORKERS": "",
        "PORT": "1",
        "MAX_BODY_BYTES": "7",
        "MODEL_FOLDER": f"a{os.pathsep}b",
    }.items():
        monkeypatch.setenv(f"MWE_{name}", value)
    parser = argument_parser()
    settings = settings_of(vars(parser.parse_args(["--port", "2"])))

    assert (settings.workers, settings.port, settings.max_body_bytes) == (None, 2, 7)
    assert list(map(str, settings.model_folder)) == ["a", "b"]
    assert list(map(str, settings_of(vars(parser.parse_args(["--model-folder=c,d"]))).model_folder)) == [
        "c,d"
    ]
    assert all(f"--{name.replace('_', '-')} " in parser.format_help() for name in ServerSettings.model_fields)


def test_a_bad_setting_is_named():
    assert "--workers: " in run("mwe-server", "--workers", 0, status=2).stderr
    assert "MWE_DEVICE: " in run("mwe-server", status=2, env=os.environ | {"MWE_DEVICE": "abacus"}).stderr


@pytest.mark.parametrize(
    ("files", "is_one"),
    [
        ({"cpu.max": "50000 100000\n"}, True),
        ({"cpu.max": "max 100000\n"}, False),
        ({"cpu/cpu.cfs_quota_us": "100000\n", "cpu/cpu.cfs_period_us": "100000\n"}, True),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, False),
    ],
)
def test_a_containers_quota_bounds_the_cores(file, tmp_path, files, is_one):
    for name, text in files.items():
        file(name, text)

    assert available_cores(tmp_path) == (1 if is_one else available_cores(tmp_path / "none"))


def test_the_web_process_never_imports_numba():
    code = "import sys, mwe_server.serve, mwe_server.web.app; sys.exit('numba' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_an_offer_of_http_2_changes_nothing(http):
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": ""}

    assert SENTENCES[0] in http.post(TOY, content=SENTENCES[0], headers=offer).text


def test_a_reply_that_is_not_read_counts_as_held_and_work_that_outlasts_the_stop_gets_503(toy_model):
    options = "--model-folder", toy_model, "--preload", "toy", "--workers", 1, "--shutdown-seconds", 1
    with Server(*options) as server, httpx.Client(base_url=server.url, timeout=60, trust_env=False) as http:
        body = f"# {'a' * 15_000_000}\n"
        with raw_request(server, f"Content-Length: {len(body)}\r\n\r\n{body}"):
            eventually(lambda: server.metric("mwe_held_bytes") > 2 * len(body))
        eventually(lambda: server.metric("mwe_held_bytes") == 0)

        with ThreadPoolExecutor() as pool, paused(server):
            [reply] = queue_up(pool, server, http, [(TOY, {"content": SENTENCES[0]})])
            server.terminate()

            assert (reply.result().status_code, reply.result().json()["code"]) == (503, "not_ready")


@pytest.mark.parametrize("query", ["model=none", "model=toy&from=dag", "model=toy&encoding=ascii"])
def test_the_bodies_of_refused_requests_are_not_kept(served, http, query):
    def megabytes():
        return sum(each.memory_info().rss for each in [served, *served.children()]) / 1e6

    body = b"#" * 8_000_000 + "é".encode()
    sizes = [
        (http.post(f"/v1/tag/file?{query}", content=body).is_client_error, megabytes()) for _ in range(50)
    ]

    assert all(refused for refused, _ in sizes)
    assert sizes[-1][1] < sizes[9][1] + 100
