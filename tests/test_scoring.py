import json
import random
import re

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from mwe_models.corpus.batch import Mwe
from mwe_models.scoring.pairing import most_shared_words
from mwe_models.scoring.parseme import Score, mwe_based, token_based
from support import HEADER, dag, row, toy_corpus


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


@pytest.mark.parametrize("seed", range(30))
def test_pairing_many_mwes_agrees_with_trying_every_pair(seed):
    choose = random.Random(seed)
    words = [*range(choose.choice([30, 150, 300])), *[0, 1, 2] * choose.choice([0, 40])]
    ours, theirs = (
        {frozenset(choose.sample(words, choose.randint(1, 4))) for _ in range(120)} for _ in range(2)
    )
    shared = np.array([[len(a & b) for b in theirs] for a in ours])

    assert most_shared_words(ours, theirs) == shared[linear_sum_assignment(shared, maximize=True)].sum()


@pytest.mark.parametrize("is_bad_in_gold", [False, True])
def test_skip_bad_leaves_out_of_both_files_what_was_passed_through(mwe_models, file, is_bad_in_gold):
    good, bad = row(1, "a", 0, "1:X") + row(2, "b", 1, "1") + "\n", row(1, "a", 0, "_") + "2 b\t_\n\n"
    gold = file(
        "gold.cupt", HEADER + (bad if is_bad_in_gold else good) + good + good.replace("1:X", "X") + good
    )
    predicted = file("out.cupt", HEADER + bad + good * 3)
    done = mwe_models("eval", gold, predicted, "--skip-bad", "--json")

    assert (
        json.loads(done.stdout)["global"]["mwe_based"].items()
        >= {"correct": 2, "predicted": 2, "gold": 2}.items()
    )
    assert f"{predicted}: bad sentences left out: 1. The first is at line 3: found" in done.stderr
    assert json.loads(mwe_models("stats", predicted, "--skip-bad", "--json").stdout)["sentences"] == 3


def test_skip_bad_works_on_graphs(mwe_models, file):
    good, cycle = dag("0 1 Tak tak part 1.0"), dag("1 0 Nie nie part")
    done = mwe_models(
        "eval", file("a.dag", good * 3), file("b.dag", good + cycle + good), "--skip-bad", "--json"
    )

    assert json.loads(done.stdout)["tags"].items() >= {"correct": 2, "gold": 2}.items()


@pytest.mark.parametrize(
    "text",
    [
        f'"{HEADER.strip()}"\n' + row(1, "a", 0, "*"),
        HEADER + '"# text = a, b"' + "\t" * 10 + "\n" + row(1, "a", 0, "*"),
        HEADER + row('"1"', '"a"', 0, '"*"'),
        HEADER + row(1, "a", 0, '"1:X;2:Y"'),
    ],
)
def test_a_spreadsheets_quotes_are_named(mwe_models, file, text):
    path = file("a.cupt", text)

    assert "Did a spreadsheet put those quotes in?" in mwe_models("eval", path, path, status=1).stderr
