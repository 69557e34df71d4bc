"""Judge a classifier with features of your own, then see how much freedom it should have."""

from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import qoverfit as qo


def features(bars):
    return {
        "week": bars.change(5),
        "quarter": bars.change(63),
        "stretch": bars.zscore(20),
        "range": bars.atr(14) / bars.close,
    }


direction = qo.model(
    make_pipeline(StandardScaler(), LogisticRegression()),
    features,
    horizon=10,
    grid={"C": [0.0001, 0.001, 0.01, 1], "threshold": [0, 0.1]},
    name="direction",
)

if __name__ == "__main__":
    print(qo.analyze("nasdaq", direction), end="\n\n")
    print(qo.complexity("nasdaq", direction))
