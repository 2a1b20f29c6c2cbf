"""How large a training step is, and what goes with that."""

from typing import NamedTuple

from mwe_models.neural.settings import NeuralSettings

# What the default learning rates suit, for the paper's layers and for a pretrained encoder.
_USUAL_TOKENS, _USUAL_PRETRAINED_TOKENS = 512, 384
# A step grows to at most this many times the usual, as long as a pass through the corpus has so many steps.
# A GPU takes about as long for any of those. A CPU saves only a step's fixed costs.
_GROWTH_AND_PASS_STEPS = {"cpu": (4, 80), "cuda": (16, 20)}
_WARM_UP_STEPS, _LEAST_EPOCH_STEPS = 100, 60


class Schedule(NamedTuple):
    batch_tokens: int
    # For the learning rate, and for the weight decay.
    rate_factor: float = 1.0
    decay_factor: float = 1.0
    warm_up_steps: int = _WARM_UP_STEPS
    # A small corpus is gone through several times in one epoch, so that patience means the same for it.
    least_epoch_steps: int = _LEAST_EPOCH_STEPS

    @classmethod
    def of(cls, settings: NeuralSettings, device_type: str, pass_tokens: int) -> "Schedule":
        """`pass_tokens` is how many one pass through the corpus has."""
        if settings.batch_tokens:
            return cls(settings.batch_tokens)
        if isinstance(settings.body, str):
            return cls(_USUAL_PRETRAINED_TOKENS)
        largest, pass_steps = _GROWTH_AND_PASS_STEPS[device_type]
        growth = min(pass_tokens // (pass_steps * _USUAL_TOKENS), largest)
        if growth < 2:
            return cls(_USUAL_TOKENS)
        # The two factors multiply to the growth, so the weights decay as much in a pass as before.
        return cls(
            growth * _USUAL_TOKENS, growth**0.25, growth**0.75, _WARM_UP_STEPS // 2, _LEAST_EPOCH_STEPS // 2
        )
