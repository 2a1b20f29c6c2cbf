import gzip
import io
import json

import pytest

import mwe_client
from mwe_client import Client, InputError, Lack, ModelError, Word
from support import BUNDLED_NAMES, EXAMPLE, HEADER, row, ten_columns, toy_corpus, with_sources

TOY = toy_corpus(30, seed=5)
CONLLU = ten_columns(TOY)
CHUNK_SIZES = pytest.mark.parametrize("chunk_bytes", [7, 700, 2**19])


@pytest.fixture(scope="module")
def client(server):
    with Client(server) as client:
        yield client


def tagged(client, path, **options):
    output = io.BytesIO()
    client.tag_file(path, output, **options)
    return output.getvalue().decode()


def test_the_public_names():
    assert " ".join(mwe_client.__all__) == (
        "AsyncClient Client ClientError Edge Fault InputError Lack LimitError ModelError ModelInfo Mwe"
        " OutputError Progress Reading RequestError Result Sentence ServerError Summary TaggerError"
        " UnavailableError UsageError Word files_in local"
    )


def test_words_may_be_objects_mappings_or_forms(client):
    words = ["ólo", Word("zubas", lemma="zub"), "lez", {"form": "kato"}, "fóg"]
    result, [found] = client.tag([words]), client.marginals([words], model="toy").sentences
    [mwe] = result.sentences[0].mwes

    assert (result.model, mwe.category, mwe.word_ids) == ("toy", "VPC", [2, 5])
    assert found.candidates == [mwe]
    assert found.words[1].marginals["VPC"] > 0.5 > found.words[1].marginals["LVC"]
    assert client.tag([found.words]).sentences == result.sentences
    assert [model.name for model in client.models()] == [*BUNDLED_NAMES, "toy"]


@CHUNK_SIZES
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CONLLU, "utf-8"),
        (TOY.replace("\n", "\r\n"), "utf-8-sig"),
        (CONLLU.replace("\n\n", "\n \n\n")[:-4], "utf-16"),
        (TOY.replace("\n\n", f"\n\n{HEADER}"), "cp1250"),
    ],
    ids=["plain", "windows", "blanks", "joined"],
)
def test_the_result_does_not_depend_on_the_chunks(client, file, text, encoding, chunk_bytes):
    path = file("in.conllu", text.encode(encoding))

    expected = TOY if "PARSEME:MWE" in text else with_sources(TOY)

    assert tagged(client, path, encoding=encoding.removesuffix("-sig"), chunk_bytes=chunk_bytes) == expected


@CHUNK_SIZES
def test_columns_may_change_within_a_file(client, file, chunk_bytes):
    text = TOY + "# global.columns = PARSEME:MWE FORM ID\n" + "*\tlez\t1\n\n" * 100 + TOY

    assert tagged(client, file("in.cupt", text), chunk_bytes=chunk_bytes) == text


@CHUNK_SIZES
def test_lines_are_those_of_the_whole_file(client, file, chunk_bytes):
    line = TOY.count("\n") + 1
    output = io.BytesIO()
    path = file("in.cupt", TOY + "# sent_id = s\n" + (row(1, "lez", 1, "*") + "\n") * 40)
    summary = client.tag_file(path, output, to_format="jsonl", chunk_bytes=chunk_bytes)
    record = json.loads(output.getvalue().split(b"\n")[30])

    assert (summary.sentences, summary.lacking["HEAD"]) == (70, Lack(40, line + 1))
    assert (record["line"], record["sent_id"]) == (line + 1, "s")
    for bad, encoding in [
        (b"1 a", "utf-8"),
        (b"\xff", "utf-8"),
        (b"\xc5", "utf-8"),
        (b"\xdc\x00a", "utf-16-be"),
    ]:
        with pytest.raises(InputError) as caught:
            tagged(
                client,
                file("bad.cupt", TOY.encode(encoding) + bad),
                chunk_bytes=chunk_bytes,
                encoding=encoding,
            )
        assert (caught.value.file, caught.value.line) == (str(path.with_name("bad.cupt")), line)


def test_the_model_is_chosen_once_for_a_file(client, file):
    path = file("in.conllu", "# no words yet\n\n" * 100 + CONLLU + EXAMPLE.read_text())

    assert client.tag_file(path, io.BytesIO(), chunk_bytes=300).model == "toy"


@CHUNK_SIZES
def test_a_companion_is_cut_in_step(client, file, chunk_bytes):
    rows = [line.split("\t") for line in CONLLU.split("\n")]
    path = file("a.parsemetsv", "\n".join(f"{row[0]}\t{row[1]}\t_\t_" if row[0] else "" for row in rows))
    spaced = "# a block of comments\n\n" + CONLLU.replace("\n\n", "\n\n\n")

    file("a.conllu.gz", gzip.compress(spaced.encode()))
    assert tagged(client, path, to_format="cupt", chunk_bytes=chunk_bytes) == with_sources(TOY)
    for companion, message in [
        (CONLLU[:-2] + "\n6 x\n", r"a\.conllu:180: found 1"),
        (CONLLU + row(1), r"a\.conllu:181: .* ends before"),
        (CONLLU.rsplit("\n\n", 2)[0], r"a\.parsemetsv:175: the companion"),
    ]:
        file("a.conllu", companion)
        with pytest.raises(InputError, match=message):
            tagged(client, path, chunk_bytes=chunk_bytes)


def test_a_file_with_no_blank_lines_is_refused_before_it_is_all_read(client, file):
    with pytest.raises(InputError, match=r"in\.conllu:1: no blank line"):
        tagged(client, file("in.conllu", row(1).encode() * 10**6 + b"\xff"))


def test_a_failure_leaves_the_earlier_output_and_the_next_run_tidies_up(client, file, tmp_path):
    source, output = file("in.conllu", CONLLU + "bad"), file("out.cupt", "earlier")

    with pytest.raises(InputError):
        client.tag_file(source, output)
    assert sorted(tmp_path.iterdir()) == [source, output]
    with pytest.raises(InputError):
        client.tag_file(source, output, chunk_bytes=200)
    assert output.read_text() == "earlier"
    client.tag_file(file("in.conllu", CONLLU), output)
    assert (sorted(tmp_path.iterdir()), output.read_text()) == ([source, output], with_sources(TOY))


def test_an_unknown_model_is_a_model_error(client):
    with pytest.raises(ModelError, match="en, ga, mt, pl, pl-morph") as caught:
        client.tag([["a"]], model="xx")

    assert caught.value.code == "unknown_model"
