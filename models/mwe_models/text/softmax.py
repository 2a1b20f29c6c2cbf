"""The small models around the DAG CRF. Each chooses between an item's candidates, by a softmax."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mwe_models.crf import hashed
from mwe_models.crf.hashed import AdaGrad, Choices, HashedWeights
from mwe_models.crf.templates import Observer
from mwe_models.jit import Bools, Floats, Ints, Keys
from mwe_models.text.design import LESSER

Atoms = Mapping[str, Keys]

_EPOCHS, _RATE, _SOFTENING = 6, 0.15, 0.1
# For a softmax, and for any model.
_MOST_SLOTS, _FEWEST_SLOT_BITS, _MOST_SLOT_BITS = 2**18 - 1, 12, 22


def keys_of(numbers: NDArray[Any]) -> Keys:
    """Small numbers, or booleans, as atoms or parts."""
    return numbers.astype(np.uint64) + np.uint64(1)


def with_lesser(atoms: Atoms, is_lesser: Bools) -> Atoms:
    return {**atoms, LESSER: is_lesser.astype(np.uint64)}


def without_lesser(templates: Sequence[str]) -> list[str]:
    return [template for template in templates if LESSER not in template.split()]


def new_optimiser(slots: int, rate: float = _RATE) -> AdaGrad:
    """With at least that many, within bounds."""
    weights = np.zeros(2 ** min(max(int(slots).bit_length(), _FEWEST_SLOT_BITS), _MOST_SLOT_BITS), np.float32)
    return AdaGrad(weights, np.full_like(weights, _SOFTENING), rate)


def as_stored(optimiser: AdaGrad) -> HashedWeights:
    return HashedWeights.from_arrays(HashedWeights(optimiser.weights).to_arrays())


class Options(NamedTuple):
    """Item i has the candidates starts[i]:starts[i + 1], and candidate c the parts of rows[c]."""

    atoms: Atoms
    starts: Ints
    rows: Ints
    parts: Atoms

    @classmethod
    def of_all(cls, atoms: Atoms, part: str, count: int) -> "Options":
        """Each item has the same candidates, which are their numbers."""
        items, numbers = len(next(iter(atoms.values()))), np.arange(count)
        return cls(atoms, np.arange(items + 1) * count, np.tile(numbers, items), {part: keys_of(numbers)})


@dataclass(frozen=True)
class Softmax:
    templates: list[str]
    weights: HashedWeights

    @classmethod
    def learn(cls, templates: list[str], options: Options, gold: Bools) -> Self:
        """`gold` marks candidates."""
        items, random = len(options.starts) - 1, np.random.default_rng(0)
        optimiser = new_optimiser(min(len(options.rows) * len(templates), _MOST_SLOTS))
        choices = cls(templates, HashedWeights(optimiser.weights))._choices(options)
        for _ in range(_EPOCHS):
            hashed.learn_choices(choices, gold, random.permutation(items), optimiser)
        return cls(without_lesser(templates), as_stored(optimiser))

    @classmethod
    def learn_to_correct(cls, templates: list[str], atoms: Atoms, proposed: Bools, gold: Bools) -> Self:
        is_wrong = proposed != gold
        return cls.learn(templates, _corrections(atoms, proposed), np.stack([~is_wrong, is_wrong], 1).ravel())

    def probabilities(self, options: Options) -> Floats:
        return (
            hashed.probabilities(self._choices(options), self.weights) if len(options.rows) else np.empty(0)
        )

    def corrected(self, atoms: Atoms, proposed: Bools, sure: float = 0.5) -> Bools:
        """What rules have proposed, but where the model is that sure that they are wrong."""
        return proposed ^ (self.probabilities(_corrections(atoms, proposed))[1::2] > sure)

    def _choices(self, options: Options) -> Choices:
        atoms = {"always": np.ones(len(options.starts) - 1, np.uint64), **options.atoms}
        observations = self._observer.observe(np.stack([atoms[name] for name in self._observer.atoms]))
        parts = np.stack([options.parts[name] for name in self._parts], 1)
        return Choices(
            observations,
            np.arange(len(observations)),
            self._observer.parts,
            options.starts,
            options.rows,
            parts,
        )

    @cached_property
    def _parts(self) -> list[str]:
        return sorted({template.split()[-1] for template in self.templates})

    @cached_property
    def _observer(self) -> Observer:
        return Observer(self.templates, self._parts)


def _corrections(atoms: Atoms, proposed: Bools) -> Options:
    return Options.of_all({**atoms, "proposed": keys_of(proposed)}, "overrules", 2)
