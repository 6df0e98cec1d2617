"""Measure files and folders into an output folder. The command and `Model.predict_all` share this."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from calipers.datasets.sequences import sequence_files
from calipers.errors import InputError
from calipers.imaging.files import unique_names
from calipers.models.inputs import inputs_in
from calipers.models.output_folder import Origin, OutputFolder
from calipers.report.cases import CaseCard

if TYPE_CHECKING:
    from calipers.models.model import Model

# Told of each case, with whether it was done before; or of each problem.
Listener = Callable[[CaseCard | InputError, bool], None]


class Batch:
    """A bad input is noted in `problems`, and the others are still measured."""

    def __init__(self, model: Model, out: Path, confidence: float | None, missed_share: float | None) -> None:
        self.model, self.confidence, self.missed_share = model, model.check_confidence(confidence), missed_share
        self.maker = f"{model.fingerprint} {self.confidence} {model.outer_threshold(missed_share)}"
        self.out = OutputFolder(out)
        self.cards: list[CaseCard] = []
        self.problems: list[str] = []

    def run(self, inputs: Sequence[Path], tell: Listener = lambda *_: None) -> None:
        def fail(error: InputError) -> None:
            self.problems.append(str(error))
            tell(error, False)

        files: dict[Path, Path] = {}
        for given in inputs:
            try:
                found = inputs_in(given, self.model.card.task, self.model.card.prediction.sequences[0])
                files |= {path.resolve(): path for path in found}
            except InputError as error:
                fail(error)
        if not (paths := list(files.values())):
            return
        names = unique_names(paths)
        reserved = set(names)
        try:
            # The bar shows on a terminal alone.
            for path, case in zip(tqdm(paths, unit="case", disable=None, leave=False), names, strict=True):
                try:
                    card, done_before = self._take(path, case, reserved)
                except InputError as error:
                    fail(error)
                else:
                    self.cards.append(card)
                    tell(card, done_before)
        finally:
            self.out.publish(self.problems)

    def _take(self, path: Path, case: str, reserved: set[str]) -> tuple[CaseCard, bool]:
        origin = Origin.of(sequence_files(path, self.model.card.prediction.sequences), self.maker)
        case = self.out.name_for(case, path, origin, reserved)
        if card := self.out.done(case, origin):
            return card, True
        self.out.withdraw(case)
        return self.out.add(case, origin, self.model.predict(path, self.confidence, self.missed_share)), False
