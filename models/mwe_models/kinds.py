"""The kinds of model, and all that a pipeline knows of one. A kind's code is imported when it is loaded."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from mwe_common.choices import Device
from mwe_common.errors import ModelError, UnavailableError, quote
from mwe_models.store import ModelFolder
from mwe_models.store.folder import damaged

if TYPE_CHECKING:
    from mwe_models.corpus.batch import Batch, Marginals, Mwe
    from mwe_models.corpus.lattice import Lattice, Tagging
    from mwe_models.corpus.tagset import Tagset
    from mwe_models.jit import Bools
    from mwe_models.mwe.choice import MweOptions
    from mwe_models.polish.analyser import Analyser
    from mwe_models.polish.options import MorphOptions
    from mwe_models.text.front_end import FrontEnd

# A model with this part is also offered without it, under its name and this word.
NETWORK, FAST = "network", "fast"
_NEURAL_EXTRA = ("torch", "torchcrf", "transformers", "tokenizers")


class MweTagger(Protocol):
    """A sentence's result never depends on its batch. MWEs come in order of their sentence."""

    def tag(self, batch: Batch, options: MweOptions = ...) -> list[Mwe]: ...

    def marginals(self, batch: Batch, options: MweOptions = ...) -> Marginals: ...

    def lacking(self, batch: Batch) -> dict[str, Bools]:
        """For each column that the model uses, the sentences in which it has to do without."""


class TaggerOfText(MweTagger, Protocol):
    @property
    def front_end(self) -> FrontEnd | None: ...


class TaggerOfLexicons(MweTagger, Protocol):
    def warm_up(self) -> None: ...


class Placement(Protocol):
    """Where a neural model runs."""

    @property
    def device(self) -> str: ...

    @property
    def room(self) -> int | None:
        """For how many further processes like this one its GPU had memory, once that has started."""

    def started(self) -> object:
        """Start its GPU now, if it has one."""


class NeuralTagger(MweTagger, Protocol):
    @property
    def placement(self) -> Placement: ...


class MorphTagger(Protocol):
    """Segments, tags and lemmatises. A graph's result never depends on the others in its lattice."""

    tagset: Tagset

    @property
    def analyser(self) -> Analyser: ...

    def count_readings(self, lattice: Lattice) -> int:
        """About how many tagging it would hold."""

    def tag(self, lattice: Lattice, options: MorphOptions) -> Tagging: ...


class Kind(NamedTuple):
    # A class whose `load` takes the folder, and the device if it needs torch.
    tagger: str
    finds_mwes: bool = True
    takes_lexicon: bool = False
    # Whether it may have a front end of its own.
    learns_front_end: bool = False
    # Whether it may be chosen when no model is named.
    is_choosable: bool = True
    # Such a model runs on a device, and spreads a batch over all cores.
    needs_torch: bool = False


KINDS = {
    "combined": Kind("mwe_models.combined.tagger:CombinedTagger", takes_lexicon=True, learns_front_end=True),
    "tree-crf": Kind("mwe_models.mwe.tagger:TreeCrfTagger"),
    "mumuls": Kind("mwe_models.neural.tagger:MumulsTagger", is_choosable=False, needs_torch=True),
    "dag-crf": Kind("mwe_models.polish.tagger:DagCrfTagger", finds_mwes=False, is_choosable=False),
}


def kind_of(folder: ModelFolder, *, finds_mwes: bool | None = None) -> Kind:
    allowed = {name: kind for name, kind in KINDS.items() if finds_mwes in (None, kind.finds_mwes)}
    if (name := folder.manifest.kind) not in allowed:
        raise ModelError(
            f"{folder.path}: the model has the kind {quote(name)}; expected {' or '.join(allowed)}"
        )
    return allowed[name]


def load_mwe_tagger(folder: ModelFolder, device: Device = Device.AUTO) -> MweTagger:
    return _load(folder, kind_of(folder, finds_mwes=True), device)


def load_morph_tagger(folder: ModelFolder) -> MorphTagger:
    return _load(folder, kind_of(folder, finds_mwes=False), Device.CPU)


@contextmanager
def needing_torch() -> Iterator[None]:
    """Around an import from `mwe_models.neural`."""
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name not in _NEURAL_EXTRA:
            raise
        raise UnavailableError(
            f"neural models need {error.name}, which is not installed. Install the extra [neural]:"
            " `pip install '.[neural]'` at the top of a clone"
        ) from None


def check_device(device: Device) -> None:
    """Refuse `cuda` where there is none. Only that needs torch."""
    if device == Device.CUDA:
        with needing_torch():
            from mwe_models.neural import devices
        devices.choose(device)


def _load(folder: ModelFolder, kind: Kind, device: Device) -> Any:
    try:
        folder.check_design()
        with needing_torch():
            tagger = resolve_name(kind.tagger)
            return tagger.load(folder, device) if kind.needs_torch else tagger.load(folder)
    except (KeyError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise damaged(folder.path, f"{type(error).__name__}: {cause}") from None
