"""The random forest.

100 trees on 100,000 made-up rows by 50, trying 6 columns at a node. Weka has one thread, so it is
compared with one of ours. Accuracy is on 20,000 other rows.
"""

from measuring import head, mixed_rows, row, seconds, times, weka_fit
from sklearn.ensemble import RandomForestClassifier

from paystreak.ensemble import RandomForest


def main():
    train, test = (mixed_rows(n, 50, 0, gaps=0, seed=n) for n in (100_000, 20_000))
    X, y = train.iloc[:, :-1], train["outcome"]
    RandomForest(2).fit(X[:100], y[:100])

    def timed(model):
        return seconds(model.fit, X, y), model.score(test[X.columns], test["outcome"])

    peers = {
        "scikit-learn": (-1, timed(RandomForestClassifier(max_features=6, n_jobs=-1))),
        "Weka": (1, weka_fit("classifiers.trees.RandomForest -I 100 -K 6", train, test)),
    }
    head("Peer", "Paystreak", "The peer takes", "Our accuracy", "The peer's")
    for name, (n_jobs, (theirs, their_accuracy)) in peers.items():
        ours, accuracy = timed(RandomForest(n_jobs=n_jobs))
        row(name, f"{ours:.1f} s", times(theirs / ours), f"{accuracy:.4f}", f"{their_accuracy:.4f}")


main()
