"""`mwe_models.load`, and that it gives what the client and the HTTP API give."""

import asyncio
import inspect
import io
import itertools
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mwe_client
from mwe_client import AsyncClient, Client
from mwe_models import LimitError, Limits, ModelError, Pipeline, RequestError, TaggerError, Word, load
from mwe_models.store import BUNDLED
from support import EXAMPLE, ROOT, row, rows_of, running_server

ANSWERS = ROOT / "tests" / "fixtures" / "answers"
DAG = (ROOT / "examples" / "tekst.dag").read_text()
TEXTS = {name: (ANSWERS / f"{name}.txt").read_text() for name in ("en", "pl", "ga", "bg")}
LANGUAGES = {
    "en": "en",
    "pl": "pl",
    "ga": "ga",
    "bg": "bg",
    "bg-mumuls": "bg",
    "toy": "en",
    "pl-morph": "pl",
    None: "en",
}
ODD_TEXTS = [
    "",
    " \n",
    "She gave up",
    "up. He took\n\na walk.\n",
    "\ufeff😀 They gave in.\r\n",
    "Wziął udział",
    "\nMr.",
]


@pytest.fixture(scope="module")
def client(server):
    with Client(server) as client:
        yield client


def outcome(call, *arguments, **options):
    try:
        return call(*arguments, **options)
    except TaggerError as error:
        return type(error), error.code, error.message, error.file, error.line


@pytest.mark.parametrize("model", LANGUAGES)
@pytest.mark.parametrize("from_format", ["txt", "conllu", "cupt", "parsemetsv", "dag"])
def test_a_file_gets_the_same_bytes_from_the_library_the_client_and_http(
    pipeline, client, http, file, model, from_format
):
    path = file("a.txt", TEXTS[LANGUAGES[model]])
    if from_format == "dag":
        path = file("a.dag", DAG)
    elif from_format != "txt":
        pipeline.tag_file(path, path := path.with_suffix(f".{from_format}"), model=LANGUAGES[model])

    for to_format in ("conllu", "cupt", "parsemetsv", "dag", "jsonl"):
        ours, theirs = io.BytesIO(), io.BytesIO()
        summary = outcome(pipeline.tag_file, path, ours, model=model, to_format=to_format)
        query = {"from": from_format, "to": to_format} | ({"model": model} if model else {})
        reply = http.post("/v1/tag/file", params=query, content=path.read_bytes())

        assert summary == outcome(client.tag_file, path, theirs, model=model, to_format=to_format)
        assert ours.getvalue() == theirs.getvalue() == (reply.content if reply.is_success else b"")
        assert reply.is_success or to_format != "jsonl" or from_format == "dag"


@pytest.mark.parametrize("model", LANGUAGES)
@pytest.mark.parametrize("verb", ["tag", "marginals"])
def test_results_are_the_clients(pipeline, client, model, verb):
    text = TEXTS[LANGUAGES[model]]
    for given_input in ({"text": text}, {"text": text, "by_line": True}, {"sentences": [text.split()[:40]]}):
        result = getattr(pipeline, verb)(model=model, **given_input)

        assert result.sentences or result.graphs
        assert result == getattr(client, verb)(model=model, **given_input)


def test_the_polish_verbs_are_the_clients(client, file):
    polish, path = load("pl"), file("a.txt", TEXTS["pl"])

    assert polish.segment(TEXTS["pl"], strategy="longest") == client.segment(TEXTS["pl"], strategy="longest")
    assert [polish.parse(each) for each in (DAG, "")] == [client.parse(each) for each in (DAG, "")]
    assert polish.segment_file(path, ours := io.BytesIO()) == client.segment_file(
        path, theirs := io.BytesIO()
    )
    assert ours.getvalue() == theirs.getvalue()
    assert load("en").segment("Don't go.") == client.segment("Don't go.", model="en")


@pytest.mark.parametrize(
    "asked",
    [
        {"text": "Give up.", "model": "none"},
        {"text": "Gaur goizean mendira joan gara eta bazkaria prestatu dugu."},
        {"text": "Give\nup " + "a" * 10_001, "model": "en"},
        {"text": "Give up.", "min_confidence": 2},
        {"text": "Give up.", "lexicon": {"give up": "no good"}},
        {"text": "Give up.", "model": "toy", "lexicon": {"give up": "VID"}},
        {"text": "Give \udc80 up.", "model": "en"},
        {"sentences": [["Give", "\udc80"]], "model": "en"},
        {"sentences": [[{"form": "a", "lema": "a"}]]},
        {"sentences": [[{"text": "a", "lema": "a"}]]},
        {"dag": "0\t1"},
        {},
    ],
)
def test_errors_are_the_clients(pipeline, client, asked):
    error = outcome(pipeline.tag, **asked)

    assert issubclass(error[0], mwe_client.ClientError)
    assert error == outcome(client.tag, **asked)


def test_the_calls_are_the_clients(pipeline, client):
    for name, call in inspect.getmembers(Client, inspect.isfunction):
        if not name.startswith("_"):
            assert inspect.signature(getattr(Pipeline, name)) == inspect.signature(call)
    assert [each.checksum for each in pipeline.models()] == [each.checksum for each in client.models()]


@pytest.mark.parametrize("model", ["en", "pl", "pl-morph"])
@settings(max_examples=15)
@given(
    texts=st.lists(st.sampled_from(ODD_TEXTS) | st.text("aw.“\n ", max_size=8), max_size=8),
    by_line=st.booleans(),
)
def test_each_of_many_texts_gets_what_it_would_alone(pipeline, client, model, texts, by_line):
    alone = [pipeline.tag(text=text, model=model, by_line=by_line) for text in texts]

    assert list(pipeline.tag_texts(texts, model=model, by_line=by_line)) == alone
    assert list(client.tag_texts(texts, model=model, by_line=by_line)) == alone


def test_texts_are_read_as_results_are_asked_for_and_keep_their_order(pipeline, client, server):
    def endless():
        return (f"She gave up {number} times." for number in itertools.count())

    async def first_of_async():
        async with AsyncClient(server) as tagger:
            results = tagger.tag_texts(endless())
            try:
                return [await anext(results) for _ in range(3500)]
            finally:
                await results.aclose()

    ours, theirs = (list(itertools.islice(each.tag_texts(endless()), 3500)) for each in (pipeline, client))

    assert [result.sentences[0].words[3].form for result in ours] == list(map(str, range(3500)))
    assert ours == theirs == asyncio.run(first_of_async())


def test_one_model_is_chosen_for_all_the_texts(pipeline, http):
    texts = [TEXTS["en"]] * 200 + [TEXTS["pl"].split("\n")[0]]
    *_, english, polish = pipeline.tag_texts(texts)
    reply = http.post("/v1/tag/texts", json={"texts": ["", "She gave up."]}).json()

    assert (english, polish.model, polish.sentences[0].unannotated) == (
        pipeline.tag(text=TEXTS["en"]),
        "en",
        True,
    )
    assert (reply["model"], [len(each["sentences"]) for each in reply["results"]]) == ("en", [0, 1])


@pytest.mark.parametrize(
    ("bad", "kind", "message"),
    [
        ("Give\nup " + "a" * 10_001, LimitError, r"^2: texts\[2500\]: the word has 10,001"),
        ("Give \udc80", RequestError, r"^texts\[2500\] has"),
        (None, TypeError, r"^texts\[2500\] is of the type NoneType"),
    ],
    ids=["long", "surrogate", "none"],
)
def test_a_bad_text_is_named_after_the_results_of_all_before_it(pipeline, client, server, bad, kind, message):
    texts, counts = ["Give up."] * 2500 + [bad, "Go on."], []

    async def of_async(results):
        async with AsyncClient(server) as tagger:
            async for result in tagger.tag_texts(texts, model="en"):
                results.append(result)

    for gather in (
        lambda results: results.extend(pipeline.tag_texts(texts, model="en")),
        lambda results: results.extend(client.tag_texts(texts, model="en")),
        lambda results: asyncio.run(of_async(results)),
    ):
        with pytest.raises(kind, match=message):
            gather(results := [])
        counts.append(len(results))
    assert counts == [2500] * 3


def test_one_text_is_not_taken_for_many(pipeline):
    with pytest.raises(TypeError, match="one text goes to tag"):
        pipeline.tag_texts("Give up.")


def test_numpys_strings_and_numbers_are_plain_ones(pipeline, client):
    texts, words = (
        np.array(["She gave up."]),
        [Word(form, head=head) for form, head in zip(np.array(["Give", "up"]), np.arange(2), strict=True)],
    )
    for tagger in (pipeline, client):
        plain = tagger.tag(text="She gave up.", min_confidence=0.5, lexicon={"give up": "X"})

        assert (
            tagger.tag(text=texts[0], min_confidence=np.float32(0.5), lexicon={np.str_("give up"): "X"})
            == plain
        )
        assert list(tagger.tag_texts(texts, min_confidence=0.5, lexicon={"give up": "X"})) == [plain]
        assert tagger.tag([words], model="en") == tagger.tag(
            [[Word("Give", head=0), Word("up", head=1)]], model="en"
        )


def test_texts_are_sent_in_smaller_batches_to_a_server_that_takes_less(pipeline):
    texts = [f"She gave up {number} times." for number in range(300)]
    with (
        running_server("--max-body-bytes", 1000, "--preload", "", "--workers", 1) as url,
        Client(url) as client,
    ):
        assert list(client.tag_texts(texts)) == list(pipeline.tag_texts(texts))


def test_a_pipeline_is_pickled_as_its_name_and_checksum(toy_model, tmp_path):
    folder = shutil.copytree(toy_model, tmp_path / "mine")
    pickled, words = (
        pickle.dumps(load(folder)),
        [[Word("zubas", "zub", "VERB", 0, "root"), Word("fóg", "fóg", "ADV", 1, "advmod")]],
    )
    code = "import pickle, sys; pipeline = pickle.load(sys.stdin.buffer); print('read'); pipeline.tag([])"

    assert len(pickled) < 2000
    assert pickle.loads(pickled).tag(words) == load(folder).tag(words)
    assert pickle.loads(pickled) is pickle.loads(pickled)
    shutil.rmtree(folder)
    shutil.copytree(BUNDLED / "ga", folder)
    elsewhere = subprocess.run([sys.executable, "-c", code], input=pickled, capture_output=True)
    assert elsewhere.stdout == b"read\n"
    assert b"the model mine here is not the one" in elsewhere.stderr


def test_threads_may_share_a_pipeline(pipeline):
    asked = [
        {"model": model, "text": line}
        for model, language in LANGUAGES.items()
        for line in TEXTS[language].split("\n")
        if model != "toy"
    ] * 3
    fresh = load()
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(lambda each: fresh.tag(**each), asked)) == [
            pipeline.tag(**each) for each in asked
        ]


def test_importing_is_light_and_tagging_starts_no_process():
    code = """
import sys
forbidden = "subprocess.Popen", "os.fork", "socket.connect"
sys.addaudithook(lambda event, _: event in forbidden and sys.exit(event))
import mwe_models
assert not {"numpy", "pydantic", "msgspec"} & set(sys.modules)
assert mwe_models.load("en").tag(text="She never gives up.").sentences[0].mwes
assert not {"fastapi", "httpx", "torch", "spacy", "mwe_server"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_wrong_name_or_folder_is_refused_at_once(tmp_path):
    with pytest.raises(ModelError, match=r"there is no model 'english'\. The models are: "):
        load("english")
    with pytest.raises(ModelError, match="nowhere"):
        load(tmp_path / "nowhere")
    with pytest.raises(ModelError, match="would both be the model en"):
        load(model_folders=[BUNDLED / "en", tmp_path / "en"])


def test_limits_may_be_raised(file):
    path = file("a.conllu", EXAMPLE.read_text() + row(1, "a" * 10_001))
    load("en", limits=Limits(max_word_characters=20_000)).tag_file(path, output := io.BytesIO())

    assert len(rows_of(output.getvalue().decode())[-1][1]) == 10_001
    assert outcome(load("en").tag_file, path, io.BytesIO())[:2] == (LimitError, "limit_exceeded")
