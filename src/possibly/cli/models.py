"""From the options and a data file to a model and its data."""

import re
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from possibly import models
from possibly.cli.arithmetic import number
from possibly.cli.families import scipy_family
from possibly.cli.formulas import read_formula
from possibly.cli.header import locate
from possibly.cli.names import listing, matches, quoted
from possibly.cli.options import MODELS
from possibly.cli.sheets import Reading
from possibly.cli.study import Study
from possibly.cli.table import Table, read_table
from possibly.numerics.arrays import Array


def read_study(options: Namespace) -> Study:
    """Return the study that the options describe, refusing those that its model would ignore."""
    name = options.model or ("glm" if options.formula else None)
    if name is None:
        raise ValueError(f"Choose a --model ({', '.join(MODELS)}) or give a --formula.")
    name = next((key for key in MODELS if _squeezed(key) == _squeezed(name)), name)
    allowed = MODELS.get(name, ("column", "fix"))
    for option in {"fix", *(option for taken in MODELS.values() for option in taken)}:
        if getattr(options, option) not in (None, []) and option not in allowed:
            raise ValueError(f"--{option} does not apply to the model {quoted(name)}. Remove it.")
    return _READERS.get(name, partial(_from_scipy, name))(options)


def _squeezed(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.lower())


def _read(options: Namespace, count: int | None, *others: str | None) -> tuple[Table, list[str]]:
    """Return the table, and its `count` columns of values: those named, else the numeric ones."""
    extra, reading = [name for name in others if name], Reading.of(options)
    located = locate(options.files[0], [*options.column, *extra], reading)
    columns = options.column or [
        name
        for name in Table(located, [], reading).names
        if not any(matches(other, [name]) for other in extra)
    ]
    if not columns or count not in (None, len(columns)):
        raise ValueError(
            f"This model needs {count or 1} --column option(s), got {len(options.column)}. "
            f"The columns: {listing(located.header)}."
        )
    return Table(located, [*columns, *extra], reading), columns


def _sample(model: Any, words: str, options: Namespace) -> Study:
    table, (column,) = _read(options, 1)
    return Study(model, table.numbers(column), [table], f"{words} for {column}")


def _zero_or_one(table: Table, name: str, fix: str | None = None) -> Array:
    values = table.numbers(name)
    for index in np.flatnonzero((values != 0) & (values != 1))[:1]:
        table.refuse(index, name, f"{values[index]:g} is neither 0 nor 1", fix)
    return values


def _lifetimes(model: Any, words: str, options: Namespace) -> Study:
    status = options.event or options.censored
    if not status:
        return _sample(model, words, options)
    from scipy.stats import CensoredData

    table, (column,) = _read(options, 1, status)
    censored = _zero_or_one(table, status) == (0 if options.event else 1)
    data = CensoredData.right_censored(table.numbers(column), censored)
    words = f"{words} for {column}, with {censored.sum():,} of the times censored"
    return Study(model, data, [table], words, in_order=False)


def _trials(options: Namespace) -> int | str | None:
    return int(options.trials) if (options.trials or "").isdecimal() else options.trials


def _binomial(options: Namespace) -> Study:
    trials = _trials(options)
    table, (column,) = _read(options, 1, trials if isinstance(trials, str) else None)
    counts = table.numbers(column)
    if trials is None:
        _zero_or_one(table, column, "If these are counts, give their --trials.")
    sizes = table.numbers(trials) if isinstance(trials, str) else np.full(table.size, trials)
    sizes = np.ones(table.size) if trials is None else sizes
    wrong = (counts % 1 != 0) | (sizes % 1 != 0) | (counts < 0) | (counts > sizes)
    for index in np.flatnonzero(wrong)[:1]:
        table.refuse(index, column, f"{counts[index]:g} of {sizes[index]:g} trials is no count")
    words = f"binomial for {column}: {counts.sum():,.0f} of {sizes.sum():,.0f} trials"
    return Study(models.Binomial(int(sizes.sum())), counts.sum(), [table], words, in_order=False)


def _poisson(options: Namespace) -> Study:
    words = f"Poisson with background {options.background:g}" if options.background else "Poisson"
    return _sample(models.Poisson(options.background or 0.0), words, options)


def _two_groups(table: Table, group: str, values: Array) -> dict[str, Array]:
    labels = np.array(table.labels(group))
    names = sorted(set(labels.tolist()))
    if len(names) != 2:
        raise ValueError(f"--group {group} must have two values, but has: {listing(names)}.")
    return {name: values[labels == name] for name in names}


def _two_means(options: Namespace) -> Study:
    if options.group:
        table, (column,) = _read(options, 1, options.group)
        tables, samples = [table], _two_groups(table, options.group, table.numbers(column))
    elif len(set(options.column)) == 2:
        reading = Reading.of(options)
        located = locate(options.files[0], options.column, reading)
        tables = [Table(located, [name], reading, ragged=True) for name in options.column]
        samples = {table.names[0]: table.numbers(table.names[0]) for table in tables}
    else:
        raise ValueError("two-means needs two --column options, or one and a --group.")
    words = "two normal samples: x is {}, y is {}, and difference is x − y".format(*samples)
    return Study(models.TwoMeans(), tuple(samples.values()), tables, words, in_order=False)


def _bivariate(options: Namespace) -> Study:
    table, columns = _read(options, 2)
    words = "normal pairs: x is {}, y is {}".format(*columns)
    return Study(models.BivariateNormal(), tuple(map(table.numbers, columns)), [table], words)


def _two_by_two(options: Namespace) -> Study:
    table, columns = _read(options, 1 if options.group else 2, options.group)
    if options.group:
        groups = _two_groups(table, options.group, _zero_or_one(table, columns[0]))
        counts = [[values.sum(), values.size - values.sum()] for values in groups.values()]
    elif table.size == 2:
        groups = dict.fromkeys(["the first row", "the second row"], np.empty(0))
        counts = np.transpose([table.numbers(name) for name in columns]).tolist()
    else:
        raise ValueError("two-by-two needs two rows of counts, or a 0/1 --column and a --group.")
    words = f"two-by-two table of {columns[0]}: " + ", ".join(
        f"p{number} is for {name} ({yes:g} of {yes + no:g})"
        for number, name, (yes, no) in zip((1, 2), groups, counts, strict=True)
    )
    return Study(models.TwoByTwo(), counts, [table], words, in_order=False)


def _multinomial(options: Namespace) -> Study:
    if options.group and not options.column:
        table = read_table(options.files[0], [options.group], Reading.of(options))
        counts: Any = dict(sorted(Counter(table.labels(options.group)).items()))
        return Study(models.Multinomial(), counts, [table], f"multinomial for {options.group}")
    table, (column,) = _read(options, 1, options.group)
    if not table.is_numeric(column):
        raise ValueError(f"{column} holds labels, not counts. Name it with --group instead.")
    counts = table.numbers(column)
    if options.group:
        labels = table.labels(options.group)
        for label in (label for label, times in Counter(labels).items() if times > 1):
            table.refuse(labels.index(label), options.group, f"{quoted(label)} is listed again")
        counts = dict(zip(labels, counts, strict=True))
    return Study(models.Multinomial(), counts, [table], f"multinomial for the counts in {column}")


def _normal_mean(options: Namespace) -> Study:
    table, columns = _read(options, None)
    size = len(columns)
    if options.cov and len(options.cov) == size**2:
        cov = np.reshape(options.cov, (size, size))
    elif options.sd and len(options.sd) in (1, size) and min(options.sd) > 0:
        cov = np.diag(np.broadcast_to(np.square(options.sd), size))
    else:
        raise ValueError(
            "normal-mean needs the known, positive --sd (one, or one a column) or the whole --cov."
        )
    data = np.column_stack([table.numbers(name) for name in columns])
    model = models.NormalMean(cov if size > 1 else cov[0, 0], (options.low, options.high))
    return Study(model, data, [table], f"normal with known errors for {', '.join(columns)}")


def _regression(options: Namespace) -> Study:
    if not options.formula:
        raise ValueError('A regression needs a --formula, such as "y ~ x".')
    formula, trials = read_formula(options.formula), _trials(options)
    names = [*formula.columns, *([trials] if isinstance(trials, str) else [])]
    table = read_table(options.files[0], names, Reading.of(options))
    frame = {name: formula.column(table, name) for name in names}
    family = {None: "gaussian", "normal": "gaussian"}.get(options.family, options.family)
    model = models.GLM(formula.text, family, trials=trials, link=options.link)
    words = f"{family} regression, {options.formula}" + f", {options.link} link" * bool(
        options.link
    )
    if family == "binomial" and isinstance((response := frame[names[0]])[0], str):
        words += f"; a success is {max(response)}"
    return Study(model, frame, [table], words)


def _from_scipy(name: str, options: Namespace) -> Study:
    family = scipy_family(name)
    if family is None:
        raise ValueError(
            f"There is no model {quoted(name)}. Choose from {', '.join(MODELS)}, or name a "
            "distribution of scipy.stats."
        )
    fixed = {key: number(value, "--fix") for key, value in options.fix}
    words = f"SciPy's {name}" + "".join(f", {key} = {value:g}" for key, value in fixed.items())
    return _sample(models.from_scipy(family, **fixed), words, options)


_READERS: dict[str, Callable[[Namespace], Study]] = {
    "normal": partial(_sample, models.Normal(), "normal"),
    "gamma": partial(_sample, models.Gamma(), "gamma"),
    "exponential": partial(_lifetimes, models.Exponential(), "exponential"),
    "lognormal": partial(_lifetimes, models.LogNormal(), "lognormal"),
    "weibull": partial(_lifetimes, models.Weibull(), "Weibull"),
    "binomial": _binomial,
    "poisson": _poisson,
    "multinomial": _multinomial,
    "two-means": _two_means,
    "two-by-two": _two_by_two,
    "bivariate-normal": _bivariate,
    "normal-mean": _normal_mean,
    "glm": _regression,
}
