"""Tables and metrics files that stages write and read back."""

import json
import math
from pathlib import Path
from typing import Any

import pandas as pd

from calipers.spreadsheet import as_text, from_text
from calipers.stages.common.job import Job, fresh

_TEXT_COLUMNS = ("case", "group", "unit", "site", "image", "mask", "image_digest", "truth_digest", "method", "reason")
_SIGNIFICANT_DIGITS = 5


def write_table(table: pd.DataFrame, path: Path) -> None:
    names = {column: table[column].map(as_text) for column in _TEXT_COLUMNS if column in table}
    table.assign(**names).to_csv(fresh(path), index=False, float_format="%.9g")


def load_table(path: Path) -> pd.DataFrame:
    """Names stay text, be they 007 or NA."""
    empty_is_nan = {column: [""] for column in pd.read_csv(path, nrows=0) if column not in _TEXT_COLUMNS}
    converters = dict.fromkeys(_TEXT_COLUMNS, from_text)
    # The copy joins the columns into blocks, without which pandas warns of a wide table.
    return pd.read_csv(path, converters=converters, keep_default_na=False, na_values=empty_is_nan).copy()


def load_part(job: Job, part: str) -> pd.DataFrame:
    return load_table(job.work / "split" / f"{part}.csv")


def write_metrics(metrics: dict[str, Any], path: Path) -> None:
    """JSON has no NaN or infinity, so a figure that is undefined is left out."""
    fresh(path).write_text(json.dumps(_rounded(metrics), indent=2) + "\n")


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            key: _rounded(item) for key, item in value.items() if not isinstance(item, float) or math.isfinite(item)
        }
    return float(f"{value:.{_SIGNIFICANT_DIGITS}g}") if isinstance(value, float) else value
