"""Runs of characters into tokens. Rules propose the cuts, and a model corrects them to a corpus's habits."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate, chain, compress, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from mwe_models.corpus.batch import Column, distinct, offsets_of, run_places
from mwe_models.features.hashing import key_of
from mwe_models.jit import Bools, Ints
from mwe_models.text.softmax import Atoms, Softmax, keys_of
from mwe_models.text.spelling import Spelling
from mwe_models.text.token_rules import is_plain, settled_spans, split_run
from mwe_models.vocabulary import Vocabulary

Result = TypeVar("Result")

_MARKS = r"!-/:-@\[-`{-~’‘´“”„«»‐-—…"
_PIECE = re.compile(rf"\d+|[{_MARKS}]|[^\d{_MARKS}]+")
_LONGEST_CORRECTED = 60
# About 10 MB for each model. A text's runs come again in its next chunk.
_RUNS_REMEMBERED, _LONGEST_REMEMBERED = 30_000, 24
# Of a piece in training. One that is seen once is like one that is not.
_COUNT_BANDS = [2, 6, 40]
_REACH, _OFTEN = 3, 5


class Proposal(NamedTuple):
    """A run in pieces. For the joint after each: whether the rules cut there, and whether that is final."""

    pieces: tuple[str, ...]
    cuts: bytes
    settled: bytes

    @classmethod
    def of(cls, run: str, known: Vocabulary) -> "Proposal":
        # A cut between two letters makes a multiword token, which is the tagger's business.
        cuts = {
            end for end in accumulate(map(len, split_run(run, known))) if not run[end - 1 : end + 1].isalpha()
        }
        cuts.add(len(run))
        ends, spans = sorted(cuts.union(accumulate(map(len, _PIECE.findall(run))))), settled_spans(run)
        # A word that training had often, and never with a stop, is no abbreviation.
        if (stem := run.removesuffix(".")).isalpha() and known.count(stem) >= _OFTEN and not known.count(run):
            spans.append((0, len(run)))
        return cls(
            tuple(run[start:end] for start, end in pairwise([0, *ends])),
            bytes(end in cuts for end in ends),
            bytes(end == len(run) or any(start <= end <= stop for start, stop in spans) for end in ends),
        )


@dataclass(frozen=True)
class Joints:
    """The pieces of some runs, laid end to end. The items are the joints that are not settled."""

    proposals: Sequence[Proposal]
    is_last: Bools
    known: Vocabulary

    @cached_property
    def starts(self) -> Ints:
        return offsets_of([len(each.pieces) for each in self.proposals])

    @cached_property
    def pieces(self) -> Column:
        return Column.of(chain.from_iterable(each.pieces for each in self.proposals))

    @cached_property
    def cuts(self) -> Bools:
        return np.frombuffer(b"".join(each.cuts for each in self.proposals), np.bool_)

    @cached_property
    def places(self) -> Ints:
        """The piece before each item."""
        return np.flatnonzero(~np.frombuffer(b"".join(each.settled for each in self.proposals), np.bool_))

    @cached_property
    def runs(self) -> Ints:
        """That of each item."""
        return np.searchsorted(self.starts, self.places, "right") - 1

    def corrected(self, model: Softmax) -> Bools:
        """The cuts. The second pass knows the joint before, so that both sides of a hyphen agree."""
        cuts = self.cuts.copy()
        for _ in range(2):
            cuts[self.places] = model.corrected(self.atoms(cuts), self.cuts[self.places])
        return cuts

    def atoms(self, cuts: Bools) -> Atoms:
        return {**self._atoms, "-1.cut": keys_of(cuts[self.places - 1])}

    @cached_property
    def _atoms(self) -> Atoms:
        own = Spelling.of(self.pieces.values).atoms
        own |= {"band": keys_of(np.digitize(self.known.counts_of(self.pieces.values), _COUNT_BANDS))}
        tables = {name: np.append(own[name], key_of("")) for name in ("form", "shape", "length", "band")}
        atoms = {"is_last": keys_of(self.is_last[self.runs])}
        for shift in (*range(-_REACH, 0), *range(1, _REACH + 1)):
            places = self.places + shift + (shift < 0)
            is_inside = (places >= self.starts[self.runs]) & (places < self.starts[self.runs + 1])
            ids = np.where(is_inside, self.pieces.ids.take(places, mode="clip"), -1)
            atoms |= {f"{shift:+}.{name}": table[ids] for name, table in tables.items()}
        return atoms


def is_doubtful(run: str, is_last: bool) -> bool:
    return len(run) <= _LONGEST_CORRECTED and not is_plain(run, is_last=is_last)


def split_runs(runs: Column, is_last: Bools, known: Vocabulary, model: Softmax | None) -> tuple[Column, Ints]:
    """The tokens, and how many each run has. `is_last` marks the runs with a sentence's last word."""
    # Each distinct run is split once, or twice if it also ends a sentence.
    kinds, places = distinct(own := 2 * runs.ids + is_last, 2 * len(runs.values))
    ids = places[own]
    values, are_last = Column(kinds // 2, runs.values).strings(), kinds % 2 == 1
    doubtful = list(map(is_doubtful, values, are_last.tolist())) if model else [False] * len(values)
    by_rules = _remembering(split_run, known)
    tokens = [
        [run]
        if is_so or run.isalpha()
        else [run[:-1], run[-1]]
        if run[-1] in ",." and run[:-1].isalpha()
        else by_rules(run)
        for run, is_so in zip(values, doubtful, strict=True)
    ]
    if model and any(doubtful):
        proposals = list(map(_remembering(Proposal.of, known), compress(values, doubtful)))
        joints = Joints(proposals, are_last[doubtful], known)
        # No run has a space or a line end, so they can mark where tokens and runs end.
        marks = Column(joints.corrected(model).astype(np.int64), ["", " ", "\n"])
        marks.ids[joints.starts[1:] - 1] = 2
        lines = "".join(map(str.__add__, joints.pieces.strings(), marks.strings())).split("\n")
        for place, line in zip(np.flatnonzero(doubtful).tolist(), lines, strict=False):
            tokens[place] = line.split(" ")
    counts = np.fromiter(map(len, tokens), np.int64, len(tokens))
    return Column.of(chain.from_iterable(tokens)).select(run_places(offsets_of(counts), ids)), counts[ids]


@lru_cache(maxsize=8)
def _remembering(work: Callable[[str, Vocabulary], Result], known: Vocabulary) -> Callable[[str], Result]:
    remembered = lru_cache(_RUNS_REMEMBERED)(lambda run: work(run, known))
    return lambda run: remembered(run) if len(run) <= _LONGEST_REMEMBERED else work(run, known)
