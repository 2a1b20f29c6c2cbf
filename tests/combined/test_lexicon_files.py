"""A user's lexicon: how its file is read, how its entries match, and what it may cost."""

import io
import random

import pytest

from mwe_client import Client
from mwe_common.errors import InputError
from mwe_models.corpus.lexicon_file import read_expressions
from support import run

COMMON = ["the", "of", "and", "to", "a", "in", "that", "it", "is", "was", "he", "for", "on", "with"]


def entries(text):
    return [(" ".join(each.lemmas), each.category) for each in read_expressions(text.encode())]


@pytest.mark.parametrize(
    "text",
    [
        "take walk\tLVC.full",
        "expression\tcategory\tsource\ntake walk\tLVC.full\tmine",
        '\ufefflemmas\tcategory\r\n# mine, "all\r\n\r\n take  walk \tLVC.full\t\t\r\n',
        '"take walk"\t"LVC.full"\ntake\twalk\tLVC.full\tsome note\n',
        "take walk\t120\tLVC.full",
        "take walk\tLVC.full\t1,200.5",
        "7\ttake walk\tLVC.full",
        "lemma1\tlemma2\tlemma3\tcategory1\ntake\twalk\t\tLVC.full",
        "id\tType\tfrequency\tMWE\n1\tLVC.full\t9\ttake walk",
        "expression\tlemmas\tgloss\tcategory\ntook a walk\ttake walk\tstroll\tLVC.full",
        "verb\tnoun\tcategory\ntake\twalk\tLVC.full",
        "lemmas\tcategory\ntake walk\tLVC.full\n" * 2,
        "take walk,LVC.full\r\n,\r\n",
        'Expression;Category;Note\r\ntake walk;LVC.full;"a, b;\r\nc"\r\n',
        "expression\tcategory\tverb lemma\ntake walk\tLVC.full\ttake",
        "expression\tcategory\tlemma\ntake walk\tLVC.full\ttake",
        "expression\tcategory\texample text\ntake walk\tLVC.full\tHe took one",
        "entry,expression,category\n1,take walk,LVC.full",
        "verb,complement,category\ntake,walk,LVC.full",
        "id,lemma,noun,category,gloss\nx1,take,walk,LVC.full,stroll",
        "verb,prep,noun,category\ntake,,walk,LVC.full",
        "expression\tCategory (PARSEME)\ntake walk\tLVC.full",
        "expression\tcategory_name\ntake walk\tLVC.full",
        "wyrażenie\tsubcategory\ntake walk\tLVC.full",
        "take walk\t1.2k\tLVC.full",
        "verb,noun,category,Remarks\rtake,walk,LVC.full,mine\r",
        "sep=;\ntake walk; LVC.full",
    ],
)
def test_a_lexicon_is_read_as_people_save_it(text):
    assert entries(text) == [("take walk", "LVC.full")]


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("by\tand\tlarge\tAdvID", ("by and large", "AdvID")),
        ("take walk\tcategory1", ("take walk", "category1")),
        ("cut\tcorner\tcategory1", ("cut corner", "category1")),
        ("cut corner\tidiom\tnote", ("cut corner", "idiom")),
        ("spill bean\tidiom\ncut\tcorner\tidiom", ("cut corner", "idiom")),
        ("word 1\tword 2\tcategory\ncut\tcorner\tidiom", ("cut corner", "idiom")),
        ("join\tNATO\tVID", ("join NATO", "VID")),
        ("long term\tcategory1", ("long term", "category1")),
        ("lemmas\tcategory\ngive up\t1", ("give up", "1")),
        ("word\tgloss\tcategory\naufgeben\tgive up\tVPC", ("aufgeben", "VPC")),
        ("catch 22\tidiom", ("catch 22", "idiom")),
        ('"well, well",idiom', ("well, well", "idiom")),
        ("well, well;idiom", ("well, well", "idiom")),
    ],
)
def test_any_category_works(text, last):
    assert entries(text)[-1] == last


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"take walk LVC.full", "no tab"),
        (b"take walk\t\tnote", "category of 'take walk' is ''"),
        (b"take walk\tLVC:full", "one word without"),
        (b"a b c d e f g h i j k\tVID", "11 lemmas"),
        (b"caf\xe9 go\tVID", "UTF-8"),
        (b"cut\tcorner\tidiom", "cannot tell whether 'corner' is a lemma"),
        (b"look forward\tto\tIAV", "cannot tell"),
        (b"id12\tspill the bean\tVID", "cannot tell"),
        (b"catch\t22\tVID", "cannot tell"),
        (b"take walk\t120", "a number, but no category"),
    ],
)
def test_a_bad_or_ambiguous_row_is_named(data, cause):
    with pytest.raises(InputError, match=f"^2: .*{cause}"):
        read_expressions(b"give up\tVPC\n" + data)


def test_a_column_that_may_be_part_of_the_expression_is_named():
    with pytest.raises(InputError, match=r"^1: cannot tell whether the column 'satellite'"):
        read_expressions(b"verb,satellite,category\ngive,up,VPC")


def test_an_entry_that_text_would_split_into_too_many_words_does_not_stop_the_rest(pipeline):
    lexicon = {"one's elevator doesn't go all the way to the top": "VID", "old map": "X"}
    [found] = pipeline.tag(text="See the old map.", model="en", lexicon=lexicon).sentences

    assert [mwe.category for mwe in found.mwes] == ["X"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_utf_16_is_named_with_its_cure(encoding):
    with pytest.raises(InputError, match=r"UTF-16\. Save it as UTF-8"):
        read_expressions("give up\tVPC\n".encode(encoding))


@pytest.mark.parametrize("entry", ["don't care", "Don’t care", "do n't care", "don't_care"])
@pytest.mark.parametrize("text", ["I don't care.", "I don’t care.", "She doesn’t care."])
def test_entries_are_split_and_folded_as_text_is(http, entry, text):
    [found] = http.post("/v1/tag", json={"model": "en", "text": text, "lexicon": {entry: "X"}}).json()[
        "sentences"
    ]

    assert [(mwe["word_ids"], mwe["category"]) for mwe in found["mwes"]] == [([2, 3, 4], "X")]


@pytest.mark.parametrize("forms", [["pull", "an", "all-nighter"], ["pull", "an", "all", "-", "nighter"]])
def test_a_hyphenated_entry_matches_either_way_of_splitting(server, forms):
    with Client(server) as client:
        [found] = client.tag([forms], model="en", lexicon={"pull an all-nighter": "X"}).sentences

    assert [len(mwe.word_ids) for mwe in found.mwes] == [len(forms)]


def test_the_summary_counts_the_entries_read_and_matched_over_all_chunks(server, file):
    lexicon = file("mine.csv", "lemmas,category\nkick the bucket,VID\nspill bean,VID\ncut corner,VID\n")
    source = file("a.txt", "He kicked the bucket.\n\nWe cut corners.\n\nThey cut corners.\n")
    with Client(server) as client:
        summary = client.tag_file(source, io.BytesIO(), model="en", lexicon=lexicon, chunk_bytes=10)

    assert (summary.lexicon_entries, summary.matched_lines) == (3, {2, 4})
    done = run("mwe-client", "tag", source, "-m", "en", "--lexicon", lexicon, "--server", server)
    assert done.stderr.endswith("the lexicon has 3 entries, of which 2 matched\n")


def test_a_lexicon_that_matches_everywhere_is_refused_with_the_line(http):
    choose = random.Random(0)
    lexicon = "".join(f"{' '.join(choose.sample(COMMON, 4))}\tX\n" for _ in range(10_000))
    text = "Hello.\n\n" + " ".join(choose.choices(COMMON, k=1000))
    reply = http.post("/v1/tag/file?model=en&from=txt", files={"file": text, "lexicon": lexicon})

    assert (reply.status_code, reply.json()["line"]) == (413, 3)
    assert "the lexicon is over the limit of" in reply.json()["message"]


def test_a_dictionary_of_100_000_idioms_works(http):
    choose = random.Random(0)
    rare = ["".join(choose.choices("bcdfglmnprstaeiou", k=7)) for _ in range(20_000)]
    idioms = [[choose.choice(rare), *choose.sample(COMMON, 2), choose.choice(rare)] for _ in range(100_000)]
    text = "\n\n".join(" ".join(["it", "was", *idiom, "in", "the", "end"]) for idiom in idioms[:500])
    lexicon = "".join(f"{' '.join(idiom)}\tX\n" for idiom in idioms)
    reply = http.post("/v1/tag/file?model=en&from=txt", files={"file": text, "lexicon": lexicon})

    assert reply.text.count(":X") == 500
