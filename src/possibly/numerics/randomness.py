"""Random streams named by task, so no answer depends on workers or on the order of questions."""

from dataclasses import dataclass

import numpy as np

Rng = int | np.random.Generator | np.random.SeedSequence | None

MAX_DRAWS = 10**8


@dataclass(frozen=True)
class Streams:
    """A family of independent generators, all fixed by one seed."""

    seed: int

    @classmethod
    def of(cls, rng: Rng) -> "Streams":
        """Fix a seed from the user's `rng`. Passing that seed as `rng` repeats the run."""
        if isinstance(rng, int | np.integer):
            if rng < 0:
                raise ValueError(f"rng must be a seed of 0 or more, got {rng}.")
            return cls(int(rng))
        return cls(int(np.random.default_rng(rng).integers(2**53)))

    def generator(self, *task: int) -> np.random.Generator:
        """Return the stream of one task; the same key always restarts the same stream."""
        # The leading 0 keeps these apart from `default_rng(seed)`, which may have made the data.
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(0, *task)))
