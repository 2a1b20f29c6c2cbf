"""What the benchmarks share that keep their models in a folder, and run in parts."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Folders:
    corpora: Path
    models: Path

    def files(self, corpus: str, *splits: str) -> list[Path]:
        """Without companion files, which the reader finds by itself, or the permissive subset of train."""
        paths = (path for split in splits for path in (self.corpora / corpus).glob(f"{split}*"))
        return [path for path in paths if not {".conllu", ".permissive"} & set(path.suffixes)]


def run_parts(description: str, runs: type[Folders], *parts: Callable) -> None:
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("models", type=Path)
    parser.add_argument("--only", nargs="+", choices=by_name, default=list(by_name))
    arguments = parser.parse_args()
    for name in arguments.only:
        by_name[name](runs(arguments.corpora / "parseme", arguments.models))
