"""The models that a server offers, as far as their manifests tell."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from mwe_models.errors import ModelError, quote
from mwe_models.kinds import Kind, kind_of
from mwe_models.store import BUNDLED, MANIFEST, ModelFolder
from mwe_server.errors import RequestError


@dataclass
class Entry:
    name: str
    folder: ModelFolder
    kind: Kind
    bundled: bool

    @property
    def language(self) -> str | None:
        return self.folder.manifest.language


Listed = TypeVar("Listed", bound=Entry)


@dataclass(frozen=True)
class Catalogue(Generic[Listed]):
    entries: Mapping[str, Listed]

    def named(self, name: str) -> Listed:
        if name not in self.entries:
            raise RequestError("unknown_model", f"there is no model {quote(name)}. The models are: {self}")
        return self.entries[name]

    def __str__(self) -> str:
        return ", ".join(
            name if entry.language in (None, name) else f"{name} ({entry.language})"
            for name, entry in self.entries.items()
        )


def discover(models: Path | None, model_folders: Sequence[Path]) -> Catalogue[Entry]:
    """A user's model takes the place of a bundled one of the same name."""
    own = [*(_sub_folders(models) if models else ()), *(path.resolve() for path in model_folders)]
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
