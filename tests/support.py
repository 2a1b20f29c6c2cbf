"""Small files and corpora of our own making, and ways to run the commands."""

import random
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from mwe_models.corpus.reader import read_tables
from mwe_models.corpus.table import Format

BIN = Path(sys.executable).parent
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


@contextmanager
def running_server(*arguments):
    command = [BIN / "mwe-server", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield next(line for line in server.stderr if line.startswith("Serving")).split()[-1]
        finally:
            server.terminate()
        assert "Traceback" not in server.stderr.read()
