"""Will they play if it is sunny? Bayes' rule on fourteen days, from counts alone."""

import pandas as pd

from naivete import NaiveBayes

# Each line stands for as many days as its weight.
days = pd.DataFrame(
    [
        ("Overcast", "Yes", 5),
        ("Rainy", "Yes", 2),
        ("Rainy", "No", 2),
        ("Sunny", "Yes", 3),
        ("Sunny", "No", 2),
    ],
    columns=["Outlook", "Play", "days"],
)
model = NaiveBayes(plain=True, alpha=0).fit(days[["Outlook"]], days["Play"], days["days"])

(table,) = model.model_.tables()
print(pd.DataFrame(table.counts, table.values, model.classes_).astype(int), end="\n\n")
for label, count in zip(model.classes_, model.class_count_, strict=True):
    print(f"P({label}) = {count:.0f}/{model.class_count_.sum():.0f}")
print(f"P(Yes | Sunny) = {model.predict_proba_one({'Outlook': 'Sunny'})['Yes']:.2f}")
