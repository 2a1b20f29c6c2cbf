"""The values that options take, apart so that a command's help need not import the requests."""

from enum import StrEnum, auto


class Verb(StrEnum):
    TAG = auto()
    SEGMENT = auto()
    MARGINALS = auto()
    CHOOSE = auto()


class Strategy(StrEnum):
    """How a path through a graph is chosen: by the model, or by a baseline."""

    CRF = auto()
    SHORTEST = auto()
    LONGEST = auto()
    FREQUENCY = auto()


class OnError(StrEnum):
    STOP = auto()
    KEEP = auto()


class Device(StrEnum):
    """Where a neural model runs."""

    AUTO = auto()
    CPU = auto()
    CUDA = auto()
