import gzip
import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter

from exactbayes import DomainError
from exactbayes.inputs.tables import open_table

IDS, STATISTICS, SIZES = ["007", "Zoë"], ["F(2, 92) = 4.36", "X²(1) = 4.8"], [95.5, 1200]
CLEAN = 'id,statistic,n\n007,"F(2, 92) = 4.36",95.5\nZoë,X²(1) = 4.8,1200\n'
SEMICOLONS = "id;statistic;n\n007;F(2, 92) = 4.36;95,5\nZoë;X²(1) = 4.8;1200\n"

SAVED = {
    "clean": CLEAN.encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "semicolons": SEMICOLONS.encode(),
    "tabs": SEMICOLONS.replace(";", "\t").encode(),
    "title": f"Table 1, by statistic and size\n\n{CLEAN}".encode(),
    "empty rows": CLEAN.replace("\n", "\n\n,,\n").encode(),
    "letter case": CLEAN.replace("statistic,n", " Statistic ,N").encode(),
    "padding": CLEAN.replace(',"', ', "').encode(),
    "trailing separator": CLEAN.replace("\n", ",\n").encode(),
    "spaces": b' id   statistic n\n007 "F(2, 92) = 4.36"  95.5 \n' + 'Zoë "X²(1) = 4.8" 1200\n'.encode(),
    "thousands": CLEAN.replace("1200", '"1,200"').encode(),
}


def saved(tmp_path, content, name="table.csv"):
    (tmp_path / name).write_bytes(content)
    return tmp_path / name


def assert_is_the_table(table):
    assert (table.texts("id"), table.texts("statistic")) == (IDS, STATISTICS)
    assert table.numbers("n")[0].tolist() == SIZES
    assert len(table.frame.columns) == 3


@pytest.mark.parametrize("variant", SAVED)
def test_text_files_as_people_save_them(tmp_path, variant):
    assert_is_the_table(open_table(saved(tmp_path, SAVED[variant]), "statistic"))


def test_parquet_and_json(tmp_path):
    frame = pl.DataFrame({"id": IDS, "statistic": STATISTICS, "n": SIZES})
    frame.write_parquet(tmp_path / "a[1].parquet")
    assert_is_the_table(open_table(tmp_path / "a[1].parquet", "statistic"))
    assert_is_the_table(open_table(saved(tmp_path, json.dumps(frame.to_dicts()).encode(), "a.json"), "statistic"))


@pytest.mark.parametrize(("top", "title"), [(0, ""), (2, ""), (3, "Table 1")])
def test_workbooks(tmp_path, top, title):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as workbook:
        workbook.add_worksheet("notes").write(0, 0, "nothing")
        sheet = workbook.add_worksheet("data")
        sheet.write(1, 1, title)
        for offset, cells in enumerate([["id", *IDS], ["statistic", *STATISTICS], ["n", *SIZES]]):
            sheet.write_column(top, 1 + offset, cells)
        workbook.add_worksheet("mixed").write_column(0, 0, ["x", 1.23456789012345e-7, "n/a"])
    assert_is_the_table(open_table(tmp_path / "a.xlsx", "statistic", sheet="data"))
    assert open_table(tmp_path / "a.xlsx", "x", sheet="mixed").numbers("x")[0][0] == 1.23456789012345e-7


def test_a_compressed_file(tmp_path):
    assert_is_the_table(open_table(saved(tmp_path, gzip.compress(SAVED["tabs"]), "a.tsv.gz"), "statistic"))


def test_one_column_needs_no_quotes(tmp_path):
    path = saved(tmp_path, "\n".join(["statistic", *STATISTICS]).encode())
    assert open_table(path, "statistic").texts("statistic") == STATISTICS


def test_another_encoding_by_name(tmp_path):
    path = saved(tmp_path, "id,statistic\nИванов,z = 2\n".encode("cp1251"))
    assert open_table(path, "statistic", encoding="windows-1251").texts("id") == ["Иванов"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "empty"),
        ("a.csv", b"id,statistic\n", "no rows"),
        ("a.csv", b"id,test\n1,z = 2\n", "no column 'statistic'.*'id', 'test'"),
        ("a.csv", b"id,statistic\n1,F(2, 92) = 4\n", "Line 2 has 3 cells"),
        ("a.csv", b"id,statistic,n\n1,F(2, 92) = 4\n2,F(1, 9) = 3,7\n", "Line 3 has 4 cells"),
        ("a.csv", b'id,statistic\n1,"z = 2\n2,z = 3\n', "quotation mark"),
        ("a.csv", b"statistic,statistic\nz = 1,z = 2\n", "statistic_1.*statistic_2"),
        ("a.csv", b"id,statistic\n\x81\x8d,1\n\x8f", "--encoding"),
        ("a.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-9], "Cannot read"),
        ("a.xlsx", b"text", "workbook"),
        ("a.parquet", b"text", "Cannot read"),
        ("a.json", b"{", "Cannot read"),
        ("a.json", b"[1]", "list of rows"),
    ],
)
def test_a_bad_file_names_the_cause(tmp_path, name, content, message):
    with pytest.raises(DomainError, match=message):
        open_table(saved(tmp_path, content, name), "statistic").texts("statistic")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.250", " 2e3", "−4"], [1.25, 2000, -4]),
        (["1,250", "3.5", "1 000"], [1250, 3.5, 1000]),
        (["1,250", "3,5", "1.000,5"], [1.25, 3.5, 1000.5]),
        (["1,250", "3"], ["two ways", 3]),
        (["1.530", "263", "n/a"], ["two ways", 263, "not a number"]),
        (["1.530", "263", "0.5"], [1.53, 263, 0.5]),
        (["1.250", "3,5"], ["two ways", 3.5]),
        (["", None, "n/a", "inf", "NaN", "42 couples", "7"], ["empty"] * 2 + ["not a number"] * 4 + [7]),
    ],
)
def test_numbers_or_reasons(cells, expected):
    values, status = open_table(pl.DataFrame({"x": cells}), "x").numbers("x")
    for value, reason, wanted in zip(values, status.texts(), expected, strict=True):
        assert (wanted in reason and np.isnan(value)) if isinstance(wanted, str) else value == wanted


@pytest.mark.parametrize("label", ["Total", "SUM", None])
def test_a_row_of_totals_is_not_part_of_a_sample(label):
    values = np.array([1.5, np.nan, 2.25, 3.75])
    open_table(pl.DataFrame({"id": ["a", "b", "c", "d"], "x": values}), "x").check_no_total(values)
    with pytest.raises(DomainError, match="total of the rows above"):
        open_table(pl.DataFrame({"id": ["a", "b", "c", label], "x": values}), "x").check_no_total(values)


def test_counts():
    values, status = open_table(pl.DataFrame({"n": ["1,250", "2.5", "0", "1.000"]}), "n").numbers("n", whole=True)
    assert values[0] == 1250
    assert status.ok.tolist() == [True, False, False, False]


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
def test_the_same_kind_of_frame_comes_out(kind):
    frame = kind({"mean": ["007", None], "n": [3, None]})
    table = open_table(frame, "mean")
    assert table.texts("mean") == ["007", ""]
    assert table.numbers("n")[1].texts().tolist() == ["ok", "n is empty"]
    extended = table.extended({"mean": np.array([0.1, np.nan]), "status": np.array(["ok", ""], dtype=object)})
    assert type(extended) is type(frame)
    assert pa.table(extended).to_pydict() == {
        "mean_input": ["007", None],
        "n": [3, None],
        "mean": [0.1, None],
        "status": ["ok", None],
    }


def test_a_pandas_index_is_kept():
    frame = pd.DataFrame({"statistic": ["z = 1", 5]}, index=[9, 4])
    table = open_table(frame, "statistic")
    assert table.texts("statistic") == ["z = 1", "5"]
    assert table.extended({"mean": np.array([1.0, 2.0])})["mean"].to_dict() == {9: 1, 4: 2}


@pytest.mark.parametrize("text", ["≤", "R² ✅ Müller", "−½ Ж η²"])
def test_utf8_full_of_symbols_is_not_taken_for_another_encoding(tmp_path, text):
    path = saved(tmp_path, f"id,statistic\n{text},z = 2\n".encode())
    assert open_table(path, "statistic").texts("id") == [text]
