"""What `model.json` holds."""

from typing import Any

from pydantic import BaseModel, ConfigDict

FORMAT_VERSION = 2
MANIFEST = "model.json"
# The part that has a copy of `Manifest.design`, so that an edit of one shows.
DESIGN = "design"


class TrainingFile(BaseModel):
    name: str
    role: str
    sha256: str


class Manifest(BaseModel):
    """`settings` belongs to the kind of model."""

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

    def design(self) -> dict[str, Any]:
        """All that the weights are right only with, by its place, such as `settings.design.dictionary`.

        A threshold, and the record of how the model was trained, may change.
        """
        fields = self.model_dump(mode="json", include={"kind", "labels", "columns_used", "settings"})
        fields["settings"].pop("training", None)
        return {
            place: value for place, value in _flattened(fields).items() if not place.endswith(".threshold")
        }


def _flattened(fields: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in fields.items():
        flat |= _flattened(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat
