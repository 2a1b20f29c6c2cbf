"""A model on disk: a folder with `model.json` and safetensors files. Opening one runs no code."""

import hashlib
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import safetensors.numpy
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, ValidationError

from mwe_models.errors import ModelError

FORMAT_VERSION = 1
MANIFEST = "model.json"
BUNDLED = Path(__file__).with_name("pretrained")

Arrays = dict[str, NDArray[Any]]


class _Versioned(BaseModel):
    format_version: int


class TrainingFile(BaseModel):
    name: str
    role: str
    sha256: str


class Manifest(BaseModel):
    """What `model.json` holds. `settings` belongs to the kind of model."""

    model_config = ConfigDict(extra="forbid")

    format_version: int = FORMAT_VERSION
    kind: str
    language: str | None = None
    licence: str | None = None
    credit: str | None = None
    labels: list[str]
    columns_needed: list[str]
    columns_used: list[str]
    scores: dict[str, dict[str, float]] = {}
    training_files: list[TrainingFile] = []
    settings: dict[str, Any]
    # The SHA-256 of each safetensors file, by its name without the extension.
    parts: dict[str, str] = {}


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    manifest: Manifest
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
            return cls(path, Manifest.model_validate_json(text), hashlib.sha256(text).hexdigest())
        except ValidationError as error:
            fault = error.errors()[0]
            cause = ": ".join([MANIFEST, *map(str, fault["loc"]), fault["msg"]])
            raise ModelError(f"{path}: the model is damaged: {cause}") from None

    def verify(self) -> None:
        for part in self.manifest.parts:
            self._verified(part)

    def read(self, part: str) -> Arrays:
        try:
            return safetensors.numpy.load(self._verified(part))
        except safetensors.SafetensorError as error:
            raise ModelError(f"{self.path}: the model is damaged: {part}.safetensors: {error}") from None

    def _verified(self, part: str) -> bytes:
        name = Path(f"{part}.safetensors").name
        data = _read(self.path, name)
        if hashlib.sha256(data).hexdigest() != self.manifest.parts.get(part):
            raise ModelError(f"{self.path}: the model is damaged: {name} does not match its checksum")
        return data


def check_destination(path: Path, *, force: bool) -> None:
    """Refuse early a folder that `write_model` would refuse after all the training."""
    if path.exists() and not path.is_dir():
        raise ModelError(f"{path} is a file; a model is a folder")
    if path.exists() and any(path.iterdir()) and not force:
        raise ModelError(f"{path} is not empty; name a new folder, or give --force to replace its model")
    try:
        tempfile.TemporaryFile(dir=next(filter(Path.exists, path.resolve().parents))).close()
    except OSError as error:
        raise ModelError(f"{path}: cannot write the model: {error.strerror}") from None


def write_model(path: Path, manifest: Manifest, parts: Mapping[str, Arrays], *, force: bool = False) -> None:
    """Write a new folder all at once. In one that exists, only the model's own files are replaced."""
    check_destination(path, force=force)
    files = {f"{part}.safetensors": safetensors.numpy.save(arrays) for part, arrays in parts.items()}
    checksums = {
        part: hashlib.sha256(data).hexdigest() for part, data in zip(parts, files.values(), strict=True)
    }
    files[MANIFEST] = (
        manifest.model_copy(update={"parts": checksums}).model_dump_json(indent=2) + "\n"
    ).encode()
    target = path.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".writing-") as scratch:
            draft = Path(scratch, "model")
            draft.mkdir()
            for name, data in files.items():
                (draft / name).write_bytes(data)
            if target.exists():
                with suppress(ModelError):
                    for part in ModelFolder.open(target).manifest.parts.keys() - parts.keys():
                        (target / Path(f"{part}.safetensors").name).unlink(missing_ok=True)
                for name in files:
                    shutil.move(draft / name, target / name)
            else:
                draft.rename(target)
    except OSError as error:
        raise ModelError(f"{path}: cannot write the model: {error.strerror}") from None


def _read(folder: Path, name: str) -> bytes:
    try:
        return (folder / name).read_bytes()
    except OSError as error:
        raise ModelError(f"{folder}: cannot read the model: {name}: {error.strerror}") from None
