"""What a column is taken to hold."""

from datetime import datetime, time, timedelta

import pandas as pd
import pytest
from readers.reading import cells, read

from naivete.errors import InputError
from naivete.io.readers.api import read_table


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
        (["2024-01-31 00:00:00 UTC", "Tue, 02 Jan 2024 00:00:00 GMT"], JANUARY),
        (["1/31/55", "1/2/24"], [datetime(1955, 1, 31), JANUARY[1]]),
        (
            ["1/31/55", "1/2/45", "1/2/38"],
            [datetime(1955, 1, 31), datetime(1945, 1, 2), datetime(1938, 1, 2)],
        ),
        (["26:00:00", "0:30:00"], [timedelta(hours=26), timedelta(minutes=30)]),
        (["1 day", "1 week"], ["1 day", "1 week"]),
        (["12-34-56", "20-00-00"], ["12-34-56", "20-00-00"]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
    ],
)
def test_spellings(tmp_path, written, meant):
    assert column(tmp_path, written)[0] == meant


def test_numbers_become_words_only_with_a_note(tmp_path):
    assert "mixes numbers with words" in column(tmp_path, ["1", "2", "more", "more"])[1]
    assert "read as codes" in column(tmp_path, ["007", "012"])[1]
    assert column(tmp_path, [*range(99), "V5", "V7", "E8", "E9"])[0][0] == "0"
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


@pytest.mark.parametrize("day", ["2023-02-30", "31/04/2023", "2023-13-01", "29 Feb 2023"])
def test_an_impossible_date(tmp_path, day):
    with pytest.raises(InputError, match=f"line 3: '{day}' in column 'x' is not a"):
        column(tmp_path, ["2023-02-27", day])


def test_a_century_that_is_in_doubt_is_told(tmp_path):
    assert "1950 to 2049" in column(tmp_path, ["1/31/55"])[1]


def test_stored_times_keep_their_type_and_zone(tmp_path):
    times = pd.date_range("2024-10-27", periods=5, freq="h", tz="Europe/Berlin", unit="us")
    frame = pd.DataFrame({"at": times, "took": times - times[0], "clock": times.time})
    frame.to_parquet(tmp_path / "a.parquet")
    pd.testing.assert_frame_equal(read_table(tmp_path / "a.parquet"), frame)
