"""measurements.csv."""

import csv
from pathlib import Path

from calipers.models.result import Result

COLUMNS = ("case", "estimate", "lower", "upper", "unit", "confidence", "review", "reason")


def _as_text(name: str) -> str:
    """A spreadsheet would run a name such as =1+1; an apostrophe makes it text."""
    return f"'{name}" if name.startswith(("=", "+", "-", "@", "\t", "\r")) else name


class MeasurementTable:
    """Grows a row at a time, so an interrupted run keeps what it measured."""

    def __init__(self, path: Path) -> None:
        self.path, self.rows = path, 0

    def add(self, case: str, result: Result) -> None:
        numbers = (f"{value:.3f}" for value in (result.estimate, result.lower, result.upper))
        with self.path.open("a" if self.rows else "w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            if not self.rows:
                writer.writerow(COLUMNS)
            writer.writerow(
                [_as_text(case), *numbers, result.unit, result.confidence, str(result.review).lower(), result.reason]
            )
        self.rows += 1
