"""A body that gives each token a vector, under the paper's classifier layer."""

from abc import ABC, abstractmethod
from typing import Annotated, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torchcrf import CRF

from mwe_models.corpus.batch import Batch
from mwe_models.jit import Bools, Ints
from mwe_models.neural import devices
from mwe_models.neural.batching import Tokens, Windows, padded
from mwe_models.neural.labels import LabelScheme
from mwe_models.neural.settings import Classifier

# It fits in half precision, and no gradient ever reaches it.
_FORBIDDEN = -1e4


class Body(nn.Module, ABC):
    """`forward(tokens, places, is_real)` gives each place a vector. A row has up to `window` places."""

    columns: list[str]
    size: int
    window: int

    @abstractmethod
    def read(self, batch: Batch) -> Tokens: ...

    @abstractmethod
    def lacking(self, batch: Batch) -> dict[str, Bools]: ...

    @abstractmethod
    def describe(self) -> bytes:
        """All but the weights, for `from_description`."""


class Scored(NamedTuple):
    scores: Annotated[Tensor, "sentences words labels"]
    is_word: Annotated[Tensor, "sentences words"]
    # Each word's place in the whole batch.
    words: Annotated[Ints, "sentences words"]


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

    def forward(self, tokens: Tokens, sentences: Ints, max_tokens: int) -> Scored:
        """A long sentence's words are scored in overlapping windows, and come back as one sentence."""
        first_words, stop_words = tokens.sentence_words[sentences], tokens.sentence_words[sentences + 1]
        words, is_word = padded(first_words, stop_words - first_words)
        asked, firsts = tokens.word_tokens[words], tokens.word_tokens[first_words]
        windows = Windows.over(firsts, tokens.word_tokens[stop_words] - firsts, self.body.window, asked)
        places, is_real = padded(windows.firsts, windows.lengths)
        at_once, scores = max(max_tokens // places.shape[1], 1), []
        for some in np.split(np.arange(len(places)), range(at_once, len(places), at_once)):
            # On the CPU, tagging keeps float32, so that a sentence's batch changes nothing that shows.
            with devices.autocast(self.device, also_on_cpu=self.training):
                vectors = self.body(tokens, places[some], torch.as_tensor(is_real[some], device=self.device))
            scores.append(self.output(vectors.float()))
        owned = torch.cat(scores)[windows.owners, asked - windows.firsts[windows.owners]]
        return Scored(owned, torch.as_tensor(is_word, device=self.device), words)

    def loss(self, scored: Scored, labels: Annotated[Ints, "words"]) -> Tensor:
        """The negative log-likelihood, summed."""
        scores, is_word, words = scored
        gold = torch.as_tensor(labels[words], device=self.device)
        if self.crf:
            return -self.crf(scores, gold, is_word)
        return nn.functional.cross_entropy(scores[is_word], gold[is_word], reduction="sum")

    def transitions(self) -> Annotated[Tensor, "labels+1 labels+1"]:
        """The last row starts a sentence and the last column ends it. A softmax has them all at zero."""
        table = self.output.weight.new_zeros(self.scheme.allowed_labels.shape)
        if self.crf:
            table[:-1, :-1] = self.crf.transitions
            table[-1, :-1], table[:-1, -1] = self.crf.start_transitions, self.crf.end_transitions
        return table
