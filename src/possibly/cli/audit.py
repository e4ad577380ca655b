"""`possibly audit`: how often regions really cover, on the design of the user's own data."""

from argparse import Namespace
from dataclasses import replace

from possibly.api.inference import audit
from possibly.cli.arithmetic import number
from possibly.cli.infer import KIND, as_asked, findings_of, fit_study
from possibly.cli.models import read_study
from possibly.cli.names import resolve
from possibly.cli.questions import read_questions
from possibly.present.findings import Findings
from possibly.present.sections import audit_section

_CONFIDENCES = (0.5, 0.8, 0.9, 0.95, 0.99)


def run(options: Namespace) -> Findings:
    study = read_study(options)
    fit = fit_study(study, options)
    asked = read_questions(options.quantity, [], fit.quantities, KIND, ()).quantities
    if len(asked) > 1:
        raise ValueError("An audit is of one --quantity. Run it once for each.")
    truth = {
        resolve(name, fit.parameters, "a parameter of the model"): number(value, "--truth")
        for name, value in options.truth
    }
    given = {key: vars(options)[key] for key in ("replications", "widths", "precision")}
    result = audit(
        study.model,
        study.data,
        next((as_asked(tree, name, fit) for name, tree in asked.items()), None),
        truth=truth,
        confidences=sorted({*_CONFIDENCES, options.confidence}),
        rng=options.seed,
        calibration=options.calibration,
        workers=options.workers,
        checkpoint=options.checkpoint,
        **{key: value for key, value in given.items() if value is not None},
    )
    result = replace(result, quantity=next(iter(asked), result.quantity))
    shown = () if asked else [result.quantity]
    questions = read_questions(options.quantity, [], fit.quantities, KIND, shown)
    findings = findings_of(study, fit, questions, options)
    return replace(
        findings,
        title="The region from your data, and an audit of its coverage",
        inputs=[*findings.inputs, *result.details()],
        sections=[audit_section(result, result.table())],
    )
