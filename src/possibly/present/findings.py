"""The outcome of an analysis. The printed text, the JSON and the report are all made from it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

import possibly
from possibly.measure.accuracy import Accuracy
from possibly.measure.contour import Contour, FiniteContour, LineContour
from possibly.measure.levels import alpha_of
from possibly.present import pictures, rounding, tables

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Drawing = Callable[["Axes"], None]


@dataclass(frozen=True)
class Answer:
    """How possible and how necessary a statement is, and the contour that says so.

    With `stated`, all came from stated laws and ranges, so the two numbers bound its probability.
    """

    statement: str
    possibility: float
    necessity: float
    contour: Contour
    stated: bool = False

    def verdict(self, confidence: float) -> str:
        if self.possibility <= alpha_of(confidence):
            return "ruled out"
        return "supported" if self.necessity >= 1 - alpha_of(confidence) else "undecided"

    def standard_errors(self) -> list[float]:
        """Return the simulation standard errors of the necessity and the possibility."""
        heights = np.array([self.necessity, self.possibility])
        return list(self.contour.standard_errors(heights).tolist())

    def words(self, confidence: float) -> tuple[str, str]:
        """Return the two numbers, and what they mean."""
        numbers = "possibility {1}, necessity {0}".format(*self._bounds(0))
        if self.stated:
            margin = ", allowing three standard errors" * any(self.standard_errors())
            return numbers, "Its probability is between {} and {}{}.".format(
                *self._bounds(3), margin
            )
        verdict = self.verdict(confidence)
        meaning = f"{verdict.capitalize()} at {rounding.percent(confidence)} confidence"
        if verdict == "undecided":
            return numbers, f"{meaning}: it and its opposite both remain plausible."
        strength = self.necessity if verdict == "supported" else 1 - self.possibility
        most = float(rounding.height(self.contour, min(strength, 0.999999), toward="down"))
        return numbers, meaning + f", and up to {rounding.percent(most)}" * (
            most > confidence
        ) + "."

    def _bounds(self, margin: float) -> tuple[str, str]:
        below, above = (margin * error for error in self.standard_errors())
        return (
            rounding.height(self.contour, max(0.0, self.necessity - below), toward="down"),
            rounding.height(self.contour, min(1.0, self.possibility + above)),
        )


@dataclass(frozen=True)
class Section:
    """A further table, headed by its first row, with its picture and its entry in the JSON."""

    title: str
    rows: tables.Rows
    drawing: Drawing
    key: str
    data: Mapping[str, Any]


@dataclass(frozen=True)
class Findings:
    """What was asked of which inputs, and what came out.

    `facts` go into the JSON as they are. `origins` identify the data, for saved contours.
    """

    title: str
    confidence: float
    quantities: Mapping[str, LineContour | FiniteContour] = field(default_factory=dict)
    inputs: Sequence[tuple[str, str]] = ()
    estimates: Mapping[str, float] = field(default_factory=dict)
    answers: Mapping[str, Answer] = field(default_factory=dict)
    sections: Sequence[Section] = ()
    facts: Mapping[str, Any] = field(default_factory=dict)
    origins: frozenset[str] = frozenset()

    def summary(self) -> tables.Rows:
        """Return the table of quantities, under its header."""
        alpha = alpha_of(self.confidence)
        columns = {"quantity": list(self.quantities)}
        if self.estimates:
            columns["estimate"] = [self._estimate(name) for name in self.quantities]
        columns[f"{rounding.percent(self.confidence)} region"] = [
            rounding.region(contour, alpha) for contour in self.quantities.values()
        ]
        errors = [_end_errors(contour, alpha) for contour in self.quantities.values()]
        if any(map(any, errors)):
            columns["standard error of ends"] = [f"{max(e):.1g}" if any(e) else "" for e in errors]
        return [list(columns), *zip(*columns.values(), strict=True)]

    def _estimate(self, name: str) -> str:
        value, contour = self.estimates[name], self.quantities[name]
        if math.isnan(value):
            return "none"
        span = contour.cut(0.05).length if isinstance(contour, LineContour) else math.inf
        return rounding.number(value, span=span)

    def fine_print(self) -> list[tuple[str, str]]:
        """Return the accuracy of every quantity, saying once what holds for them all."""
        accuracies = {name: contour.accuracy for name, contour in self.quantities.items()}
        for name, answer in self.answers.items():
            if answer.contour not in self.quantities.values():
                accuracies[name] = answer.contour.accuracy
        owners: dict[tuple[str, str], list[str]] = {}
        for name, accuracy in accuracies.items():
            for row in accuracy.rows():
                owners.setdefault(row, []).append(name)
        headings = list(dict.fromkeys(heading for heading, _ in owners))
        return [
            (heading, text if len(names) == len(accuracies) else f"[{', '.join(names)}] {text}")
            for (heading, text), names in sorted(
                owners.items(), key=lambda item: headings.index(item[0][0])
            )
        ]

    def draw(self, figure: "Figure") -> None:
        """Draw each quantity and each section in a panel of its own."""
        axes = iter(pictures.panels(figure, len(self.quantities) + len(self.sections)))
        for named in self.quantities.items():
            pictures.draw(next(axes), [named], self.confidence)
        for section in self.sections:
            section.drawing(next(axes))

    def text(self) -> str:
        """Return what the command prints."""
        blocks = [tables.printable(self.title) + "\n" + tables.as_text(self.inputs)]
        if self.quantities:
            blocks.append(tables.as_text(self.summary()))
        for answer in self.answers.values():
            numbers, meaning = answer.words(self.confidence)
            blocks.append(f"{tables.printable(answer.statement)}\n  {numbers}\n  {meaning}")
        for section in self.sections:
            blocks.append(f"{tables.printable(section.title)}\n{tables.as_text(section.rows)}")
        blocks.append(tables.as_text(self.fine_print()))
        return "\n\n".join(block.rstrip() for block in blocks if block)

    def data(self) -> dict[str, Any]:
        """Return the results in full precision, for JSON; what is not finite becomes None."""
        alpha = alpha_of(self.confidence)
        quantities = {}
        for name, contour in self.quantities.items():
            quantities[name] = {
                **({"estimate": self.estimates[name]} if self.estimates else {}),
                "region": contour.cut(alpha, strict=True).intervals,
                "end_standard_errors": np.reshape(_end_errors(contour, alpha), (-1, 2)).tolist(),
                "accuracy": _accuracy(contour.accuracy),
            }
        events = {
            name: {
                "possibility": answer.possibility,
                "necessity": answer.necessity,
                "standard_error": max(answer.standard_errors()),
                "verdict": answer.verdict(self.confidence),
                "accuracy": _accuracy(answer.contour.accuracy),
            }
            for name, answer in self.answers.items()
        }
        document: dict[str, Any] = {
            "version": possibly.__version__,
            "confidence": self.confidence,
            **self.facts,
            "inputs": self.inputs,
            "quantities": quantities,
            "events": events,
        }
        for section in self.sections:
            document.setdefault(section.key, {}).update(section.data)
        return dict(_strict(document))


def _end_errors(contour: Contour, alpha: float) -> list[float]:
    return rounding.end_errors(contour, alpha).tolist() if isinstance(contour, LineContour) else []


def _accuracy(accuracy: Accuracy) -> dict[str, Any]:
    return {**asdict(accuracy), "proven": accuracy.proven}


def _strict(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _strict(part) for key, part in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_strict(part) for part in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value
