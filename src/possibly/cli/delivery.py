"""Printing the findings, and writing the files that were asked for."""

import copy
import json
import secrets
from argparse import Namespace
from collections.abc import Collection
from pathlib import Path

from possibly.cli.names import listing
from possibly.measure.levels import check_level
from possibly.numerics.files import write_atomically
from possibly.present import page, saving, style
from possibly.present.findings import Findings

_PICTURES = ("png", "svg", "pdf", "jpg", "jpeg")


def check_outputs(options: Namespace) -> None:
    """Refuse what would fail only after the work is done, and fix the seed."""
    check_level(options.confidence, "--confidence")
    if options.confidence == 0:
        raise ValueError("--confidence must be above 0. For 95%, pass 0.95.")
    if options.seed is None and options.checkpoint:
        raise ValueError("--checkpoint needs a --seed, so that the same work can be resumed.")
    if options.seed is None:
        options.seed = secrets.randbelow(10**9)
    if options.plot and _kind(options.plot) not in _PICTURES:
        raise ValueError(f"--plot needs a file that ends in one of: {', '.join(_PICTURES)}.")
    taken = {Path(file).resolve() for file in options.files}
    for file in filter(None, [options.plot, options.report, options.save]):
        path = Path(file).resolve()
        if path in taken:
            raise ValueError(f"{file} is already an input or an output. Choose another name.")
        if path.is_dir() or not path.parent.is_dir():
            raise ValueError(f"Cannot write {file}: name a file in a folder that exists.")
        taken.add(path)


def check_saved(options: Namespace, names: Collection[str]) -> None:
    """Refuse --save unless there is just one quantity."""
    if options.save and len(names) != 1:
        raise ValueError(f"--save keeps one quantity. Choose with --quantity: {listing(names)}.")


def deliver(findings: Findings, options: Namespace) -> None:
    """Print the findings, and write each file whole or not at all."""
    if options.json:
        print(json.dumps(findings.data(), indent=2, allow_nan=False), flush=True)
    else:
        print(findings.text(), flush=True)
    if options.save:
        ((name, contour),) = findings.quantities.items()
        kept = copy.copy(contour)
        # Results from one file are dependent, even if separate runs saved them.
        kept.name, kept.origins = name, contour.origins | findings.origins
        write_atomically(options.save, saving.to_json(kept))
    if options.plot:
        figure = style.blank_figure()
        findings.draw(figure)
        write_atomically(options.plot, style.render(figure, _kind(options.plot)))
    if options.report:
        write_atomically(options.report, page.page(findings))
    written = list(filter(None, [options.save, options.plot, options.report]))
    if written and not options.json:
        print(f"\nWrote {', '.join(written)}", flush=True)


def _kind(file: str) -> str:
    return Path(file).suffix[1:].lower()
