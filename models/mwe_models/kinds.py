"""The kinds of model, and all that the server knows of one."""

from collections.abc import Callable
from typing import Protocol, TypeVar

from mwe_models.combined.tagger import CombinedTagger
from mwe_models.corpus.batch import Batch, Marginals, Mwe
from mwe_models.corpus.lattice import Lattice, Tagging
from mwe_models.corpus.tagset import Tagset
from mwe_models.errors import ModelError, quote
from mwe_models.jit import Bools
from mwe_models.mwe.choice import NO_WISHES, Wishes
from mwe_models.mwe.tagger import TreeCrfTagger
from mwe_models.neural import settings as neural
from mwe_models.neural.settings import Device
from mwe_models.polish.morfeusz import Analyser
from mwe_models.polish.tagger import DagCrfTagger, Options
from mwe_models.store import ModelFolder

Model = TypeVar("Model")
Loaders = dict[str, Callable[[ModelFolder, Device], Model]]


class MweTagger(Protocol):
    """Its methods may run in several threads at once. A sentence's result never depends on its batch."""

    @property
    def device(self) -> str: ...

    def tag(self, batch: Batch, wishes: Wishes = NO_WISHES) -> list[Mwe]: ...

    def marginals(self, batch: Batch, wishes: Wishes = NO_WISHES) -> Marginals: ...

    def lacking(self, batch: Batch) -> dict[str, Bools]:
        """For each column that the model uses, the sentences in which it has to do without."""


class MorphTagger(Protocol):
    """Segments, tags and lemmatises, with the same promises."""

    tagset: Tagset

    @property
    def analyser(self) -> Analyser: ...

    def tag(self, lattice: Lattice, options: Options) -> Tagging: ...


def _load_mumuls(folder: ModelFolder, device: Device) -> MweTagger:
    with neural.needing_torch():
        from mwe_models.neural.tagger import MumulsTagger

        return MumulsTagger.load(folder, device)


MWE_KINDS: Loaders[MweTagger] = {
    CombinedTagger.KIND: lambda folder, _: CombinedTagger.load(folder),
    TreeCrfTagger.KIND: lambda folder, _: TreeCrfTagger.load(folder),
    neural.KIND: _load_mumuls,
}
MORPH_KINDS: Loaders[MorphTagger] = {DagCrfTagger.KIND: lambda folder, _: DagCrfTagger.load(folder)}


def check_device(device: Device) -> None:
    """Refuse `cuda` where there is none. Only that needs torch."""
    if device == Device.CUDA:
        with neural.needing_torch():
            from mwe_models.neural import devices
        devices.choose(device)


def load(folder: ModelFolder, kinds: Loaders[Model], device: Device = Device.AUTO) -> Model:
    kind = folder.manifest.kind
    if kind not in kinds:
        raise ModelError(
            f"{folder.path}: the model has the kind {quote(kind)}; expected {' or '.join(kinds)}"
        )
    try:
        return kinds[kind](folder, device)
    except (KeyError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise ModelError(f"{folder.path}: the model is damaged: {type(error).__name__}: {cause}") from None
