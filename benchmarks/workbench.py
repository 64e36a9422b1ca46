"""C4.5, Apriori, k-means and DBSCAN beside Weka. Name some to run only those."""

import sys

import fim
import numpy as np
import pandas as pd
from measuring import best_seconds, mixed_rows, seconds, weka_fit
from mlxtend.frequent_patterns import apriori, association_rules, fpgrowth

import paystreak
from paystreak.associate import Apriori
from paystreak.cluster import DBSCAN, KMeans
from paystreak.trees import C45


def show(task, ours, figure, weka):
    print(
        f"{task}: {ours:.3f} s; Weka {weka[0]:.1f} s, {weka[0] / ours:.1f} times as long "
        f"(check: {figure:.6g} and {weka[1]:.6g})",
        flush=True,
    )


def c45():
    train, test = mixed_rows(100_000, 10, 10), mixed_rows(10_000, 10, 10, seed=1)
    model = C45()
    ours = best_seconds(model.fit, train.iloc[:, :-1], train["outcome"], repeats=2)
    figure = model.score(test, test["outcome"])
    show("C4.5, 100,000 x 20", ours, figure, weka_fit("classifiers.trees.J48", train, test))


def shop(n_baskets=50_000, n_items=200):
    """Made-up baskets, each of a few of 60 habits and some stray items."""
    rng = np.random.default_rng(0)
    habits = rng.random((60, n_items)) < 5 / n_items
    has = (rng.random((n_baskets, 60)) < 0.035) @ habits & (rng.random((n_baskets, n_items)) < 0.95)
    has |= rng.random(has.shape) < 0.01
    codes = has.T.astype(int) - 1
    return pd.DataFrame({f"i{j}": pd.Categorical.from_codes(c, ["t"]) for j, c in enumerate(codes)})


def rules():
    supermarket = paystreak.read("/usr/share/doc/weka/examples/supermarket.arff")
    for name, table, support in (("supermarket", supermarket, 0.1), ("made-up", shop(), 0.02)):
        model = Apriori(None, min_support=support)
        flags = pd.get_dummies(table)
        baskets = [np.flatnonzero(row).tolist() for row in flags.to_numpy()]
        ours = best_seconds(lambda m=model, t=table: m.fit(t).rules_)
        options = f"-N 1000000 -M {support} -D {1 - support}"
        show(
            f"Apriori, {name}",
            ours,
            len(model.rules_),
            weka_fit(f"associations.Apriori {options}", table),
        )

        def mlxtend(miner, flags=flags, support=support):
            return association_rules(miner(flags, support), len(flags), min_threshold=0.9)

        theirs = min(seconds(mlxtend, miner) for miner in (apriori, fpgrowth))
        # Given lists, as pyfim is. It gives only rules that conclude one item.
        from_lists = best_seconds(lambda m=model, b=baskets: m.fit_baskets(b).rules_)
        in_c = min(
            best_seconds(miner, baskets, "r", 100 * support, 90, 2, mode="o")
            for miner in (fim.eclat, fim.fpgrowth)
        )
        print(f"  mlxtend takes {theirs / ours:.1f} times as long, pyfim {in_c / from_lists:.2f}")


def kmeans():
    table, model = mixed_rows(100_000, 16, 4).iloc[:, :-1], KMeans(8)
    ours = best_seconds(model.fit, table)
    show(
        "k-means, 100,000 x 20",
        ours,
        model.n_clusters_,
        weka_fit("clusterers.SimpleKMeans -N 8", table),
    )


def dbscan():
    table, model = mixed_rows(10_000, 4, 2).iloc[:, :-1], DBSCAN(0.15, 10)
    ours = best_seconds(model.fit, table)
    show(
        "DBSCAN, 10,000 x 6",
        ours,
        model.n_clusters_,
        weka_fit("clusterers.DBSCAN -E 0.15 -M 10", table),
    )


if __name__ == "__main__":
    for task in (c45, rules, kmeans, dbscan):
        if task.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            task()
