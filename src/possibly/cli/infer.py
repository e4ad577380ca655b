"""`possibly infer`: calibrated regions and tests for a model's quantities."""

import inspect
import keyword
from argparse import Namespace
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from possibly.api.inference import Inference, infer
from possibly.cli.arithmetic import evaluate, number, variables
from possibly.cli.cells import YES_NO
from possibly.cli.delivery import check_saved
from possibly.cli.models import read_study
from possibly.cli.names import listing, resolve
from possibly.cli.questions import Questions, on_line, read_questions
from possibly.cli.study import Study
from possibly.cli.syntax import Node
from possibly.numerics.progress import progress
from possibly.present.findings import Findings

KIND = "a quantity of the model"
_RESPONSE = "mean response"


def run(options: Namespace) -> Findings:
    study = read_study(options)
    fit = fit_study(study, options)
    response = [_RESPONSE] if options.at else []
    shown = response or (() if options.quantity else fit.quantities)
    known = [*fit.quantities, *response]
    questions = read_questions(options.quantity, options.test, known, KIND, shown)
    return findings_of(study, fit, questions, options)


def fit_study(study: Study, options: Namespace) -> Inference:
    precision = {} if options.precision is None else {"precision": options.precision}
    with study.naming_rows():
        return infer(
            study.model,
            study.data,
            options.seed,
            calibration=options.calibration,
            workers=options.workers,
            **precision,
        )


def findings_of(study: Study, fit: Inference, questions: Questions, options: Namespace) -> Findings:
    """Profile each quantity that was asked for."""
    check_saved(options, questions.quantities)
    inputs = study.inputs()
    results: dict[str, Any] = {}
    known = {name: np.float64(value) for name, value in fit.estimates.items()}
    response = _mean_response(study, fit, options.at) if options.at else None
    if response is not None:
        known[_RESPONSE] = np.float64(response.estimate)
        inputs.append(("at", ", ".join(map(" = ".join, options.at))))
    for name, tree in questions.quantities.items():
        is_response = response is not None and tree == _RESPONSE
        results[name] = response if is_response else fit.profile(as_asked(tree, name, fit))
    with np.errstate(all="ignore"):
        estimates = {n: float(evaluate(tree, known)) for n, tree in questions.quantities.items()}
    with progress("Profiling", len(results)) as advance:
        for result in results.values():
            result.region(options.confidence)
            advance(1)
    return Findings(
        "Calibrated inference",
        options.confidence,
        {name: on_line(result) for name, result in results.items()},
        inputs=inputs,
        estimates=estimates,
        answers=questions.answers(results),
        facts={"rows": max(table.size for table in study.tables), "seed": options.seed},
        origins=frozenset(table.sheet.origin for table in study.tables),
    )


def as_asked(tree: Node, name: str, fit: Inference) -> str | Callable[..., Any]:
    """Return an expression as `profile` takes it: a name, or a function."""
    if isinstance(tree, str):
        return tree
    names = variables(tree)

    def of_parameters(_parameters: Any) -> Any:
        return evaluate(tree, dict(zip(fit.parameters, _parameters, strict=True)))

    def of_quantities(*values: Any) -> Any:
        return evaluate(tree, dict(zip(names, values, strict=True)))

    function: Any = of_parameters
    if not set(names) <= set(fit.parameters):
        if not all(each.isidentifier() and not keyword.iskeyword(each) for each in names):
            raise ValueError(f"Write {name} in terms of {listing(fit.parameters)}.")
        function, kind = of_quantities, inspect.Parameter.POSITIONAL_ONLY
        function.__signature__ = inspect.Signature([inspect.Parameter(n, kind) for n in names])
    function.__name__ = name
    return function  # type: ignore[no-any-return]


def _mean_response(study: Study, fit: Inference, at: Sequence[tuple[str, str]]) -> Any:
    covariates: dict[str, Any] = {}
    for typed, value in at:
        name = resolve(typed, list(study.data), "in the formula")
        column = study.data[name]
        if isinstance(column[0], str):
            covariates[name] = resolve(value, sorted(set(column)), f"a value of {name}")
        else:
            covariates[name] = number(YES_NO.get(value.lower(), value), "--at")
    return fit.mean_response(covariates)
