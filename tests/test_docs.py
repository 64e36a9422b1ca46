"""The manual's Python examples run."""

import re
from pathlib import Path

import pytest
from made_up import customers

import paystreak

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
