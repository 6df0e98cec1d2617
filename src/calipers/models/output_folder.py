"""The folder that `predict` writes: measurements.csv, report.html, and each case's files.

A hidden record for each case says what made it, and holds its row and its pictures. The table and the report are
drawn from those, so a rerun can skip what is done and still show it.
"""

import csv
from collections.abc import Sequence
from contextlib import suppress
from hashlib import file_digest, sha256
from itertools import chain, count
from pathlib import Path

from pydantic import ValidationError

from calipers.atomic import replacing
from calipers.errors import InputError
from calipers.models.result import FILE_ENDINGS, Result
from calipers.report.cases import CaseCard, is_cases_page, write_cases_page
from calipers.settings.base import Block
from calipers.spreadsheet import as_text, from_text

TABLE, REPORT, RECORDS = "measurements.csv", "report.html", ".calipers"
COLUMNS = ["case", "estimate", "lower", "upper", "unit", "confidence", "review", "reason", "reliable", "doubt"]
_FIXED_COLUMNS = 8
_FROM_RESULT = ("estimate", "lower", "upper", "unit", "confidence", "reason", "reliable", "doubt", "previews")


class Origin(Block):
    """Digests of what a result was made from."""

    path: str
    content: str
    model: str  # With the confidence and the missed share

    @classmethod
    def of(cls, files: Sequence[Path], model: str) -> Origin:
        content = sha256()
        for path in files:
            try:
                with path.open("rb") as file:
                    content.update(file_digest(file, "sha256").digest())
            except OSError as error:
                raise InputError(f"{path}: can't be opened ({error.strerror}); check it and its permissions") from None
        return cls(path=sha256(bytes(files[0].resolve())).hexdigest(), content=content.hexdigest(), model=model)


class _Record(Block):
    origin: Origin
    files: tuple[str, ...] = ()
    card: CaseCard | None = None  # None until the files are written


class OutputFolder:
    """A case measured again replaces its own row and files. Nothing else in the folder is lost."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.table, self.report = folder, folder / TABLE, folder / REPORT
        if self.report.exists() and not is_cases_page(self.report):
            raise InputError(
                f"{self.report}: would be written over, and `predict` didn't make it; choose another --out"
            )
        self._rows = self._read_table()
        self._records: dict[str, _Record] = {}
        for path in sorted((folder / RECORDS).glob("*.json")):
            with suppress(ValidationError):  # Its case is measured again
                self._records[path.stem] = _Record.model_validate_json(path.read_bytes())

    def _read_table(self) -> dict[str, list[str]]:
        if not self.table.exists():
            return {}
        with self.table.open(newline="", encoding="utf-8-sig", errors="replace") as file:
            header, *rows = list(csv.reader(file)) or [[]]
        if header not in (COLUMNS, COLUMNS[:_FIXED_COLUMNS]):
            raise InputError(f"{self.table}: is not as calipers wrote it; move it, or choose another --out")
        return {from_text(row[0]): row + [""] * (len(COLUMNS) - len(row)) for row in rows if row}

    def name_for(self, case: str, path: Path, origin: Origin, reserved: set[str]) -> str:
        """`case`, unless an earlier run gave that name to another input. A file that has only moved is the same."""
        qualified = f"{path.absolute().parent.name}_{case}"
        for name in chain([case, qualified], (f"{qualified}_{number}" for number in count(2))):
            if name != case and name in reserved:
                continue
            if (record := self._records.get(name)) is None:
                self._require_free(name)
                break
            if origin.path == record.origin.path or origin.content == record.origin.content:
                break
        return name

    def _require_free(self, case: str) -> None:
        for path in self._paths(case):
            if path.exists() and case not in self._rows:
                raise InputError(f"{path}: would be written over, and calipers didn't make it; choose another --out")

    def _paths(self, case: str) -> list[Path]:
        return [self.folder / f"{case}{ending}" for ending in FILE_ENDINGS]

    def done(self, case: str, origin: Origin) -> CaseCard | None:
        """The stored result, if this model made it from this content, and its files are all there."""
        record = self._records.get(case)
        if record is None or (record.origin.content, record.origin.model) != (origin.content, origin.model):
            return None
        return record.card if all((self.folder / name).exists() for name in record.files) else None

    def withdraw(self, case: str) -> None:
        """Before a case is measured again, so that an input that has gone bad doesn't keep its earlier number."""
        if record := self._records.get(case):
            self._keep(case, record.model_copy(update={"card": None}))

    def add(self, case: str, origin: Origin, result: Result) -> CaseCard:
        if case not in self._records:  # So that a rerun knows half a set of files as its own
            self._keep(case, _Record(origin=origin))
        files = tuple(path.name for path in result.save(self.folder, case))
        for path in self._paths(case):
            if path.name in self._records[case].files and path.name not in files:  # As another model's outer mask
                path.unlink(missing_ok=True)
        card = CaseCard(case=case, **{name: getattr(result, name) for name in _FROM_RESULT})
        self._keep(case, _Record(origin=origin, files=files, card=card))
        return card

    def _keep(self, case: str, record: _Record) -> None:
        with replacing(self.folder / RECORDS / f"{case}.json") as partial:
            partial.write_text(record.model_dump_json(), encoding="utf-8")
        self._records[case] = record

    def publish(self, problems: Sequence[str]) -> None:
        """Write the table and the report. Rows of cases that have no record stay as they are."""
        for case, record in self._records.items():
            if record.card:
                self._rows[case] = _row(record.card)
            else:
                self._rows.pop(case, None)
        with replacing(self.table) as partial, partial.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([COLUMNS, *self._rows.values()])
        write_cases_page([record.card for record in self._records.values() if record.card], problems, self.report)


def _row(card: CaseCard) -> list[str]:
    numbers = [f"{value:.3f}" for value in (card.estimate, card.lower, card.upper)]
    review, reliable = (str(flag).lower() for flag in (bool(card.reason), card.reliable))
    verdict = [review, card.reason, reliable, f"{card.doubt:.4f}"]
    return [as_text(card.case), *numbers, card.unit, str(card.confidence), *verdict]
