"""The CRF's loss as a step of torch's autograd. The host computes it, since it goes word by word."""

from typing import Annotated, Any

import numpy as np
import torch
from torch import Tensor

from mwe_models.crf.chain import Chain, loss_and_gradients
from mwe_models.jit import Bools, Ints
from mwe_models.neural.devices import to_device, to_host


def crf_loss(
    scores: Annotated[Tensor, "words labels"],
    transitions: Annotated[Tensor, "labels+1 labels+1"],
    allowed: Annotated[Bools, "labels+1 labels+1"],
    starts: Annotated[Ints, "sentences+1"],
    gold: Annotated[Ints, "words"],
) -> Tensor:
    """The negative log-likelihood, summed. It is on the CPU."""
    return _Loss.apply(scores, transitions, allowed, starts, gold)  # type: ignore[no-untyped-call]


class _Loss(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, scores: Tensor, transitions: Tensor, allowed: Bools, starts: Ints, gold: Ints
    ) -> Tensor:
        table = to_host(transitions)
        chain = Chain.of(np.arange(len(table)), allowed, table)
        loss, *context.gradients = loss_and_gradients(chain, table, starts, to_host(scores), gold)
        context.device = scores.device
        return torch.tensor(loss)

    @staticmethod
    def backward(context: Any, weight: Tensor) -> tuple[Tensor | None, ...]:
        scaled = (np.multiply(each, weight.item(), dtype=np.float32) for each in context.gradients)
        return *(to_device(each, context.device) for each in scaled), None, None, None
