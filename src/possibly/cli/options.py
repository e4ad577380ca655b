"""The commands' options and help. This module imports nothing slow."""

import argparse
from typing import NoReturn

from possibly import __version__
from possibly.cli import values

DEPENDENCES = ("unknown", "independent", "noninteractive")
_LIFETIMES = ("column", "event", "censored")
# The options that describe each model's data.
MODELS = {
    "normal": ("column",),
    "gamma": ("column",),
    "exponential": _LIFETIMES,
    "lognormal": _LIFETIMES,
    "weibull": _LIFETIMES,
    "binomial": ("column", "trials"),
    "poisson": ("column", "background"),
    "multinomial": ("column", "group"),
    "two-means": ("column", "group"),
    "two-by-two": ("column", "group"),
    "bivariate-normal": ("column",),
    "normal-mean": ("column", "sd", "cov", "low", "high"),
    "glm": ("formula", "family", "link", "trials", "at"),
}

_ABOUT = """\
Regions and tests that keep their stated confidence, from small samples,
posterior draws or ranges. A contour says how plausible each value is, from
0 to 1; the 95% region is where it stands above 0.05."""
_EXAMPLES = {
    "transform": [
        "faithful.csv --column eruptions --confidence 0.9 --plot eruptions.png",
        'chain1.csv chain2.csv --quantity "ratio = alpha / beta" --test "ratio > 1"',
    ],
    "infer": [
        'rats.csv --model gamma --column days --test "mean > 100" --seed 1',
        'challenger.csv --formula "failed ~ temperature" --family binomial',
        "ovarian.csv --model weibull --column days --event died --report ovarian.html",
        "tests.xlsx --model lognormal --quantity median --save strength.json",
    ],
    "propagate": ["beam.toml --report beam.html"],
    "audit": [
        "rats.csv --model gamma --quantity shape --truth shape=2 --plot coverage.png",
        "rats.csv --model gamma --seed 1 --workers 2 --checkpoint audit-work",
    ],
}
_SUMMARIES = {
    "transform": "where the next value will lie, from a sample or posterior draws",
    "infer": "calibrated regions and tests for the parameters of a model",
    "propagate": "carry uncertain inputs through formulas, and bound a risk",
    "audit": "simulate how often regions really cover, on your own design",
}
_PROPAGATION_FILE = """\
a propagation file:
  dependence = "independent"   # or "unknown", the default, or "noninteractive"
  [inputs]
  load = "triangular(8, 10, 13)"
  area = { distribution = "lognorm", s = 0.02, scale = 2.0 }
  strength = { file = "strength.json" }   # written by --save
  [outputs]
  margin = "strength - load / area"
  [events]
  failure = "margin < 0"

"""


class UsageError(Exception):
    """The arguments cannot be read."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See '{self.prog} --help'.")


def parser() -> argparse.ArgumentParser:
    """Return the parser of the whole command line."""
    layout = argparse.RawDescriptionHelpFormatter
    first = {name: lines[:1] for name, lines in _EXAMPLES.items()}
    top = _Parser("possibly", description=_ABOUT, epilog=_examples(first), formatter_class=layout)
    top.add_argument("-V", "--version", action="version", version=f"possibly {__version__}")
    commands = top.add_subparsers(title="commands", dest="command", metavar="COMMAND")
    commands.required = True
    adders = {"transform": _transform, "infer": _infer, "propagate": _propagate, "audit": _audit}
    for name, add_options in adders.items():
        command = commands.add_parser(
            name,
            help=_SUMMARIES[name],
            usage="%(prog)s FILE [options]",
            description=f"{_SUMMARIES[name].capitalize()}.",
            epilog=_PROPAGATION_FILE * (name == "propagate") + _examples({name: _EXAMPLES[name]}),
            formatter_class=layout,
            allow_abbrev=False,
        )
        command.set_defaults(save=None, checkpoint=None, at=[])
        add_options(command)
        _results(command, save=name != "audit")
        if name != "propagate":
            _reading(command)
    return top


def _examples(examples: dict[str, list[str]]) -> str:
    lines = (f"  possibly {name} {line}" for name in examples for line in examples[name])
    return "\n".join(["examples:", *lines])


def _repeated(group: argparse._ActionsContainer, flag: str, metavar: str, text: str) -> None:
    kind = values.assignment if "=" in metavar else str
    group.add_argument(
        flag, action="append", default=[], type=kind, metavar=metavar, help=f"{text} (repeatable)"
    )


def _questions(command: argparse.ArgumentParser, example: str) -> None:
    _repeated(command, "--quantity", "EXPR", f'a name, or an expression such as "{example}"')
    _repeated(command, "--test", "CLAIM", f'a claim such as "{example.split()[0]} > 1"')


def _bounds(group: argparse._ActionsContainer, what: str) -> None:
    group.add_argument("--low", type=float, metavar="X", help=f"a known lower bound on {what}")
    group.add_argument("--high", type=float, metavar="X", help=f"a known upper bound on {what}")


def _transform(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("files", nargs="+", metavar="FILE", help="CSV, TSV, xlsx, Stan's CSVs, or - for stdin")
    _repeated(command, "--column", "NAME", "a column of draws; by default every numeric one")
    _questions(command, "ratio = a / b")
    orders = ["density", "cumulative", "survival", "symmetric"]
    text = "density (the default: shortest), cumulative (a lower bound), survival (an upper bound)"
    add("--order", choices=orders, default="density", metavar="KIND", help=f"{text} or symmetric")
    _bounds(command, "the values")
    text = "whether the rows are a Markov chain; by default, judged from the file"
    add("--chain", action=argparse.BooleanOptionalAction, help=text)


def _model(command: argparse.ArgumentParser) -> None:
    command.add_argument("files", nargs=1, metavar="FILE", help="CSV, TSV, xlsx, or - for stdin")
    group = command.add_argument_group("model")
    add = group.add_argument
    add("--model", metavar="NAME", help=f"{', '.join(MODELS)}, or a distribution of scipy.stats")
    _repeated(group, "--column", "NAME", "the column of values; not needed if there is only one")
    add("--group", metavar="NAME", help="the column of labels, for two groups or a multinomial")
    status = group.add_mutually_exclusive_group().add_argument
    status("--event", metavar="NAME", help="a column: 1 where a lifetime ended, 0 where censored")
    status("--censored", metavar="NAME", help="the same with 1 where censored")
    add("--trials", metavar="N", help="a binomial count's number of trials, or their column")
    add("--background", type=float, metavar="X", help="a Poisson count's known background")
    errors = group.add_mutually_exclusive_group().add_argument
    errors(
        "--sd", type=values.numbers, metavar="X,...", help="normal-mean's known standard deviations"
    )
    errors(
        "--cov", type=values.numbers, metavar="X,...", help="or its covariance matrix, row by row"
    )
    _bounds(group, "normal-mean's mean")
    _repeated(group, "--fix", "NAME=X", "a known parameter of a SciPy distribution")
    add("--formula", metavar="TEXT", help='a regression, such as "y ~ x + C(group) + log(dose)"')
    add(
        "--family",
        type=str.lower,
        metavar="NAME",
        help="gaussian (the default), binomial, poisson or gamma",
    )
    add(
        "--link",
        type=str.lower,
        metavar="NAME",
        help="identity, logit, probit, cloglog, log, inverse or sqrt",
    )
    add = command.add_argument
    add("--precision", type=float, metavar="X", help="the largest standard error of a contour")
    text = "valid (the default), or a shortcut that can cover too little: plug-in or chi-square"
    kinds = ["valid", "plug-in", "chi-square"]
    add("--calibration", choices=kinds, default="valid", metavar="KIND", help=text)


def _long_runs(command: argparse.ArgumentParser, *, checkpoint: bool) -> None:
    add = command.add_argument
    add("--workers", type=int, default=1, metavar="N", help="processes to use; -1 for every core")
    if checkpoint:
        add("--checkpoint", metavar="FOLDER", help="keep finished work here, and resume from it")


def _infer(command: argparse.ArgumentParser) -> None:
    _questions(command, "cv = sd / mean")
    _repeated(command, "--at", "NAME=X", "a covariate's value, for the mean response there")
    _model(command)
    _long_runs(command, checkpoint=False)


def _audit(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--quantity", action="append", default=[], metavar="EXPR", help="the quantity to audit")
    _repeated(command, "--truth", "NAME=X", "a parameter to simulate at; else its estimate")
    add("--replications", type=int, metavar="N", help="data sets to simulate (default: 1000)")
    add("--widths", type=int, metavar="N", help="on how many to measure widths (default: 20)")
    _model(command)
    _long_runs(command, checkpoint=True)


def _propagate(command: argparse.ArgumentParser) -> None:
    command.add_argument("files", nargs=1, metavar="FILE", help="a TOML file, or - for stdin")
    _questions(command, "ratio = load / area")
    text = f"{', '.join(DEPENDENCES)}; overrides the file"
    command.add_argument("--dependence", choices=DEPENDENCES, metavar="RULE", help=text)
    command.add_argument("--draws", type=int, metavar="N", help="of independent distributions")
    command.add_argument("--rank", action="store_true", help="say which inputs matter most")
    _long_runs(command, checkpoint=True)


def _results(command: argparse.ArgumentParser, *, save: bool) -> None:
    add = command.add_argument_group("results").add_argument
    add(
        "--confidence",
        type=values.share,
        default=0.95,
        metavar="X",
        help="such as 0.95, the default",
    )
    add("--seed", type=int, metavar="N", help="makes the run repeatable")
    add("--json", action="store_true", help="print JSON and nothing else")
    add("--plot", metavar="FILE", help="write a picture: .png, .svg or .pdf")
    add("--report", metavar="FILE", help="write an HTML page that works offline")
    if save:
        add("--save", metavar="FILE", help="keep one quantity's contour, for a propagation file")


def _reading(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("when a file leaves something open").add_argument
    add("--sheet", metavar="NAME", help="a workbook's sheet; else the first with the columns")
    add("--separator", type=values.character, metavar="CHAR", help="one character, or tab or space")
    add("--decimal", type=values.mark, metavar="MARK", help="point or comma")
    add("--encoding", metavar="NAME", help="such as cp1251; Unicode and cp1252 need none")
    for flag, text in [
        ("--skip-row", "rows to leave out, as a spreadsheet numbers them"),
        ("--keep-row", "rows that are data, though they look like totals"),
    ]:
        add(flag, action="extend", type=values.rows, default=[], metavar="N,...", help=text)
    add("--drop-missing", action="store_true", help="leave out rows with a gap, and count them")
