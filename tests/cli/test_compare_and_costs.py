import json
from pathlib import Path

import pandas as pd
import pytest
from made_up import customers

import paystreak

CLASSIFY = "classify train.csv --id id --folds 3"


@pytest.fixture(autouse=True)
def costs(run):
    Path("costs.csv").write_text("actual,yes,no\nno,1,0\nyes,0,10\n")


def facts(run, line, *more):
    return json.loads(run(f"{line} --json", *more).stdout)


def test_costs_are_totalled_and_minded(run):
    none, least, weighed = (
        facts(run, f"{CLASSIFY} --costs costs.csv --costs-by {way} --tree t.svg")
        for way in ("none", "expected_cost", "reweighting")
    )
    assert none["classes"] == ["no", "yes"]
    assert none["total_cost"] == none["confusion"][0][1] + 10 * none["confusion"][1][0]
    assert max(least["total_cost"], weighed["total_cost"]) < 0.8 * none["total_cost"]
    assert "spend" in Path("t.svg").read_text()


def test_a_saved_model_keeps_its_costs(run):
    named = []
    for more in ("", "--costs costs.csv"):
        run(f"{CLASSIFY} --model Logistic --save m {more}")
        run("score m new.csv --out o.csv")
        named.append((pd.read_csv("o.csv")["prediction"] == "yes").sum())
    assert named[1] > named[0] + 10


def test_nested_learners_with_curves_and_variance(run):
    nest = "--model Bagging --set estimator=J48 --set estimator.min_leaf=20"
    found = facts(run, f"{CLASSIFY} {nest} --repeats 3 --beta 1 --curves c.csv")
    assert found["options"]["estimator.min_leaf"] == 20
    assert found["oob_error"] == pytest.approx(found["bias_variance"]["loss"], abs=0.05)
    assert found["per_class"][1]["f_beta"] == pytest.approx(found["per_class"][1]["f1"])
    ends = pd.read_csv("c.csv").groupby("class").last()
    assert (ends[["recall", "false_positive_rate"]] == 1).all(axis=None)


def test_compare_in_every_form(run):
    X, y = customers(300, seed=2)
    paystreak.write(X.assign(id=range(300), upgraded=y.replace("yes", "<b>yes")), "other.csv")
    line = "compare train.csv other.csv --id id --folds 3 --repeats 2 --measure auc"
    models = ["--model", "C45 min_leaf=500", "--model", "NaiveBayes"]
    found = facts(run, f"{line} --out r.csv --page r.html", *models)
    assert [row["verdict"] for row in found["results"]] == ["baseline", "better"] * 2
    assert pd.read_csv("r.csv")["mean"].tolist() == pytest.approx(
        [row["mean"] for row in found["results"]]
    )
    page = Path("r.html").read_text("utf-8")
    assert "&lt;b&gt;yes" in page
    assert "<b>yes" not in page
    assert "Tables won and lost" in run(line, *models).stdout


def test_compare_goes_on_past_a_learner_that_fails(run):
    Path("three.csv").write_text("x,y\n" + "".join(f"{i},{'abc'[i // 10]}\n" for i in range(30)))
    line = "compare three.csv --repeats 1 --model MarginBoost"
    shown = run(f"{line} --model C45 --page r.html").stdout
    assert "failed: " in shown
    assert "0.9" in shown
    assert "Every learner failed" in run(line, code=2).stderr


def test_compare_by_cost_supplies_the_cost_sensitive(run):
    models = ["--model", "Logistic", "--model", "CostSensitive estimator=Logistic"]
    found = facts(run, "compare train.csv --id id --measure cost --costs costs.csv", *models)
    assert found["results"][1]["verdict"] == "better"
