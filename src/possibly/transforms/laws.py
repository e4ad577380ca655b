"""One face for SciPy's univariate distributions, frozen or of the newer kind."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from possibly.numerics.arrays import Array, ArrayFunction
from possibly.numerics.functions import quietly

_TABLED = 5000
# SciPy takes milliseconds for one value of these densities.
_COSTLY = ("ksone", "kstwo", "levy_stable", "studentized_range")


@dataclass(frozen=True)
class Law:
    """A law on the line. `log_density` is of the mass if it is `discrete`; `sf` is P{X > x}.

    `atoms` lists the support of a discrete law that was given by a table. `parts` are the
    weighted components of a mixture. `summed` marks a discrete law whose cdf SciPy adds up term by
    term, so that it must not be asked about far-off points. `rough` marks one whose density is too
    slow or too noisy to search.
    """

    name: str
    discrete: bool
    low: float
    high: float
    log_density: ArrayFunction
    cdf: ArrayFunction
    sf: ArrayFunction
    ppf: ArrayFunction
    isf: ArrayFunction
    sample: Callable[[int, np.random.Generator], Array]
    atoms: Array | None = None
    parts: tuple[tuple[float, "Law"], ...] = ()
    summed: bool = False
    rough: bool = False


def log_noise(law: Law, start: float, step: float) -> float:
    """Return how far the rounding errors of a log density can differ, where it is smooth."""
    with np.errstate(invalid="ignore"):
        left_over = np.abs(np.diff(law.log_density(start + step * np.arange(48)), 8))
    return float(np.nan_to_num(np.median(left_over), posinf=0.0)) / 8


def is_law(source: object) -> bool:
    """Return whether `source` is a univariate SciPy distribution."""
    return isinstance(source, Law) or (
        hasattr(source, "support") and (hasattr(source, "isf") or hasattr(source, "iccdf"))
    )


def as_law(source: Any) -> Law:
    """Adapt a univariate SciPy distribution, checking that its parameters are valid."""
    if isinstance(source, Law):
        return source
    return _newer(source) if hasattr(source, "iccdf") else _classic(source)


def _log_mass(source: Any) -> ArrayFunction:
    """Prefer `pmf`, because `logpmf` is often a difference of huge log factorials."""

    def log_mass(x: Array) -> Array:
        mass = source.pmf(x)
        lost = mass < 1e-300
        return np.asarray(
            np.where(lost, source.logpmf(x), np.log(mass)) if lost.any() else np.log(mass)
        )

    return log_mass


def _support(source: Any, name: str) -> tuple[float, float]:
    with np.errstate(all="ignore"):
        low, high = source.support()
    if np.size(low) != 1 or np.size(high) != 1:
        raise ValueError(f"{name} has arrays as parameters. Pass one distribution at a time.")
    if np.isnan(low) or np.isnan(high):
        raise ValueError(
            f"{name} has parameters that SciPy rejects. Check for NaN, and that scales and shapes "
            "are in range."
        )
    return float(np.squeeze(low)), float(np.squeeze(high))


def _classic(source: Any) -> Law:
    if not hasattr(source, "dist"):
        if source.numargs:
            raise TypeError(
                f"{source.name} needs its parameters: pass stats.{source.name}({source.shapes})."
            )
        source = source()
    stats = sys.modules["scipy.stats"]
    if source.dist.name == "vonmises":
        # It repeats its density all along the line; one turn of it is a law.
        source = stats.vonmises_line(*source.args, **source.kwds)
    family = source.dist
    arguments = [*map(str, source.args), *(f"{key}={value}" for key, value in source.kwds.items())]
    name = f"{family.name}({', '.join(arguments):.80})"
    discrete = isinstance(family, stats.rv_discrete)
    low, high = _support(source, name)
    if discrete and (table := _off_the_integers(source, name)):
        return replace(_classic(table), name=name)
    return Law(
        name,
        discrete,
        low,
        high,
        quietly(_log_mass(source) if discrete else source.logpdf),
        quietly(source.cdf),
        quietly(source.sf),
        quietly(source.ppf),
        quietly(source.isf),
        sample=lambda size, rng: np.asarray(source.rvs(size=size, random_state=rng), dtype=float),
        atoms=family.xk + (low - family.xk[0]) if hasattr(family, "xk") else None,
        summed=discrete and type(family)._cdf is stats.rv_discrete._cdf,
        rough=family.name in _COSTLY or (not discrete and _differenced(family, stats)),
    )


def _differenced(family: Any, stats: Any) -> bool:
    """Return whether a family has only a cdf, whose differences SciPy takes for the density."""
    kind, base = type(family), stats.rv_continuous
    return kind._pdf is base._pdf and kind._logpdf is base._logpdf


def _off_the_integers(source: Any, name: str) -> Any:
    """Tabulate a discrete law with a fractional `loc`, whose pmf SciPy loses to rounding."""
    family, options = source.dist, dict(source.kwds)
    loc = options.pop("loc", sum(source.args[family.numargs :]))
    if not loc % 1:
        return None
    whole = family(*source.args[: family.numargs], **options)
    outcomes = getattr(family, "xk", whole.median() + np.arange(-_TABLED, _TABLED))
    masses = whole.pmf(outcomes)
    if masses.sum() < 1 - 1e-11:
        raise ValueError(
            f"{name} has too many outcomes for a fractional loc. Use loc=0, then add the shift."
        )
    return sys.modules["scipy.stats"].rv_discrete(
        values=(outcomes[masses > 0] + loc, masses[masses > 0])
    )


def _newer(source: Any) -> Law:
    name = " ".join(str(source).split())
    # The continuous ones have `pmf` too, so only the class tells them apart.
    discrete = any(kind.__name__ == "DiscreteDistribution" for kind in type(source).__mro__)
    return Law(
        name,
        discrete,
        *_support(source, name),
        quietly(_log_mass(source) if discrete else source.logpdf),
        quietly(source.cdf),
        quietly(source.ccdf),
        quietly(source.icdf),
        quietly(source.iccdf),
        sample=lambda size, rng: np.asarray(source.sample(size, rng=rng), dtype=float),
        parts=tuple(
            (float(weight), _newer(part))
            for weight, part in zip(source.weights, source.components, strict=True)
        )
        if hasattr(source, "components")
        else (),
    )
