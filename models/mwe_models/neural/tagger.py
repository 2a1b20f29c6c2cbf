"""The `mumuls` kind of model, as it is stored and served."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from pydantic import BaseModel, ConfigDict, Field

from mwe_common.choices import Device
from mwe_common.errors import UnavailableError
from mwe_models.corpus.batch import Batch, Marginals, Mwe, offsets_of
from mwe_models.jit import Bools, Floats, Ints
from mwe_models.mwe.choice import (
    DEFAULT_OPTIONS,
    LEAST_CANDIDATE_PROBABILITY,
    MweOptions,
    by_probability,
    most_probable,
)
from mwe_models.neural import devices
from mwe_models.neural.batching import Budget, Tokens
from mwe_models.neural.decoding import Labellings
from mwe_models.neural.labels import LabelScheme
from mwe_models.neural.network import Body, Network
from mwe_models.neural.paper_body import PaperBody
from mwe_models.neural.placement import Placement
from mwe_models.neural.settings import Classifier, Labels
from mwe_models.store import Arrays, ModelFolder

# On a CPU, what a batch holds should stay in the cache.
BATCH_TOKENS = {"cpu": 1024, "cuda": 32_768}
# A large body is busy enough with a smaller batch.
_LARGE_BODY_COST = 2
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
    placement: Placement

    @classmethod
    def load(cls, folder: ModelFolder, device: Device) -> Self:
        design = NeuralDesign.model_validate(folder.manifest.settings["design"])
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
        return cls(design, Placement.on(device, network))

    @property
    def network(self) -> Network:
        return self.placement.network

    def to_parts(self) -> dict[str, Arrays]:
        weights = {name: tensor.half().cpu().numpy() for name, tensor in self.network.state_dict().items()}
        return {"body": {"json": np.frombuffer(self.network.body.describe(), np.uint8)}, "weights": weights}

    def tag(self, batch: Batch, options: MweOptions = DEFAULT_OPTIONS) -> list[Mwe]:
        threshold = options.threshold(self.design.threshold)
        biases = _CLOSE_BIASES if threshold < self.design.threshold else _BIASES
        likely = self._of_batch(batch).candidates(self._usable(biases), threshold)
        return sorted(likely) if self.design.scheme.kind == Labels.PAPER else most_probable(likely)

    def candidates(self, tokens: Tokens, sentences: Ints) -> list[Mwe]:
        found = self._labellings(tokens, sentences).candidates(self._usable(_BIASES))
        return [mwe._replace(sentence=int(sentences[mwe.sentence])) for mwe in found]

    def marginals(self, batch: Batch, options: MweOptions = DEFAULT_OPTIONS) -> Marginals:
        labellings = self._of_batch(batch)
        least = options.threshold(min(self.design.threshold, LEAST_CANDIDATE_PROBABILITY))
        found = labellings.candidates(self._usable(_CLOSE_BIASES), least)
        return Marginals(self.design.scheme.categories, labellings.word_marginals(), by_probability(found))

    def lacking(self, batch: Batch) -> dict[str, Bools]:
        return self.network.body.lacking(batch)

    def _usable(self, biases: Sequence[float]) -> Sequence[float]:
        return [0.0] if self.design.scheme.kind == Labels.PAPER else biases

    def _of_batch(self, batch: Batch) -> Labellings:
        return self._labellings(self.network.body.read(batch), np.arange(batch.sentence_count))

    def _labellings(self, tokens: Tokens, sentences: Ints) -> Labellings:
        design, network = self.design, self.placement.network_for(tokens.lengths[sentences].sum())
        with torch.inference_mode(), devices.explaining_faults():
            transitions = devices.to_host(self.network.transitions())
            try:
                scores = _scores(network, tokens, sentences)
            except UnavailableError:
                if network is self.network:
                    raise
                # The GPU is full for now, and there is the copy on the CPU.
                scores = _scores(self.network, tokens, sentences)
        starts = offsets_of(np.diff(tokens.sentence_words)[sentences])
        return Labellings(
            design.scheme, starts, scores / design.temperature, transitions / design.temperature
        )


def _scores(network: Network, tokens: Tokens, sentences: Ints) -> Floats:
    if not len(sentences):
        return np.empty((0, len(network.scheme.labels)), np.float32)
    # Each call starts afresh, so that a passing shortage slows no other.
    budget = Budget(BATCH_TOKENS[network.device.type] // (_LARGE_BODY_COST if network.body.is_large else 1))
    return budget.run(lambda limit: devices.to_host(network(tokens, sentences, limit)))
