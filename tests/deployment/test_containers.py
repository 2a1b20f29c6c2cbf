"""All of the deployment that needs no Docker engine. scripts/check_container.py runs the Dockerfile."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager, suppress

import httpx
import pytest
import yaml

from support import (
    BIN,
    ROOT,
    Server,
    eventually,
    free_port,
    paused,
    program,
    run,
    ten_columns,
    toy_corpus,
    with_sources,
)

TOY = toy_corpus(3000, seed=5)


def compose(*arguments):
    command = [program("docker-compose"), *arguments, "config"]
    return yaml.safe_load(subprocess.check_output(command, cwd=ROOT, env={"PATH": os.environ["PATH"]}))[
        "services"
    ]


def nginx_command(folder, upstream, port):
    """The real configuration, on loopback, with its files in the folder."""
    text = (ROOT / "deploy" / "nginx.conf").read_text()
    text = text.replace("listen 8080", f"listen 127.0.0.1:{port}").replace(" /tmp/", f" {folder}/")
    (folder / "nginx.conf").write_text(text.replace("/dev/stdout", f"{folder}/access.log"))
    (folder / "upstream.conf").write_text(upstream)
    user = "user root;" * (os.geteuid() == 0)
    return [program("nginx"), "-e", "stderr", "-c", folder / "nginx.conf", "-g", f"daemon off; {user}"]


@contextmanager
def nginx_before(folder, servers):
    """Two addresses take the place of the name that Docker's DNS would resolve."""
    upstream = re.sub(r" *resolver.*\n", "", (ROOT / "deploy" / "upstream.conf").read_text())
    upstream = re.sub(
        r"server tagger:3000 resolve(.*)",
        lambda line: " ".join(f"server {each.url.removeprefix('http://')}{line[1]}" for each in servers),
        upstream,
    )
    port = free_port()
    with (
        subprocess.Popen(nginx_command(folder, upstream, port)) as nginx,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as http,
    ):

        def is_up():
            with suppress(httpx.ConnectError):
                return http.get("/health/ready").is_success

        try:
            eventually(is_up)
            yield http
        finally:
            os.kill(int((folder / "nginx.pid").read_text()), 15)
            nginx.wait(60)


def test_compose_publishes_only_nginx_and_only_on_loopback():
    services, with_gpu = compose(), compose("--profile", "gpu")
    stages = re.findall(r"^FROM .* AS (.*)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)

    assert [name for name, service in with_gpu.items() if "ports" in service] == ["nginx"]
    assert "127.0.0.1" in str(services["nginx"]["ports"])
    assert int(services["tagger"]["deploy"]["replicas"]) == 2
    assert "/models" in str(services["tagger"]["volumes"])
    assert with_gpu["tagger-gpu"]["profiles"] == ["gpu"]
    assert [with_gpu[name]["build"]["target"] for name in ("tagger-gpu", "tagger")] == stages[-2:]


def test_nginx_accepts_the_configuration_as_it_is_shipped(tmp_path):
    version = subprocess.run([program("nginx"), "-v"], capture_output=True, text=True).stderr
    if list(map(int, re.findall(r"\d+", version)[:3])) < [1, 27, 3]:
        pytest.skip("this nginx cannot follow DNS in an upstream")
    upstream = (ROOT / "deploy" / "upstream.conf").read_text()

    assert "resolver_timeout 2s;" in upstream
    subprocess.run([*nginx_command(tmp_path, upstream, free_port()), "-t"], check=True)


def test_a_replica_killed_in_the_middle_of_a_corpus_changes_nothing(toy_model, file, tmp_path):
    options = "--model-folder", toy_model, "--preload", "toy", "--workers", 1
    source, output = file("a.conllu", ten_columns(TOY)), tmp_path / "a.cupt"
    with (
        Server(*options) as doomed,
        Server(*options) as other,
        nginx_before(tmp_path, [doomed, other]) as http,
    ):
        command = ["tag", source, "-o", output, "--chunk-bytes", "1000", "--server", str(http.base_url)]
        with subprocess.Popen([BIN / "mwe-client", *command]) as client:
            eventually(lambda: doomed.metric("mwe_words_total") and other.metric("mwe_words_total"))
            with paused(doomed):
                eventually(lambda: doomed.metric("mwe_held_bytes"))
                doomed.kill()

        assert (client.returncode, output.read_text()) == (0, with_sources(TOY))
        assert '"their_statuses":"502, 200"' in (tmp_path / "access.log").read_text()

        reply = http.post("/v1/tag/file?on_error=keep&model=toy", content="Zebulon\n\n" * 500)
        # nginx logs a request after it has replied.
        assert eventually(lambda: reply.headers["X-Request-ID"] in (tmp_path / "access.log").read_text())
        assert eventually(lambda: reply.headers["X-Request-ID"] in other.log)
        assert http.post("/v1/tag/file", content=b"#" * (2**24 + 1)).json()["code"] == "limit_exceeded"
        other.kill()
        other.wait()
        for _ in range(2):  # once as the last replica refuses, and once with none left to try
            reply = http.get("/v1/models")
            assert (reply.status_code, reply.json()["code"], reply.headers["Retry-After"]) == (
                503,
                "not_ready",
                "1",
            )


def test_a_dask_cluster_gives_the_clients_output(server, toy_model, file, tmp_path):
    for name, seed in (("in/a.conllu", 1), ("in/b.conllu", 2), ("in/sub/a.conllu", 3)):
        file(name, ten_columns(toy_corpus(50, seed)))
    file("in/english.txt", "She never gives up.")
    run("mwe-client", "tag", tmp_path / "in", "-o", tmp_path / "client", "--server", server)
    file("in/bad.conllu", "1 a\n")
    example = [sys.executable, ROOT / "examples" / "dask_cluster.py", "--models", toy_model.parent]
    done = subprocess.run([*example, tmp_path / "in", tmp_path / "dask"], capture_output=True, text=True)

    assert (done.returncode, done.stderr.splitlines()[-1]) == (
        1,
        "4 of 5 files, 755 words, 0 bad sentences kept",
    )
    assert "bad.conllu:1: found 1" in done.stderr
    assert subprocess.run(["diff", "-r", tmp_path / "client", tmp_path / "dask"]).returncode == 0
