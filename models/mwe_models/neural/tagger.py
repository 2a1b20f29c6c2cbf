"""The `mumuls` kind of model, as it is stored and served."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self, TypeVar

import numpy as np
import torch
from pydantic import BaseModel, ConfigDict, Field

from mwe_models.corpus.batch import Batch, Marginals, Mwe, run_places
from mwe_models.jit import Bools, Ints
from mwe_models.mwe.choice import (
    DEFAULT_OPTIONS,
    LEAST_CANDIDATE_PROBABILITY,
    MweOptions,
    by_probability,
    most_probable,
)
from mwe_models.neural import devices
from mwe_models.neural.batching import Budget, Tokens, by_length
from mwe_models.neural.decoding import Labellings
from mwe_models.neural.labels import LabelScheme
from mwe_models.neural.network import Body, Network
from mwe_models.neural.paper_body import PaperBody
from mwe_models.neural.settings import Classifier, Device, Labels
from mwe_models.store import Arrays, ModelFolder

Result = TypeVar("Result")

BATCH_TOKENS = {"cpu": 4096, "cuda": 32_768}
# Such an encoder is busy enough with a smaller batch, which has less padding.
_PRETRAINED_COST = 8
# MWEs are rare, so the most probable labelling has too few. Each of these is added to its marked words.
_BIASES = (3.0, 1.5, 0.0)
# Below the threshold, MWEs have more rivals, and take more labellings to bring out.
_CLOSE_BIASES = (4.0, 3.0, 2.5, 2.0, 1.5, 1.0, 0.5, 0.0)


class NeuralDesign(BaseModel):
    """All of a model but its body and weights."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    pretrained: bool
    classifier: Classifier
    scheme: LabelScheme
    # Scores are divided by this, which leaves the best labelling as it is and tempers the probabilities.
    temperature: float = Field(default=1.0, gt=0)
    # The least probability of an MWE that is tagged. For the paper's labels, training makes it 0.
    threshold: float = Field(default=0.3, ge=0, le=1)


@dataclass
class MumulsTagger:
    design: NeuralDesign
    network: Network

    def __post_init__(self) -> None:
        self.network.eval()

    @classmethod
    def load(cls, folder: ModelFolder, device: Device) -> Self:
        place, design = (
            devices.choose(device),
            NeuralDesign.model_validate(folder.manifest.settings["design"]),
        )
        in_states = {part.category for state in design.scheme.states for part in state} - {""}
        if not folder.manifest.labels == design.scheme.categories == sorted(in_states):
            raise ValueError("its labels are not those of its weights")
        description = folder.read("body")["json"].tobytes()
        if design.pretrained:
            # transformers takes seconds to import.
            from mwe_models.neural.pretrained_body import PretrainedBody

            body: Body = PretrainedBody.from_description(description)
        else:
            body = PaperBody.from_description(description)
        network = Network(body, design.scheme, design.classifier)
        weights = {name: torch.from_numpy(array) for name, array in folder.read("weights").items()}
        try:
            network.load_state_dict(weights)
        except RuntimeError:
            raise ValueError("its weights do not match its layers") from None
        with devices.explaining_faults():
            return cls(design, network.to(place))

    def to_parts(self) -> dict[str, Arrays]:
        weights = {name: tensor.half().cpu().numpy() for name, tensor in self.network.state_dict().items()}
        return {"body": {"json": np.frombuffer(self.network.body.describe(), np.uint8)}, "weights": weights}

    @property
    def device(self) -> str:
        return self.network.device.type

    def tag(self, batch: Batch, options: MweOptions = DEFAULT_OPTIONS) -> list[Mwe]:
        threshold = options.threshold(self.design.threshold)
        biases = _CLOSE_BIASES if threshold < self.design.threshold else _BIASES
        found = self.candidates(self.network.body.read(batch), np.arange(batch.sentence_count), biases)
        likely = (mwe for mwe in found if mwe.confidence >= threshold)
        return sorted(likely) if self.design.scheme.kind == Labels.PAPER else most_probable(likely)

    def candidates(self, tokens: Tokens, sentences: Ints, biases: Sequence[float] = _BIASES) -> list[Mwe]:
        found = self._run(tokens, sentences, partial(self._candidates, biases=biases))
        return [mwe for some in found for mwe in some]

    def marginals(self, batch: Batch, options: MweOptions = DEFAULT_OPTIONS) -> Marginals:
        categories = self.design.scheme.categories
        words = np.zeros((batch.word_count, len(categories)))

        def read_off(labellings: Labellings, sentences: Ints) -> list[Mwe]:
            words[run_places(batch.starts, sentences)] = labellings.word_marginals().cpu().numpy()
            return self._candidates(labellings, sentences, _CLOSE_BIASES)

        found = self._run(self.network.body.read(batch), np.arange(batch.sentence_count), read_off)
        least = options.threshold(min(self.design.threshold, LEAST_CANDIDATE_PROBABILITY))
        return Marginals(
            categories,
            words,
            by_probability(mwe for some in found for mwe in some if mwe.confidence >= least),
        )

    def lacking(self, batch: Batch) -> dict[str, Bools]:
        return self.network.body.lacking(batch)

    def _candidates(self, labellings: Labellings, sentences: Ints, biases: Sequence[float]) -> list[Mwe]:
        found = labellings.candidates([0.0] if self.design.scheme.kind == Labels.PAPER else biases)
        return [mwe._replace(sentence=int(sentences[mwe.sentence])) for mwe in found]

    def _run(
        self, tokens: Tokens, sentences: Ints, read_off: Callable[[Labellings, Ints], Result]
    ) -> list[Result]:
        design = self.design

        def run_batch(some: Ints, max_tokens: int) -> Result:
            scores, is_word, _ = self.network(tokens, some, max_tokens)
            transitions = self.network.transitions() / design.temperature
            return read_off(
                Labellings(design.scheme, scores / design.temperature, is_word, transitions), some
            )

        with torch.inference_mode(), devices.explaining_faults():
            # Each call starts afresh, so that a passing shortage slows no other.
            return Budget(BATCH_TOKENS[self.device] // (_PRETRAINED_COST if design.pretrained else 1)).run(
                lambda limit: [run_batch(some, limit) for some in by_length(sentences, tokens.lengths, limit)]
            )
