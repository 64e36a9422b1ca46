"""What a notebook shows, by the formatter that IPython itself uses."""

import html

import pytest
from IPython.core.formatters import DisplayFormatter
from made_up import customers
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from paystreak import Campaign, Ranker
from paystreak.evaluate import CrossValidation, assess, compare
from paystreak.report import comparison_html, evaluation_text, model_text, report_html, tree_svg
from paystreak.trees import C45


def shown(thing):
    return DisplayFormatter().format(thing)[0]


def test_results_show_as_tables_and_labels_stay_text():
    X, y = customers(200)
    y = y.map({"yes": "<b>yes</b>", "no": "no"})
    evaluation = assess(C45(), X, y)
    assert f"{evaluation.accuracy:.6g}" in shown(evaluation)["text/html"]
    assert "&lt;b&gt;yes" in shown(evaluation)["text/html"]
    assert "<b>" not in shown(evaluation)["text/html"]
    assert shown(evaluation_text(evaluation)) == {"text/plain": evaluation_text(evaluation)}
    comparison = compare({"tree": C45()}, {"t": (X, y)}, CrossValidation(2))
    assert "<td>tree</td>" in shown(comparison)["text/html"]
    assert shown(comparison_html(comparison))["text/html"].startswith("<iframe sandbox")


def test_a_tree_shows_as_text_or_as_a_picture():
    tree = C45().fit(*customers(200))
    assert shown(model_text(tree))["text/plain"].startswith("C45()\n\n")
    assert shown(tree_svg(tree))["image/svg+xml"].startswith("<svg")
    search = GridSearchCV(make_pipeline(C45()), {"c45__min_leaf": [2]}, cv=2).fit(*customers(200))
    assert tree_svg(search) == tree_svg(tree)


@pytest.mark.filterwarnings("ignore::paystreak.PaystreakWarning")
@pytest.mark.parametrize("method", ["blend", "classic"])
def test_a_ranker_has_a_report_with_no_files(method):
    (X, y), new = customers(400), customers(80, seed=1)[0]
    ranker = Ranker(method, effort="quick").fit(X, y.rename("upgraded"), unlabelled=new)
    page = report_html(ranker, new, campaign := Campaign(value=60, cost=9))
    assert f"{ranker.auc_:.3f}" in page
    assert "where upgraded is yes" in page
    assert f"Contact the top {ranker.cut_off(new, campaign).rows} rows" in page
    assert html.escape(page) in shown(page)["text/html"]
    assert len(shown(page)["text/plain"]) < 80
