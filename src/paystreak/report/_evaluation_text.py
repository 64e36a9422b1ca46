"""A classifier's test as text and as plain data."""

from typing import Any

import pandas as pd

from paystreak.evaluate import Evaluation
from paystreak.report._grid import amount, cross_grid, grid, shown

_FIGURES = {
    "kappa": ("Kappa", ".4f"),
    "mean_absolute_error": ("Mean absolute error", ".4f"),
    "root_mean_squared_error": ("Root mean squared error", ".4f"),
    "relative_absolute_error": ("Relative absolute error", ".4%"),
    "root_relative_squared_error": ("Root relative squared error", ".4%"),
}
_PER_CLASS = {
    "recall": "recall",
    "false_positive_rate": "FP rate",
    "specificity": "specificity",
    "precision": "precision",
    "f1": "F1",
    "auc": "AUC",
}


def evaluation_text(evaluation: Evaluation) -> str:
    """The figures of `paystreak.evaluate.assess`, as `paystreak classify` prints them."""
    title = f"Tested on {evaluation.tested_on}"
    if not evaluation.held_out:
        title += ": these are training figures, which flatter the model"
    if not evaluation.n_rows:
        return f"{title}\nNo test row has a class, so there are no figures."
    repeated = evaluation.n_repeats > 1
    counts = f"{amount(evaluation.n_correct)} of {amount(evaluation.n_rows)} correct"
    if repeated:
        counts += f" on average; standard deviation {evaluation.accuracy_spread:.2%}"
    figures = [
        [title, shown(getattr(evaluation, name), spec), ""]
        for name, (title, spec) in _FIGURES.items()
    ]
    means = pd.concat([pd.Series({"rows": evaluation.n_rows}), evaluation.weighted_means])
    by_class = [
        [str(label), amount(row["rows"]), *(shown(row[name], ".3f") for name in _PER_CLASS)]
        for label, row in [*evaluation.per_class.iterrows(), ("weighted mean", means)]
    ]
    return "\n\n".join(
        [
            title,
            grid(["Accuracy", f"{evaluation.accuracy:.4%}", counts], figures, "<><"),
            grid(["class", "rows", *_PER_CLASS.values()], by_class, "<" + ">" * 7),
            f"Confusion matrix{', mean of the repeats' * repeated}\n"
            + cross_grid(evaluation.confusion, "actual \\ predicted"),
        ]
    )


def evaluation_data(evaluation: Evaluation) -> dict[str, Any]:
    names = ["tested_on", "held_out", "classes", "n_rows", "n_correct", "n_repeats", "accuracy"]
    return {
        **{
            name: getattr(evaluation, name)
            for name in [*names, "accuracy_spread", *_FIGURES, "auc"]
        },
        "per_class": evaluation.per_class.reset_index(),
        "weighted_means": evaluation.weighted_means,
        "confusion": evaluation.confusion.to_numpy(),
    }
