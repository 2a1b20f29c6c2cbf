"""With no model named: which one is chosen, and which sentences it leaves alone."""

import io
import json
import shutil

import pytest

from mwe_client import Client
from mwe_models import Lack, ModelError
from mwe_models.corpus.files import read_corpus
from mwe_models.pipeline.catalogue import discover
from mwe_models.pipeline.choice import Registry
from mwe_models.text.languages import Sample
from support import EXAMPLE, HEADER, ROOT, codes_of, row, run, running_server, sentence

ANSWERS = ROOT / "tests" / "fixtures" / "answers"
ENGLISH, POLISH = ((ANSWERS / f"{name}.txt").read_text(encoding="utf-8") for name in ("en", "pl"))
BASQUE = [
    "Gaur goizean mendira joan gara eta bazkaria ibai ondoan prestatu dugu lagunekin.",
    "Herriko liburutegia astelehenetik ostiralera irekita dago, baina udan ordutegia aldatzen da.",
    "Nire amak ogia erosi du dendan eta gero etxera itzuli da euripean.",
]
OTHERS = {
    "en": [
        *BASQUE,
        "Le comité a pris une décision importante et personne ne fait attention au train du soir.",
        "De kinderen spelen in de tuin terwijl hun ouders koffie drinken op het terras.",
    ],
    "pl": ["Rada včera rozhodla o uzavření starého mostu, ale obyvatelé si toho vůbec nevšimli."],
    "bg": ["Совет вчера принял решение закрыть старый мост, но жители не обратили на это внимания."],
}


def as_conllu(sentences):
    rows = ([row(at, form, "_") for at, form in enumerate(each.split(), 1)] for each in sentences)
    return "".join("".join(some) + "\n" for some in rows)


def tagged(pipeline, path, **options):
    summary = pipeline.tag_file(path, output := io.BytesIO(), **options)
    return output.getvalue().decode(), summary


def chosen(registry, text):
    return registry.choose([Sample.of_text(text)], may_be_slight=False).name


@pytest.mark.parametrize("english_first", [True, False])
@pytest.mark.parametrize("name", ["a.conllu", "a.txt"])
def test_another_language_is_left_unannotated_whatever_the_chunks(pipeline, file, name, english_first):
    if name == "a.txt":
        english, basque = ENGLISH + "\n", "\n\n".join(BASQUE * 200) + "\n\n"
    else:
        english, basque = EXAMPLE.read_text(), as_conllu(BASQUE * 200)
    path = file(name, english + basque if english_first else basque + english)
    (output, summary), *others = (tagged(pipeline, path, chunk_bytes=size) for size in (None, 900, 20_000))
    blocks = [set(codes_of(block)) for block in output.strip().split("\n\n")]
    own, foreign = (blocks[:-600], blocks[-600:]) if english_first else (blocks[600:], blocks[:600])

    assert others == [(output, summary)] * 2
    assert (summary.model, summary.unannotated) == ("en", Lack(600, 1 + english_first * english.count("\n")))
    assert foreign == [{"_"}] * 600
    assert "_" not in set.union(*own)
    assert summary.mwes == tagged(pipeline, file(name, english))[1].mwes > 3


def test_the_model_may_come_after_many_samples_even_from_a_pipe(server):
    text = ("\n\n".join(BASQUE) + "\n\n") * 5000 + ENGLISH
    done = run("mwe-client", "tag", "-", "--from", "txt", "--server", server, input=text.encode())

    assert "with the model en" in done.stderr
    assert "15,000 sentences in another language left unannotated, the first at line 1." in done.stderr


@pytest.mark.parametrize("size", [None, 500])
def test_a_file_that_is_all_in_another_language_is_refused(pipeline, file, size):
    with pytest.raises(ModelError, match=r"a\.txt: no model") as caught:
        tagged(pipeline, file("a.txt", " ".join(BASQUE * 50)), chunk_bytes=size)

    assert caught.value.code == "no_model_fits"


def test_a_foreword_in_another_language_does_not_choose_the_model(pipeline, file):
    _, summary = tagged(pipeline, file("a.txt", ENGLISH + "\n" + POLISH * 4), chunk_bytes=200)

    assert (summary.model, summary.unannotated) == ("pl", Lack(20, 1))


def test_a_server_that_takes_little_at_a_time_gives_the_same_choice(pipeline, file):
    path = file("a.txt", "\n".join([ENGLISH] * 4 + [POLISH] * 12))
    with (
        running_server("--max-body-bytes", 3000, "--preload", "", "--workers", 1) as url,
        Client(url) as client,
    ):
        assert tagged(client, path) == tagged(pipeline, path)


def test_a_named_model_tags_all_and_the_summary_says_that_it_does_not_fit(server, file):
    done = run(
        "mwe-client", "tag", file("a.txt", "Give up.\n" + " ".join(BASQUE)), "-m", "en", "--server", server
    )

    assert "_" not in codes_of(done.stdout)
    assert "the text does not fit en: 3 sentences tagged though plainly in another language" in done.stderr
    assert done.stderr.endswith("the first at line 2\n")


@pytest.mark.parametrize("model", OTHERS)
def test_json_says_which_sentences_were_left_and_gives_them_no_lemmas(pipeline, model):
    own = (ANSWERS / f"{model}.txt").read_text(encoding="utf-8")
    result, count = pipeline.tag(text=own + "\n" + "\n\n".join(OTHERS[model])), len(OTHERS[model])

    assert result.model == model
    assert [each.unannotated for each in result.sentences] == [False] * (len(result.sentences) - count) + [
        True
    ] * count
    assert {(word.lemma, word.xpos) for each in result.sentences[-count:] for word in each.words} == {
        (None, None)
    }
    assert result.sentences[:-count] == pipeline.tag(text=own, model=model).sentences


def test_formats_without_a_mark_for_it_get_a_comment_that_scoring_heeds(pipeline, file):
    path = file("a.conllu", EXAMPLE.read_text() + as_conllu(BASQUE[:1]))
    for to_format in ("conllu", "parsemetsv"):
        output, _ = tagged(pipeline, path, to_format=to_format)
        corpus = read_corpus([file(f"out/a.{to_format}", output)])

        assert output.count("# unannotated = ") == 1
        assert corpus.annotated_sentences().tolist() == [True] * 5 + [False]


def test_kept_annotation_stays_in_a_sentence_that_is_left_alone(pipeline, file):
    english, _ = tagged(pipeline, EXAMPLE)
    codes = ["1:VID", "1", *"*" * 10]
    basque = "".join(row(at + 1, form, "_", codes[at]) for at, form in enumerate(BASQUE[0].split())) + "\n"

    assert tagged(pipeline, file("a.cupt", english + basque), keep_mwes=True)[0] == english + basque


@pytest.mark.parametrize(
    "text",
    [
        "Il fait attention au train.",
        "La situation est impossible.",
        "Das war also ein Problem.",
        "Ich gebe auf.",
    ],
)
def test_words_that_english_has_too_do_not_make_it_english(http, text):
    for reply in (
        http.post("/v1/tag", json={"text": text}),
        http.post("/v1/tag/file?from=txt", content=text),
    ):
        assert reply.json()["code"] == "no_model_fits"


def test_rare_words_do_not_make_it_foreign(pipeline):
    text = "Photosynthetic eukaryotes synthesise carbohydrates within their membranous chloroplasts."
    [found] = pipeline.tag(text=text).sentences

    assert not found.unannotated


@pytest.mark.parametrize(
    "text",
    [
        "Chapter 12",
        "1914 – 1918\n\n* * *",
        "XIV",
        "Rozdział 3",
        "Ann Vale\nOmar Oz",
        "vol. ii, pp. 12-14",
        "fig. 1a, fig. 1b, fig. 2",
    ],
)
def test_a_file_with_too_few_words_comes_back_and_the_run_goes_on(pipeline, file, tmp_path, text):
    for name, content in (("a.txt", ENGLISH), ("b.txt", text), ("c.txt", ENGLISH)):
        file(f"in/{name}", content)
    pipeline.tag_file(tmp_path / "in", tmp_path / "out")
    first, slight, last = ((tmp_path / "out" / f"{name}.cupt").read_text() for name in "abc")

    assert first == last
    assert slight.startswith(HEADER)
    assert "".join(line.split("\t")[1] for line in slight.splitlines() if "\t" in line) == "".join(
        text.split()
    )
    assert tagged(pipeline, tmp_path / "in" / "b.txt", chunk_bytes=3)[0] == slight


def test_the_choice_has_a_route(http):
    def choice(text):
        return http.post("/v1/choose/file?from=txt", content=text).json()

    assert [choice(POLISH), choice("12")] == [{"model": "pl"}, {"model": None}]
    reply = http.post("/v1/tag/file?from=txt&model=en&chosen=true", content=BASQUE[0])
    assert json.loads(reply.headers["MWE-Summary"])["unannotated"] == {"sentences": 1, "first_line": 1}


def test_choosing_loads_no_weights(toy_model, tmp_path):
    (shutil.copytree(toy_model, tmp_path / "toy") / "tree.safetensors").unlink()
    (tmp_path / "notes").mkdir()
    registry = Registry.of(discover(tmp_path, []))

    assert [chosen(registry, text) for text in (ENGLISH, POLISH, "zubas")] == ["en", "pl", "toy"]


@pytest.mark.parametrize("options", [[], ["--language", "en-GB"]])
def test_a_users_model_beats_the_bundled_one_of_its_language(mwe_models, file, tmp_path, options):
    text = sentence("They they PRON 2 nsubj *", "came come VERB 0 root 1:VPC", "back back ADP 2 compound 1")
    mwe_models("train", "tree-crf", file("few.cupt", text), "-o", tmp_path / "models" / "mine", *options)
    registry = Registry.of(discover(tmp_path / "models", []))
    mixed = Sample.of_text(f"{ENGLISH} {BASQUE[0]}")

    assert [chosen(registry, text) for text in (ENGLISH, POLISH)] == ["mine", "pl"]
    assert registry.language_of(registry.named("mine")).foreign_sentences(mixed).tolist() == [False] * 20 + [
        True
    ]


def test_two_models_that_fit_equally_are_an_error(toy_model, tmp_path):
    registry = Registry.of(discover(None, [toy_model, shutil.copytree(toy_model, tmp_path / "twin")]))

    with pytest.raises(ModelError, match="toy and twin fit this text equally"):
        chosen(registry, "zubas")


def test_real_corpora_get_their_own_model_or_none_and_are_told_apart(parseme):
    registry, choices, own = (
        Registry.of(discover(None, [])),
        {},
        {"BG": "bg", "EN": "en", "GA": "ga", "MT": "mt", "PL": "pl"},
    )
    for path in sorted([*parseme.glob("*/*/test.cupt.xz"), *parseme.glob("*/*/test.parsemetsv.xz")]):
        batch = read_corpus([path]).batch
        sample, language = Sample(batch.starts, batch.form), path.parent.name
        try:
            choices[language] = registry.choose([sample], may_be_slight=True).name
        except ModelError as error:
            choices[language] = error.code
        if language in own:
            assert (
                registry.language_of(registry.named(own[language])).foreign_sentences(sample).mean() <= 0.005
            )
        if language != "EN":
            foreign = registry.language_of(registry.named("en")).foreign_sentences(sample)
            assert foreign[sample.word_counts >= 10].mean() >= 0.9

    assert choices == dict.fromkeys(choices, "no_model_fits") | own
