import json
import re

import pytest

from mwe_models.corpus.batch import Mwe
from mwe_models.scoring.parseme import Score, mwe_based, token_based
from support import row, toy_corpus


def mwes(*index_sets):
    return [Mwe(0, indexes, f"category {number}") for number, indexes in enumerate(index_sets)]


def test_equal_sets_count_once_whatever_their_category():
    assert mwe_based(mwes((1, 2), (1, 2), (4, 5)), mwes((4,), (1, 2))) == Score(1, 2, 2)


def test_token_based_pairs_mwes_for_the_most_shared_words():
    # Taking the largest overlap first would give 3.
    assert token_based(mwes((1, 2, 3, 4, 5), (6, 7)), mwes((1, 2, 3, 6, 7), (4, 5))) == Score(4, 7, 7)


@pytest.mark.parametrize("system", ["ERMI.closed", "MTLB-STRUCT.open", "Seen2Seen.closed"])
def test_every_line_has_the_official_counts(mwe_models, parseme, system):
    folder = parseme / "1.2" / "GA"
    seen = "--train", folder / "train.cupt.xz", "--train", folder / "dev.cupt.xz"
    done = mwe_models(
        "eval", folder / "test.cupt.xz", folder / "systems" / f"{system}.cupt.xz", *seen, "--json"
    )
    report = json.loads(done.stdout)
    parts = {"": report.pop("global")} | {
        name: part for section in report.values() for name, part in section.items()
    }

    ours = []
    for name, part in parts.items():
        if name:
            ours.append(
                f"{name} gold={part['proportion']['gold']:.0%} pred={part['proportion']['predicted']:.0%}"
            )
        for measure in filter(part.get, ("mwe_based", "token_based")):
            line = "P={correct}/{predicted}={precision:.4f} R={correct}/{gold}={recall:.4f} F={f1:.4f}"
            ours.append(f"{name} {line.format(**part[measure])}")
    official = (folder / "systems" / f"{system}.results.txt").read_text().replace("traindev", "train")
    lines = re.findall(r"^\* (?:(\S+): )?(?:MWE|Tok)-\w+: (.*)", official, re.MULTILINE)
    assert ours == [name + " " + re.sub(r"(gold|pred)=\d+/\d+=", r"\1=", figures) for name, figures in lines]


def test_the_table_has_both_measures(mwe_models, file):
    gold = file("gold.cupt", row(1, "a", 0, "1:[b]VID") + row(2, "b", 1, "1") + row(3, "c", 1, "*"))
    tagged = file("tagged.cupt", row(1, "a", 0, "1:[b]VID") + row(2, "b", 1, "1") + row(3, "c", 1, "1"))
    lines = [line.split() for line in mwe_models("eval", gold, tagged).stdout.split("\n")]

    assert ["Global", "0.00", "0.00", "0.00", "0", "1", "100%", "1", "100%"] in lines
    assert ["[b]VID", "66.67", "100.00", "80.00", "2", "3", "2"] in lines


@pytest.mark.parametrize(
    ("tagged", "message"),
    [
        (row(1, "a", 0, "*") + row(2, "x", 1, "*"), "tagged.cupt:2: the word is 'x', but 'b' at "),
        (row(1, "a", 0, "*") + "\n" + row(1, "b", 0, "*"), "tagged.cupt:3: 'b' starts a sentence"),
        (row(1, "a", 0, "*"), "gold.cupt:2: "),
    ],
)
def test_files_that_cannot_be_compared_are_an_error(mwe_models, file, tagged, message):
    gold = file("gold.cupt", row(1, "a", 0, "*") + row(2, "b", 1, "*"))

    assert message in mwe_models("eval", gold, file("tagged.cupt", tagged), status=1).stderr


def test_a_sentence_that_gold_leaves_unannotated_is_not_scored(mwe_models, file):
    gold = file("gold.cupt", toy_corpus(20) + row(1, "a", 0, "_"))
    tagged = file("tagged.cupt", toy_corpus(20) + row(1, "a", 0, "1:VID"))

    done = mwe_models("eval", gold, tagged, "--json")

    assert json.loads(done.stdout)["global"]["mwe_based"]["f1"] == 1
    assert "gold.cupt: unannotated sentences are not scored: 1" in done.stderr


def test_only_gold_must_have_annotation(mwe_models, file):
    annotated, bare = file("a.cupt", row(1, "a", 0, "1:VID")), file("a.conllu", row(1))

    assert "count as having no MWE: 1" in mwe_models("eval", annotated, bare).stderr
    assert "a.conllu: no word has an MWE code" in mwe_models("eval", bare, annotated, status=1).stderr
