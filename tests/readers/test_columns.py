"""What a column is taken to hold."""

from datetime import datetime, time

import pytest
from readers.reading import cells, read

from naivete.errors import InputError


def column(tmp_path, values, **options):
    content = "x;y\n" + "".join(f"{value};a\n" for value in values)
    frame = read(tmp_path, content, header=True, **options)
    return cells(frame)["x"], " ".join(frame.attrs["notes"])


JANUARY = [datetime(2024, 1, 31), datetime(2024, 1, 2)]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (["1e3", "+2", "-.5"], [1000, 2, -0.5]),
        (["−1.5", "(2.5)", "3.5-", "１２"], [-1.5, -2.5, -3.5, 12]),
        (["$1,200.50", "-$3", "£4"], [1200.5, -3, 4]),
        (["1\xa0234,5", "2,25 €"], [1234.5, 2.25]),
        (["1'234.5", "12,34,567.5"], [1234.5, 1234567.5]),
        (["50%", "12.5%"], [0.5, 0.125]),
        (["1", "None", "#DIV/0!", "2"], [1, None, None, 2]),
        (["TRUE", "false", "?"], [True, False, None]),
        (["red", "None", "NA", "-"], ["red", "None", None, "-"]),
        (["007", "012", "100"], ["007", "012", "100"]),
        (["12345678901234567891", "2"], ["12345678901234567891", "2"]),
        (["1", "2", "more", "more"], ["1", "2", "more", "more"]),
        (["2024-01-31", "2024-01-02"], JANUARY),
        (["31/01/2024", "02/01/2024"], JANUARY),
        (["1/31/24", "1/2/24"], JANUARY),
        (["31.01.2024", "2.1.2024"], JANUARY),
        (["2024/01/31", "2024/1/2"], JANUARY),
        (["31 Jan 2024", "January 2, 2024"], JANUARY),
        (["2024-01-31T01:00:00+01:00", "2024-01-02T00:00:00Z"], JANUARY),
        (["1/31/2024 3:04 PM", "1/2/2024"], [datetime(2024, 1, 31, 15, 4), JANUARY[1]]),
        (["18:30", "7:05:09"], [time(18, 30), time(7, 5, 9)]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
    ],
)
def test_spellings(tmp_path, written, meant):
    assert column(tmp_path, written)[0] == meant


def test_numbers_become_words_only_with_a_note(tmp_path):
    assert "mixes numbers with words" in column(tmp_path, ["1", "2", "more", "more"])[1]
    assert "read as codes" in column(tmp_path, ["007", "012"])[1]
    assert column(tmp_path, [*range(200), "05"])[0][-1] == 5
    for values in (["1", "2", "x"], [*range(50), *["unknown"] * 30]):
        with pytest.raises(InputError, match="is not a number"):
            column(tmp_path, values)


def test_a_comma_that_could_be_either(tmp_path):
    with pytest.raises(InputError, match=r"'1,234'.*--decimal"):
        column(tmp_path, ["1,234", "2"])
    assert column(tmp_path, ["1,234", "2"], decimal=",")[0] == [1.234, 2]
    assert column(tmp_path, ["1,234", "2"], decimal=".")[0] == [1234, 2]
    assert cells(read(tmp_path, "x;y;z\n1,234;0,5;1.500\n")) == {
        "x": [1.234],
        "y": [0.5],
        "z": [1500],
    }
    assert "--decimal" in column(tmp_path, ["1.234", "2"])[1]


def test_dates_that_could_be_either(tmp_path, small_blocks):
    with pytest.raises(InputError, match=r"'01/02/2024'.*--dates"):
        column(tmp_path, ["01/02/2024"])
    assert column(tmp_path, ["01/02/2024"], dates="month-first")[0] == [datetime(2024, 1, 2)]
    assert column(tmp_path, ["01/02/2024"] * 200 + ["13/02/2024"])[0][0] == datetime(2024, 2, 1)


def test_na_can_be_a_category(tmp_path):
    assert column(tmp_path, ["NA", "EU", ""], not_missing=["NA"])[0] == ["NA", "EU", None]


def test_a_number_can_mean_missing(tmp_path):
    assert column(tmp_path, ["-200", "-200,0", "1,5"], missing=["-200"])[0] == [None, None, 1.5]
