"""The folder that `predict` writes: measurements.csv, and each case's files."""

import csv
from pathlib import Path

from calipers.errors import InputError
from calipers.models.result import FILE_ENDINGS, Result
from calipers.spreadsheet import as_text

TABLE = "measurements.csv"
_COLUMNS = ["case", "estimate", "lower", "upper", "unit", "confidence", "review", "reason"]


class OutputFolder:
    """A case measured again replaces its own row and files. Nothing else in the folder is lost."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.table = folder, folder / TABLE
        self._rows: dict[str, list[str]] = {}
        if self.table.exists():
            with self.table.open(newline="", encoding="utf-8", errors="replace") as file:
                header, *rows = list(csv.reader(file)) or [[]]
            if header != _COLUMNS:
                raise InputError(f"{self.table}: is not as calipers wrote it; move it, or choose another --out")
            self._rows = {row[0]: row for row in rows if row}

    def require_free(self, case: str) -> None:
        for path in (self.folder / f"{case}{ending}" for ending in FILE_ENDINGS):
            if path.exists() and as_text(case) not in self._rows:
                raise InputError(f"{path}: would be written over, and calipers didn't make it; choose another --out")

    def add(self, case: str, result: Result) -> None:
        """The row goes first, so that a rerun after an interruption knows the case's files as its own."""
        numbers = [f"{value:.3f}" for value in (result.estimate, result.lower, result.upper)]
        flags = [str(result.confidence), str(result.review).lower(), result.reason]
        self._rows[as_text(case)] = [as_text(case), *numbers, result.unit, *flags]
        self.folder.mkdir(parents=True, exist_ok=True)
        partial = self.table.with_name(f".{TABLE}.partial")
        with partial.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([_COLUMNS, *self._rows.values()])
        partial.replace(self.table)
        result.save(self.folder, case)
