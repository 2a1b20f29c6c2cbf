"""The examples of the README and the docs, run as they are written.

A page is one shell session, with the files of `examples/`. A `console` block shows its output, in which `…`
stands for anything, and a `python` block shows its output in comments. Reference pages use made-up file names
in their `sh` blocks, so only the guides' are run.
"""

import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from support import BIN, ROOT, free_port

PAGES = [ROOT / "README.md", ROOT / "examples" / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# CI runs these by itself.
INSTALLING = re.compile(r"pip install |make |git clone ")
END = "\x1e"


def steps_of(page):
    """Each command, and what it should print, or None if that is not shown."""
    for language, text in BLOCK.findall(page.read_text()):
        if language == "console":
            for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                yield re.fullmatch(r"((?:\\\n|'[^']*'|[^\n])*)\n(.*)", step, re.DOTALL).groups()
        elif language == "python" and "print(" in text:
            yield (
                f"{sys.executable} -c {shlex.quote(text)}",
                "\n".join(re.findall(r"^ *# (.*)", text, re.MULTILINE)),
            )
        elif language == "sh" and (page.parent.name == "guides" or page.name == "README.md"):
            yield from ((line, None) for line in text.splitlines())


def without_spaces(text):
    return "".join(text.split())


@pytest.mark.parametrize("page", [page for page in PAGES if any(steps_of(page))], ids=lambda page: page.name)
def test_examples_print_what_the_page_shows(page, server, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    steps = [(command, shown) for command, shown in steps_of(page) if not INSTALLING.match(command)]
    script = "".join(f"{command}\nprintf '{END}'\n" for command, _ in steps)
    starts_server = re.search(r"server.*&$", script, re.MULTILINE)
    script = script.replace("3000", str(free_port()) if starts_server else server.rpartition(":")[2])
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "no_proxy": "127.0.0.1"}
    with (tmp_path / "output").open("w") as output:
        shell = subprocess.Popen(
            ["bash", "-ec", script],
            cwd=tmp_path,
            env=environment,
            stdout=output,
            stderr=output,
            process_group=0,
        )
        try:
            status = shell.wait(600)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGTERM)
    printed = re.sub(r"Compiling for this machine.*\n", "", (tmp_path / "output").read_text())

    assert status == 0, printed
    for (command, shown), actual in zip(steps, printed.split(END), strict=False):
        pattern = ".*".join(map(re.escape, without_spaces("…" if shown is None else shown).split("…")))
        assert re.fullmatch(pattern, without_spaces(actual)), f"{command}\n{actual}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
