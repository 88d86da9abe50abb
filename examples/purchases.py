"""Who buys, by age and salary? Gaussians give the same answers in any units.

Usage: python purchases.py User_Data.csv

The file is the "Social Network Ads" teaching table.
"""

import sys

from sklearn.preprocessing import scale

import naivete

if len(sys.argv) != 2:
    sys.exit(__doc__)
users = naivete.read_table(sys.argv[1])
numbers, bought = users[["Age", "EstimatedSalary"]], users["Purchased"]

for title, inputs in (("As they are", numbers), ("Standardised", scale(numbers))):
    result = naivete.evaluate(naivete.GaussianNB(), inputs, bought, test_size=0.25, stratify=False)
    print(f"{title}: {result.confusion.tolist()}")
