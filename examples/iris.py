"""Fisher and Anderson's irises: one split with Gaussians, then 100 with products of p-values."""

from sklearn.datasets import load_iris

import naivete

flowers, species = load_iris(return_X_y=True)

once = naivete.evaluate(
    naivete.GaussianNB(), flowers, species, test_size=0.3, seed=42, stratify=False
)
print(f"Gaussian: {once.confusion.trace()} of {once.rows} right, {once.confusion.tolist()}")

often = naivete.evaluate(naivete.PValueClassifier(), flowers, species, repeats=100, stratify=False)
print(f"Product of p-values: {often.accuracy:.1%} ± {often.accuracy_std:.1%} over 100 splits")
