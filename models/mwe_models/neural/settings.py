"""What a user chooses about a neural model. It needs no torch, so that `--help` works without."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Final

KIND: Final = "mumuls"


class Embedding(StrEnum):
    WORD = "word"
    CHAR_LSTM = "char-lstm"
    CHAR_GRU = "char-gru"
    CHAR_CNN = "char-cnn"


class Pooling(StrEnum):
    MAX = "max"
    AVERAGE = "average"


class Encoder(StrEnum):
    BILSTM = "bilstm"
    CONVOLUTION = "convolution"
    SELF_ATTENTION = "self-attention"


class Classifier(StrEnum):
    SOFTMAX = "softmax"
    CRF = "crf"


class Labels(StrEnum):
    PAPER = "paper"
    TRACKS = "tracks"


@dataclass(frozen=True)
class Layers:
    """The embeddings and the encoder. The defaults are the paper's best, but for `distance_bias`."""

    embedding: Embedding = Embedding.CHAR_CNN
    widest_filter: int = 6
    pooling: Pooling = Pooling.MAX
    encoder: Encoder = Encoder.SELF_ATTENTION
    distance_bias: bool = True


@dataclass(frozen=True)
class NeuralSettings:
    # Or the hub name or folder of a pretrained encoder.
    body: Layers | str = Layers()
    classifier: Classifier = Classifier.CRF
    labels: Labels = Labels.TRACKS
    seed: int = 0
    learning_rate: float = 2e-3
    # If not given, it suits the device and the corpus: see `Schedule`.
    batch_tokens: int | None = None
    epochs: int = 60
    patience: int = 6


PRETRAINED = NeuralSettings(learning_rate=5e-5, epochs=20, patience=4)
