import json
from dataclasses import replace

import pytest

from mwe_models.checking.consistency import findings_of
from mwe_models.corpus.files import read_corpus
from support import HEADER, row, sentence, toy_corpus


def give_up(first, second="1"):
    return sentence("We we PRON 2 nsubj *", f"gave give VERB 0 root {first}", f"up up ADP 2 prt {second}")


@pytest.fixture
def check(mwe_models, file):
    def of(text, status=0):
        return json.loads(mwe_models("check", file("a.cupt", text), "--json", status=status).stdout)[
            "findings"
        ]

    return of


def test_a_consistent_corpus_has_no_findings(check):
    far_apart = sentence("give give VERB 0 root *", *["it it PRON 1 obj *"] * 6, "up up ADP 7 case *")

    assert (
        check(toy_corpus(100) + give_up("1:VPC") * 3 + far_apart + give_up("_", "_").replace("*", "_")) == []
    )


def test_an_omission_comes_before_another_category(check, mwe_models, tmp_path):
    unmarked, category = check(HEADER + give_up("1:VID") + give_up("1:VPC") * 5 + give_up("*", "*"))

    assert (unmarked["kind"], unmarked["line"], unmarked["word_ids"]) == ("unmarked", 27, [2, 3])
    assert (category["line"], category["message"]) == (3, "give up is VID here, but VPC in 5 of its 6 places")
    assert mwe_models("check", tmp_path).stdout.splitlines()[:2] == [
        f"{tmp_path / 'a.cupt'}:27: unmarked: give up is unmarked here, but VPC in 6 places",
        "    here: We [gave] [up]",
    ]


@pytest.mark.parametrize("slip", ["VPC.ful", "vpc.full", "VPC,full"])
def test_a_misspelt_category_is_found_on_an_expression_that_comes_once(check, slip):
    [finding] = check(HEADER + give_up("1:VPC.full") * 5 + give_up(f"1:{slip}").replace("up", "in"))

    assert finding["message"].endswith(f"is {slip} here, which looks like a slip for VPC.full")


def test_a_lone_mark_is_doubted_and_a_rejection_is_not(check):
    [finding] = check(HEADER + give_up("*", "*") * 8 + give_up("1:VPC"))

    assert (finding["kind"], finding["line"]) == ("marked", 35)
    assert check(HEADER + give_up("1:VPC") * 5 + give_up("1:NotMWE")) == []


def test_every_invalid_sentence_is_listed(check):
    bad = [
        "1 spaces\n\n",
        give_up("1"),
        give_up("1:VPC", "x"),
        give_up("1:VPC", "_"),
        give_up("1:VPC;2:VID", "1;2"),
    ]
    found = check(HEADER + "".join(bad) + row(1, "a", 0, "*") * 2, status=1)
    invalid = [(each["line"], each["message"]) for each in found if each["kind"] == "invalid"]
    causes = [
        "1 tab-separated",
        "no category",
        "the MWE code is 'x'",
        "'up' has no MWE code",
        "as 2 MWEs",
        "ID is 1",
    ]

    assert [line for line, _ in invalid] == [2, 5, 10, 14, 17, 21]
    assert all(cause in message for cause, (_, message) in zip(causes, invalid, strict=True))


def test_most_of_the_first_findings_are_marks_that_were_removed(parseme):
    corpus = read_corpus([parseme / "1.1" / "HR" / name for name in ("train.cupt.xz", "dev.cupt.xz")])
    removed = {mwe[:2] for mwe in corpus.mwes[::20]}
    findings = findings_of(replace(corpus, mwes=[mwe for mwe in corpus.mwes if mwe[:2] not in removed]))

    assert sum(finding.mwe[:2] in removed for finding in findings[:50]) >= 25
