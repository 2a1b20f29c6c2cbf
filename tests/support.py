"""Small files and corpora of our own making, and ways to run the commands."""

import itertools
import os
import random
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

import httpx
import psutil
import pytest

from mwe_common.formats import Format
from mwe_models.corpus.reader import read_tables

BIN = Path(sys.executable).parent
BUNDLED_NAMES = [
    "bg",
    "bg-mumuls",
    "en",
    "ga",
    "mt",
    "pl",
    "pl-morph",
    "pl-morph-baroque",
    "pl-morph-fast",
    "ro",
]
ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples" / "english.conllu"
HEADER = "# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC PARSEME:MWE\n"


def sentence(*words):
    """CoNLL-U or cupt from words written as "form lemma upos head deprel [codes]"."""
    lines = []
    for number, word in enumerate(words, 1):
        form, lemma, upos, head, deprel, *codes = word.split(" ")
        lines.append("\t".join([str(number), form, lemma, upos, "_", "_", head, deprel, "_", "_", *codes]))
    return "\n".join(lines) + "\n\n"


def row(word_id, form="a", head="0", *codes):
    return "\t".join([str(word_id), form, "_", "_", "_", "_", str(head), "_", "_", "_", *codes]) + "\n"


def dag(*rows):
    """One graph from rows written as "tail head form lemma tag [weight [eos]]"."""
    lines = []
    for text in rows:
        *fields, weight, eos = [*text.split(" "), "", ""][:7]
        lines.append("\t".join([*fields, "", "", weight or "0.000", "", eos, ""]))
    return "\n".join(lines) + "\n\n"


def rows_of(text):
    return [line.split("\t") for line in text.split("\n") if "\t" in line]


def table_of(text, file_format=Format.CUPT, **options):
    [table] = read_tables(text.encode(), file_format, **options)
    return table


def ten_columns(cupt):
    return "".join(
        "\t".join(line.split("\t")[:10]) + "\n" for line in cupt.replace(HEADER, "").split("\n")[:-1]
    )


def with_sources(cupt):
    """As it comes from CoNLL-U with no ids: each sentence says that it is the n-th."""
    numbers = itertools.count(1)
    return re.sub(
        r"^(?=1\t)", lambda _: f"# source_sent_id = . . {next(numbers)}\n", cupt, flags=re.MULTILINE
    )


def without_sources(cupt):
    return re.sub(r"# source_sent_id = .*\n", "", cupt)


def codes_of(cupt):
    return [line.split("\t")[-1] for line in cupt.split("\n") if line[:1].isdigit()]


def toy_corpus(sentences, seed=0):
    """An invented language, in which *zub … fóg* is a particle verb and *mek … promis* a light verb."""
    choose = random.Random(seed).choice
    text = HEADER
    for _ in range(sentences):
        subject, thing = choose(["ólo", "ána", "ivi", "umu"]), choose(["kato", "lampo", "tablo", "floro"])
        verb, ending = choose(["zub", "mek", "vid"]), choose(["as", "is"])
        noun, adverb = choose([thing, "promis"]), choose(["fóg", "nunk"])
        particle, light = (verb, adverb) == ("zub", "fóg"), (verb, noun) == ("mek", "promis")
        text += sentence(
            f"{subject} {subject} PRON 2 nsubj *",
            f"{verb}{ending} {verb} VERB 0 root {'1:VPC' if particle else '1:LVC' if light else '*'}",
            "lez lez DET 4 det *",
            f"{noun} {noun} NOUN 2 obj {'1' if light else '*'}",
            f"{adverb} {adverb} ADV 2 advmod {'1' if particle else '*'}",
        )
    return text


def run(command, *arguments, status=0, **options):
    done = subprocess.run([BIN / command, *map(str, arguments)], capture_output=True, timeout=240, **options)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def program(name):
    """One that scripts/install_test_tools.sh installs. Outside CI, its tests are skipped without it."""
    found = shutil.which(
        name, path=os.pathsep.join([str(ROOT / ".tools" / "bin"), *os.get_exec_path(), "/usr/sbin"])
    )
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(condition, seconds=120):
    """Its first true value. The time is only a bound on a test that has gone wrong."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def paused(server):
    """With its workers stopped, so that requests stay in its queues."""
    workers = server.children()
    for worker in workers:
        worker.suspend()
    try:
        yield workers
    finally:
        for worker in workers:
            with suppress(psutil.NoSuchProcess):
                worker.resume()


class Server(psutil.Popen):
    def __init__(self, *arguments, **options):
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        super().__init__(
            [BIN / "mwe-server", "--port", "0", *map(str, arguments)], stderr=self._log, **options
        )

    @property
    def log(self):
        return Path(self._log.name).read_text()

    @cached_property
    def url(self):
        eventually(lambda: "Serving" in self.log or self.poll() is not None)
        return re.search(r"Serving .* at (\S+)", self.log)[1]

    def metric(self, name):
        text = httpx.get(f"{self.url}/metrics", trust_env=False).text
        return sum(float(line.split()[-1]) for line in text.splitlines() if line.startswith(name))

    def __exit__(self, *exception):
        if self.poll() is None:
            self.terminate()
        super().__exit__(*exception)
        assert "Traceback" not in self.log
        assert '"internal_error"' not in self.log
        self._log.close()


@contextmanager
def running_server(*arguments):
    with Server(*arguments) as server:
        yield server.url
