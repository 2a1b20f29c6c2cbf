"""What a user chooses about training a `tree-crf` model."""

from dataclasses import dataclass, field
from enum import StrEnum

from mwe_models.mwe.scheme import Scheme


@dataclass(frozen=True)
class Optimisation:
    epochs: int = 6
    prior_variance: float = 10.0
    learning_rate: float = 0.08
    momentum: float = 0.5
    seed: int = 0


class FeatureSet(StrEnum):
    RICH = "rich"
    SLIDES = "slides"


@dataclass(frozen=True)
class TreeCrfSettings:
    segmentation: Scheme = Scheme.IOB
    features: FeatureSet = FeatureSet.RICH
    lift_case: bool = True
    learn_from_dev: bool = False
    optimisation: Optimisation = field(default_factory=Optimisation)
