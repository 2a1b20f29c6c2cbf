"""A model on disk: a folder with `model.json` and safetensors files. Opening one runs no code."""

from mwe_models.store.folder import BUNDLED, Arrays, ModelFolder, packed, unpacked
from mwe_models.store.manifest import MANIFEST, Manifest, TrainingFile
from mwe_models.store.writing import check_destination, write_model

__all__ = [
    "BUNDLED",
    "MANIFEST",
    "Arrays",
    "Manifest",
    "ModelFolder",
    "TrainingFile",
    "check_destination",
    "packed",
    "unpacked",
    "write_model",
]
