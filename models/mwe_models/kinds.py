"""The kinds of model, and all that the server knows of one."""

from collections.abc import Callable
from typing import Protocol, TypeVar

from mwe_models.corpus.batch import Batch, Marginals, Mwe
from mwe_models.corpus.lattice import Lattice, Tagging
from mwe_models.corpus.tagset import Tagset
from mwe_models.errors import ModelError, quote
from mwe_models.jit import Bools
from mwe_models.mwe.tagger import TreeCrfTagger
from mwe_models.polish.morfeusz import Analyser
from mwe_models.polish.tagger import DagCrfTagger, Options
from mwe_models.store import ModelFolder

Model = TypeVar("Model")


class MweTagger(Protocol):
    """Its methods may run in several threads at once. A sentence's result never depends on its batch."""

    def tag(self, batch: Batch) -> list[Mwe]: ...

    def marginals(self, batch: Batch) -> Marginals: ...

    def lacking(self, batch: Batch) -> dict[str, Bools]:
        """For each column that the model uses, the sentences in which it has to do without."""


class MorphTagger(Protocol):
    """Segments, tags and lemmatises, with the same promises."""

    tagset: Tagset

    @property
    def analyser(self) -> Analyser: ...

    def tag(self, lattice: Lattice, options: Options) -> Tagging: ...


MWE_KINDS: dict[str, Callable[[ModelFolder], MweTagger]] = {TreeCrfTagger.KIND: TreeCrfTagger.load}
MORPH_KINDS: dict[str, Callable[[ModelFolder], MorphTagger]] = {DagCrfTagger.KIND: DagCrfTagger.load}


def load(folder: ModelFolder, kinds: dict[str, Callable[[ModelFolder], Model]]) -> Model:
    kind = folder.manifest.kind
    if kind not in kinds:
        raise ModelError(
            f"{folder.path}: the model has the kind {quote(kind)}; expected {' or '.join(kinds)}"
        )
    try:
        return kinds[kind](folder)
    except (KeyError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise ModelError(f"{folder.path}: the model is damaged: {type(error).__name__}: {cause}") from None
