from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING

from mwe_models.neural.settings import Device

# The command line reads the defaults here, and --help should not wait for numba.
if TYPE_CHECKING:
    from mwe_models.corpus.batch import Limits


@dataclass(frozen=True)
class Settings:
    host: str = "127.0.0.1"
    port: int = 3000
    # A folder of model folders, and model folders given one by one.
    models: Path | None = None
    model_folders: Sequence[Path] = ()
    # The models to load and compile before serving, or None for all but the neural ones.
    preload: Sequence[str] | None = None
    max_body_bytes: int = 16 * 2**20
    max_sentence_words: int = 10_000
    max_word_characters: int = 10_000
    max_graph_edges: int = 1_000_000
    max_node_edges: int = 40
    max_edge_readings: int = 2_000
    # The model for DAGs, segmenting and /parse, when none is named.
    morph_model: str = "pl-morph"
    device: Device = Device.AUTO

    @property
    def limits(self) -> "Limits":
        from mwe_models.corpus.batch import Limits

        return Limits(**{field.name: getattr(self, field.name) for field in fields(Limits)})
