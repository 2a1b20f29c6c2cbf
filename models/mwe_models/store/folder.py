"""Reading a model's folder, and checking it."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import safetensors.numpy
from numpy.typing import NDArray
from pydantic import BaseModel, Field, ValidationError

from mwe_common.errors import ModelError
from mwe_models.store.manifest import DESIGN, FORMAT_VERSION, MANIFEST, Manifest
from mwe_models.store.migrations import migrated

BUNDLED = Path(__file__).parents[1] / "pretrained"

Arrays = dict[str, NDArray[Any]]


class _Versioned(BaseModel):
    format_version: int = Field(ge=1)


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    # In today's format, whichever it was written in.
    manifest: Manifest
    written: Manifest
    # Of `model.json`, which has the checksums of the rest.
    checksum: str

    @classmethod
    def open(cls, path: Path) -> Self:
        text = _read(path, MANIFEST)
        try:
            version = _Versioned.model_validate_json(text).format_version
            if version > FORMAT_VERSION:
                raise ModelError(
                    f"{path}: the model has format {version}, but this release reads up to"
                    f" {FORMAT_VERSION}; upgrade mwe-tagger"
                )
            written = Manifest.model_validate_json(text)
            return cls(path, migrated(written), written, hashlib.sha256(text).hexdigest())
        except ValidationError as error:
            fault = error.errors()[0]
            raise damaged(path, ": ".join([MANIFEST, *map(str, fault["loc"]), fault["msg"]])) from None
        except ValueError as error:
            raise damaged(path, f"{MANIFEST}: {error}") from None

    def without(self, part: str, variant: str) -> Self:
        """The same weights but for one part. Its scores are those whose names start with the variant's."""
        whole, prefix = self.manifest, f"{variant}_"
        changes = {
            "settings": {name: each for name, each in whole.settings.items() if name != part},
            "parts": {name: each for name, each in whole.parts.items() if name != part},
            "scores": {
                name.removeprefix(prefix): each
                for name, each in whole.scores.items()
                if name.startswith(prefix)
            },
        }
        checksum = hashlib.sha256(f"{self.checksum} {variant}".encode()).hexdigest()
        return replace(self, manifest=whole.model_copy(update=changes), checksum=checksum)

    def verify(self) -> None:
        for part in self.manifest.parts:
            self._verified(part)
        self.check_design()

    def check_design(self) -> None:
        """Refuse a manifest that was edited, so that it no longer describes the weights."""
        # Format 1 has no copy to compare with, and its migration checks what it can.
        if self.written.format_version == 1 and DESIGN not in self.written.parts:
            return
        stated, trained = self.written.design(), json.loads(self.read(DESIGN)["json"].tobytes())
        for place in stated | trained:
            if stated.get(place) != trained.get(place):
                cause = f"{MANIFEST} has been edited: its {place} is not what the weights were trained with"
                raise damaged(self.path, cause)

    def read(self, part: str) -> Arrays:
        try:
            return safetensors.numpy.load(self._verified(part))
        except safetensors.SafetensorError as error:
            raise damaged(self.path, f"{file_of(part)}: {error}") from None

    def _verified(self, part: str) -> bytes:
        checksum = self.manifest.parts.get(part)
        if checksum is None:
            raise damaged(self.path, f"{MANIFEST} does not list the part {part}")
        # The file keeps its first name if the writing was stopped before its very end.
        with suppress(OSError, ValueError):
            if (
                hashlib.sha256(data := (self.path / staged_file_of(checksum)).read_bytes()).hexdigest()
                == checksum
            ):
                return data
        if hashlib.sha256(data := _read(self.path, file_of(part))).hexdigest() != checksum:
            raise damaged(self.path, f"{file_of(part)} does not match its checksum")
        return data


def file_of(part: str) -> str:
    return Path(f"{part}.safetensors").name


def staged_file_of(checksum: str) -> str:
    return Path(f".staged-{checksum[:16]}").name


def damaged(folder: Path, cause: str) -> ModelError:
    return ModelError(f"{folder}: the model is damaged: {cause}")


def _read(folder: Path, name: str) -> bytes:
    try:
        return (folder / name).read_bytes()
    except OSError as error:
        raise ModelError(f"{folder}: cannot read the model: {name}: {error.strerror}") from None


def packed(pieces: dict[str, Arrays]) -> Arrays:
    """Several sets of arrays as one part."""
    return {f"{piece}.{name}": array for piece, some in pieces.items() for name, array in some.items()}


def unpacked(arrays: Arrays) -> dict[str, Arrays]:
    pieces: dict[str, Arrays] = {}
    for key, array in arrays.items():
        piece, _, name = key.partition(".")
        pieces.setdefault(piece, {})[name] = array
    return pieces
