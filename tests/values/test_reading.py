"""A cell is read as in training, matched as a person would match it, or refused by name."""

import json
import warnings
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from cli.running import predictions, run
from hypothesis import given, settings
from hypothesis import strategies as st

import naivete
from naivete import InputError, NaiveBayes, NewValuesWarning
from naivete.core.data.arrow import to_arrow
from naivete.core.values.times import parse_time
from naivete.core.values.zones import local_time


def plain(cells, **options):
    """A model in which every cell leans its own way."""
    labels = np.arange(len(cells)) * 2 >= len(cells)
    return NaiveBayes(plain=True, **options).fit({"x": cells}, labels)


def answer(model, cell):
    """The probability of the last class, which a frame and a single row must agree on."""
    found = model.predict_proba({"x": [cell]})[0, -1]
    assert list(model.predict_proba_one({"x": cell}).values())[-1] == pytest.approx(found, 1e-12)
    return found


def refusal(model, cell):
    with pytest.raises(InputError, match="'x'") as of_frame:
        model.predict({"x": [cell]})
    with pytest.raises(InputError, match="'x'") as of_row:
        model.predict_one({"x": cell})
    assert str(of_frame.value) == str(of_row.value)
    return str(of_row.value)


@pytest.fixture
def trained(tmp_path):
    rows = [f"{n}.{n:03},5;{n:02}/04/2024;{'ab'[n > 9]};{int(n > 9)}" for n in range(1, 25)]
    (tmp_path / "a.csv").write_text("\n".join(["n;day;w;y", *rows, *["-999;;none;1"] * 9]))
    options = ["--missing", "-999", "--missing", "none"]
    run("train", tmp_path / "a.csv", "-t", "y", *options, "-o", tmp_path / "m.nb")
    return tmp_path / "m.nb"


def test_the_model_remembers_how_its_file_was_written(trained, tmp_path):
    model = naivete.load(trained)
    meant = {"n": [None, 3500.0], "day": [date(2024, 4, 3)] * 2, "w": [None, "a"]}
    written = {"n": ["-999,0", "3.500"], "day": ["03/04/2024"] * 2, "w": ["none", "a"]}
    expected = model.predict_proba(meant)
    assert np.array_equal(model.predict_proba(written), expected)
    assert np.array_equal(model.predict_proba(meant | {"n": np.array([-999, 3500])}), expected)
    rows = pd.DataFrame(written).to_dict("records")
    assert [model.predict_proba_one(row)[1] for row in rows] == pytest.approx(expected[:, 1])
    for row, p in zip(rows, expected[:, 1], strict=True):
        (tmp_path / "new.csv").write_text("n;day;w\n" + ";".join(row.values()))
        (tmp_path / "new.json").write_text(json.dumps(row))
        for name in ("new.csv", "new.json"):
            (found,) = predictions(trained, tmp_path / name)
            assert float(found["p_1"]) == pytest.approx(p, abs=1e-5)


def test_a_frame_from_read_table_remembers_too(trained, tmp_path):
    frame = naivete.read_table(tmp_path / "a.csv", missing=["-999", "none"])
    model = NaiveBayes().fit(frame.drop(columns="y"), frame["y"])
    row = {"n": -999, "day": "03/04/2024", "w": "none"}
    assert model.predict_proba_one(row) == pytest.approx(
        naivete.load(trained).predict_proba_one(row)
    )


def test_cells_that_show_their_own_spelling_keep_it(trained):
    model, rest = naivete.load(trained), {"day": [None] * 2, "w": [None] * 2}
    found = model.predict_proba({"n": ["3.500", "20000.25"], **rest})
    assert np.array_equal(found, model.predict_proba({"n": [3.5, 20000.25], **rest}))


def test_what_cannot_be_read_is_named():
    days, numbers = plain([date(2024, 1, n) for n in (1, 2, 7, 9)]), plain([1.5, 2, 7, 9])
    assert "1706745600000" in refusal(days, 1706745600000)
    assert "'2023-02-30'" in refusal(days, "2023-02-30")
    assert "two ways" in refusal(days, "03/04/2024")
    assert "10:30" in refusal(days, time(10, 30))
    assert "'3 kg'" in refusal(numbers, "3 kg")
    assert "two ways" in refusal(numbers, "1,234")
    assert "2024-01-01" in refusal(numbers, date(2024, 1, 1))
    assert "'maybe'" in refusal(plain([True, True, False, False]), "maybe")


@pytest.mark.parametrize(
    ("cells", "same"),
    [
        ([1.5, 2, 7, 9], [8, "8", " 8.0", "$8", "800%", "８", np.float32(8)]),
        ([1.5, 2, 7, 9], [None, "", " ", "NA", "-", np.nan, pd.NA]),
        ([False, False, True, True], [True, 1, "true", "TRUE", "yes", "1", np.True_]),
        (["no", "no", "yes", "yes"], ["yes", True, 1, "True", " YES", "y"]),
        (["N", "N", "Y", "Y"], ["Y", True, "yes"]),
        (["00501", "01234"], ["01234", 1234, 1234.0, "1234", "1234.0"]),
        (
            ["Two year", "Month-to-month"],
            ["Month-to-month", "month-to-month", "MONTH-TO-MONTH\xa0"],
        ),
        (["Bern", "Zürich"], ["Zürich", "zu\u0308rich", "Ｚürich\u200b"]),
        (["Bursa", "İzmir"], ["İzmir", "izmir", "IZMIR"]),
        (["a", "b"], [None, "?", "NA", ""]),
        (
            [date(2024, 1, n) for n in (1, 2, 27, 29)],
            [date(2024, 1, 25), "2024-01-25T00:00:00", "25 Jan 2024", "1/25/24", "25.01.2024"],
        ),
        ([time(n) for n in (1, 2, 17, 19)], [time(15), "15:00", "3:00 PM", timedelta(hours=15)]),
        (
            pd.to_timedelta([1, 2, 30, 40], "h"),
            [np.timedelta64(35, "h"), pd.Timedelta("35h"), "PT35H"],
        ),
    ],
)
@pytest.mark.filterwarnings("error")
def test_forms_of_one_value(cells, same):
    model = plain(cells)
    (found,) = {round(answer(model, cell), 12) for cell in same}
    assert found == 0.5 if same[0] is None else found > 0.6


@pytest.mark.filterwarnings("ignore::naivete.NewValuesWarning")
def test_an_exact_match_comes_first_and_a_doubtful_one_is_none():
    model = plain(["us", "na", "US", "NA"])
    assert answer(model, "us") == answer(model, "us ") < 0.5 < answer(model, "NA")
    assert answer(model, "Us") == 0.5
    assert answer(plain(["F", "M"]), False) == answer(plain(["f", "t"]), "n") == 0.5
    assert answer(plain(["1.2.1", "1.2.3"]), "1.2.10") == 0.5


def test_many_values_match_as_few_do():
    known = [f"Shop {n}" for n in range(300)] + ["007", "Zürich", "NA"]
    asked = [f" shop {n}" for n in range(150, 450)] + [f"SHOP {n}" for n in range(400)]
    asked += ["7", "ZÜRICH", "na", "null", "?", "Shop 3 ", "x", None]
    categories = plain(known, columns="categorical").model_.known_categories("x")
    column = pd.Series(asked)
    found = categories.encode(to_arrow(column))
    assert found.tolist() == list(map(categories.code, asked))


def test_learning_more_takes_another_type_for_the_known_word():
    model = plain(["no", "yes"]).partial_fit({"x": [True, False]}, [True, False])
    assert model.model_.known_values("x") == ("no", "yes")


def test_many_new_values_are_a_warning():
    model = plain(["a", "b"])
    with warnings.catch_warnings(action="error"):
        model.predict({"x": ["a"] * 20 + ["c"]})
    for call in (model.predict, model.predict_proba, model.predict_log_proba, model.explain):
        with pytest.warns(NewValuesWarning, match="'x': 1 of 20 rows.*such as 'c'") as found:
            call({"x": ["A"] * 19 + ["c"]})
        assert [warning.filename for warning in found] == [__file__]
    with pytest.warns(NewValuesWarning, match="'x'"):
        model.predict_one({"x": "c"})


@pytest.mark.parametrize("spelled", [False, True])
def test_hours_are_those_of_the_training_zone(spelled, tmp_path):
    times = pd.Series(pd.date_range("2024-01-01", periods=900, freq="173min", tz="Asia/Tokyo"))
    labels = times.dt.hour.between(8, 17)
    NaiveBayes().fit({"x": times.astype(str) if spelled else times}, labels).save(tmp_path / "m.nb")
    model, noon = naivete.load(tmp_path / "m.nb"), datetime(2024, 2, 5, 12)
    same = [noon, "2024-02-05 12:00", "2024-02-05T03:00:00Z", noon.replace(hour=3, tzinfo=UTC)]
    assert len({round(answer(model, cell), 12) for cell in same}) == 1
    assert answer(model, noon) > 0.9
    mixed = model.predict_proba({"x": [noon, same[-1]]})
    assert mixed[:, 1] == pytest.approx([answer(model, noon)] * 2)


def test_models_of_two_zones_do_not_merge():
    times = pd.Series(pd.date_range("2024-01-01", periods=4, tz="Asia/Tokyo"))
    with pytest.raises(InputError, match="'x' has times in Asia/Tokyo"):
        plain(times).merge(plain(times.dt.tz_convert("UTC")))


@settings(derandomize=True, deadline=None)
@given(
    st.datetimes(datetime(1900, 1, 2), datetime(2099, 12, 1), timezones=st.just(UTC)),
    st.sampled_from(["Europe/London", "America/Sao_Paulo", "Australia/Lord_Howe"]),
)
def test_the_table_of_offsets_agrees_with_zoneinfo(moment, zone):
    assert local_time(moment, zone) == moment.astimezone(ZoneInfo(zone)).replace(tzinfo=None)


@settings(derandomize=True, deadline=None)
@given(st.datetimes(datetime(1950, 1, 1), datetime(2049, 12, 31)))
def test_times_read_back_as_they_were_written(moment):
    moment = moment.replace(microsecond=0)
    forms = ["%Y/%m/%d %H:%M:%S", "%d-%b-%y %I:%M:%S %p", "%a, %d %b %Y %T", "%B %d, %Y %T"]
    for form in [*forms, "%d/%m/%y %T"]:
        assert parse_time(moment.strftime(form), "day-first") == moment


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["41.25", " ", "3", "7.5"], "gaussian"),
        (["2024-01-31", "2024-02-01"], "gaussian"),
        (["true", "False"], "bernoulli"),
        (["007", "012"], "categorical"),
        (["1", "2", "more"], "categorical"),
        (pd.Categorical(["1", "2"]), "categorical"),
        ([f"{n}.5" for n in range(99)] + ["V1", "V2", "E3", "E4"], "categorical"),
        (np.array([2**53, 2**53 + 1] * 2), "categorical"),
        (np.arange(4) * 10**9 + 2**60, "gaussian"),
    ],
)
def test_what_a_column_is_taken_for(cells, kind):
    assert plain(cells).column_kinds_ == {"x": kind}


def test_a_declared_categorical_stays_one():
    model = plain(["1", "2", "3", "2024-01-01"], columns={"x": "categorical"})
    assert model.model_.known_values("x") == ("1", "2", "2024-01-01", "3")
    assert plain(["1", "2"], columns="categorical").model_.known_values("x") == ("1", "2")


def test_yes_and_no_may_be_declared_numbers():
    assert answer(plain(["no", "no", "Yes", "yes"], columns="bernoulli"), True) == pytest.approx(
        0.75
    )


def test_strings_that_are_nearly_numbers_or_dates():
    assert "mixes numbers with words such as 'more'" in plain(["1", "2", "more"]).notes_[0]
    with pytest.raises(InputError, match=r"'x'.*'oops'"):
        plain([f"{n}.5" for n in range(99)] + ["oops"])
    with pytest.raises(InputError, match=r"'x'.*'2023-02-30'"):
        plain(["2023-02-27", "2023-02-30"])
    with pytest.raises(InputError, match=r"'x' may have the day or the month first"):
        plain(["01/02/2023", "03/02/2023"])


@pytest.mark.parametrize("is_named", [True, False])
def test_long_whole_numbers_stay_apart(is_named, tmp_path):
    cells, labels = np.array([2**60, 2**60 + 1] * 30), [0, 1] * 30
    data = {"x": cells} if is_named else cells[:, np.newaxis]
    model = NaiveBayes().fit(data, labels)
    assert (model.notes_, model.predict(data).tolist()) == ([], labels)
    assert model.predict_one([str(2**60 + 1)]) == 1
    model.save(tmp_path / "m.nb")
    (tmp_path / "a.csv").write_text(f"x\n{2**60}\n{2**60 + 1}\n")
    found = predictions(tmp_path / "m.nb", tmp_path / "a.csv")
    assert [row["prediction"] for row in found] == ["0", "1"]


def test_all_folds_read_a_column_alike():
    cells, labels = ["1", "2"] * 20 + ["more"], [0, 1] * 20 + [1]
    assert naivete.evaluate(NaiveBayes(plain=True), {"x": cells}, labels).accuracy > 0.95


@pytest.mark.parametrize(
    "spelling",
    [
        "%a %b %d %H:%M:%S %Y",
        "%a %b %d %H:%M:%S +0000 %Y",
        "%a %b %d %Y %H:%M:%S GMT+0000 (UTC)",
        "%d/%b/%Y:%H:%M:%S +0000",
        "%d%b%Y:%H:%M:%S",
        "%Y%m%dT%H%M%SZ",
        "%Y-%b-%d  %H:%M",
        "%B %dth, %Y at %I:%M %p",
    ],
)
def test_times_as_programs_write_them(spelling):
    times = pd.date_range("2024-03-04 10:30", periods=12, freq="29h")
    spelled = plain(list(times.strftime(spelling)))
    assert answer(spelled, times[5]) == pytest.approx(answer(plain(times), times[5]))


def test_amounts_as_accountants_write_them():
    spelled = plain([" $ (1,200.50)", "$   3.25", "₩4.5", "7.5 ₽"])
    assert answer(spelled, 5) == answer(plain([-1200.5, 3.25, 4.5, 7.5]), 5)


def test_a_mark_for_missing_holds_in_single_precision(tmp_path):
    (tmp_path / "a.csv").write_text("x\n1.5\n2.5\n-99.9\n7.5\n9.5\n")
    frame = naivete.read_table(tmp_path / "a.csv", missing=["-99.9"])
    model = NaiveBayes(plain=True).fit(frame, list("aaabb"))
    assert answer(model, np.float32(-99.9)) == answer(model, None)
