"""A training run's state after an epoch, from which an interrupted run goes on."""

import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from mwe_common.errors import ModelError

# Of what the state holds.
_VERSION = 2


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    # The data and settings. A run goes on only with the same.
    run: str

    def read(self) -> dict[str, Any] | None:
        if not self.path.exists():
            return None
        try:
            state = torch.load(self.path, map_location="cpu", weights_only=True)
        except (OSError, EOFError, RuntimeError, pickle.UnpicklingError):
            raise ModelError(f"{self.path}: the checkpoint is damaged; delete it to start afresh") from None
        if not isinstance(state, dict) or state.get("run") != [_VERSION, self.run]:
            raise ModelError(
                f"{self.path} is from a run with other data or options. Repeat that command to go on with it,"
                " or delete the file to start afresh"
            )
        return state

    def write(self, state: dict[str, Any]) -> None:
        draft = self.path.with_name(f"{self.path.name}.writing")
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            torch.save(state | {"run": [_VERSION, self.run]}, draft)
            draft.replace(self.path)
        except (OSError, RuntimeError) as error:
            raise ModelError(f"{self.path}: cannot write the checkpoint: {error}") from None
        finally:
            draft.unlink(missing_ok=True)
