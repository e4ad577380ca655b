import json
import shlex
import shutil
from pathlib import Path

import pytest

from possibly.cli.main import main

EXAMPLES = Path(__file__).parents[2] / "examples"


class Shell:
    """Runs the command in this process, in a folder that holds the examples."""

    def __init__(self, capsys):
        self._capsys = capsys

    def run(self, line):
        return main(shlex.split(line)), *self._capsys.readouterr()

    def text(self, line):
        status, out, err = self.run(line)
        assert (status, err) == (0, "")
        return out

    def json(self, line):
        return json.loads(self.text(line + " --json"), parse_constant=pytest.fail)

    def region(self, line, name):
        return [end for piece in self.json(line)["quantities"][name]["region"] for end in piece]

    def error(self, line):
        status, out, err = self.run(line)
        assert status in (1, 2)
        assert (out, err.count("\n")) == ("", 1)
        assert "Error" not in err
        return err


@pytest.fixture
def shell(capsys, tmp_path, monkeypatch):
    for file in [*EXAMPLES.glob("data/*.csv"), *EXAMPLES.glob("*.toml")]:
        shutil.copy(file, tmp_path)
    monkeypatch.chdir(tmp_path)
    return Shell(capsys)
