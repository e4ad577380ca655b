"""Black boxes: accuracy for the evaluations spent, failures, budgets, workers and checkpoints."""

import math
import os
import signal

import numpy as np
import pytest
from scipy import integrate

import possibly as ps
from possibly.api.possibility import contour_of
from possibly.numerics import workers
from tests.extension.test_certified import STANDARD, T, fuzzy
from tests.laws import check_laws


class Counted:
    def __init__(self, function, fail_after=math.inf):
        self.function, self.calls, self.fail_after = function, 0, fail_after

    def __call__(self, *x):
        x = [float(each) for each in x]
        self.calls += 1
        if self.calls > self.fail_after:
            raise KeyboardInterrupt
        return self.function(*x)


def wavy(x, y):
    return math.sin(x * y) + x * x


WAVY_INPUTS = T(-1, 0, 2), T(0, 1, 3)


@pytest.mark.parametrize(
    ("name", "allowed"),
    [("camel", 7000), ("ishigami", 8700), ("borehole", 13000), ("wing_weight", 31000)],
)
def test_standard_functions_take_a_quarter_of_the_recipes_evaluations(name, allowed):
    case = STANDARD[name]
    inputs = case["triangular_inputs"]
    function = Counted(eval(f"lambda {', '.join(inputs)}: {case['formula']}", vars(math).copy()))
    p = fuzzy(function, *(T(*corners) for corners in inputs.values()))
    for alpha, low, high in case["alpha_low_high"]:
        assert p.cut(alpha).hull == pytest.approx((low, high), abs=1e-6 * (high - low) + 1e-10)
    assert function.calls <= allowed / 4
    assert p.accuracy.method == "searched"
    assert not p.accuracy.proven


@pytest.mark.parametrize(
    ("function", "corners"),
    [
        (lambda x: (6 * x - 2) ** 2 * np.sin(12 * x - 4), [(0, 0.3, 1)]),
        (lambda x, y: np.where(x > y, x * y, x - y * y), [(-1, 0.2, 2), (-1, 1, 2)]),
        (lambda x, y, z: np.sin(x * y) + np.cos(y * z) * x, [(-2, 0.5, 3), (-1, 1, 3), (0, 1, 4)]),
    ],
)
def test_the_search_agrees_with_the_certified_route(function, corners):
    inputs = [T(*each) for each in corners]
    proven, searched = fuzzy(function, *inputs), fuzzy(Counted(function), *inputs)
    for alpha in (0, 0.21, 0.5, 0.83):
        low, high = proven.cut(alpha).hull
        assert searched.cut(alpha).hull == pytest.approx((low, high), abs=1e-4 * (high - low))


@pytest.mark.parametrize(
    ("function", "corners"),
    [
        (lambda x: x * np.sin(x * x), [(0, 6.75, 15)]),
        (lambda x, y: (x * x + y * y) / 4000 - np.cos(x) * np.cos(y / 1.4), [(-20, 3, 30)] * 2),
        (
            lambda x, y: x + y + 3 * np.exp(-((x - 0.09) ** 2 + (y - 0.87) ** 2) / 0.02**2),
            [(0, 0.5, 1)] * 2,
        ),
    ],
)
def test_many_peaks_and_narrow_ones_are_found(function, corners):
    inputs = [T(*each) for each in corners]
    proven, searched = fuzzy(function, *inputs), fuzzy(Counted(function), *inputs)
    for alpha in (*np.arange(20) / 20, 0.43):
        low, high = proven.cut(alpha).hull
        assert searched.cut(alpha).hull == pytest.approx((low, high), abs=1e-4 * (high - low))


def test_a_sharp_resonance_is_followed_to_its_top():
    def response(ratio, damping):
        return 1 / math.sqrt((1 - ratio**2) ** 2 + (2 * damping * ratio) ** 2)

    p = fuzzy(response, T(0.3, 0.8, 1.9), T(5e-5, 1e-4, 2e-4))
    for alpha in (0, 0.35, 0.62):
        damping = 5e-5 * (1 + alpha)
        top = 1 / (2 * damping * math.sqrt(1 - damping**2))
        assert top <= p.cut(alpha).hull[1] <= top * (1 + 1e-4)
    assert "sharp features" in repr(p)


@pytest.mark.parametrize("digits", [2, 5])
def test_an_output_that_is_rounded_is_still_climbed(digits):
    def printed(*x):
        return round(math.exp(-(math.dist(x, (0.3, 0.6, 0.2)) ** 2)), digits)

    p = fuzzy(printed, *(T(-1, 0, 1) for _ in range(3)))
    for alpha, top in [(0, 1), (0.33, 1), (0.6, math.exp(-0.04))]:
        assert p.cut(alpha).hull[1] == pytest.approx(round(top, digits), abs=2e-6)


@pytest.mark.parametrize(
    "blurred", [lambda y: float(f"{y:.6g}"), np.float32, lambda y: y + 1e-6 * math.sin(1e12 * y)]
)
def test_rounding_and_noise_are_not_taken_for_ruggedness(blurred):
    function = Counted(lambda *x: blurred(3 * math.exp(-(math.dist(x, (0.3, 0.6, 0.2)) ** 2))))
    p = fuzzy(function, *(T(-1, 0, 1) for _ in range(3)))
    assert function.calls < 5000
    assert not p.accuracy.notes
    for alpha, top in [(0, 3), (0.33, 3), (0.6, 3 * math.exp(-0.04))]:
        assert p.cut(alpha).hull[1] == pytest.approx(top, abs=2e-5)
    assert p.contour(3 * math.exp(-(0.03**2))) == pytest.approx(0.43, abs=1e-3)
    assert function.calls < 15_000


def test_a_sawtooth_leans_outward_and_says_so():
    def saw(x, y):
        return np.asarray(x + y, dtype=float) % 0.25 + y

    p = fuzzy(saw, ps.vacuous(0, 1), ps.vacuous(0, 1), batched=True)
    assert p.interval() == pytest.approx((-0.25 / 3, 1.25 + 0.25 / 3), abs=1e-4)
    assert "many jumps" in repr(p)


def test_two_jumps_side_by_side_are_no_pole():
    def spire(x):
        return 0.1 * float(x) + (x > 1 - 5e-6) + (x > 1 - 5e-5) + 1e-6 - 0.05

    assert ps.extend(spire, ps.vacuous(0, 1)).interval()[1] == pytest.approx(2.05, abs=1e-4)


def test_a_failure_indicator_is_followed_to_the_last_corner_that_fails():
    weights = [1, -2, 0.5, 3, -1, 0.7, -0.2, 1.6]
    p = fuzzy(lambda *x: float(np.dot(weights, x) > 3.37), *(T(-1, 0, 1) for _ in weights))
    assert p.possibility(ps.above(0.5)) == pytest.approx(0.663 + 1e-5, abs=1e-5)


def test_ends_that_trials_cannot_confirm_are_widened_and_said_to_be():
    pitches = np.random.default_rng(0).normal(0, 60, (2, 12))

    def noise(*x):
        return np.sin(np.asarray(x, dtype=float).T @ pitches).sum(axis=-1)

    p = fuzzy(noise, *WAVY_INPUTS, batched=True, budget=20_000)
    cuts = contour_of(p, "p").cuts.at(np.linspace(0, 0.9, 10))
    assert max(cut.doubt(side) for cut in cuts for side in range(2)) > 1e-3
    assert "widened" in repr(p)


def test_outputs_share_a_budget():
    def both(x, y):
        return {"rugged": math.sin(40 * x) * math.cos(37 * y), "plain": x - y}

    found = fuzzy(both, *WAVY_INPUTS, budget=12_000)
    assert found["plain"].cut(0).hull == pytest.approx((-4, 2))


def test_many_inputs_arrive_in_their_places():
    weights = np.random.default_rng(0).normal(size=120)
    p = fuzzy(lambda *x: math.fsum(weights * x), *(T(-1, 0, 1) for _ in weights))
    assert p.cut(0.5).hull == pytest.approx(np.abs(weights).sum() * np.array([-0.5, 0.5]))


def test_an_ode_solver():
    def remaining(rate, start):
        return integrate.odeint(lambda y, _: -rate * y, start, [0, 2], rtol=1e-10, atol=1e-12)[
            -1, 0
        ]

    p = fuzzy(remaining, T(0.5, 1, 1.5), T(9, 10, 11))
    assert p.cut(0.5).hull == pytest.approx((9.5 * math.exp(-2.5), 10.5 * math.exp(-1.5)), rel=1e-6)


@pytest.mark.parametrize(
    ("function", "told"),
    [
        (math.sqrt, "raised ValueError"),
        (lambda x: math.nan if x < 0 else x, "NaN"),
        (lambda x: float(x) ** 0.5, "no real number"),
    ],
)
def test_a_failure_is_reported_and_never_skipped(function, told):
    p = ps.extend(function, T(-1, 3, 4), names=["x"])
    assert p.cut(0.24).hull == (-math.inf, math.inf)
    assert math.isfinite(p.cut(0.26).hull[1])
    (note,) = p.accuracy.notes
    assert told in note
    assert "up to 0.25 " in note
    assert "x = -" in note
    with pytest.raises(ValueError, match="core"):
        ps.extend(function, ps.trapezoidal(-2, -1, 3, 4))


def test_a_pole_is_unbounded_and_a_jump_is_not():
    assert ps.extend(lambda x: 1 / float(x - 0.123), T(0, 1, 2)).cut(0.1).hull == (
        -math.inf,
        math.inf,
    )
    step = ps.extend(lambda x: 1 if x > 1.5 else 0, T(0, 1, 2))
    assert step.cut(0.3).hull == pytest.approx((0, 1), abs=1e-4)
    assert step.possibility(ps.above(0.5)) == pytest.approx(0.5, abs=1e-5)


def test_an_endless_side_is_followed():
    p = ps.extend(math.log, ps.vacuous(1, math.inf))
    assert p.interval() == pytest.approx((0, math.inf))


@pytest.mark.parametrize("budget", [300, 1000])
def test_a_budget_caps_all_calls(budget):
    function = Counted(wavy)
    p = fuzzy(function, *WAVY_INPUTS, budget=budget)
    assert p.cut(0.52) == p.cut(0.5)
    assert p.contour(3.0) >= 0.2
    assert p.possibility(ps.above(3.0)) == p.contour(3.0)
    assert function.calls <= budget
    assert "budget ran out" in repr(p)
    with pytest.raises(ValueError, match="budget"):
        fuzzy(wavy, *WAVY_INPUTS, budget=5)


def test_a_batched_function_gets_arrays():
    sizes = []

    def batch(x, y):
        x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
        sizes.append(len(x))
        return np.sin(x * y) + x * x

    p = fuzzy(batch, *WAVY_INPUTS, batched=True)
    assert p.interval() == pytest.approx(fuzzy(wavy, *WAVY_INPUTS).interval())
    assert np.mean(sizes) > 8


def test_an_interrupted_run_resumes(tmp_path):
    whole = Counted(wavy)
    expected = fuzzy(whole, *WAVY_INPUTS).cut(0.3)
    with pytest.raises(KeyboardInterrupt):
        fuzzy(Counted(wavy, fail_after=800), *WAVY_INPUTS, checkpoint=tmp_path)
    resumed = Counted(wavy)
    assert fuzzy(resumed, *WAVY_INPUTS, checkpoint=tmp_path).cut(0.3) == expected
    assert resumed.calls < whole.calls - 700
    other = fuzzy(Counted(lambda x, y: wavy(x, y) + 1), *WAVY_INPUTS, checkpoint=tmp_path)
    assert other.cut(0.3).hull[1] == pytest.approx(expected.hull[1] + 1)


def answers(function, **options):
    p = fuzzy(function, *WAVY_INPUTS, budget=120, **options)
    return [p.cut(alpha) for alpha in (0, 0.3, 0.8)]


def test_two_workers_give_the_same_answer(monkeypatch, tmp_path):
    monkeypatch.setattr(workers, "_POOL_SECONDS", -1)

    def signed(x, y):
        (tmp_path / str(os.getpid())).touch()
        return math.sin(x * y) + x * x

    assert answers(signed, workers=2) == answers(wavy)
    assert len(list(tmp_path.iterdir())) > 1


def test_a_cluster_gives_the_same_answer_though_a_worker_is_killed(tmp_path):
    from distributed import Client, LocalCluster

    here, mark = os.getpid(), tmp_path / "killed"

    def fatal_once(x, y):
        if os.getpid() != here and x > 1.5 and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return math.sin(x * y) + x * x

    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **settings) as cluster, Client(cluster) as client:
        assert answers(fatal_once, workers=client) == answers(wavy)
    assert mark.exists()


def test_a_function_that_changes_later_is_refused_not_mixed():
    x, results = T(1, 2, 3), []
    for factor in (1, 2):
        results.append(ps.extend(lambda x: factor * math.exp(x), x))  # noqa: B023
    with pytest.raises(ValueError, match="other values"):
        results[0].cut(0.123)


def test_many_levels_at_once_match_single_cuts():
    p, alphas = fuzzy(wavy, *WAVY_INPUTS), np.linspace(0, 1, 400)
    ends = np.transpose(contour_of(p, "p").hulls(alphas))
    np.testing.assert_allclose(ends[::57], [p.cut(alpha).hull for alpha in alphas[::57]], atol=1e-5)


def test_laws():
    check_laws(ps.extend(lambda x: x * math.sin(x), T(0, 3, 7)), tolerance=2e-6, examples=4)
