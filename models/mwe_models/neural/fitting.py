"""Fitting a network's weights, an epoch at a time."""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
import torch
from torch import Tensor
from torch.optim.swa_utils import get_ema_multi_avg_fn

from mwe_models.jit import Ints
from mwe_models.neural.batching import Budget, Tokens, by_length
from mwe_models.neural.network import Network
from mwe_models.neural.schedule import Schedule
from mwe_models.neural.settings import NeuralSettings

_WEIGHT_DECAY = 0.05
_LARGEST_GRADIENT = 1.0
# The layers above a pretrained encoder start from nothing.
_LEAST_CLASSIFIER_RATE = 1e-3
# An epoch has all sentences with MWEs, and for each of them at most this many without, drawn anew.
_PLAIN_PER_MARKED = 3
# Lengths are blurred by this share before sorting, so that batches differ from epoch to epoch.
_LENGTH_NOISE = 0.1


class Fitter:
    """`averaged` follows the network's weights over about an epoch. It is steadier, and is the one kept."""

    def __init__(
        self,
        network: Network,
        tokens: Tokens,
        labels: Annotated[Ints, "words"],
        taught: Ints,
        settings: NeuralSettings,
    ) -> None:
        self.network, self.tokens, self.labels, self.settings = network, tokens, labels, settings
        self.averaged = network.copy_on(network.device).eval()
        self._weights, self._averages = (
            list(trainable_weights(each).values()) for each in (network, self.averaged)
        )
        has_mwe = np.add.reduceat(labels, tokens.sentence_words[:-1])[taught] > 0
        self._marked, self._plain = taught[has_mwe], taught[~has_mwe]
        self._plain_count = min(_PLAIN_PER_MARKED * len(self._marked), len(self._plain))
        plain_tokens = tokens.lengths[self._plain].sum() * self._plain_count // max(len(self._plain), 1)
        self.pass_tokens = int(tokens.lengths[self._marked].sum() + plain_tokens)
        self.schedule = Schedule.of(settings, network.device.type, self.pass_tokens)
        self.budget, self.steps = Budget(self.schedule.batch_tokens), 0

        groups: dict[tuple[float, float], list[Tensor]] = {}
        for name, weights in trainable_weights(network).items():
            rate = max(settings.learning_rate, 0 if name.startswith("body.") else _LEAST_CLASSIFIER_RATE)
            decays = weights.ndim > 1 and not name.endswith(("transitions", "by_distance"))
            groups.setdefault((rate, _WEIGHT_DECAY * decays), []).append(weights)
        self.optimiser = torch.optim.AdamW(
            [
                {"params": some, "full_lr": rate, "full_decay": decay}
                for (rate, decay), some in groups.items()
            ],
            betas=(0.9, 0.98),
            fused=True,
        )

    def run_epoch(self, number: int, advance: Callable[[float], None]) -> float:
        """The loss per word. An epoch's chance events depend on its number alone, so a run can be resumed."""
        random = np.random.default_rng([self.settings.seed, number])
        torch.manual_seed(random.integers(2**63))
        batches = self._batches(random)
        while len(batches) < self.schedule.least_epoch_steps:
            batches += self._batches(random)
        self.network.train()
        losses = []
        for done, sentences in enumerate(batches, 1):
            losses.append(self.step(sentences, averaging=1 / len(batches)))
            advance(number + done / len(batches))
        return (
            torch.stack(losses).sum().item()
            / np.diff(self.tokens.sentence_words)[np.concatenate(batches)].sum()
        )

    def step(self, sentences: Ints, averaging: float) -> Tensor:
        schedule = self.schedule

        def add_gradients(max_tokens: int) -> Tensor:
            """In one piece, unless memory has run out before."""
            self.optimiser.zero_grad()
            whole, losses = max_tokens == schedule.batch_tokens, []
            for some in [sentences] if whole else by_length(sentences, self.tokens.lengths, max_tokens):
                loss = self.network.loss(self.tokens, some, max_tokens, self.labels)
                (loss / schedule.batch_tokens).backward()  # type: ignore[no-untyped-call]
                losses.append(loss.detach())
            return torch.stack(losses).sum()

        loss = self.budget.run(add_gradients)
        self.steps += 1
        for group in self.optimiser.param_groups:
            group["lr"] = (
                group["full_lr"] * schedule.rate_factor * min(self.steps / schedule.warm_up_steps, 1)
            )
            group["weight_decay"] = group["full_decay"] * schedule.decay_factor
        torch.nn.utils.clip_grad_norm_(self._weights, _LARGEST_GRADIENT)
        self.optimiser.step()
        follow = get_ema_multi_avg_fn(1 - min(max(averaging, 4 / self.steps), 1))  # type: ignore[no-untyped-call]
        follow(self._averages, self._weights, None)
        return loss

    def state(self) -> dict[str, Any]:
        return {
            "weights": trainable_weights(self.network),
            "averaged": trainable_weights(self.averaged),
            "optimiser": self.optimiser.state_dict(),
            "steps": self.steps,
            "schedule": self.schedule._asdict(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["weights"], strict=False)
        self.averaged.load_state_dict(state["averaged"], strict=False)
        self.optimiser.load_state_dict(state["optimiser"])
        # A run keeps its schedule on another device.
        self.steps, self.schedule = state["steps"], Schedule(**state["schedule"])
        self.budget = Budget(self.schedule.batch_tokens)

    def _batches(self, random: np.random.Generator) -> list[Ints]:
        plain = random.permutation(self._plain)[: self._plain_count]
        lengths = self.tokens.lengths
        blurred = np.rint(lengths * random.uniform(1, 1 + _LENGTH_NOISE, len(lengths))).astype(np.int64)
        sentences = random.permutation(np.concatenate([self._marked, plain]))
        batches = by_length(sentences, blurred, self.schedule.batch_tokens)
        return [batches[number] for number in random.permutation(len(batches))]


def trainable_weights(network: Network) -> dict[str, Tensor]:
    return {name: weights for name, weights in network.named_parameters() if weights.requires_grad}
