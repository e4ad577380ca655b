"""Finished work kept on disk, so that a long job can resume."""

import hashlib
import io
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from possibly.numerics.arrays import Array
from possibly.numerics.files import write_atomically


@dataclass(frozen=True)
class Checkpoint:
    """A folder of task results. `job` must spell out all that a result depends on but its task."""

    folder: str | os.PathLike[str]
    job: str

    def _path(self, task: object) -> Path:
        import joblib

        key = hashlib.sha256(f"{self.job}\n{joblib.hash(task)}".encode()).hexdigest()
        return Path(self.folder) / f"{key[:32]}.npy"

    def recall(self, task: object) -> Array | None:
        """Return the kept result of `task`, if there is one."""
        path = self._path(task)
        return np.asarray(np.load(path, allow_pickle=False)) if path.exists() else None

    def keep(self, task: object, result: object) -> None:
        """Keep the result of `task`, which must be a numeric array."""
        Path(self.folder).mkdir(parents=True, exist_ok=True)
        content = io.BytesIO()
        np.save(content, np.asarray(result), allow_pickle=False)
        write_atomically(self._path(task), content.getvalue())
