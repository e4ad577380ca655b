"""A summary and an audit as users see them: as text, in a notebook and as a data frame."""

import dataclasses
import math
from typing import TYPE_CHECKING

import numpy as np

from possibly.inference.coverage import METHODS, Coverage
from possibly.inference.summary import Summary
from possibly.present import rounding, tables

if TYPE_CHECKING:
    import pandas as pd


class SummaryTable(Summary):
    """A `Summary` that prints as a table."""

    def table(self) -> list[list[str]]:
        """Return the headings and the rounded cells."""
        region = f"{rounding.percent(self.confidence)} region"
        cells = [["quantity", "estimate", region, "error of ends", "method"]]
        for row in self.rows:
            error = max(row.errors, default=0.0)
            status = "proven" if row.accuracy.proven else "not proven"
            cells.append(
                [
                    row.quantity,
                    rounding.number(row.estimate, span=row.region.length),
                    rounding.intervals(row.region, np.array(row.errors)),
                    f"± {rounding.number(error, error / 10)}" if error else "none",
                    f"{row.accuracy.method} ({status})",
                ]
            )
        return cells

    def fine_print(self) -> list[tuple[str, str]]:
        """Return what the rows' accuracies have in common, and every note."""
        accuracies = [row.accuracy for row in self.rows]
        rows = [
            row for each in accuracies for row in each.rows() if row[0] in ("guarantee", "assumes")
        ]
        rows += [("seed", str(each.seed)) for each in accuracies if each.seed is not None]
        rows += [
            ("note", f"{row.quantity}: {text}") for row in self.rows for text in row.accuracy.notes
        ]
        return list(dict.fromkeys(rows))

    def to_frame(self) -> "pd.DataFrame":
        """Return a row for each piece of each region, unrounded."""
        import pandas as pd

        pieces = [
            (
                row.quantity,
                row.estimate,
                *piece,
                *row.errors[2 * i : 2 * i + 2],
                row.accuracy.method.value,
            )
            for row in self.rows
            for i, piece in enumerate(row.region.intervals)
        ]
        columns = ["quantity", "estimate", "low", "high", "low_error", "high_error", "method"]
        return pd.DataFrame(pieces, columns=columns)

    def __repr__(self) -> str:
        return f"{tables.as_text(self.table())}\n\n{tables.as_text(self.fine_print())}"

    def _repr_html_(self) -> str:
        return tables.as_html(self.table(), header=True) + tables.as_html(self.fine_print())


class Audit(Coverage):
    """The `Coverage` that `audit` found. It prints as a table, and `plot` draws it."""

    def table(self) -> list[list[str]]:
        """Return the headings and, for each confidence, every method's coverage and width."""
        lines: dict[float, list[str]] = {}
        for row in self.rows:
            width = "" if math.isnan(row.width) else rounding.number(row.width, row.width / 100)
            line = lines.setdefault(row.confidence, [rounding.percent(row.confidence)])
            line += [f"{row.coverage:.1%} ± {100 * row.standard_error:.1f}", width]
        return [["nominal", *(text for m in METHODS for text in (m, "width"))], *lines.values()]

    def to_frame(self) -> "pd.DataFrame":
        """Return a row for each method and confidence."""
        import pandas as pd

        return pd.DataFrame(map(dataclasses.asdict, self.rows))

    def details(self) -> list[tuple[str, str]]:
        """Return what was audited, as (heading, text) pairs."""
        truth = ", ".join(f"{name} = {rounding.number(x)}" for name, x in self.truth.items())
        refused = f"{self.failures:,} data sets were refused, and count as covered"
        return [
            ("coverage of", f"{self.quantity} = {rounding.number(self.value)}"),
            ("simulated at", truth),
            ("replications", f"{self.replications:,}; seed {self.seed}"),
            *([("note", refused)] if self.failures else []),
        ]

    def __repr__(self) -> str:
        return f"{tables.as_text(self.details())}\n\n{tables.as_text(self.table())}"

    def _repr_html_(self) -> str:
        return tables.as_html(self.details()) + tables.as_html(self.table(), header=True)
