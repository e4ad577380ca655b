"""`possibly propagate`: from uncertain inputs to outputs, and to bounds on a risk."""

import math
from argparse import Namespace
from dataclasses import dataclass

from possibly.api.extension import Extension, extend
from possibly.api.possibility import Possibility
from possibly.api.shapes import vacuous
from possibly.cli.delivery import check_saved
from possibly.cli.questions import on_line, read_condition, read_questions
from possibly.cli.syntax import Node, unparse
from possibly.cli.system import KIND, System, located, read_system
from possibly.extension.dependence import Dependence
from possibly.measure.accuracy import Guarantee
from possibly.measure.sets import RealSet
from possibly.present.findings import Answer, Findings
from possibly.present.sections import ranking_section
from possibly.transforms.laws import is_law
from possibly.transforms.orders import Order

_STATED = (Guarantee.DISTRIBUTION, Guarantee.ASSUMED)


def run(options: Namespace) -> Findings:
    system = read_system(options.files[0])
    shown = [] if options.quantity else list(system.outputs)
    asked = read_questions(options.quantity, [], system.names, KIND, shown).quantities
    check_saved(options, asked)
    claims = {**system.events, **{text: text for text in options.test}}
    conditions = {n: read_condition(text, system.names, KIND, asked) for n, text in claims.items()}
    asked = asked or {unparse(each.quantity): each.quantity for each in conditions.values()}
    if not asked:
        raise ValueError(f'{options.files[0]} needs [outputs], such as stress = "load / area".')
    engine = _Engine(system, options, {})
    results = {name: engine.result(tree) for name, tree in asked.items()}
    answers = {
        name: engine.answer(
            name if name == claims[name] else f"{name}: {claims[name]}", each.quantity, each.members
        )
        for name, each in conditions.items()
    }
    sections = [
        ranking_section(name, result.ranking(options.confidence), options.confidence)
        for name, result in results.items()
        if options.rank and isinstance(result, Extension)
    ]
    return Findings(
        "Propagation of uncertainty",
        options.confidence,
        {name: on_line(result) for name, result in results.items()},
        inputs=system.lines,
        answers=answers,
        sections=sections,
        facts={"dependence": engine.dependence, "seed": options.seed},
        origins=frozenset({system.origin}),
    )


@dataclass(frozen=True)
class _Engine:
    system: System
    options: Namespace
    known: dict[tuple[Node, Order], Possibility]

    @property
    def dependence(self) -> Dependence:
        return self.options.dependence or self.system.dependence  # type: ignore[no-any-return]

    def result(self, tree: Node, order: Order = None) -> Possibility:
        if (tree, order) not in self.known:
            with located(unparse(tree)[:60]):
                self.known[tree, order] = self._extended(tree, order)
        return self.known[tree, order]

    def _extended(self, tree: Node, order: Order) -> Possibility:
        function, names = self.system.function_of(tree)
        if not names:
            if not math.isfinite(value := function()):
                raise ValueError(f"this comes to {value}, and needs a finite value.")
            return vacuous(value, value)
        result: Possibility = extend(
            function,
            *(self.system.inputs[name] for name in names),
            dependence=self.dependence,
            names=names,
            order=order,
            draws=self.options.draws,
            rng=self.options.seed,
            workers=self.options.workers,
            checkpoint=self.options.checkpoint,
        )
        return result

    def answer(self, statement: str, tree: Node, event: RealSet) -> Answer:
        """Bound an event. Where laws are drawn from, each tail gets the order that suits it."""
        inputs = [self.system.inputs[name] for name in self.system.function_of(tree)[1]]
        drawn = self.dependence == "independent" and any(map(is_law, inputs))
        orders: list[Order] = [None, None]
        if drawn and len(event.pieces) == 1 and sum(map(math.isinf, event.hull)) == 1:
            orders = ["cumulative", "survival"]
            if event.hull[1] == math.inf:
                orders.reverse()
        upper, lower = (self.result(tree, order) for order in orders)
        stated = all(is_law(each) or each.accuracy.guarantee in _STATED for each in inputs)
        possibility, necessity = upper.possibility(event), lower.necessity(event)
        return Answer(statement, possibility, necessity, on_line(upper), stated)
