"""SciPy's distributions by name."""

from typing import Any


def scipy_family(name: object) -> Any:
    """Return the distribution of scipy.stats with this name, or None. Nothing else is looked up."""
    from scipy import stats

    family = vars(stats).get(str(name).strip().lower())
    return family if isinstance(family, stats.rv_continuous | stats.rv_discrete) else None
