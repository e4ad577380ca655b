"""Real coverage and width on a user's own design, beside the usual large-sample intervals."""

import dataclasses
import hashlib
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from possibly.inference.chart import Quantity
from possibly.inference.experiment import Experiment
from possibly.inference.functions import probes
from possibly.inference.joint import along, labelled
from possibly.inference.laws import ChiSquare
from possibly.inference.routes import Analysis
from possibly.inference.simulation import AUDIT_DATA, AUDIT_SEEDS, Settings
from possibly.measure.accuracy import Method
from possibly.measure.contour import LineContour
from possibly.measure.levels import complement
from possibly.measure.sets import RealSet
from possibly.numerics.arrays import Array
from possibly.numerics.randomness import Streams
from possibly.numerics.workers import Runner
from possibly.shapes.elliptical import Radial

METHODS = ("calibrated", "chi-square", "Wald")
MAX_REPLICATIONS = 10**6
_CHUNK = 20


@dataclass(frozen=True)
class AuditRow:
    """One method at one nominal confidence. `width` is the median length of its regions."""

    method: str
    confidence: float
    coverage: float
    standard_error: float
    width: float


@dataclass(frozen=True, eq=False)
class Coverage:
    """What an audit found.

    Attributes:
        quantity: The name of what was audited.
        value: Its true value.
        truth: The parameter values that the data were simulated from.
        rows: Each method at each confidence.
        heights: Each method's contour at the true value, one for each replication.
        failures: The data sets that `infer` refused. They count as covered, by an endless region.
        seed: The `rng` that repeats the audit.
    """

    quantity: str
    value: float
    truth: Mapping[str, float]
    rows: tuple[AuditRow, ...]
    heights: Mapping[str, Array]
    failures: int
    seed: int

    @property
    def replications(self) -> int:
        return self.heights[METHODS[0]].size

    def coverage(self, confidence: float = 0.95, method: str = METHODS[0]) -> float:
        """Return the share of the regions of any confidence that held the true value."""
        if method not in self.heights:
            raise ValueError(f"method must be one of {list(self.heights)}, got {method!r}.")
        return float(np.mean(self.heights[method] > complement(confidence)))


@dataclass(frozen=True)
class Trial:
    """All that one replication depends on. The first `widths` of them also measure regions."""

    experiment: Experiment
    quantity: Quantity
    z: Array
    confidences: tuple[float, ...]
    widths: int
    settings: Settings

    @property
    def value(self) -> float:
        return float(self.quantity.value(self.z[None])[0])

    def description(self, analysis: Analysis) -> str:
        """Return a digest of the job. The model enters through what it computes."""
        points, settings = probes(analysis.fit), self.settings
        with np.errstate(all="ignore"):
            sample = self.experiment.simulate(self.z, 2, np.random.default_rng(0))
            numbers = [self.z, sample, analysis.fit.deviance(points), self.quantity.value(points)]
        digest = hashlib.sha256(b"".join(array.tobytes() for array in numbers)).hexdigest()
        choices = settings.streams, settings.precision, settings.calibration
        return f"audit {digest} {choices} {self.confidences} {self.widths}"

    def run(self, replications: int, runner: Runner) -> Coverage:
        starts = range(0, replications, _CHUNK)
        tasks = [(start, min(start + _CHUNK, replications)) for start in starts]
        results = np.concatenate(
            runner.map(partial(self._chunk, uuid.uuid4().hex), tasks, "Auditing")
        )
        refused = np.isnan(results[:, 0, 0])
        heights = dict(zip(METHODS, np.nan_to_num(results[:, :, 0], nan=1.0).T, strict=True))
        lengths = np.nan_to_num(results[: self.widths, :, 1:], nan=np.inf, posinf=np.inf)
        rows = []
        for i, method in enumerate(METHODS):
            for j, confidence in enumerate(self.confidences):
                share = float(np.mean(heights[method] > complement(confidence)))
                error = float(np.sqrt(share * (1 - share) / replications))
                width = float(np.median(lengths[:, i, j])) if self.widths else np.nan
                rows.append(AuditRow(method, confidence, share, error, width))
        chart = self.experiment.chart
        truth = dict(zip(chart.names, chart.parameters(self.z[None])[0].tolist(), strict=True))
        seed, name = self.settings.streams.seed, self.quantity.name
        return Coverage(name, self.value, truth, tuple(rows), heights, int(refused.sum()), seed)

    def _chunk(self, job: str, task: tuple[int, int]) -> Array:
        """Return, for each replication and method, the height at the truth and then the lengths."""
        results, known = [], _answers(job)
        for index in range(*task):
            streams = self.settings.streams
            with np.errstate(all="ignore"):
                data = self.experiment.simulate(self.z, 1, streams.generator(AUDIT_DATA, index))[0]
            key = (data.tobytes(), index < self.widths)
            if (result := known.get(key)) is None:
                seed = int(streams.generator(AUDIT_SEEDS, index).integers(2**53))
                settings = dataclasses.replace(
                    self.settings, streams=Streams(seed), runner=Runner()
                )
                result, simulated = self._replicate(data, settings, measure=key[1])
                # Counts often repeat, and an answer that took no simulation repeats with them.
                if not simulated and data.size < 50:
                    known[key] = result
            results.append(result)
        return np.array(results)

    def _replicate(self, data: Array, settings: Settings, *, measure: bool) -> tuple[Array, bool]:
        result = np.full((len(METHODS), 1 + len(self.confidences)), np.nan)
        try:
            analysis = Analysis(self.experiment.given(data), settings)
            contour = analysis.profile(self.quantity)
        except ValueError:
            return result, True
        level = self.quantity.level(self.z[None])
        starts = np.array([self.z, analysis.fit.anchor])[:, None]
        reached = analysis.fit.maximum_given(self.quantity, level, starts).values
        root = np.sqrt(np.maximum(2 * (analysis.fit.top - reached), 0))
        estimate, error = _wald(analysis, self.quantity)
        with np.errstate(all="ignore"):
            score = np.nan_to_num(np.abs(estimate - self.value) / error, nan=0.0, posinf=np.inf)
        result[:, 0] = [
            *contour.values(np.array([self.value])),
            *Radial(1).height(np.append(root, score)),
        ]
        if measure:
            accuracy = self.experiment.accuracy("chi-square law", Method.ASYMPTOTIC)
            usual = labelled(
                along(analysis.path(self.quantity), ChiSquare(1), accuracy), self.quantity
            )
            alphas = [complement(confidence) for confidence in self.confidences]
            result[:2, 1:] = _lengths(contour, alphas), _lengths(usual, alphas)
            result[2, 1:] = 2 * error * Radial(1).radius(np.array(alphas))
        return result, analysis.is_simulated


@lru_cache(maxsize=1)
def _answers(job: str) -> dict[tuple[bytes, bool], Array]:
    """Return what this process has worked out for the job, which all its tasks here share."""
    return {}


def _lengths(contour: LineContour, alphas: Sequence[float]) -> list[float]:
    regions: list[RealSet] = [contour.cut(alpha, strict=True) for alpha in alphas]
    return [region.length for region in regions]


def _wald(analysis: Analysis, quantity: Quantity) -> tuple[float, float]:
    """Return the estimate and its standard error by the delta method, on its own scale."""
    fit = analysis.fit
    estimate = fit.estimate(quantity)
    if not np.isfinite(estimate):
        return estimate, np.inf
    on_bound = estimate in (quantity.link.low, quantity.link.high)
    if on_bound and fit.experiment.discrete:
        # As the textbook formula has it for a count of 0.
        return estimate, 0.0
    valued = Quantity(quantity.name, quantity.value)
    return estimate, float(np.linalg.norm(fit.gradient(valued, fit.anchor) @ fit.spread))
