"""The parts of the findings that only some analyses have."""

from collections.abc import Sequence
from functools import partial

from possibly.extension.findings import Influence
from possibly.inference.coverage import Coverage
from possibly.measure.sets import RealSet
from possibly.present import charts, rounding
from possibly.present.findings import Section
from possibly.present.tables import Rows


def audit_section(audit: Coverage, table: Rows) -> Section:
    """Return an audit's table, picture and numbers."""
    keys = ("quantity", "value", "truth", "replications", "failures")
    data = {**{key: getattr(audit, key) for key in keys}, "coverage": list(map(vars, audit.rows))}
    title = f"Real coverage of {audit.quantity}, and median width"
    return Section(title, table, partial(charts.draw_calibration, audit=audit), "audit", data)


def ranking_section(output: str, ranking: Sequence[Influence], confidence: float) -> Section:
    """Return what fixing each input would do to an output."""
    rows = [["input fixed", "narrower by", f"{rounding.percent(confidence)} interval"]]
    rows += [
        [each.name, f"{each.narrowing:.0%}", rounding.intervals(RealSet.closed([each.interval]))]
        for each in ranking
    ]
    return Section(
        f"Which inputs matter for {output}",
        rows,
        partial(charts.draw_ranking, ranking=ranking, output=output),
        "ranking",
        {output: list(map(vars, ranking))},
    )
