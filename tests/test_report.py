import csv
import gzip
import io
import json
from html.parser import HTMLParser

import pytest

from mwe_models.corpus import files
from support import HEADER, row, sentence, toy_corpus

TAKEN = HEADER + "".join(
    [
        sentence("Take take VERB 0 root 1:LVC", "a a DET 3 det *", "walk walk NOUN 1 obj 1"),
        sentence("take take VERB 0 root 1:LVC", "one one NUM 3 det *", "walk walk NOUN 1 obj 1"),
        sentence("Walks walk NOUN 2 nsubj 1:LVC", "taken take VERB 0 root 1;2:VPC", "up up ADP 2 prt 2"),
    ]
)
HOSTILE = ["=1+1", "@SUM(1)", "-2", "+3", '"=4', "<script>x</script>", "\x1b[2J", "a\u202eb", "a,=5", "1/2"]


@pytest.fixture
def report(mwe_models, file):
    def of(text, *options, name="a.cupt", status=0):
        result = mwe_models("report", file(name, text), *options, status=status)
        return result.stderr if status else result.stdout

    return of


@pytest.fixture
def hostile():
    return HEADER + "".join(row(1, form, 0, "1:=<i>") + "\n" for form in HOSTILE)


def cells(text):
    return list(csv.DictReader(io.StringIO(text), dialect="excel-tab"))


def test_expressions_are_counted_with_variants_and_examples(report, tmp_path):
    walk, up = cells(report(TAKEN, "--format", "tsv", "--examples", 2))

    assert walk == {
        "expression": "take a walk",
        "category": "LVC",
        "count": "3",
        "variants": "take … walk (2); walks taken (1)",
        "example_1": "[Take] a [walk]",
        "place_1": f"{tmp_path / 'a.cupt'}:2",
        "example_2": "[Walks] [taken] up",
        "place_2": f"{tmp_path / 'a.cupt'}:10",
    }
    assert (up["expression"], up["count"], up["example_2"]) == ("take up", "1", "")


def test_the_table_can_be_narrowed(report):
    assert report(TAKEN, "--examples", 0, "--min-count", 2).splitlines() == [
        "Count  Expression   Category  Variants",
        "    3  take a walk  LVC       take … walk (2); walks taken (1)",
        "",
        "Expressions: 1. MWEs: 3. Words: 9.",
        "",
        "LVC  Light verb construction: the noun has the meaning (take a walk)",
    ]
    assert [each["expression"] for each in cells(report(TAKEN, "--format", "tsv", "--category", "VPC"))] == [
        "take up"
    ]


def test_words_without_lemmas_are_lemmatised_on_request(report):
    text = "1\tgave\t_\t1:VPC\n2\tup\t_\t1\n\n1\tgives\t_\t1:VPC\n2\tup\t_\t1\n"
    names = (
        [each["expression"] for each in cells(report(text, "--format", "tsv", *options, name="a.parsemetsv"))]
        for options in ([], ["--language", "en"])
    )

    assert list(names) == [["gave up", "gives up"], ["give up"]]


@pytest.mark.parametrize("options", [[], ["--occurrences"]])
def test_text_stays_text_in_a_spreadsheet(report, hostile, options):
    rows = cells(report(hostile, "--format", "tsv", *options))

    assert len(rows) == len(HOSTILE)
    assert not [cell for each in rows for cell in each.values() if cell.lstrip('"').startswith(tuple("=+-@"))]
    assert {"'=1+1", "'1/2"} <= {each["expression"] for each in rows}


@pytest.mark.parametrize("options", [[], ["--occurrences"]])
def test_text_stays_text_in_a_page_and_a_terminal(report, hostile, tmp_path, options):
    report(hostile, "-o", tmp_path / "report.html", *options)
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), texts.append
    parser.feed((tmp_path / "report.html").read_text(encoding="utf-8"))

    assert (tags.count("script"), tags.count("i")) == (1, 0)
    assert {"<script>x</script>", "=<i>"} <= set(texts)
    assert not set(report(hostile, *options)) & set("\x1b\u202e")


@pytest.mark.parametrize(
    ("words", "headword"),
    [
        (["spilled spill VERB 1:VID", "the the DET 1", "beans bean NOUN 1"], "spill the beans"),
        (
            ["The the DET 1:VID", "beans bean NOUN 1", "were be AUX *", "spilt spill VERB 1"],
            "spill the beans",
        ),
        (["made make VERB 1:VID", "up up ADP 1", "her she PRON 1", "mind mind NOUN 1"], "make up one's mind"),
        (["helps help VERB 1:IRV", "herself she PRON 1"], "help oneself"),
        (["Podjęła podjąć VERB 1:LVC", "decyzję decyzja NOUN 1"], "podjąć decyzję"),
        (["Abschied Abschied NOUN 1:LVC", "genommen nehmen VERB 1"], "Abschied nehmen"),
        (["took take VERB 1:LVC", "an a DET *", "idle idle ADJ *", "look look NOUN 1"], "take a look"),
    ],
)
def test_a_headword_is_a_citation_form(report, words, headword):
    text = HEADER + sentence(*(" 0 dep ".join(word.rsplit(" ", 1)) for word in words))

    assert cells(report(text, "--format", "tsv"))[0]["expression"] == headword


def test_a_headword_has_its_verb_where_the_corpus_mostly_does(report):
    usual = sentence("ma mieć VERB 0 dep 1:LVC", "rację racja NOUN 0 dep 1")
    other = sentence("błąd błąd NOUN 0 dep 1:LVC", "zrobił zrobić VERB 0 dep 1")
    rows = cells(report(HEADER + 10 * usual + other, "--format", "tsv"))

    assert [row["expression"] for row in rows] == ["mieć rację", "zrobić błąd"]


def test_rates_count_the_rare_expressions_too(report):
    assert report(TAKEN, "--by-file", "--min-count", "99") == report(TAKEN, "--by-file")


def test_each_occurrence_has_its_place_context_and_confidence(report, tmp_path):
    text = TAKEN.replace("1\tWalks", "# sent_id = s3\n# mwe_confidence = 2:0.250\n1\tWalks")
    rows = cells(report(text, "--occurrences"))

    assert [(each["sentence_id"], each["expression"], each["confidence"]) for each in rows] == [
        ("1", "take a walk", ""),
        ("2", "take a walk", ""),
        ("s3", "take a walk", ""),
        ("s3", "take up", "0.25"),
    ]
    assert list(rows[3].values())[:2] == [str(tmp_path / "a.cupt"), "13"]
    assert [[each[name] for name in ("left", "match", "words", "right")] for each in rows[::3]] == [
        ["", "Take a walk", "Take … walk", ""],
        ["Walks", "taken up", "taken up", ""],
    ]


def test_rates_are_for_each_file_and_category_and_over_annotated_words(mwe_models, file, tmp_path):
    file("tagged/a.cupt", TAKEN + sentence("Inne inny ADJ 0 root _"))
    file("tagged/b.cupt", HEADER + sentence("None none PRON 0 root *"))
    mwe_models("report", tmp_path / "tagged", "--by-file", "-o", tmp_path / "rates.csv")

    assert (tmp_path / "rates.csv").read_text("utf-8-sig").replace(
        f"{tmp_path}/tagged/", ""
    ).splitlines() == [
        "file,category,count,words,per_million",
        "a.cupt,LVC,3,9,333333.3",
        "a.cupt,VPC,1,9,111111.1",
        "b.cupt,LVC,0,1,0.0",
        "b.cupt,VPC,0,1,0.0",
    ]


def test_errors_are_grouped_by_expression_with_the_commonest_first(mwe_models, file):
    ours = (
        TAKEN.replace("1:LVC", "*", 2)
        .replace("obj\t_\t_\t1", "obj\t_\t_\t*")
        .replace("1;2:VPC", "1")
        .replace("_\t2\n", "_\t1\n")
    )
    ours = ours.replace("det\t_\t_\t*", "det\t_\t_\t1:VID", 1)
    files = file("gold.cupt", TAKEN), file("ours.cupt", ours)
    groups = json.loads(mwe_models("eval", *files, "--errors", "--json").stdout)["errors"]

    assert [(group["expression"], [each["kind"] for each in group["errors"]]) for group in groups] == [
        ("take a walk", ["missed", "missed", "partly right"]),
        ("a", ["false"]),
        ("take up", ["missed"]),
    ]
    assert groups[0]["errors"][2]["predicted"]["sentence"] == "[Walks] [taken] [up]"
    assert "take a walk: 2 missed, 1 partly right\n  missed " in mwe_models("eval", *files, "--errors").stdout


def test_a_file_streams_however_it_was_saved(report, monkeypatch):
    rows = (line.split("\t") for line in toy_corpus(40).removeprefix(HEADER).split("\n"))
    text = "# global.columns = PARSEME:MWE ID FORM\n" + "\n".join(
        "\t".join(each[10:] + each[:2]) for each in rows
    )
    whole = report(text)
    monkeypatch.setattr(files, "_STREAMED_CHARACTERS", 50)
    windows = "\ufeff" + text.replace("\n", "\r\n")

    assert "zubas … fóg" in whole
    assert report(windows) == report(text.encode("utf-16"), "--encoding", "utf-16") == whole
    assert report(gzip.compress(text.encode()), name="a.cupt.gz") == whole.replace(".cupt", ".cupt.gz")
    assert "a.cupt:242: the bytes are not valid utf-8" in report(text.encode() + b"*\t1\t\xe9\n", status=1)


@pytest.mark.parametrize("output", ["a.tsv", "b.cupt"])
def test_a_report_never_takes_the_place_of_a_corpus(report, tmp_path, output):
    report(TAKEN, "--from", "cupt", "--format", "tsv", "-o", tmp_path / output, name="a.tsv", status=2)

    assert [path.read_text() for path in tmp_path.iterdir()] == [TAKEN]


def test_a_folder_stands_for_its_tagged_files(mwe_models, file, tmp_path):
    for name in ("tagged/a.cupt", "tagged/more/b.cupt", "tagged/.draft.cupt", "tagged/notes.txt"):
        file(name, toy_corpus(20))

    assert "Words: 200." in mwe_models("report", tmp_path / "tagged").stdout


def test_bad_sentences_may_be_left_out_and_a_file_counts_once(mwe_models, file, tmp_path):
    path, output = file("tagged/a.cupt", toy_corpus(20) + "1 bad\t_\n\n"), file("out.txt", "")
    output.chmod(0o600)
    done = mwe_models("report", path.parent, path, "--skip-bad", "-o", output)

    assert "bad sentences left out: 1. The first is at line 122: found 2" in done.stderr
    assert "Words: 100." in output.read_text()
    assert output.stat().st_mode & 0o777 == 0o600
