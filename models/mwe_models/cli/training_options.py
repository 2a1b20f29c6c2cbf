"""What the `train` sub-commands share."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mwe_common.errors import InputError

if TYPE_CHECKING:
    from rich.console import Console

    from mwe_models.store import TrainingFile


Output = Annotated[Path, typer.Option("--output", "-o", help="The model's folder.")]
Seed = Annotated[int, typer.Option(min=0, help="Sets the order of the examples.")]
Force = Annotated[bool, typer.Option("--force", help="Write into a folder that is not empty.")]
Language = Annotated[str | None, typer.Option(help="A code such as fr.")]
Licence = Annotated[str | None, typer.Option(help="The model's licence.")]
Credit = Annotated[str | None, typer.Option(help="Who made the data.")]
Epochs = Annotated[int, typer.Option(min=1, help="Passes over the data.")]


@contextmanager
def progress_bar(console: Console) -> Iterator[Callable[[float], None]]:
    """Gives a function that takes the share done."""
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    with Progress(
        "Training", BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), console=console
    ) as progress:
        task = progress.add_task("", total=1)
        yield lambda share: progress.update(task, completed=share)


def training_files(checksums: list[tuple[Path, str]], dev: Path | None) -> list[TrainingFile]:
    """Dev is read last, but for its companion."""
    from mwe_models.store import TrainingFile

    first_dev = max((at for at, (path, _) in enumerate(checksums) if path == dev), default=len(checksums))
    if dev and any(checksum == checksums[first_dev][1] for _, checksum in checksums[:first_dev]):
        raise InputError("it is also training data, so its scores would mislead", file=str(dev))
    return [
        TrainingFile(name=path.name, role="train" if at < first_dev else "dev", sha256=checksum)
        for at, (path, checksum) in enumerate(checksums)
    ]
