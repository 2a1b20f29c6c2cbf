import csv
import gzip
import io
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
        "expression": "take walk",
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
        "Count  Expression  Category  Variants",
        "    3  take walk   LVC       take … walk (2); walks taken (1)",
        "",
        "Expressions: 1. MWEs: 3. Words: 9.",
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


def test_text_stays_text_in_a_spreadsheet(report, hostile):
    rows = cells(report(hostile, "--format", "tsv"))

    assert len(rows) == len(HOSTILE)
    assert not [cell for each in rows for cell in each.values() if cell.lstrip('"').startswith(tuple("=+-@"))]
    assert {"'=1+1", "'1/2"} <= {each["expression"] for each in rows}


def test_text_stays_text_in_a_page_and_a_terminal(report, hostile, tmp_path):
    report(hostile, "-o", tmp_path / "report.html")
    tags, texts, parser = set(), [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    parser.feed((tmp_path / "report.html").read_text(encoding="utf-8"))

    assert not tags & {"script", "i"}
    assert {"<script>x</script>", "=<i>"} <= set(texts)
    assert not set(report(hostile)) & set("\x1b\u202e")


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
