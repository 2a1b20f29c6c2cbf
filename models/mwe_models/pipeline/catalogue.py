"""The models that are at hand, as far as their manifests tell."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from importlib.metadata import entry_points
from importlib.util import find_spec
from itertools import combinations
from pathlib import Path
from typing import Generic, TypeVar

from mwe_common.errors import ModelError, quote
from mwe_common.results import ModelInfo
from mwe_models.corpus.categories import meanings_of
from mwe_models.kinds import FAST, NETWORK, Kind, kind_of
from mwe_models.store import BUNDLED, MANIFEST, ModelFolder

# Each entry point of this group names a package whose sub-folders are models.
ENTRY_POINTS = "mwe_tagger.models"
_NONCOMMERCIAL = "cs", "de", "es", "fa", "fr", "hi", "hr", "it", "lt", "pt", "sl"


@dataclass
class Entry:
    name: str
    folder: ModelFolder
    kind: Kind
    # With this package, or with another that is installed.
    bundled: bool

    @property
    def language(self) -> str | None:
        return self.folder.manifest.language

    @property
    def is_preloaded(self) -> bool:
        """By default. A package of models costs neither time nor memory until one is used."""
        is_ours = not self.bundled or self.folder.path.parent == BUNDLED
        return is_ours and not self.kind.needs_torch and self.name == self.folder.path.name

    def info(self, device: str) -> ModelInfo:
        """`device` is where it runs if it needs torch."""
        return ModelInfo(
            name=self.name,
            task="mwe" if self.kind.finds_mwes else "morphology",
            device=device if self.kind.needs_torch else "cpu",
            bundled=self.bundled,
            checksum=self.folder.checksum,
            label_meanings=meanings_of(self.folder.manifest.labels) if self.kind.finds_mwes else {},
            **self.folder.manifest.model_dump(include={field.name for field in fields(ModelInfo)}),
        )


Listed = TypeVar("Listed", bound=Entry)


@dataclass(frozen=True)
class Catalogue(Generic[Listed]):
    entries: Mapping[str, Listed]

    def named(self, name: str) -> Listed:
        if name not in self.entries:
            advice = self.advice if name in _NONCOMMERCIAL else ""
            raise ModelError(
                f"there is no model {quote(name)}.{advice} The models are: {self}", code="unknown_model"
            )
        return self.entries[name]

    @property
    def advice(self) -> str:
        """Where more languages are to be had, if they are not here."""
        lacking = ", ".join(name for name in _NONCOMMERCIAL if name not in self.entries)
        return lacking and (
            f" The package mwe-tagger-noncommercial has {lacking}, for non-commercial use:"
            " in a clone, pip install ./models/noncommercial."
        )

    def __str__(self) -> str:
        return ", ".join(
            name if entry.language in (None, name) else f"{name} ({entry.language})"
            for name, entry in self.entries.items()
        )


def discover(models: Path | None, model_folders: Sequence[Path]) -> Catalogue[Entry]:
    """A user's model takes the place of a package's of the same name, and that of a bundled one."""
    single = list(dict.fromkeys(path.resolve() for path in model_folders))
    for first, second in combinations(single, 2):
        if first.name == second.name:
            raise ModelError(f"{first} and {second} would both be the model {first.name}; rename one")
    own = [*(_sub_folders(models) if models else ()), *single]
    folders = {path.name: ModelFolder.open(path) for path in _sub_folders(BUNDLED) + _packaged() + own}
    folders = {
        f"{name}-{FAST}": folder.without(NETWORK, FAST)
        for name, folder in folders.items()
        if NETWORK in folder.manifest.settings
    } | folders
    return Catalogue(
        {
            name: Entry(name, folder, kind_of(folder), folder.path not in own)
            for name, folder in sorted(folders.items())
        }
    )


def _packaged() -> list[Path]:
    """None of a package's code is run."""
    found: dict[str, Path] = {}
    for point in entry_points(group=ENTRY_POINTS):
        top, *inner = point.module.split(".")
        spec = find_spec(top)
        if not spec or not spec.submodule_search_locations:
            raise ModelError(
                f"the entry point {point.name} of {ENTRY_POINTS} names no package: {point.value}"
            )
        for path in _sub_folders(Path(next(iter(spec.submodule_search_locations)), *inner)):
            if (other := found.setdefault(path.name, path)) != path:
                raise ModelError(f"{other} and {path} would both be the model {path.name}; uninstall one")
    return list(found.values())


def _sub_folders(folder: Path) -> list[Path]:
    try:
        visible = [path for path in folder.iterdir() if not path.name.startswith(".")]
        # With weights but no manifest, a folder is a damaged model; with neither, it is no model.
        return [path for path in visible if (path / MANIFEST).exists() or any(path.glob("*.safetensors"))]
    except OSError as error:
        raise ModelError(f"{folder}: cannot read the folder of models: {error.strerror}") from None
