"""Every code block in the README and the manual runs.

A page's blocks run in order, in one namespace, in a scratch folder that holds a copy of examples/.
`python` blocks must not fail, `pycon` blocks are doctests, and in `console` blocks each line that
starts with `$ possibly` must succeed and print what is shown below it, where `...` stands for any
text. A `toml` or `csv` block whose first line is `# name.ext` is written to that file.
"""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest
from matplotlib import pyplot as plt

from possibly.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def run_console(block, capsys):
    for session in re.split(r"^\$ ", block.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
        line, _, shown = session.partition("\n")
        program, *arguments = shlex.split(line, comments=True)
        if Path(program).name != "possibly":
            continue
        capsys.readouterr()
        status = main(arguments)
        printed = "".join(capsys.readouterr())
        assert bool(status) == shown.startswith("possibly: "), f"{line}\n{printed}"
        if shown.strip():
            assert doctest.OutputChecker().check_output(shown, printed, FLAGS), printed


def run_doctest(block, namespace, page):
    test = doctest.DocTestParser().get_doctest(block, namespace, page.name, str(page), 0)
    failures = []
    doctest.DocTestRunner(optionflags=FLAGS).run(test, out=failures.append, clear_globs=False)
    namespace.update(test.globs)
    assert not failures, "".join(failures)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_code_blocks(page, tmp_path, monkeypatch, capsys, request):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    request.addfinalizer(lambda: plt.close("all"))
    namespace = {"__name__": "__main__"}
    for language, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(compile(block, page.name, "exec"), namespace)
        elif language == "pycon":
            run_doctest(block, namespace, page)
        elif language == "console":
            run_console(block, capsys)
        elif named := re.match(rf"# ([\w-]+\.{language})\n", block):
            Path(named[1]).write_text(block, encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    targets = re.findall(r"\]\((?!\w+:|#)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
