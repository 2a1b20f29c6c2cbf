"""Writing a model, so that its folder holds the old one or the new one, whole, wherever that is stopped."""

import hashlib
import json
import os
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
import safetensors.numpy

from mwe_common.errors import ModelError
from mwe_models.store.folder import Arrays, ModelFolder, file_of, staged_file_of
from mwe_models.store.manifest import DESIGN, MANIFEST, Manifest


def check_destination(path: Path, *, force: bool) -> None:
    """Refuse early a folder that `write_model` would refuse after all the training."""
    if path.exists() and not path.is_dir():
        raise ModelError(f"{path} is a file; a model is a folder")
    if path.exists() and any(path.iterdir()) and not force:
        raise ModelError(f"{path} is not empty; name a new folder, or give --force to replace its model")
    try:
        tempfile.TemporaryFile(dir=next(filter(Path.exists, [path, *path.resolve().parents]))).close()
    except OSError as error:
        raise ModelError(f"{path}: cannot write the model: {error.strerror}") from None


def write_model(path: Path, manifest: Manifest, parts: Mapping[str, Arrays], *, force: bool = False) -> None:
    """In a folder that exists, only the model's own files are replaced."""
    check_destination(path, force=force)
    design = {"json": np.frombuffer(json.dumps(manifest.design()).encode(), np.uint8)}
    files = {part: safetensors.numpy.save(arrays) for part, arrays in {**parts, DESIGN: design}.items()}
    target = path.resolve()
    try:
        if target.exists():
            _replace_model(target, manifest, files)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".writing-") as scratch:
            (draft := Path(scratch, "model")).mkdir()
            _replace_model(draft, manifest, files)
            draft.rename(target)
    except OSError as error:
        raise ModelError(f"{path}: cannot write the model: {error.strerror}") from None


def _replace_model(folder: Path, manifest: Manifest, files: Mapping[str, bytes]) -> None:
    """The parts are staged under their checksums, where a reader finds them too. So one rename, that of the
    manifest, takes the folder from one model to the other. The folder itself may be a mount, and stays.
    """
    old_parts: dict[str, str] = {}
    with suppress(ModelError):
        old_parts = ModelFolder.open(folder).manifest.parts
    checksums = {part: hashlib.sha256(data).hexdigest() for part, data in files.items()}
    for part, data in files.items():
        _write_file(folder / staged_file_of(checksums[part]), data)
    text = manifest.model_copy(update={"parts": checksums}).model_dump_json(indent=2) + "\n"
    _write_file(folder / MANIFEST, text.encode())

    # Two parts may be the same, so each is written again rather than moved.
    for part, data in files.items():
        _write_file(folder / file_of(part), data)
    unused = [folder / file_of(part) for part in old_parts.keys() - files.keys()]
    for path in [*unused, *folder.glob(staged_file_of("*"))]:
        path.unlink(missing_ok=True)


def _write_file(path: Path, data: bytes) -> None:
    draft = path.with_name(staged_file_of("next"))
    with draft.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
