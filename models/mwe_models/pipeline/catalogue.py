"""The models that are at hand, as far as their manifests tell."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import combinations
from pathlib import Path
from typing import Generic, TypeVar

from mwe_common.errors import ModelError, quote
from mwe_common.results import ModelInfo
from mwe_models.kinds import Kind, kind_of
from mwe_models.store import BUNDLED, MANIFEST, ModelFolder


@dataclass
class Entry:
    name: str
    folder: ModelFolder
    kind: Kind
    bundled: bool

    @property
    def language(self) -> str | None:
        return self.folder.manifest.language

    def info(self, device: str) -> ModelInfo:
        """`device` is where it runs if it needs torch."""
        return ModelInfo(
            name=self.name,
            task="mwe" if self.kind.finds_mwes else "morphology",
            device=device if self.kind.needs_torch else "cpu",
            bundled=self.bundled,
            checksum=self.folder.checksum,
            **self.folder.manifest.model_dump(include={field.name for field in fields(ModelInfo)}),
        )


Listed = TypeVar("Listed", bound=Entry)


@dataclass(frozen=True)
class Catalogue(Generic[Listed]):
    entries: Mapping[str, Listed]

    def named(self, name: str) -> Listed:
        if name not in self.entries:
            raise ModelError(f"there is no model {quote(name)}. The models are: {self}", code="unknown_model")
        return self.entries[name]

    def __str__(self) -> str:
        return ", ".join(
            name if entry.language in (None, name) else f"{name} ({entry.language})"
            for name, entry in self.entries.items()
        )


def discover(models: Path | None, model_folders: Sequence[Path]) -> Catalogue[Entry]:
    """A user's model takes the place of a bundled one of the same name."""
    single = list(dict.fromkeys(path.resolve() for path in model_folders))
    for first, second in combinations(single, 2):
        if first.name == second.name:
            raise ModelError(f"{first} and {second} would both be the model {first.name}; rename one")
    own = [*(_sub_folders(models) if models else ()), *single]
    folders = {path.name: ModelFolder.open(path) for path in _sub_folders(BUNDLED) + own}
    return Catalogue(
        {
            name: Entry(name, folder, kind_of(folder), folder.path not in own)
            for name, folder in sorted(folders.items())
        }
    )


def _sub_folders(folder: Path) -> list[Path]:
    try:
        visible = [path for path in folder.iterdir() if not path.name.startswith(".")]
        # With weights but no manifest, a folder is a damaged model; with neither, it is no model.
        return [path for path in visible if (path / MANIFEST).exists() or any(path.glob("*.safetensors"))]
    except OSError as error:
        raise ModelError(f"{folder}: cannot read the folder of models: {error.strerror}") from None
