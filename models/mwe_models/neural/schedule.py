"""How large a training step is, and what goes with that."""

from typing import NamedTuple

from mwe_models.neural.settings import NeuralSettings

# What the default learning rates suit, for the paper's layers and for a pretrained encoder.
_USUAL_TOKENS, _USUAL_PRETRAINED_TOKENS = 512, 384
# A GPU takes about as long for any step up to this many times the usual.
_LARGEST_GROWTH = 16
_LEAST_PASS_STEPS = 20


class Schedule(NamedTuple):
    batch_tokens: int
    # For the learning rate, and for the weight decay.
    rate_factor: float = 1.0
    decay_factor: float = 1.0
    warm_up_steps: int = 100
    # A small corpus is gone through several times in one epoch, so that patience means the same for it.
    least_epoch_steps: int = 60

    @classmethod
    def of(cls, settings: NeuralSettings, device_type: str, pass_tokens: int) -> "Schedule":
        """`pass_tokens` is how many one pass through the corpus has."""
        if settings.batch_tokens:
            return cls(settings.batch_tokens)
        usual = _USUAL_PRETRAINED_TOKENS if isinstance(settings.body, str) else _USUAL_TOKENS
        if device_type == "cpu":
            return cls(usual)
        growth = min(max(pass_tokens // (_LEAST_PASS_STEPS * usual), 1), _LARGEST_GROWTH)
        return cls(usual * growth)
