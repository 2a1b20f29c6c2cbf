"""The bundled Polish models, on sentences of our own."""

import io

import pytest

from support import rows_of

MODELS = ["pl-morph", "pl-morph-fast"]


@pytest.fixture
def words(pipeline):
    def of(text, model="pl-morph"):
        return [
            word for sentence in pipeline.tag(text=text, model=model).sentences for word in sentence.words
        ]

    return of


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("typed", "right"),
    [
        ("Pozniej bede musial wyjsc z psem.", "Później będę musiał wyjść z psem."),
        ("Dziekuje, że przyslalas książke.", "Dziękuję, że przysłałaś książkę."),
        ("NIE MOGE SIE DOCZEKAC", "NIE MOGĘ SIĘ DOCZEKAĆ"),
    ],
)
def test_text_without_diacritics_gets_the_lemmas_of_right_text_and_keeps_its_forms(
    words, model, typed, right
):
    ours = words(typed, model)

    assert [word.lemma for word in ours] == [word.lemma for word in words(right, model)]
    assert [word.form for word in ours] == [typed[word.start : word.end] for word in ours]


def test_right_text_gets_no_diacritics(words):
    assert [word.lemma for word in words("Stara laska leży w sadzie.")][1::3] == ["laska", "sad"]


def test_a_rare_word_among_right_ones_is_itself(words):
    assert words("Żadna z tych tez nie jest nowa.")[3].lemma == "teza"


@pytest.mark.parametrize(
    ("text", "forms"),
    [("Długo scrollowaliśmy.", "Długo scrollowali śmy ."), ("Od 2020r. nie.", "Od 2020 r . nie .")],
)
def test_a_new_verb_and_a_year_are_cut_as_known_ones_are(words, text, forms):
    assert [word.form for word in words(text)] == forms.split()


def test_mwes_are_found_without_diacritics(pipeline):
    [sentence] = pipeline.tag(text="Rada podjela wczoraj decyzje.", model="pl").sentences

    assert [mwe.word_ids for mwe in sentence.mwes] == [[2, 4]]


@pytest.mark.parametrize("model", MODELS)
def test_dates_company_forms_and_strange_words_get_sensible_tags_and_no_invented_lemmas(words, model):
    found = words("Firma Brzoza sp. z o.o. pisała 03.11.2021 na fb o 🧑‍🚀 i brb.", model)
    by_form = {word.form: word for word in found}

    assert [by_form[form].lemma for form in ("fb", "🧑‍🚀", "brb")] == ["fb", "🧑‍🚀", "brb"]
    assert not [word.form for word in found[:-2] if word.xpos.startswith(("interj", "adj"))]


def test_features_follow_the_polish_treebank(words):
    found = {word.form: word for word in words("Kto kupił dwa koty, które np. śpią w domu (tam)?")}

    assert found["w"].feats == "AdpType=Prep|Variant=Short"
    assert found["("].feats == "PunctSide=Ini|PunctType=Brck"
    assert found["np"].lemma == "na przykład"
    for form, feature in {"Kto": "PronType=Int", "które": "PronType=Rel", "tam": "PronType=Dem"}.items():
        assert feature in found[form].feats.split("|")


def test_old_spelling_is_read_by_the_baroque_model(words):
    found = words("Ktory iest naylepszym panem.", "pl-morph-baroque")

    assert [word.lemma for word in found] == ["który", "być", "dobry", "pan", "."]


def test_the_networks_answers_depend_on_neither_batch_nor_route(pipeline, http, file):
    texts = ["Miałem kiedyś kota.", "Tak.", "Brzdąkowski wysłał nam wczoraj trzy długie listy. " * 9] * 12
    alone = [pipeline.tag(text=text, model="pl-morph").sentences for text in texts[:3]]
    pipeline.tag_file(file("a.txt", "\n\n".join(texts)), output := io.BytesIO(), model="pl-morph")
    reply = http.post("/v1/tag/file?from=txt&model=pl-morph", content=texts[0])

    assert [result.sentences for result in pipeline.tag_texts(texts, model="pl-morph")] == alone * 12
    assert rows_of(reply.text) == rows_of(output.getvalue().decode())[: len(rows_of(reply.text))]
