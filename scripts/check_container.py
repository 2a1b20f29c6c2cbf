"""Run the Dockerfile's own commands for the CPU image, where there is no Docker engine.

Its folders go under a scratch folder, and the system's Python stands in for the base image. The server
then runs as the Dockerfile's user, or if we are not root as ourselves, from an install that it cannot write.
"""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
FOLDERS = re.compile(r"(?<![\w/])/(?:opt/mwe|source|models)\b")
REQUESTS = [
    ("tag/file", "english.conllu", b"VPC.full"),
    ("tag/file?to=conllu&confidences=true", "english.conllu", b"mwe_confidence"),
    ("tag/file?from=txt", "english.txt", b"VPC.full"),
    ("marginals/file", "english.conllu", b"candidates"),
    ("tag/file?from=txt&model=pl", "tekst.txt", b"subst:"),
    ("tag/file?from=txt&model=pl-morph&to=dag", "tekst.txt", b"disamb"),
    ("marginals/file?from=txt&model=pl-morph", "tekst.txt", b"readings"),
]


def stages(root: Path) -> dict[str, list[tuple[str, str]]]:
    """Each stage's instructions, after those of the stage that it starts from."""
    text = (CHECKOUT / "Dockerfile").read_text().replace("\\\n", "")
    found: dict[str, list[tuple[str, str]]] = {}
    for instruction, argument in re.findall(r"^([A-Z]+) (.*)", text, re.MULTILINE):
        if instruction == "FROM":
            parent, _, name = argument.split()
            found[name] = list(found.get(parent, ()))
        else:
            found[name].append((instruction, FOLDERS.sub(lambda match: f"{root}{match[0]}", argument)))
    return found


def follow(instructions: list[tuple[str, str]], environment: dict[str, str]) -> dict[str, str]:
    """Returns the instructions that only describe the image."""
    described = {}
    for instruction, argument in instructions:
        if instruction == "ENV":
            for name, _, value in (pair.partition("=") for pair in shlex.split(argument)):
                environment[name] = value.replace("$PATH", environment["PATH"])
        elif instruction == "RUN":
            print(f"RUN {argument}", flush=True)
            subprocess.run(argument, shell=True, check=True, env=environment, cwd="/")
        elif instruction == "COPY" and not argument.startswith("--from"):
            *sources, target = argument.split()
            Path(target.rpartition("/")[0]).mkdir(exist_ok=True)
            subprocess.run(["cp", "-R", *sources, target], check=True, cwd=CHECKOUT)
        else:
            described[instruction] = argument
    return described


def check(root: Path) -> None:
    root.chmod(0o755)
    (root / "bin").mkdir()
    # A Python in root's home would be out of the other user's reach.
    (root / "bin" / "python").symlink_to("/usr/bin/python3" if os.geteuid() == 0 else sys.executable)
    image, path = stages(root), f"{root}/bin:/usr/bin:/bin"
    follow(image["build"], os.environ | {"PATH": path})
    shutil.rmtree(root / "source")
    environment = {"PATH": path, "HOME": "/nonexistent"}
    described = follow(image["cpu"], environment)
    subprocess.run(["chmod", "-R", "a-w", root], check=True)

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    environment |= {"MWE_HOST": "127.0.0.1", "MWE_PORT": str(port), "MWE_LOG_LEVEL": "warning"}
    user, group = map(int, described["USER"].split(":"))
    options = {"env": environment, "cwd": "/", "stderr": subprocess.PIPE, "text": True}
    options |= {"user": user, "group": group, "extra_groups": []} if os.geteuid() == 0 else {}
    health_check = json.loads(described["HEALTHCHECK"].partition("CMD")[2])

    assert user != 0
    assert subprocess.run(health_check, **options).returncode == 1, "healthy with no server"
    with subprocess.Popen(json.loads(described["CMD"]), **options) as server:
        try:
            deadline = time.monotonic() + 120
            while subprocess.run(health_check, **options).returncode:
                assert server.poll() is None, server.stderr.read()
                assert time.monotonic() < deadline, "never healthy"
                time.sleep(0.5)
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            for route, example, expected in REQUESTS:
                body = (CHECKOUT / "examples" / example).read_bytes()
                assert expected in direct.open(f"http://127.0.0.1:{port}/v1/{route}", body).read(), route
            assert b"<textarea" in direct.open(f"http://127.0.0.1:{port}/").read()
        finally:
            server.terminate()
        log = server.stderr.read()
    assert server.returncode == 0, log
    assert "Compiling" not in log, "the image's cache lacks a kernel"
    print("The Dockerfile's commands give a server that runs read-only, and compiles nothing.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check(Path(scratch))
