"""Feature templates, by factor. A template names the atoms of `words.Context` that it joins.

A model stores its own templates, so these lists may change without touching the format.
"""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Annotated, NamedTuple

import numpy as np

from mwe_models.corpus.batch import offsets_of
from mwe_models.crf.linear import Layout
from mwe_models.features.hashing import Templates
from mwe_models.jit import Floats
from mwe_models.mwe.scheme import BEGIN, GAP, INSIDE, Scheme
from mwe_models.mwe.words import check_atom

TemplateSet = dict[str, list[str]]

# Table 3 of the TRAVERSAL slides.
SLIDES: TemplateSet = {
    "node": ["lemma"],
    "unordered": ["lemma"],
    "sibling": [
        "sibling.exists",
        "lemma sibling.lemma",
        "deprel sibling.deprel",
        "lemma sibling.upos",
        "upos sibling.lemma",
    ],
    "parent": [
        "parent.exists",
        "lemma parent.lemma",
        "parent.exists deprel",
        "lemma parent.upos deprel",
        "upos parent.lemma deprel",
    ],
}

RICH: TemplateSet = {
    "node": [
        *SLIDES["node"],
        "exists",
        "form",
        "upos",
        "upos relation",
        "upos prefix",
        "upos suffix",
        "lemma -1.lemma",
        "lemma +1.lemma",
        "upos -1.lemma",
        "upos +1.lemma",
        "upos -1.upos",
        "upos +1.upos",
        "lemma marker.lemma",
        "lemma relation",
        "lemma parent.lemma",
        "upos parent.lemma relation",
        "lemma verb_before.lemma",
        "lemma verb_after.lemma",
    ],
    "unordered": SLIDES["unordered"],
    "sibling": [*SLIDES["sibling"], "upos sibling.upos sibling.distance"],
    "parent": [
        *SLIDES["parent"],
        "upos parent.upos relation",
        "upos parent.upos parent.distance",
        "lemma parent.upos",
        "upos parent.lemma parent.distance",
        "form parent.lemma",
        "lemma parent.lemma relation",
        "marker.lemma parent.lemma",
        "lemma parent.lemma parent.parent.lemma",
    ],
}

SEQUENCE: TemplateSet = {
    "node": [
        "form",
        "lemma",
        "upos prefix",
        "upos suffix",
        "suffix",
        "lemma -2.lemma",
        "lemma +2.lemma",
        "lemma -3.lemma",
        "lemma +3.lemma",
        "lemma +1.lemma",
        "lemma +1.upos",
        "upos +1.lemma",
        "upos +1.upos",
        "lemma verb_before.lemma",
        "lemma verb_after.lemma",
        "upos verb_before.lemma",
        "upos verb_after.lemma",
    ],
    "previous": ["lemma -1.lemma", "upos -1.upos", "lemma -1.exists", "-1.lemma", "upos -1.lemma"],
    "triple": ["exists", "upos"],
}

# What each factor sees of a cell (x, y, l) of `crf.sentence`, and whose labels x and y are.
_Sight = Callable[[int, int, int], tuple[int, ...]]
FACTORS: dict[str, tuple[_Sight, tuple[str, ...]]] = {
    "node": (lambda x, y, l: (l,), ()),
    "parent": (lambda x, y, l: (x, l), ("parent",)),
    "sibling": (lambda x, y, l: (y, l), ("sibling",)),
    "parent swapped": (lambda x, y, l: (l, x), ("parent",)),
    "sibling swapped": (lambda x, y, l: (l, y), ("sibling",)),
    "ternary": (lambda x, y, l: (x, y, l), ("parent", "sibling")),
    "previous": (lambda x, y, l: (y, l), ("-1",)),
    "triple": (lambda x, y, l: (x, y, l), ("-2", "-1")),
}


class Bias(NamedTuple):
    """What is added to the score of a word that is in an MWE, to bring out the less probable ones."""

    opening: float
    continuing: float
    # Opening right beside another MWE. Training sees few runs of these, so they cost little as it is.
    reopening: float


NO_BIAS = Bias(0, 0, 0)


class FeatureSpace:
    """A set of templates in the form that the compiled loops take."""

    def __init__(self, template_set: TemplateSet, scheme: Scheme, layers: int) -> None:
        # Each row: factor, the name that seeds the hash, atoms, and whether they must ascend.
        rows: list[tuple[str, str, list[str], bool]] = []
        for factor, templates in template_set.items():
            for template in templates:
                name = f"{factor}: {template}"
                if factor != "unordered":
                    rows.append((factor, name, template.split(), False))
                    continue
                # One weight for {(a, label), (b, label)}, whichever word is the head or comes first.
                for role in ("parent", "sibling"):
                    rows.append((role, name, [f"{role}.{template}", template], True))
                    rows.append((f"{role} swapped", name, [template, f"{role}.{template}"], True))

        self.factors = [factor for factor, *_ in rows]
        self.atoms = sorted({atom for _, _, atoms, _ in rows for atom in atoms})
        for atom in self.atoms:
            check_atom(atom)
        _, names, atoms, ascending = zip(*rows, strict=True)
        self.templates = Templates.of(names, [list(map(self.atoms.index, some)) for some in atoms], ascending)

        cells = list(product(range(scheme.labels), repeat=3))
        allowed = [cell for cell in cells if scheme.allows(*cell)]
        # Scores are relative to labels that are all OUTSIDE, which therefore need no slot.
        slots = sorted(
            {(factor, FACTORS[factor][0](*cell)) for factor in self.factors for cell in allowed}
            - {(factor, FACTORS[factor][0](0, 0, 0)) for factor in self.factors}
        )
        slot_factors = [factor for factor, _ in slots]
        cell_slots = [
            [slot for slot, (factor, seen) in enumerate(slots) if FACTORS[factor][0](*cell) == seen]
            if cell in allowed
            else []
            for cell in cells
        ]
        base = np.array([0 if cell in allowed else -np.inf for cell in cells])
        self.sizes = np.array([slot_factors.count(factor) * layers for factor in self.factors])
        self._bias_places = np.reshape(
            [{INSIDE: 2, BEGIN: 3 if y or (x and scheme.is_tree) else 1}.get(l, 0) for x, y, l in cells],
            [scheme.labels] * 3,
        )
        self._biased: dict[tuple[Bias, ...], tuple[Floats, Floats]] = {}
        factors = sorted(set(self.factors))
        self.layout = Layout(
            layers,
            scheme.labels,
            offsets_of(list(map(slot_factors.count, factors))),
            offsets_of(list(map(self.factors.count, factors))),
            np.argsort(self.factors, kind="stable"),
            offsets_of([len(links) for links in cell_slots]),
            np.array([slot * layers for links in cell_slots for slot in links]),
            np.stack([base, np.where([l == GAP for _, _, l in cells], -np.inf, base)]),
        )

    def biased(self, biases: Sequence[Bias]) -> tuple[Annotated[Floats, "biases x y label"], Floats]:
        """What each adds to each cell, and the layout's base with the first."""
        if (key := tuple(biases)) not in self._biased:
            cells = np.array([[0, *bias] for bias in biases], np.float64).take(self._bias_places, axis=1)
            self._biased[key] = cells, (self.layout.base + cells[0].ravel()).astype(np.float32)
        return self._biased[key]
