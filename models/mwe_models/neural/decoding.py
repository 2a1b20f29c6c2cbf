"""From a network's scores of labels to MWEs, their probabilities, and the marginals of words."""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated

import numpy as np
import torch
from torch import Tensor

from mwe_models.corpus.batch import Mwe, offsets_of
from mwe_models.neural.chain import IMPOSSIBLE, Chain, best_paths
from mwe_models.neural.labels import LabelScheme


class Labellings:
    """The distribution over the labellings of some sentences, in float32."""

    def __init__(
        self,
        scheme: LabelScheme,
        scores: Annotated[Tensor, "sentences words labels"],
        is_word: Annotated[Tensor, "sentences words"],
        transitions: Annotated[Tensor, "labels+1 labels+1"],
    ) -> None:
        """The last row of `transitions` starts a sentence, and the last column ends it."""
        self._scheme, self._device, self._is_word = scheme, scores.device, is_word
        emitted = self._tensor(scheme.emitted)
        self._transitions = transitions[emitted][:, emitted].masked_fill(
            ~self._tensor(scheme.allowed), IMPOSSIBLE
        )
        # Near zero, a best path's sums over a long sentence keep their precision.
        relative = scores - scores.amax(2, keepdim=True) - transitions[0, 0]
        words = torch.nn.functional.pad(relative, (0, 1, 0, 1), value=IMPOSSIBLE)[..., emitted]
        boundary = torch.where(emitted == scores.shape[2], 0, IMPOSSIBLE)
        self._scores = torch.where(torch.nn.functional.pad(is_word, (0, 1))[..., None], words, boundary)

    @cached_property
    def _chain(self) -> Chain:
        return Chain(self._scores, self._transitions)

    def word_marginals(self) -> Annotated[Tensor, "words categories"]:
        members = self._tensor(self._scheme.members).float()
        return (self._chain.marginals[:, :-1][self._is_word] @ members).clamp(max=1)

    def candidates(self, biases: Sequence[float]) -> list[Mwe]:
        """The MWEs of the best labelling with each bias on the marked words. The biases fall."""
        marked = self._tensor(self._scheme.members).any(1)
        found: set[Mwe] = set()
        sentences = np.arange(len(self._scores))
        for bias in biases:
            paths = best_paths(self._scores[self._tensor(sentences)] + bias * marked, self._transitions)
            mwes = [
                mwe._replace(sentence=int(sentences[mwe.sentence]))
                for mwe in self._scheme.decode(paths.cpu().numpy())
            ]
            found.update(mwes)
            # What has no MWE under one bias has none under a lower.
            sentences = np.unique([mwe.sentence for mwe in mwes])
            if not mwes:
                break
        return self._with_probabilities(found) if found else []

    def _with_probabilities(self, found: set[Mwe]) -> list[Mwe]:
        """Of exactly those words with that category, on either track."""
        mwes = sorted(found, key=lambda mwe: (mwe.indexes[0] - mwe.indexes[-1], mwe))
        patterns = list(map(self._scheme.pattern, mwes))
        lengths = np.array([len(pattern) for pattern in patterns])
        conditions, starts = np.concatenate(patterns), offsets_of(lengths)[:-1]
        steps = [self._tensor(conditions[starts[lengths > step] + step]) for step in range(lengths[0])]
        sentences, firsts = self._tensor(np.array([(mwe.sentence, mwe.indexes[0]) for mwe in mwes])).T
        on_tracks = [
            self._chain.probabilities(sentences, firsts, [sets[step] for step in steps])
            for sets in self._tensor(self._scheme.conditions)
        ]
        probabilities = torch.stack(on_tracks).sum(0).clamp(max=1).tolist()
        return [mwe._replace(confidence=chance) for mwe, chance in zip(mwes, probabilities, strict=True)]

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self._device)
