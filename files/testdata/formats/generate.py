"""Write one small table as other programs write it, for the tests of package files.

Run it in this folder. It needs pandas, pyarrow, polars, duckdb, openpyxl, xlsxwriter and scipy,
and the commands bzip2, zstd and pzstd.
"""

import datetime
import decimal
import subprocess
import uuid
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter
from scipy import sparse

ROWS = 130  # more than a reader samples


def write_table() -> None:
    """Write the table that every format must read as table.csv reads."""
    i = np.arange(ROWS)
    table = pd.DataFrame(
        {
            "name": [f"bird {n}" for n in i],
            "length": np.where(i % 50 == 3, np.nan, np.round(30 + 20 * np.sin(i), 7)),
            "mass": pd.array([None if n == 120 else 3000 + n * 37 % 101 for n in i], dtype="Int64"),
            "ringed": i % 3 == 0,
            "seen": pd.Timestamp("2024-02-27") + pd.to_timedelta(i, unit="D"),
            "species": pd.Categorical(np.array(["Adélie", "Gentoo", "Chinstrap"])[i % 3]),
        }
    )
    table.to_csv("table.csv", index=False)
    table.to_parquet("pandas.parquet", row_group_size=50)
    table.to_parquet(
        "pandas-v2.parquet", compression="gzip", data_page_version="2.0", use_dictionary=False
    )
    table.set_index("name").rename_axis(None).to_parquet("pandas-index.parquet")
    pl.from_pandas(table).write_parquet("polars.parquet")
    duckdb.from_df(table.astype({"name": object})).write_parquet("duckdb.parquet")
    table.to_excel("openpyxl.xlsx", index=False, engine="openpyxl")
    dated = table.astype({"seen": str})
    dated.to_json("records.json", orient="records", indent=1)
    dated.to_json("records.jsonl", orient="records", lines=True)

    with xlsxwriter.Workbook("report.xlsx") as book:
        book.add_worksheet("Empty")
        sheet = book.add_worksheet("Birds")
        sheet.write(0, 0, "Birds of the island")
        sheet.write_row(2, 0, table.columns)
        codes = ["@", "0.0", '#,##0 "days"', "General", "d mmm yy", "@"]
        formats = [book.add_format({"num_format": code}) for code in codes]
        for row, cells in enumerate(table.astype(object).itertuples(index=False), 3):
            for column, cell in enumerate(cells):
                if not pd.isna(cell):
                    sheet.write(row, column, cell, formats[column])


def write_compressed() -> None:
    """Compress table.csv through a pipe, so that zstd keeps the whole of its long window."""
    table = Path("table.csv").read_bytes()
    for name, command in {
        "table.csv.bz2": ["bzip2"],
        "table-pzstd.csv.zst": ["pzstd"],
        "table-long.csv.zst": ["zstd", "--long=31"],
    }.items():
        Path(name).write_bytes(subprocess.check_output(command, input=table))


def write_embeddings() -> None:
    """Write rows of five numbers, of which number j of row i is (5i + j) / 4."""
    x = np.arange(5 * ROWS, dtype=np.float32).reshape(ROWS, 5) / 4
    ids = [f"d{n}" for n in range(ROWS)]
    pd.DataFrame({"id": ids, "emb": list(x)}).to_parquet(
        "pandas-lists.parquet", row_group_size=70, data_page_size=64, write_batch_size=7
    )
    frame = pl.DataFrame({"id": ids, "emb": x})
    frame.write_parquet("polars-lists.parquet")
    duckdb.from_arrow(frame.to_arrow()).write_parquet("duckdb-lists.parquet")
    halves = pa.FixedSizeListArray.from_arrays(pa.array(x.ravel().astype(np.float16)), 5)
    pq.write_table(pa.table({"id": ids, "emb": halves}), "half-lists.parquet")


def write_types() -> None:
    """Write the rarer types, each with a null in its second row."""
    moment = datetime.datetime(1969, 7, 20, 20, 17, 40, 500000, tzinfo=datetime.UTC)
    columns = {
        "decimal": pa.array([decimal.Decimal("-0.05"), None], pa.decimal128(20, 2)),
        "uint32": pa.array([2**32 - 1, None], pa.uint32()),
        "uint64": pa.array([2**64 - 1, None], pa.uint64()),
        "int8": pa.array([-7, None], pa.int8()),
        "date": pa.array([moment.date(), None]),
        "time": pa.array([moment.time(), None], pa.time32("ms")),
        "moment": pa.array([moment, None]),
        "uuid": pa.array([uuid.UUID(int=255).bytes, None], pa.uuid()),
        "nothing": pa.nulls(2),
        "point": pa.array([{"x": 1.5}, None]),
        "gaps": pa.array([[1.0, None], None]),
        "late": pa.array([[], [3, 4]]),
        "ragged": pa.array([[1.0], [2.0, 3.0]]),
        "tags": pa.array([["a"], None]),
    }
    pq.write_table(pa.table(columns), "types.parquet")
    spark = pa.table({"moment": columns["moment"]})
    pq.write_table(spark, "int96.parquet", use_deprecated_int96_timestamps=True)


def write_coords() -> None:
    """Write a COO matrix with its indices in one array, as SciPy does for any number of axes."""
    x = sparse.coo_array(np.array([[0, 2.0, 0], [3, 0, 4]]))
    np.savez("coords.npz", format=b"coo", shape=x.shape, data=x.data, coords=x.coords)


if __name__ == "__main__":
    write_table()
    write_compressed()
    write_embeddings()
    write_types()
    write_coords()
