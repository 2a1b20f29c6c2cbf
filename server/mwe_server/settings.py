from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    host: str = "127.0.0.1"
    port: int = 3000
    # A folder of model folders, and model folders given one by one.
    models: Path | None = None
    model_folders: Sequence[Path] = ()
    # The models to load and compile before serving, or None for all.
    preload: Sequence[str] | None = None
    max_body_bytes: int = 16 * 2**20
    max_sentence_words: int = 10_000
    max_word_characters: int = 10_000
