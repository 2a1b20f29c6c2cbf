"""Running several requests as one batch.

A request is a generator, its *steps*. It reads its input, yields a call to a model, is sent what the model
found, and returns its result. All the requests of a batch advance together, and calls of the same kind are
made as one, so that they share the model's fixed costs.
"""

from collections import defaultdict
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from mwe_common.errors import DeviceLostError
from mwe_models.corpus.batch import Batch, Marginals, Mwe, Predicted, offsets_of
from mwe_models.corpus.codes import is_rejection
from mwe_models.corpus.lattice import Lattice, Tagging
from mwe_models.jit import Bools
from mwe_models.kinds import MorphTagger, MweTagger
from mwe_models.mwe.choice import MweOptions
from mwe_models.polish.options import MorphOptions
from mwe_models.text.front_end import FrontEnd

Value = TypeVar("Value")


class Found(NamedTuple):
    # The MWEs, or the candidates if there are marginals.
    mwes: list[Mwe]
    marginals: Marginals | None
    # For each column that some sentence lacks, those sentences.
    lacking: dict[str, Bools]
    # If some of the words came without lemmas or tags, and the model can give them.
    predicted: Predicted | None = None


@dataclass(frozen=True)
class FindMwes:
    """Given a `Batch`, it gives what is `Found`."""

    model: str
    tagger: MweTagger = field(compare=False)
    options: MweOptions
    marginals: bool
    # For words that have not been through one.
    front_end: FrontEnd | None

    def __call__(self, batches: Sequence[Batch]) -> list[Found]:
        whole, predicted = Batch.concatenate(batches), None
        if self.front_end and any(
            each.blanks and whole.sentences_without(each).any() for each in (whole.lemma, whole.upos)
        ):
            whole = replace(whole, predicted=(predicted := self.front_end.predict(whole)))
        marginals = self.tagger.marginals(whole, self.options) if self.marginals else None
        mwes = marginals.candidates if marginals else self.tagger.tag(whole, self.options)
        # A model that an earlier release trained on rejected candidates predicts those too.
        mwes = [mwe for mwe in mwes if not is_rejection(mwe.category)]
        if marginals:
            wanted = [not is_rejection(category) for category in marginals.categories]
            marginals = Marginals(
                list(compress(marginals.categories, wanted)), marginals.words[:, wanted], mwes
            )
        lacking = {column: some for column, some in self.tagger.lacking(whole).items() if some.any()}
        if len(batches) == 1:
            return [Found(mwes, marginals, lacking, predicted)]

        starts = offsets_of([batch.sentence_count for batch in batches])
        cuts = np.searchsorted([mwe.sentence for mwe in mwes], starts).tolist()
        parts = []
        for (start, stop), (first, end) in zip(pairwise(starts.tolist()), pairwise(cuts), strict=True):
            own = [mwe._replace(sentence=mwe.sentence - start) for mwe in mwes[first:end]]
            words = slice(whole.starts[start], whole.starts[stop])
            parts.append(
                Found(
                    own,
                    Marginals(marginals.categories, marginals.words[words], own) if marginals else None,
                    {column: some[start:stop] for column, some in lacking.items() if some[start:stop].any()},
                    predicted.select(np.arange(words.start, words.stop)) if predicted else None,
                )
            )
        return parts


@dataclass(frozen=True)
class TagGraphs:
    """Given a `Lattice`, it gives its `Tagging`."""

    model: str
    tagger: MorphTagger = field(compare=False)
    options: MorphOptions

    def __call__(self, lattices: Sequence[Lattice]) -> list[Tagging]:
        whole = self.tagger.tag(Lattice.concatenate(lattices), self.options)
        if len(lattices) == 1:
            return [whole]
        starts = offsets_of([lattice.edge_count for lattice in lattices]).tolist()
        return [whole.of_edges(start, stop) for start, stop in pairwise(starts)]


Call = FindMwes | TagGraphs
Steps = Generator[tuple[Call, Any], Any, Value]


def run(steps: Steps[Value]) -> Value:
    """One request by itself."""
    reply: object = None
    try:
        while True:
            call, given = steps.throw(reply) if isinstance(reply, Exception) else steps.send(reply)
            [reply] = _attempt(call, [given])
    except StopIteration as end:
        return end.value


def run_together(requests: Sequence[Steps[Value]]) -> list[Value | Exception]:
    outcomes: dict[int, Value | Exception] = {}
    replies: dict[int, Any] = dict.fromkeys(range(len(requests)))
    while replies:
        calls: dict[Call, dict[int, Any]] = defaultdict(dict)
        for number, reply in replies.items():
            steps = requests[number]
            try:
                call, given = steps.throw(reply) if isinstance(reply, Exception) else steps.send(reply)
                calls[call][number] = given
            except StopIteration as end:
                outcomes[number] = end.value
            except DeviceLostError:
                raise
            except Exception as error:
                outcomes[number] = error
        replies = {
            number: reply
            for call, inputs in calls.items()
            for number, reply in zip(inputs, _attempt(call, list(inputs.values())), strict=True)
        }
    return [outcomes[number] for number in range(len(requests))]


def _attempt(call: Call, inputs: list[Any]) -> Sequence[object]:
    """If they fail together they go one by one, so that a bad request fails no other."""
    try:
        return call(inputs)
    except DeviceLostError:
        raise
    except Exception as error:
        return [error] if len(inputs) == 1 else [_attempt(call, [each])[0] for each in inputs]
