"""A body that gives each token a vector, under the paper's classifier layer."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Annotated, Self

import numpy as np
import torch
from torch import Tensor, nn
from torchcrf import CRF

from mwe_models.corpus.batch import Batch, offsets_of, run_places
from mwe_models.jit import Bools, Ints
from mwe_models.neural.batching import Padded, Tokens, Windows
from mwe_models.neural.devices import has_bfloat16, to_device
from mwe_models.neural.labels import LabelScheme
from mwe_models.neural.likelihood import crf_loss
from mwe_models.neural.settings import Classifier

# It fits in half precision, and no gradient ever reaches it.
_FORBIDDEN = -1e4


class Body(nn.Module, ABC):
    columns: list[str]
    size: int
    # The most tokens in a row of a batch.
    window: int
    encoder: nn.Module
    # Whether its products are large enough to keep a GPU busy.
    is_large: bool

    @abstractmethod
    def read(self, batch: Batch) -> Tokens: ...

    @abstractmethod
    def forward(
        self, tokens: Tokens, batches: list[Padded], max_tokens: int
    ) -> Iterator[Annotated[Tensor, "rows positions size"]]:
        """A vector for each place of each batch."""

    @abstractmethod
    def lacking(self, batch: Batch) -> dict[str, Bools]: ...

    @abstractmethod
    def describe(self) -> bytes:
        """All but the weights, for `from_description`."""

    def shared(self) -> list[object]:
        """What a copy is not to have its own of."""
        return []

    def weights_per_token(self) -> int:
        """How many each is multiplied by. Tables of embeddings are only looked up."""
        layers = (layer for layer in self.encoder.modules() if not isinstance(layer, nn.Embedding))
        return sum(weights.numel() for layer in layers for weights in layer.parameters(recurse=False))


class Network(nn.Module):
    def __init__(self, body: Body, scheme: LabelScheme, classifier: Classifier) -> None:
        super().__init__()
        self.body, self.scheme = body, scheme
        self.output = nn.Linear(body.size, len(scheme.labels))
        self.crf = CRF(len(scheme.labels), batch_first=True) if classifier == Classifier.CRF else None

    def start_from(self, labels: Annotated[Ints, "words"]) -> None:
        """Set the classifier to how often labels occur, or follow each other. That saves an epoch or more."""
        counts = np.ones(self.scheme.allowed_labels.shape)
        np.add.at(counts, (labels[:-1], labels[1:]), 1)
        if self.crf is None:
            self.output.bias.data = torch.tensor(np.log(counts.sum(0)[:-1] / counts.sum())).float()
            return
        logs = np.log(counts / counts.sum(1, keepdims=True))
        # A sentence starts as after a word outside MWEs, and ends as before one.
        logs[-1], logs[:, -1] = logs[0], logs[:, 0]
        table = torch.tensor(np.where(self.scheme.allowed_labels, logs, _FORBIDDEN))
        self.crf.load_state_dict(
            {
                "transitions": table[:-1, :-1],
                "start_transitions": table[-1, :-1],
                "end_transitions": table[:-1, -1],
            }
        )

    @property
    def device(self) -> torch.device:
        return self.output.weight.device

    def copy_on(self, device: torch.device) -> Self:
        """Frozen weights that are there already are shared."""
        frozen = (each for each in self.parameters() if not each.requires_grad and each.device == device)
        # Moving it also lays an RNN's weights out as cuDNN needs them, which a copy does not.
        return copy.deepcopy(self, {id(each): each for each in (*frozen, *self.body.shared())}).to(device)

    def forward(self, tokens: Tokens, sentences: Ints, max_tokens: int) -> Annotated[Tensor, "words labels"]:
        """The sentences' scores. The host prepares a batch while the device works on the last."""
        device = self.device
        batches, places = Windows.over(tokens, sentences, self.body.window).in_batches(max_tokens)
        # A CPU tags in float32, so that a sentence's batch changes nothing that shows. On a GPU, a small body
        # would spend more on the casts than they save.
        may_round = self.training if device.type == "cpu" else self.body.is_large
        with torch.autocast(device.type, torch.bfloat16, enabled=may_round and has_bfloat16(device)):
            scores = list(map(self._scores, self.body(tokens, batches, max_tokens)))
        return torch.cat(scores).index_select(0, to_device(places, device))

    def _scores(self, vectors: Tensor) -> Annotated[Tensor, "rows*positions labels"]:
        with torch.autocast(vectors.device.type, enabled=False):
            return self.output(vectors.flatten(0, 1).float())

    def loss(
        self, tokens: Tokens, sentences: Ints, max_tokens: int, labels: Annotated[Ints, "words"]
    ) -> Tensor:
        """The negative log-likelihood, summed. `labels` has all the words of `tokens`."""
        scores, starts = self(tokens, sentences, max_tokens), tokens.sentence_words
        gold = labels[run_places(starts, sentences)]
        if self.crf is None:
            return nn.functional.cross_entropy(scores, to_device(gold, self.device), reduction="sum")
        own_starts = offsets_of(starts[sentences + 1] - starts[sentences])
        return crf_loss(scores, self.transitions(), self.scheme.allowed_labels, own_starts, gold)

    def transitions(self) -> Annotated[Tensor, "labels+1 labels+1"]:
        """The last row starts a sentence and the last column ends it. A softmax has them all at zero."""
        if self.crf is None:
            return self.output.weight.new_zeros(self.scheme.allowed_labels.shape)
        following = torch.cat([self.crf.transitions, self.crf.start_transitions[None]])
        return torch.cat([following, nn.functional.pad(self.crf.end_transitions, (0, 1))[:, None]], 1)
