"""The manual's examples run."""

import re
import shlex
from pathlib import Path

import pytest
from made_up import customers
from typer.testing import CliRunner

import paystreak
from paystreak.cli import app

DOCS = Path(__file__).parents[1] / "docs"


@pytest.mark.parametrize(
    ("page", "result"), [("ranking.md", "ranking"), ("estimators.md", "scores")]
)
def test_the_example_runs(page, result, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = customers(600)
    X["customer_id"] = range(600)
    paystreak.write(X.assign(upgraded=y)[:450], "labelled.csv")
    paystreak.write(X[450:], "new.csv")
    (code,) = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)
    exec(code, names := {})
    assert len(names[result]) == {"ranking": 100, "scores": 8192}[result]


def test_the_lab_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (DOCS / "lab.md").read_text("utf-8")
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    lines = re.findall(r"^\$ paystreak (.*)", page, re.MULTILINE)
    results = [CliRunner().invoke(app, shlex.split(line)) for line in lines]
    assert [result.exit_code for result in results] == [0] * 9
    assert results[2].stdout.count("==> picnic") == 10
    assert "14 of 14 correct" in results[3].stdout
    assert Path("tree.svg").read_bytes() == (DOCS / "tree.svg").read_bytes()
    assert "17 of 150" in results[6].stdout
