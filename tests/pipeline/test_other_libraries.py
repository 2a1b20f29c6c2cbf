"""spaCy, Stanza and Dask, each the real package."""

import runpy
import shutil

import distributed
import psutil
import pytest
import spacy
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from stanza.utils.conll import CoNLL

from mwe_models import ModelError, load
from support import EXAMPLE, ROOT, eventually, row, rows_of, sentence

TEXT = "Maria never  gives up. We took a long\nlook at the old maps\n\nHer brother picked it up before lunch."
FOUND = [("VPC.full", "gives up"), ("LVC.full", "took look"), ("VPC.full", "picked up")]


def found_in(doc):
    return [(mwe.category, " ".join(token.text for token in mwe.tokens)) for mwe in doc._.mwes]


def tagging(language="en", **config):
    nlp = spacy.blank(language)
    nlp.add_pipe("mwe_tagger", config=config)
    return nlp


@pytest.fixture(scope="module")
def nlp():
    return tagging(model="en")


def test_a_blank_pipeline_keeps_its_tokens(nlp):
    doc = nlp(TEXT)

    assert found_in(doc) == FOUND
    assert all(0.3 < mwe.confidence <= 1 and mwe.tokens[0].doc is doc for mwe in doc._.mwes)
    assert [token.text for token in doc] == [token.text for token in nlp.make_doc(TEXT)]
    assert [span.text for span in doc.spans["mwes"]][2] == "picked it up"
    assert (nlp("")._.mwes, nlp(" \n")._.mwes, nlp.make_doc(TEXT)._.mwes) == ([], [], None)


@pytest.mark.parametrize("processes", [1, 2])
def test_many_documents_get_what_each_would_alone(nlp, processes):
    texts = [TEXT, "", "Nothing here.", "They gave in."] * 3
    docs = nlp.pipe(texts, batch_size=5, n_process=processes)

    assert list(map(found_in, docs)) == [found_in(nlp(text)) for text in texts]


def test_the_sentences_tags_and_lemmas_of_a_trained_pipeline_are_used():
    rows = [rows_of(block) for block in EXAMPLE.read_text().strip().split("\n\n")]
    words = [cells for of_sentence in rows for cells in of_sentence if cells[0].isdigit()]
    gold = {
        "lemmas": [cells[2] for cells in words],
        "pos": [cells[3] for cells in words],
        "sent_starts": [cells[0] == "1" for cells in words],
    }
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("en")
    for name, config in (
        ("senter", {}),
        ("morphologizer", {}),
        ("trainable_lemmatizer", {"min_tree_freq": 1}),
    ):
        nlp.add_pipe(name, config=config)
    nlp.add_pipe("mwe_tagger")
    examples = [Example.from_dict(Doc(nlp.vocab, [cells[1] for cells in words]), gold)]
    nlp.initialize(lambda: examples)
    for _ in range(40):
        nlp.update(examples)
    doc = nlp(Doc(nlp.vocab, [cells[1] for cells in words]))

    given = [
        [{"form": each.text, "lemma": each.lemma_, "upos": each.pos_} for each in span] for span in doc.sents
    ]
    with_tags, without = (
        [mwe.confidence for each in load("en").tag(sentences).sentences for mwe in each.mwes]
        for sentences in (given, [[word["form"] for word in each] for each in given])
    )
    assert [mwe.confidence for mwe in doc._.mwes] == with_tags != without


@pytest.mark.parametrize("store_user_data", [False, True])
def test_mwes_outlast_a_docbin_and_merged_tokens(nlp, store_user_data):
    stored = DocBin(docs=[nlp(TEXT)], store_user_data=store_user_data).to_bytes()
    [doc] = DocBin(store_user_data=store_user_data).from_bytes(stored).get_docs(spacy.blank("en").vocab)
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])

    assert found_in(doc) == FOUND


def test_a_saved_pipeline_has_its_options_and_its_own_model(toy_model, tmp_path):
    folder = shutil.copytree(toy_model, tmp_path / "mine")
    (own := tagging("xx", model=str(folder))).to_disk(tmp_path / "own")
    config, data = own.config, own.to_bytes()
    tagging(lexicon={"old map": "NOUN"}, min_confidence=0).to_disk(tmp_path / "bundled")
    shutil.rmtree(folder)
    spacy.load(tmp_path / "own").to_disk(tmp_path / "own")
    doc = Doc(
        spacy.blank("xx").vocab,
        ["ólo", "zubas", "fóg"],
        lemmas=["ólo", "zub", "fóg"],
        pos=["PRON", "VERB", "ADV"],
    )

    assert found_in(spacy.load(tmp_path / "own")(doc)) == [("VPC", "zubas fóg")]
    assert found_in(spacy.util.load_model_from_config(config).from_bytes(data)(doc)) == [("VPC", "zubas fóg")]
    assert ("NOUN", "old maps") in found_in(spacy.load(tmp_path / "bundled")(TEXT))


@pytest.mark.parametrize(("model", "cause"), [("none", "there is no model"), ("pl-morph", "finds no MWEs")])
def test_a_wrong_model_is_refused_when_the_component_is_added(model, cause):
    with pytest.raises(ModelError, match=cause):
        tagging(model=model)


def test_a_folder_must_be_named_as_a_path(toy_model, monkeypatch):
    monkeypatch.chdir(toy_model.parent)
    with pytest.raises(ModelError, match=r"as a path: \./toy"):
        tagging(model="toy")


def test_a_bad_document_goes_to_the_error_handler_alone():
    nlp, errors = tagging(), []
    nlp.set_error_handler(lambda name, component, docs, error: errors.append((len(docs), str(error))))

    assert list(map(found_in, nlp.pipe([TEXT, "x" * 10_001, TEXT]))) == [FOUND] * 2
    assert [(count, error[:17]) for count, error in errors] == [(1, "the document 'xxx")]


def test_stanzas_dictionaries_are_taken_as_they_are(pipeline):
    words = ["Do do AUX 3 aux", "n't not PART 3 advmod", "give give VERB 0 root", "up up ADP 3 compound:prt"]
    document = CoNLL.conll2doc(input_str=row("1-2", "Don't", "_") + sentence(*words))
    [tagged] = pipeline.tag(document.to_dict(), model="en").sentences

    assert [(word.form, word.head) for word in tagged.words] == [
        ("Do", 3),
        ("n't", 3),
        ("give", 0),
        ("up", 3),
    ]
    assert ([mwe.word_ids for mwe in tagged.mwes], tagged.lacks) == ([[3, 4]], [])


def test_dask_gives_the_same_output_though_a_worker_is_killed_as_it_writes(pipeline, file, tmp_path):
    tag = runpy.run_path(ROOT / "examples" / "dask_cluster.py")["tag"]
    files = [file(f"in/{number}.conllu", EXAMPLE.read_text() * (6000 + number)) for number in range(4)]
    pipeline.tag_file(tmp_path / "in", tmp_path / "here", model="en")
    options = {"host": "127.0.0.1", "dashboard_address": None, "n_workers": 2, "threads_per_worker": 1}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as tasks:
        workers = [psutil.Process(nanny.pid) for nanny in cluster.workers.values()]
        futures = tasks.map(
            tag, files, folder=tmp_path / "there", pipeline=load("en", threads=1), on_error="stop"
        )

        def writers():
            return [each for each in workers if any("/there/" in opened.path for opened in each.open_files())]

        (killed := eventually(writers)[0]).kill()
        summaries = tasks.gather(futures)
        assert killed.pid not in [nanny.pid for nanny in cluster.workers.values()]

    def contents(folder):
        return {path.name: path.read_bytes() for path in (tmp_path / folder).iterdir()}

    assert [summary.model for summary in summaries] == ["en"] * 4
    assert contents("there") == contents("here")
