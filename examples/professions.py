"""Guess a profession from a bench press and a running time, by the product of p-values."""

import numpy as np
import pandas as pd

from naivete import PValueClassifier

# Made-up people: the mean and spread of kilograms pressed, and of minutes to run 5 km. They are
# chosen to give the p-values of the usual worked example.
PROFESSIONS = {
    "data scientist": ((45, 8), (26.06, 2.5)),
    "police officer": ((81.59, 10), (26.304, 2.2)),
    "gym teacher": ((90.5, 10), (22.235, 2)),
}
PEOPLE = 1000

draws = np.random.default_rng(0).normal(size=(PEOPLE, 2))
draws = (draws - draws.mean(axis=0)) / draws.std(axis=0)
rows = [draws * spreads + means for means, spreads in map(np.transpose, PROFESSIONS.values())]
people = pd.DataFrame(np.vstack(rows), columns=["bench press", "running"])
model = PValueClassifier().fit(people, np.repeat(list(PROFESSIONS), PEOPLE))

stranger = pd.DataFrame({"bench press": [90], "running": [26]})
for label, (press, running) in zip(model.classes_, model.p_values(stranger)[0].T, strict=True):
    print(f"{label}: {press:.3f} x {running:.2f} = {press * running:.3f}")
print(f"Most like a {model.predict(stranger)[0]}.")

athlete = pd.DataFrame({"bench press": [160], "running": [14]})
print(f"An athlete fits no class: typicality {model.typicality(athlete).max():.0e} at best.")
