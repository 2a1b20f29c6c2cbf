"""The models that a server offers, and the choice between them."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

from mwe_models import kinds, vocabulary
from mwe_models.corpus.batch import Column
from mwe_models.errors import ModelError, quote
from mwe_models.neural import settings as neural
from mwe_models.neural.settings import Device
from mwe_models.store import BUNDLED, MANIFEST, ModelFolder
from mwe_models.text.dictionary import plain_language
from mwe_models.vocabulary import Vocabulary
from mwe_server.errors import RequestError
from mwe_server.schemas import ModelInfo

# Two models whose fits are closer than this fit equally.
_TIE = 0.05


@dataclass
class Entry:
    name: str
    folder: ModelFolder
    bundled: bool
    # Where a neural model is to run.
    device: Device
    _mwe_tagger: kinds.MweTagger | None = None
    _morph_tagger: kinds.MorphTagger | None = None
    _loading: threading.Lock = field(default_factory=threading.Lock)

    @property
    def kind(self) -> str:
        return self.folder.manifest.kind

    @property
    def finds_mwes(self) -> bool:
        return self.kind not in kinds.MORPH_KINDS

    @property
    def is_neural(self) -> bool:
        """Such a model is used only by name, and loads only when asked: it needs torch."""
        return self.kind == neural.KIND

    @property
    def mwe_tagger(self) -> kinds.MweTagger:
        with self._loading:
            self._mwe_tagger = self._mwe_tagger or kinds.load(self.folder, kinds.MWE_KINDS, self.device)
            return self._mwe_tagger

    @property
    def morph_tagger(self) -> kinds.MorphTagger:
        with self._loading:
            self._morph_tagger = self._morph_tagger or kinds.load(self.folder, kinds.MORPH_KINDS)
            return self._morph_tagger

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(**self.folder.read(vocabulary.PART))

    @property
    def language(self) -> str | None:
        return self.folder.manifest.language

    def same_language(self, other: "Entry") -> bool:
        if self.language and other.language:
            return plain_language(self.language) == plain_language(other.language)
        ours, theirs = self.vocabulary, other.vocabulary
        return max(ours.fit(theirs), theirs.fit(ours)) >= vocabulary.LEAST_FIT

    def info(self) -> ModelInfo:
        described = self.folder.manifest.model_dump(include=set(ModelInfo.model_fields))
        planned = self.device if self.is_neural else Device.CPU
        return ModelInfo(
            name=self.name,
            task="mwe" if self.finds_mwes else "morphology",
            device=self._mwe_tagger.device if self._mwe_tagger else planned,
            bundled=self.bundled,
            checksum=self.folder.checksum,
            **described,
        )


@dataclass(frozen=True)
class Registry:
    entries: dict[str, Entry]

    @classmethod
    def discover(
        cls, models: Path | None, model_folders: Sequence[Path], device: Device = Device.AUTO
    ) -> Self:
        """A user's model takes the place of a bundled one of the same name."""
        bundled = _sub_folders(BUNDLED)
        own = [*(_sub_folders(models) if models else ()), *(path.resolve() for path in model_folders)]
        entries = {
            path.name: Entry(path.name, ModelFolder.open(path), path not in own, device)
            for path in bundled + own
        }
        return cls(dict(sorted(entries.items())))

    def named(self, name: str) -> Entry:
        if name not in self.entries:
            raise RequestError(
                "unknown_model", f"there is no model {quote(name)}. The models are: {self._listed()}"
            )
        return self.entries[name]

    def choose(self, forms: Column) -> Entry:
        """The MWE model whose vocabulary fits the words. Within a language, a user's beats a bundled one."""
        sample = Vocabulary.of(forms)
        fits = {
            name: entry.vocabulary.fit(sample)
            for name, entry in self.entries.items()
            if entry.finds_mwes and not entry.is_neural
        }
        ranked = sorted(fits, key=fits.__getitem__, reverse=True)
        fitting = [self.entries[name] for name in ranked if fits[name] >= vocabulary.LEAST_FIT]
        if not fitting:
            raise RequestError(
                "no_model_fits",
                f"no model's vocabulary fits this text. The models are: {self._listed()}. Name one with -m"
                " (over HTTP, `model`), or train one: mwe-models train combined TRAIN.cupt -o FOLDER",
            )
        best = [entry for entry in fitting if fits[entry.name] > fits[ranked[0]] - _TIE]
        own = [self.entries[name] for name in ranked if not self.entries[name].bundled]
        if own := [entry for entry in own if all(map(entry.same_language, best))]:
            best = [entry for entry in own if fits[entry.name] > fits[own[0].name] - _TIE]
        if len(best) > 1:
            raise RequestError(
                "ambiguous_model",
                f"the models {' and '.join(entry.name for entry in best)} fit this text equally."
                " Name one with -m (over HTTP, `model`)",
            )
        return best[0]

    def _listed(self) -> str:
        return ", ".join(
            name if entry.language in (None, name) else f"{name} ({entry.language})"
            for name, entry in self.entries.items()
        )


def _sub_folders(folder: Path) -> list[Path]:
    try:
        visible = [path for path in folder.iterdir() if not path.name.startswith(".")]
        # With weights but no manifest, a folder is a damaged model; with neither, it is no model.
        return [path for path in visible if (path / MANIFEST).exists() or any(path.glob("*.safetensors"))]
    except OSError as error:
        raise ModelError(f"{folder}: cannot read the folder of models: {error.strerror}") from None
