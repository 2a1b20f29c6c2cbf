"""The templates of hashed models, in the form that the compiled loops take.

A template is `atoms | part`: the atoms describe an item, and the part one of its candidates.
"""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from mwe_models.crf.graphs import Transitions
from mwe_models.features.hashing import Templates, feature_keys_by_row, hash_strings
from mwe_models.jit import Keys


def crossed(atoms: str, parts: str) -> list[str]:
    """Each of some sets of atoms, which have commas between them, with each part."""
    return [f"{some.strip()} | {part}" for some in atoms.split(",") for part in parts.split()]


class Observer:
    def __init__(self, templates: Sequence[str], parts: Sequence[str]) -> None:
        """`parts` names the columns of `Choices.parts`."""
        halves = [template.split(" | ") for template in templates]
        self.atoms = sorted({atom for atoms, _ in halves for atom in atoms.split()})
        joined = [[self.atoms.index(atom) for atom in atoms.split()] for atoms, _ in halves]
        self._templates = Templates.of(templates, joined)
        self.parts = np.array([parts.index(part) for _, part in halves])

    def observe(self, atoms: Annotated[Keys, "atoms items"]) -> Annotated[Keys, "items templates"]:
        return feature_keys_by_row(self._templates, atoms)


def transitions(templates: Sequence[str], readings: int, parts: Sequence[str]) -> Transitions:
    """Each names a part for each of the readings, and then perhaps `agree`."""
    words = [template.split() for template in templates]
    return Transitions(
        hash_strings(templates),
        np.array([[parts.index(part) for part in some[:readings]] for some in words], np.uint64).reshape(
            -1, readings
        ),
        np.array([some[readings:] == ["agree"] for some in words], np.int64),
    )
