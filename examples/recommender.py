"""Rank the films that a viewer has not seen by the chance that they will like them."""

import pandas as pd

from naivete import NaiveBayes

# Made-up films. Those with no verdict have not been seen.
films = pd.DataFrame(
    [
        ("Cold Orbit", "science fiction", 112, False, "liked"),
        ("The Ninth Moon", "science fiction", 98, True, "liked"),
        ("Iron Tide", "thriller", 105, False, "liked"),
        ("Dead Reckoner", "thriller", 121, False, "liked"),
        ("Paper Hearts", "romance", 134, False, "disliked"),
        ("A Long Summer", "romance", 158, True, "disliked"),
        ("The Estate", "drama", 171, True, "disliked"),
        ("Night Shift", "thriller", 149, True, "disliked"),
        ("Letters Home", "romance", 152, True, None),
        ("Signal Lost", "science fiction", 104, False, None),
        ("The Quiet Year", "drama", 126, False, None),
    ],
    columns=["title", "genre", "minutes", "subtitled", "verdict"],
).set_index("title")
verdicts = films.pop("verdict")
seen = verdicts.notna()

model = NaiveBayes(plain=True).fit(films[seen], verdicts[seen])
chances = pd.DataFrame(model.predict_proba(films[~seen]), films.index[~seen], model.classes_)
for title, chance in chances["liked"].sort_values(ascending=False).items():
    print(f"{chance:6.1%}  {title}")
