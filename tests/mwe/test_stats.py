import json

import pytest

from support import sentence


def test_shapes_are_counted_by_category(mwe_models, file):
    text = sentence("rely rely VERB 0 root 1:IAV", "on on ADP 3 case 1", "luck luck NOUN 1 obl *") + sentence(
        "take take VERB 0 root 1:LVC",
        "a a DET 3 det *",
        "nap nap NOUN 1 obj 1",
        "make make VERB 1 conj 2:LVC",
        "plans plan NOUN 4 obj 2",
    )
    path = file("two.cupt", text)
    report = json.loads(mwe_models("stats", path, "--json").stdout)

    assert list(report["all"]) == [
        "mwes",
        "continuous",
        "connected",
        "connected_lifted",
        "isolated",
        "isolated_lifted",
    ]
    assert list(report["categories"]["IAV"].values()) == [1, 100, 0, 100, 0, 100]
    assert list(report["categories"]["LVC"].values()) == [2, 50, 100, 100, 0, 0]
    assert mwe_models("stats", path).stdout.split()[-7:] == [
        "All",
        "3",
        "66.67",
        "66.67",
        "100.00",
        "0.00",
        "33.33",
    ]


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        (
            "EN",
            {"continuous": 68.28, "connected": 91.84, "connected_lifted": 98.19, "isolated_lifted": 95.17},
        ),
        ("HI", {"continuous": 91.2, "connected": 98.5, "connected_lifted": 98.88, "isolated_lifted": 85.58}),
        ("HR", {"continuous": 57.23, "connected": 63.38, "connected_lifted": 96.56}),
        ("FA", {"continuous": 85.09, "connected": 94.48}),
    ],
)
def test_the_figures_of_the_slides(mwe_models, parseme, language, expected):
    files = [
        path for part in ("train", "dev") for path in (parseme / "1.1" / language).glob(f"{part}.cupt.xz")
    ]
    shares = json.loads(mwe_models("stats", *files, "--json").stdout)["all"]

    assert {name: shares[name] for name in expected} == expected
