"""Public files, as their authors saved them."""

import pytest

from naivete.errors import InputError
from naivete.io.readers.api import read_table

FILES = {
    "bank-original.csv": (4521, lambda t: t["y"].nunique() == 2),
    "adult.test": (16281, lambda t: t["15"].nunique() == 2 and t["2"].isna().any()),
    "crx.data": (690, lambda t: t["2"].dtype == float and set(t["16"]) == {"+", "-"}),
    "heart-disease-bom.csv": (303, lambda t: t.columns[0] == "age"),
    "SeoulBikeData.csv": (8760, lambda t: "Temperature(°C)" in t and t["Date"][0].month == 12),
    "AirQualityUCI.csv": (9357, lambda t: t["CO(GT)"][0] == 2.6 and t.shape[1] == 15),
    "penguins_raw.csv": (344, lambda t: t["Species"].nunique() == 3),
    "spam.csv": (5572, lambda t: t["v2"].str.contains("£").any()),
    "SMSSpamCollection": (5574, lambda t: t["1"].nunique() == 2),
}


@pytest.mark.parametrize("name", FILES)
def test_messy_file(data, name):
    rows, holds = FILES[name]
    table = read_table(data / "messy" / name)
    assert len(table) == rows
    assert holds(table)


def test_workbook_with_a_second_header_and_a_shifted_row(data):
    path = data / "messy" / "Algerian_forest_fires.xlsx"
    with pytest.raises(InputError, match="row 171"):
        read_table(path)
    table = read_table(path, skip=[171])
    assert (len(table), set(table["Classes"])) == (243, {"fire", "not fire"})
