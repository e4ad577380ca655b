"""Finished work kept on disk, so that a long job can resume."""

import hashlib
import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

import possibly
from possibly.numerics.arrays import Array
from possibly.numerics.files import write_atomically

Task = TypeVar("Task")


class Checkpoint:
    """A folder of task results. `job` spells out what a result depends on, besides its task."""

    def __init__(self, folder: str | os.PathLike[str], job: str) -> None:
        self._folder, self._job = Path(folder), f"{possibly.__version__} {job}"
        self._recalled = 0
        if self._folder.exists() and not self._folder.is_dir():
            raise ValueError(f"The checkpoint {folder} is a file. Name a folder.")

    def _path(self, task: object) -> Path:
        import joblib

        key = hashlib.sha256(f"{self._job}\n{joblib.hash(task)}".encode()).hexdigest()
        return self._folder / f"{key[:32]}.npy"

    def recall(self, task: Task, function: Callable[[Task], Any]) -> Array | None:
        """Return the kept result of `task`, unless there is none or it is damaged.

        No description of a job can cover the files and objects that `function` reads. So the first
        result recalled, the second, the fourth and so on are computed again, and must agree.
        """
        try:
            content = self._path(task).read_bytes()
        except FileNotFoundError:
            return None
        content, digest = content[:-32], content[-32:]
        if hashlib.sha256(content).digest() != digest:
            return None
        kept = np.asarray(np.load(io.BytesIO(content), allow_pickle=False))
        if (self._recalled + 1).bit_count() == 1 and not _agree(kept, np.asarray(function(task))):
            raise ValueError(
                f"The checkpoint {self._folder} holds results that this job no longer gives. "
                "Delete it or name another folder, and fix the function's seed if it is random."
            )
        self._recalled += 1
        return kept

    def keep(self, task: object, result: object) -> None:
        """Keep the result of `task`, which must be a numeric array, and a checksum after it."""
        self._folder.mkdir(parents=True, exist_ok=True)
        np.save(stream := io.BytesIO(), np.asarray(result), allow_pickle=False)
        content = stream.getvalue()
        write_atomically(self._path(task), content + hashlib.sha256(content).digest())


def _agree(kept: Array, fresh: Array) -> bool:
    return kept.shape == fresh.shape and np.allclose(kept, fresh, 1e-6, 0, equal_nan=True)
