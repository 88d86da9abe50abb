"""The scripts in examples/ print the textbook answers."""

import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
ANSWERS = {
    "weather": ["Overcast   0    5", "P(Yes) = 10/14", "P(Yes | Sunny) = 0.60"],
    "iris": ["44 of 45 right, [[19, 0, 0], [0, 12, 1], [0, 0, 13]]", "p-values: 94.8%"],
    "professions": [
        "data scientist: 0.000 x 0.98 = 0.000",
        "gym teacher: 0.960 x 0.06 = 0.058",
        "police officer: 0.401 x 0.89 = 0.357",
        "Most like a police officer.",
    ],
    "medical_test": ["P(ill | positive) = 9.2%", "71.4%"],
    "spam_filter": ["spam: 'Claim a free reward'", "spam: 'Free cake now'", "ham: 'Free cake now'"],
    "recommender": ["Signal Lost", "The Quiet Year", "Letters Home"],
    "purchases": ["As they are: [[65, 3], [7, 25]]", "Standardised: [[65, 3], [7, 25]]"],
    "pixels": [
        "133 of 150 right, [[70, 7], [10, 63]]",
        "136 of 150 right, [[68, 9], [5, 68]]",
        "Digits, alpha 1: 77.1%",
    ],
}
PUBLIC_DATA = {"purchases": "classic/User_Data.csv", "pixels": "."}


@pytest.mark.parametrize("script", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.stem)
def test_example_prints_its_answers_in_order(script, request, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [str(script)])
    if script.stem in PUBLIC_DATA:
        sys.argv.append(str(request.getfixturevalue("data") / PUBLIC_DATA[script.stem]))
    runpy.run_path(str(script), run_name="__main__")
    printed = capsys.readouterr().out
    for answer in ANSWERS[script.stem]:
        assert answer in printed
        printed = printed.split(answer, 1)[1]
