import json
import re
import shutil
import unicodedata

import httpx
import pytest

from support import (
    BUNDLED_NAMES,
    EXAMPLE,
    codes_of,
    row,
    run,
    running_server,
    sentence,
    ten_columns,
    toy_corpus,
    with_sources,
)

PICK_UP = [
    {"form": "Pick", "lemma": "pick", "upos": "VERB", "head": 0, "deprel": "root"},
    {"form": "it", "lemma": "it", "upos": "PRON", "head": 1, "deprel": "obj"},
    {"form": "up", "lemma": "up", "upos": "ADP", "head": 1, "deprel": "compound:prt"},
]
TOY = toy_corpus(40, seed=5)
FRENCH = "".join(map(row, range(1, 10), ["Le", "chat", "du", "voisin", "a", "pris", "la", "fuite", "hier"]))


def request(words, **fields):
    return {"sentences": [{"words": words}], **fields}


def test_health_and_description(http):
    models = {model["name"]: model for model in http.get("/v1/models").json()["models"]}

    assert [http.get(route).status_code for route in ("/health/live", "/health/ready", "/openapi.json")] == [
        200
    ] * 3
    assert list(models) == [*BUNDLED_NAMES, "toy"]
    assert (models["pl"]["language"], models["pl"]["licence"]) == ("pl", "CC-BY-SA-4.0")
    assert (models["toy"]["labels"], models["toy"]["columns_needed"]) == (["LVC", "VPC"], ["FORM"])


def test_json_in_and_out(http):
    reply = http.post("/v1/tag", json=request(PICK_UP)).json()
    [tagged] = reply["sentences"]

    assert reply["model"] == "en"
    assert tagged["words"] == [word | {"id": number} for number, word in enumerate(PICK_UP, 1)]
    assert [(mwe["category"], mwe["word_ids"]) for mwe in tagged["mwes"]] == [("VPC.full", [1, 3])]
    assert http.post("/v1/tag", json={"sentences": []}).json() == {"model": None, "sentences": []}


def test_only_the_form_is_required(http):
    forms = ["Wszyscy", "bardzo", "się", "cieszą", "."]
    reply = http.post("/v1/tag", json=request([{"form": form} for form in forms])).json()

    assert reply["model"] == "pl"
    assert [mwe["word_ids"] for mwe in reply["sentences"][0]["mwes"]] == [[3, 4]]
    assert reply["sentences"][0]["lacks"] == ["LEMMA", "UPOS", "HEAD"]


@pytest.mark.parametrize("head", [0, -5, 1, 10**30])
def test_marginals_agree_with_tagging_with_a_tree_and_with_a_broken_one(http, head):
    body = request([PICK_UP[0] | {"head": head}, *PICK_UP[1:]])
    [found], [tagged] = (
        http.post(route, json=body).json()["sentences"] for route in ("/v1/marginals", "/v1/tag")
    )

    assert found.get("lacks") == (["HEAD"] if head else None)
    assert [found["candidates"][0]] == tagged["mwes"]
    for mwe in found["candidates"]:
        chances = [found["words"][word_id - 1]["marginals"][mwe["category"]] for word_id in mwe["word_ids"]]
        assert 0 < mwe["confidence"] <= min(chances) <= 1


@pytest.mark.parametrize(
    ("old", "new", "lack"),
    [
        (r"\t[A-Z]{3,4}\t", "\tNN\t", "UPOS"),
        (r"\t[a-z]+(\t_\t_\n)", r"\tX\1", "DEPREL"),
        (r"\t4\t", "\t-\t", "SOME_HEADS"),
    ],
)
def test_foreign_tags_and_missing_heads_are_done_without_and_counted(http, old, new, lack):
    reply = http.post("/v1/tag/file", content=re.sub(old, new, ten_columns(TOY)))

    assert codes_of(reply.text) == codes_of(TOY)
    assert json.loads(reply.headers["MWE-Summary"])["lacking"] == {lack: {"sentences": 40, "first_line": 1}}


def test_a_sentence_does_not_depend_on_its_batch(http):
    def tagged(text):
        lines = http.post("/v1/marginals/file?model=en", content=text).text.split("\n")[:-1]
        return [json.loads(line) | {"line": None} for line in lines]

    sentences = [f"{text}\n\n" for text in EXAMPLE.read_text().split("\n\n")[:-1]]
    sentences.insert(2, row(1, "took", "_") + row(2, "place", "_") + "\n")

    assert tagged("".join(sentences * 150)) == [tagged(text)[0] for text in sentences] * 150


def test_a_file_comes_back_with_its_summary(http):
    reply = http.post("/v1/tag/file", content=ten_columns(TOY) + row(1, "ólo", 7))

    assert reply.text == with_sources(TOY + row(1, "ólo", 7, "*") + "\n")
    assert reply.headers["MWE-Model"] == "toy"
    summary = json.loads(reply.headers["MWE-Summary"])
    assert (summary["sentences"], summary["words"], summary["mwes"]) == (41, 201, TOY.count("1:"))
    assert summary["lacking"]["HEAD"] == {"sentences": 1, "first_line": 241}


@pytest.mark.parametrize(
    "change", [lambda text: unicodedata.normalize("NFD", text), lambda text: text.replace("fóg", " F\xadÓG ")]
)
def test_words_are_normalised_for_look_up_only(http, change):
    assert http.post("/v1/tag/file", content=change(ten_columns(TOY))).text == with_sources(change(TOY))


@pytest.mark.parametrize(
    "head", [lambda number: number - 1, lambda number: min(number - 1, 1), lambda number: "_"]
)
def test_a_sentence_at_the_limit(http, head):
    words = (f"{'took take VERB' if n % 2 else 'place place NOUN'} {head(n)} obj" for n in range(1, 10_001))
    reply = http.post("/v1/tag/file?model=en", content=sentence(*words))

    assert len(codes_of(reply.text)) == 10_000


@pytest.mark.parametrize(
    ("route", "body", "status", "code", "cause"),
    [
        (
            "/v1/tag",
            {"json": request([{"lemma": "a"}])},
            422,
            "invalid_request",
            "sentences[0].words[0].form",
        ),
        ("/v1/tag", {"json": request([{"form": "a", "lema": "a"}])}, 422, "invalid_request", "lema"),
        ("/v1/tag", {"json": {"text": "Bonjour, mesdames"}}, 422, "no_model_fits", "train combined"),
        ("/v1/tag", {"content": "{}"}, 422, "invalid_request", ""),
        (
            "/v1/tag",
            {"json": request(PICK_UP, model="../toy")},
            404,
            "unknown_model",
            "en, ga, mt, pl, pl-morph (pl), ",
        ),
        ("/v1/tag", {"json": request([{"form": "a"}] * 10_001)}, 413, "limit_exceeded", "max_sentence_words"),
        (
            "/v1/tag",
            {"json": request([{"form": "a" * 10_001}])},
            413,
            "limit_exceeded",
            "max_word_characters",
        ),
        ("/v1/tag/file", {"content": FRENCH}, 422, "no_model_fits", "mwe-models train"),
        ("/v1/tag/file?from=pdf", {}, 422, "invalid_request", "from"),
        ("/v1/tag/file?encoding=rot13", {"content": "a"}, 422, "invalid_input", "rot13"),
        ("/v1/tag/file", {"content": b"\xff"}, 422, "invalid_input", "--encoding"),
        ("/v1/tag/file", {"files": {"other": b""}}, 422, "invalid_request", "`file`"),
        (
            "/v1/tag/file?modle=pl",
            {"content": TOY},
            422,
            "invalid_request",
            "'modle'; expected to, min_confidence",
        ),
        ("/v1/tag/file", {"content": TOY.replace("\n", "")}, 422, "invalid_input", "--data-binary"),
        ("/v1/nothing", {}, 404, "not_found", ""),
    ],
)
def test_errors_have_one_shape(http, route, body, status, code, cause):
    reply = http.post(route, **body)

    assert (reply.status_code, reply.json()["code"]) == (status, code)
    assert cause in reply.json()["message"]


@pytest.mark.parametrize(
    "body",
    [
        "{",
        "[]",
        "[" * 100_000,
        b"\xff",
        json.dumps(request([{"form": "\ud800"}])),
        json.dumps(request([{"form": "a", "misc": "\ud800"}])),
        '{"\\ud800": 1}',
    ],
    ids=lambda body: ascii(body[-20:]),
)
def test_bad_json_is_the_callers_fault(http, body):
    reply = http.post("/v1/tag", content=body, headers={"Content-Type": "application/json"})

    assert reply.status_code in (400, 422)
    assert set(reply.json()) == {"code", "message"}


def test_an_error_has_the_line_in_the_whole_file(http):
    reply = http.post("/v1/tag/file?first_line=500", content=row(1) + "2 b\n")

    assert (reply.status_code, reply.json()["line"]) == (422, 501)


def test_the_body_limit_holds_with_or_without_a_length():
    with (
        running_server("--max-body-bytes", 100, "--preload", "") as url,
        httpx.Client(trust_env=False) as http,
    ):
        for route in ("/v1/tag", "/v1/tag/file"):
            for content in (b"#" * 101, iter([b"#" * 60] * 2)):
                reply = http.post(url + route, content=content)
                assert (reply.status_code, reply.json()["code"]) == (413, "limit_exceeded")
        assert http.post(url + "/v1/tag/file", content=b"#" * 100).status_code == 200


def test_a_damaged_model_or_a_taken_port_stops_the_start(server, toy_model, tmp_path):
    (shutil.copytree(toy_model, tmp_path / "torn") / "sequence.safetensors").write_bytes(b"")

    assert (
        "torn: the model is damaged" in run("mwe-server", "--port", 0, "--models", tmp_path, status=1).stderr
    )
    assert "cannot listen" in run("mwe-server", "--port", httpx.URL(server).port, status=1).stderr


def test_every_example_of_the_api_docs_succeeds_as_it_stands(http):
    """As /docs sends one: with the first kind of body, and each parameter that has a default."""
    document, sent = http.get("/openapi.json").json(), {}
    for route, operations in document["paths"].items():
        for method, operation in operations.items():
            schemas = {each["name"]: each["schema"] for each in operation.get("parameters", ())}
            request = {
                "params": {name: schema["default"] for name, schema in schemas.items() if "default" in schema}
            }
            if method == "post":
                kind, body = next(iter(operation["requestBody"]["content"].items()))
                name = body["schema"].get("$ref", "").rpartition("/")[2]
                [example] = document["components"]["schemas"][name]["examples"] if name else [body["example"]]
                request["json" if kind == "application/json" else "content"] = example
            sent[route] = http.request(method, route, **request).status_code

    assert sent == dict.fromkeys(document["paths"], 200)
