"""`possibly transform`: from a sample or posterior draws to contours."""

from argparse import Namespace

import numpy as np

from possibly.api.transforms import transform
from possibly.cli.arithmetic import CONSTANTS, evaluate, variables
from possibly.cli.delivery import check_saved
from possibly.cli.header import locate
from possibly.cli.names import matches
from possibly.cli.questions import names_asked, on_line, read_questions
from possibly.cli.sheets import Reading
from possibly.cli.syntax import Node
from possibly.cli.table import Table, read_table
from possibly.numerics.arrays import Array
from possibly.present.findings import Findings


def run(options: Namespace) -> Findings:
    asked = names_asked(options.quantity, options.test)
    needed = [*options.column, *(name for name in asked if name not in CONSTANTS)]
    reading = Reading.of(options)
    located = locate(options.files[0], needed, reading)
    # A column called pi is that column, and not the constant.
    present = [name for name in asked if matches(name, located.header)]
    first = Table(located, [*needed, *present], reading)
    tables = [first, *(read_table(file, first.names, reading) for file in options.files[1:])]
    shown = options.column if needed or asked else first.names
    questions = read_questions(options.quantity, options.test, first.names, "a column", shown)
    check_saved(options, questions.quantities)
    results = {
        name: transform(
            np.concatenate([_draws(table, name, tree) for table in tables]),
            None if options.order == "density" else options.order,
            options.seed,
            support=(options.low, options.high),
            chain=True if first.is_from_stan and options.chain is None else options.chain,
        )
        for name, tree in questions.quantities.items()
    }
    return Findings(
        "Where the next value will lie",
        options.confidence,
        {name: on_line(result) for name, result in results.items()},
        inputs=[("data", table.account()) for table in tables],
        answers=questions.answers(results),
        facts={"rows": sum(table.size for table in tables), "seed": options.seed},
        origins=frozenset(table.sheet.origin for table in tables),
    )


def _draws(table: Table, name: str, tree: Node) -> Array:
    with np.errstate(all="ignore"):
        values = evaluate(tree, {column: table.numbers(column) for column in variables(tree)})
    undefined = np.flatnonzero(~np.isfinite(values))
    if undefined.size:
        table.refuse(undefined[0], variables(tree)[0], f"{name} has no finite value here")
    return np.asarray(values, dtype=float)
