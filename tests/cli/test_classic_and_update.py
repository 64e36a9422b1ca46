import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_up import customers

import paystreak
from paystreak.bayes import AODE

RANK = "rank train.csv new.csv --target upgraded --id id --out out"
CLASSIC = f"{RANK} --method classic --set racing=[(4,2)] --set schedule=svb:2,edgb+"
UPDATE = "update out/model.paystreak more.csv --out next.paystreak"


@pytest.fixture
def more(run):
    X, y = customers(200, seed=3)
    paystreak.write(X.assign(upgraded=y.mask(y.index < 5)), "more.csv")
    return X, y


def test_classic_from_the_shell(run):
    assert "training AUC  held-out AUC" in run(f"{CLASSIC} --value 50 --cost 5").stdout
    facts = json.loads(Path("out/summary.json").read_text("utf-8"))
    recipe = facts["classic"]
    assert (len(recipe["stages"]), recipe["stages"][-1]["held_out_auc"]) == (11, facts["auc"])
    assert (recipe["unlabelled_rows"], facts["cut_off"]["rows"] > 0) == (50, True)
    assert all(row["id"] == f"{row['row'] - 1:05}" for row in recipe["added"])
    assert 'id="stage-table"' in Path("out/report.html").read_text("utf-8")
    run("", *shlex.split(facts["command"])[1:], "--out", "again", "--jobs", "1")
    run("score out/model.paystreak new.csv --value 50 --cost 5 --out scored.csv")
    lists = {
        Path(name).read_bytes() for name in ("out/ranking.csv", "again/ranking.csv", "scored.csv")
    }
    assert len(lists) == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{RANK} --set shortlist=3", "--method classic"),
        (f"{CLASSIC} --set short_list=3", "Did you mean 'shortlist'"),
    ],
)
def test_a_wrong_setting(run, line, message):
    assert message in run(line, code=2).stderr


def test_updating_a_ranker(run, more):
    run(f"{RANK} --method aode --effort quick")
    result = run(UPDATE)
    assert "Added 195 rows" in result.stdout
    assert "held-out AUC" in result.stdout
    assert "5 rows with no class" in result.stderr
    expected = paystreak.load("out/model.paystreak").update(more[0][5:], more[1][5:])
    assert "was updated with 195 rows" in run("score next.paystreak new.csv --out list.csv").stderr
    scores = pd.read_csv("list.csv").sort_values("id")["log_odds"]
    np.testing.assert_allclose(scores, expected.decision_function(paystreak.read("new.csv")))
    assert "input" in run("update next.paystreak more.csv --out next.paystreak", code=2).stderr
    assert "upgraded" in run("update next.paystreak new.csv --out x", code=2).stderr


def test_updating_a_classifier_equals_one_fit(run, more):
    run("classify train.csv --model AODE --target upgraded --ignore id,spend,calls --save first")
    assert json.loads(run("update first more.csv --out second --json").stdout)["added_rows"] == 195
    X = pd.concat([paystreak.read(name) for name in ("train.csv", "more.csv")])
    expected = AODE().fit(X[["plan", "region"]], X["upgraded"]).predict_proba(X)
    np.testing.assert_allclose(paystreak.load("second").predict_proba(X), expected)


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        (f"{RANK} --effort quick", "--method aode"),
        (CLASSIC, "--method aode"),
        ("classify train.csv --ignore id --save out/model.paystreak", "AODE or NaiveBayes"),
    ],
)
def test_what_cannot_be_updated_is_refused(run, more, line, remedy):
    run(line)
    assert remedy in run(UPDATE, code=2).stderr
    assert not Path("next.paystreak").exists()
