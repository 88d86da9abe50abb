"""One table gives one model and the same answers, however it is held, saved or asked."""

import json
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from cli.running import predictions, run
from export.agreement import assert_same
from export.databases import DuckDB, SQLite

import naivete
from naivete import NaiveBayes, distributed

pytestmark = pytest.mark.filterwarnings("error::naivete.NewValuesWarning")


def made_up(seed, n_rows=240):
    random = np.random.default_rng(seed)
    when = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 2e5, n_rows), "min")
    frame = pd.DataFrame(
        {
            "bill": random.integers(0, 9000, n_rows) / 4,
            "calls": random.integers(0, 9, n_rows),
            "member": random.random(n_rows) < 0.4,
            "plan": random.choice(["Basic", "Zürich plus", "pro"], n_rows),
            "zip": random.choice(["00501", "01234", "90210"], n_rows),
            "when": when,
        }
    )
    score = frame.bill / 900 + frame.member + (frame.plan == "pro") + (when.hour < 9)
    labels = np.where(score + (frame.zip < "1") + random.normal(size=n_rows) > 3, "yes", "no")
    for name in ("bill", "plan", "when"):
        frame[name] = frame[name].mask(random.random(n_rows) < 0.06)
    return frame, labels


def objects(frame):
    return frame.astype(object).where(frame.notna(), None)


def strings(frame):
    return objects(frame).map(str, na_action="ignore")


def as_json(frame):
    return frame.to_json(orient="records", date_format="iso")


CONTAINERS = {
    "nullable": lambda frame: frame.convert_dtypes(),
    "arrow-backed": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "narrow": lambda frame: frame.astype({"bill": "f4", "calls": "u1", "when": "M8[s]"}),
    "objects": objects,
    "strings": strings,
    "padded strings": lambda frame: frame.assign(bill=strings(frame).bill.fillna("") + " "),
    "arrow": pa.Table.from_pandas,
    "arrow strings in chunks": lambda frame: pa.concat_tables(
        pa.Table.from_pandas(strings(frame)[cut]) for cut in (slice(99), slice(99, None))
    ),
    "polars": pl.from_pandas,
    "polars strings": lambda frame: pl.from_pandas(frame).cast(pl.String),
    "lists": lambda frame: objects(frame).to_dict("list"),
    "JSON": lambda frame: json.loads(as_json(frame)),
    "array": lambda frame: frame.to_numpy(),
}
FILES = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "european.csv": lambda frame, path: frame.to_csv(
        path, index=False, sep=";", decimal=",", date_format="%d/%m/%Y %H:%M", encoding="cp1252"
    ),
    "american.tsv.gz": lambda frame, path: frame.to_csv(
        path, index=False, sep="\t", date_format="%m/%d/%y %I:%M %p", na_rep="NA"
    ),
    "zip": lambda frame, path: frame.to_csv(path, index=False),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "feather": lambda frame, path: frame.to_feather(path),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "json": lambda frame, path: Path(path).write_text(as_json(frame)),
    "jsonl": lambda frame, path: frame.to_json(
        path, orient="records", lines=True, date_format="iso"
    ),
}


@pytest.fixture(scope="module", params=[(0, True), (1, True), (2, False)], ids=str)
def case(request):
    seed, plain = request.param
    frame, labels = made_up(seed)
    model = NaiveBayes(plain=plain).fit(frame, labels)
    return frame, labels, model, model.predict_proba(frame)


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("container", CONTAINERS)
def test_containers(case, container):
    frame, labels, model, expected = case
    held = CONTAINERS[container](frame)
    assert_close(model.predict_proba(held), expected)
    other = NaiveBayes(plain=model.plain).fit(held, labels)
    assert list(other.column_kinds_.values()) == list(model.column_kinds_.values())
    assert_close(other.predict_proba(frame), expected)


@pytest.mark.parametrize("spell", [objects, strings])
def test_single_rows(case, spell):
    frame, _, model, expected = case
    rows = spell(frame).to_dict("records")
    assert_close([list(model.predict_proba_one(row).values()) for row in rows], expected)


@pytest.mark.parametrize("suffix", FILES)
def test_files(case, suffix, tmp_path):
    frame, labels, model, expected = case
    path, saved = tmp_path / f"data.{suffix}", tmp_path / "model.nb"
    FILES[suffix](frame.assign(label=labels), path)
    assert_close(model.predict_proba(naivete.read_table(path)), expected)
    model.save(saved)
    found = [float(row["p_yes"]) for row in predictions(saved, path)]
    np.testing.assert_allclose(found, expected[:, 1], atol=1e-5)
    run("train", path, "--target", "label", "-o", saved, *(["--plain"] if model.plain else []))
    trained = naivete.load(saved)
    assert_close(trained.predict_proba(frame), expected)
    assert_close(trained.predict_proba(json.loads(as_json(frame))), expected)


@pytest.mark.parametrize("spell", [lambda frame: frame, objects, strings])
def test_dask(case, spell):
    frame, labels, model, expected = case
    parts = dd.from_pandas(spell(frame).assign(label=labels), npartitions=5)
    assert_close(distributed.predict_proba(model, parts).compute(), expected)
    other = distributed.fit(NaiveBayes(plain=model.plain), parts, "label")
    assert_close(other.predict_proba(frame), expected)


@pytest.mark.parametrize("database", [SQLite, DuckDB])
def test_sql(case, database):
    frame, labels, model, _ = case
    other = NaiveBayes(plain=model.plain).fit(strings(frame), labels)
    asked = frame.assign(plan=frame.plan.str.upper(), zip=frame.zip.astype(int))
    assert_close(other.predict_proba(asked), model.predict_proba(frame))
    asked = objects(asked).map(lambda v: v.to_pydatetime() if isinstance(v, datetime) else v)
    assert_same(database(), other, pa.Table.from_pandas(asked))


AMOUNTS = np.arange(40) / 4
DAYS = [date(2024, 1, 1) + timedelta(day) for day in range(40)]
STAMPS = np.array(DAYS, "M8[us]")
SPANS = [timedelta(hours=7 * n) for n in range(40)]
DECIMALS = list(map(Decimal, AMOUNTS))
TYPES = {
    "sparse": (AMOUNTS, pd.Series(AMOUNTS, dtype="Sparse[float64]")),
    "sparse whole": (AMOUNTS * 4, pd.Series(range(40), dtype="Sparse[int64]")),
    "half": (AMOUNTS, AMOUNTS.astype(np.float16)),
    "arrow half": (AMOUNTS, pa.array(AMOUNTS.astype(np.float16))),
    "long double": (AMOUNTS, AMOUNTS.astype(np.longdouble)),
    "big-endian": (AMOUNTS, AMOUNTS.astype(">f8")),
    "decimals": (AMOUNTS, DECIMALS),
    "decimals and a float": (AMOUNTS, pd.Series([0.0, *DECIMALS[1:]])),
    "fractions": (AMOUNTS, list(map(Fraction, AMOUNTS))),
    "decimal32": (AMOUNTS, pa.array(DECIMALS, pa.decimal32(6, 2))),
    "decimal256": (AMOUNTS, pa.array(DECIMALS, pa.decimal256(50, 2))),
    "run ends": (AMOUNTS, pa.compute.run_end_encode(pa.array(AMOUNTS))),
    "polars decimal": (AMOUNTS, pl.Series(DECIMALS, dtype=pl.Decimal(9, 2))),
    "polars int128": (AMOUNTS * 4, pl.Series(range(40), dtype=pl.Int128)),
    "polars object": (AMOUNTS, pl.Series(DECIMALS, dtype=pl.Object)),
    "fixed-width strings": (AMOUNTS, AMOUNTS.astype(str)),
    "bytes": (AMOUNTS, AMOUNTS.astype("S8")),
    "string views": (AMOUNTS, pa.array(AMOUNTS.astype(str), pa.string_view())),
    "bool8": (AMOUNTS > 3, pa.array((AMOUNTS > 3).astype("i1")).cast(pa.bool8())),
    "dates": (STAMPS, DAYS),
    "dates and times": (
        STAMPS + np.timedelta64(5, "h") * (AMOUNTS > 0),
        [DAYS[0], *(STAMPS[1:] + np.timedelta64(5, "h")).tolist()],
    ),
    "NumPy days": (STAMPS, STAMPS.astype("M8[D]")),
    "NumPy hours": (STAMPS, STAMPS.astype("M8[h]")),
    "NumPy scalars": (STAMPS, list(STAMPS.astype("M8[D]"))),
    "date64": (STAMPS, pa.array(DAYS, pa.date64())),
    "periods": (STAMPS, pd.Series(STAMPS).dt.to_period("D")),
    "sparse times": (STAMPS, pd.Series(STAMPS).astype("Sparse[datetime64[ns]]")),
    "polars dates": (STAMPS, pl.Series(DAYS)),
    "NumPy durations": (SPANS, np.array(SPANS, "m8[h]")),
    "intervals": (
        SPANS,
        pa.array([(0, s.days, s.seconds * 10**9) for s in SPANS], pa.month_day_nano_interval()),
    ),
    "Python's spelling": (SPANS, list(map(str, SPANS))),
    "pandas' spelling": (SPANS, pd.Series(SPANS).astype(str)),
    "ISO durations": (SPANS, [pd.Timedelta(span).isoformat() for span in SPANS]),
}


@pytest.mark.parametrize("name", TYPES)
def test_types(name):
    usual, other = ({"x": column} for column in TYPES[name])
    if name.startswith("polars"):
        other = pl.DataFrame(other)
    labels = np.arange(40) % 5 < np.arange(40) / 10
    model = NaiveBayes(plain=True).fit(usual, labels)
    expected = model.predict_proba(usual)
    assert_close(model.predict_proba(other), expected)
    assert_close(NaiveBayes(plain=True).fit(other, labels).predict_proba(usual), expected)
    cells = [cell.as_py() if isinstance(cell, pa.Scalar) else cell for cell in other["x"]]
    if name not in ("intervals", "periods", "bytes"):
        assert_close([list(model.predict_proba_one([cell]).values()) for cell in cells], expected)


def test_decimals_and_dates_that_dask_made_strings():
    frame = pd.DataFrame({"x": DECIMALS, "day": DAYS, "label": AMOUNTS % 1.25 < AMOUNTS / 8})
    model = distributed.fit(NaiveBayes(plain=True), dd.from_pandas(frame, npartitions=7), "label")
    expected = NaiveBayes(plain=True).fit(frame[["x", "day"]], frame.label)
    assert_close(model.predict_proba(frame), expected.predict_proba(frame))


def test_partitions_agree_on_how_cells_are_written():
    frame = pd.DataFrame(
        {
            "day": [f"{day:02}/03/2024" for day in range(1, 25)],
            "size": ["1", "2"] * 11 + ["more", "1"],
            "label": [0, 0, 1] * 8,
        }
    )
    model = distributed.fit(NaiveBayes(plain=True), dd.from_pandas(frame, npartitions=6), "label")
    assert model.column_kinds_ == {"day": "gaussian", "size": "categorical"}
    expected = NaiveBayes(plain=True).fit(frame[["day", "size"]], frame.label)
    assert_close(model.predict_proba(frame[:3]), expected.predict_proba(frame)[:3])


@pytest.mark.parametrize(
    "cells", [["-", "-", "1.5", "2.5"], ["01:10:00", "02:10:00", "26:00:00", "30:00:00"]]
)
def test_a_partition_that_shows_little_follows_the_others(cells):
    frame = pd.DataFrame({"x": cells, "y": [0, 1, 0, 1]})
    found = naivete.distributed.fit(NaiveBayes(plain=True), dd.from_pandas(frame, 2), "y")
    expected = NaiveBayes(plain=True).fit(frame[["x"]], frame["y"]).model_.schema
    assert found.model_.schema.all_profiles == expected.all_profiles
