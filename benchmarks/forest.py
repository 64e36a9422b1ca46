"""A random forest of 100 trees on 100,000 made-up rows by 50, beside scikit-learn's and Weka's."""

from measuring import mixed_rows, seconds, weka_fit
from sklearn.ensemble import RandomForestClassifier

from paystreak.ensemble import RandomForest


def main():
    train, test = (mixed_rows(n, 50, 0, gaps=0, seed=n) for n in (100_000, 20_000))
    X, y = train.iloc[:, :-1], train["outcome"]
    RandomForest(2).fit(X[:100], y[:100])

    def timed(model):
        return seconds(model.fit, X, y), model.score(test[X.columns], test["outcome"])

    # Weka 3.6 has one thread. All three try 6 columns at a node.
    peers = {
        "scikit-learn": (-1, timed(RandomForestClassifier(max_features=6, n_jobs=-1))),
        "Weka": (1, weka_fit("classifiers.trees.RandomForest -I 100 -K 6", train, test)),
    }
    for name, (n_jobs, (theirs, their_accuracy)) in peers.items():
        ours, accuracy = timed(RandomForest(n_jobs=n_jobs))
        print(
            f"n_jobs={n_jobs}: {ours:.1f} s; {name} takes {theirs / ours:.1f} times as long; "
            f"accuracy {accuracy:.4f} against {their_accuracy:.4f}"
        )


if __name__ == "__main__":
    main()
