"""Belief functions."""

import numpy as np
import pybelief
from evtools import conversions

import possibly as ps
from benchmarks.case import Case
from benchmarks.errors import largest_gap


def random_masses(rng, labels, count, share=0.5):
    focal = {}
    while len(focal) < count:
        if subset := frozenset(label for label in labels if rng.random() < share):
            focal[subset] = None
    return dict(zip(focal, rng.dirichlet(np.ones(count)), strict=True))


def dempster(size, count, target=None):
    rng, labels = np.random.default_rng(count), [f"h{i}" for i in range(size)]
    sources = [random_masses(rng, labels, count, min(0.5, 50 / size)) for _ in range(2)]
    ours = [ps.MassFunction(source, frame=labels) for source in sources]
    theirs = [pybelief.MassFunction(labels, named_focal_elements=source) for source in sources]

    def error(joint):
        reference = theirs[0].combine_dempster(theirs[1])
        return max(abs(joint.plausibility({x}) - reference.plausibility({x})) for x in labels[:3])

    return Case(
        f"Dempster's rule, {count:,} × {count:,} focal sets, {size:,} labels",
        lambda: ours[0].combine(ours[1]),
        "pybelief",
        lambda: theirs[0].combine_dempster(theirs[1]),
        error=error,
        target=target,
    )


def all_subsets(size, target=None):
    labels = list(range(size))
    m = ps.MassFunction(random_masses(np.random.default_rng(size), labels, 200), frame=labels)
    masses = m.table("mass")
    return Case(
        f"Belief of all subsets of {size} labels",
        m.table,
        "evtools-dst",
        lambda: conversions.mtobel(masses),
        error=lambda beliefs: largest_gap(conversions.mtobel(masses))(beliefs),
        target=target,
    )


def uses(count):
    """What is done with a mass function besides Dempster's rule."""
    rng, labels = np.random.default_rng(count), [f"h{i}" for i in range(20)]
    first, second = random_masses(rng, labels, count), random_masses(rng, labels, 200)
    event = set(labels[:15])
    jobs = {
        "Belief and plausibility": lambda m: (m.belief(event), m.plausibility(event)),
        "Pignistic law": lambda m: m.pignistic(),
        "Discounting": lambda m: m.discount(0.2),
    }
    for name, job in jobs.items():
        yield Case(
            f"{name}, from a dict of {count:,} focal sets",
            lambda job=job: job(ps.MassFunction(first, frame=labels)),
            "pybelief",
            lambda job=job: job(pybelief.MassFunction(labels, named_focal_elements=first)),
        )
    ours = [ps.MassFunction(source, frame=labels) for source in (first, second)]
    theirs = [pybelief.MassFunction(labels, named_focal_elements=s) for s in (first, second)]
    yield Case(
        f"Yager's rule, {count:,} × 200 focal sets",
        lambda: ours[0].combine(ours[1], rule="yager"),
        "pybelief",
        lambda: theirs[0].combine_yager(theirs[1]),
    )
    yield Case(f"Transform of {count:,} focal sets", lambda: ps.transform(ours[0]).region())


def on_the_line(count):
    rng = np.random.default_rng(count)
    ends = np.sort(rng.normal(size=(count, 2)), axis=1)
    masses = {ps.between(low, high): 1 / count for low, high in ends}
    return Case(
        f"Transform of {count:,} focal intervals, 95% region",
        lambda: ps.transform(ps.MassFunction(masses)).region(),
    )


def cases():
    yield from (dempster(8, 20), dempster(20, 200, 10), dempster(20, 640), dempster(1000, 200))
    yield from (all_subsets(10), all_subsets(20, 2), all_subsets(23))
    for count in (200, 2000):
        yield from uses(count)
    yield from map(on_the_line, (10, 200, 2000))
