"""The kinds of model, and all that the server knows of one."""

from collections.abc import Callable
from typing import Protocol

from mwe_models.corpus.batch import Batch, Marginals, Mwe
from mwe_models.errors import ModelError, quote
from mwe_models.jit import Bools
from mwe_models.mwe.tagger import TreeCrfTagger
from mwe_models.store import ModelFolder


class Tagger(Protocol):
    """Its methods may run in several threads at once. A sentence's result never depends on its batch."""

    def tag(self, batch: Batch) -> list[Mwe]: ...

    def marginals(self, batch: Batch) -> Marginals: ...

    def lacking(self, batch: Batch) -> dict[str, Bools]:
        """For each column that the model uses, the sentences in which it has to do without."""


KINDS: dict[str, Callable[[ModelFolder], Tagger]] = {
    TreeCrfTagger.KIND: TreeCrfTagger.load,
}


def load(folder: ModelFolder) -> Tagger:
    kind = folder.manifest.kind
    if kind not in KINDS:
        raise ModelError(f"{folder.path}: this release has no model of the kind {quote(kind)}; upgrade it")
    try:
        return KINDS[kind](folder)
    except (KeyError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise ModelError(f"{folder.path}: the model is damaged: {type(error).__name__}: {cause}") from None
