"""The one reader of the CSV files that users write."""

import csv
from pathlib import Path

import pandas as pd

from calipers.errors import InputError

_MAY_BE_EMPTY = ("site",)


def read_table(path: Path, columns: tuple[str, ...], optional: tuple[str, ...] = ()) -> pd.DataFrame:
    """These columns, and any of `optional`, as text by line number. Empty rows are dropped, empty cells refused."""
    expected = f"save it as CSV in UTF-8, with {','.join(columns) or 'the names of its columns'} as its first row"
    try:
        table = pd.read_csv(
            path,
            sep=None,
            engine="python",
            dtype=str,
            keep_default_na=False,
            encoding="utf-8-sig",
            skip_blank_lines=False,
            header=None,
        )
    except (OSError, ValueError, csv.Error) as error:
        raise InputError(f"{path}: can't be read ({str(error).strip()}); {expected}") from None
    table = table.fillna("").map(str.strip)
    table.index += 1
    table = table[(table != "").any(axis=1)]
    header = table.iloc[0].str.lower().tolist() if len(table) else []
    columns += tuple(column for column in optional if column in header)
    for column in columns:
        if header.count(column) != 1:
            raise InputError(f"{path}: its first row doesn't name the column '{column}' once; {expected}")
    table = table.iloc[1:].set_axis(header, axis=1)[list(columns)]
    for line, row in table.iterrows():
        for column in columns:
            if not row[column] and column not in _MAY_BE_EMPTY:
                raise InputError(f"{path}, line {line}: '{column}' is empty; fill it in or remove the row")
    return table
