"""Whatever is sent gets a result or a located error, never a fault of the server's."""

import json
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mwe_common.errors import InputError
from mwe_models.corpus.lexicon_file import read_expressions
from support import BIN, dag, rows_of, ten_columns, toy_corpus

CUPT = toy_corpus(3)
SAMPLES = {
    "conllu": ten_columns(CUPT),
    "cupt": CUPT,
    "parsemetsv": "1\tólo\t_\t_\n2\tzubas\tnsp\t1:VPC\n3\tfóg\t_\t1\n\n1\tlez\t_\t_\n",
    "dag": dag("0 1 Miał mieć praet:sg:m1:imperf", "0 2 Miałem miał subst:sg:inst:m3", "1 2 em em ign") * 2,
    "txt": "Ólo zubas fóg. Ána mekis\npromis!\n\nIvi vidas.\n",
}
SCRAPS = [
    "",
    "\t",
    "\n",
    "\n\n",
    "\r",
    "\r\n",
    " ",
    "#",
    "_",
    "-",
    ".",
    "0",
    "9",
    "-1",
    "\ufeff",
    "\x00",
    "\u2028",
]
SCRAPS += ["1e999", "9" * 30, "2-3", "# global.columns = FORM ID\n", "é", "\x85", '"']
EDITS = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), st.sampled_from(SCRAPS)), max_size=4)


def edited(text, edits):
    for place, length, scrap in edits:
        at = int(place * len(text))
        text = text[:at] + scrap + text[at + length :]
    return text


def forms_of(text, file_format):
    """Read with none of our code."""
    if file_format == "txt":
        return "".join(text.replace("\ufeff", " ").split())
    rows = [row for row in rows_of(text.replace("\ufeff", "")) if row[0].strip().isdigit()]
    return [row[1] for row in rows]


@pytest.mark.parametrize("file_format", SAMPLES)
@settings(max_examples=80)
@given(EDITS)
def test_each_reader_gives_a_round_trip_or_a_located_error(http, file_format, edits):
    text = edited(SAMPLES[file_format], edits)
    route = f"/v1/tag/file?from={file_format}&model={'pl-morph' if file_format == 'dag' else 'toy'}"
    reply, kept = (http.post(route + more, content=text) for more in ("", "&on_error=keep"))

    assert kept.status_code == 200
    if not reply.is_success:
        assert (reply.status_code, reply.json()["code"]) == (422, "invalid_input")
        assert 1 <= reply.json()["line"] <= text.count("\n") + 1
        return
    assert kept.text == reply.text
    if file_format == "txt":
        assert "".join(forms_of(reply.text, "cupt")) == forms_of(text, "txt")
    elif file_format == "dag":
        assert {row[2] for row in rows_of(reply.text)} <= {row[2] for row in rows_of(text) if len(row) > 2}
        assert (
            json.loads(http.post(route, content=reply.text).headers["MWE-Summary"])["words"]
            == (json.loads(reply.headers["MWE-Summary"])["words"])
        )
    else:
        assert forms_of(reply.text, file_format) == forms_of(text, file_format)
        assert http.post(route, content=reply.text).text == reply.text


@given(EDITS)
def test_a_lexicon_gives_a_round_trip_or_a_located_error(edits):
    text = edited("# mine\ntake walk\tLVC.full\nspill the bean\tVID\n", edits)
    try:
        lexicon = read_expressions(text.encode())
    except InputError as error:
        lexicon, line = (), error.line
        # In a lexicon, CR alone ends a line too.
        assert 1 <= line <= len(text.encode().splitlines()) + 1
    quoted = [
        [" ".join(each.lemmas).replace('"', '""'), each.category.replace('"', '""')] for each in lexicon
    ]

    again = read_expressions(
        "".join(f'"{a}"\t"{b}"\n' for a, b in [("lemmas", "category"), *quoted]).encode()
    )
    assert [each[:2] for each in again] == [each[:2] for each in lexicon]


def test_schemathesis_finds_no_server_error_and_no_reply_outside_the_description(server, tmp_path):
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance,content_type_conformance"
    command = [BIN / "schemathesis", "run", f"{server}/openapi.json", "--checks", checks, "--seed", "1"]
    command += ["--max-examples", "20", "--phases", "examples,coverage,fuzzing"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert done.returncode == 0, done.stdout
