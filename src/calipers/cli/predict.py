"""`calipers predict`."""

import argparse
import sys
from pathlib import Path

from tqdm import tqdm

from calipers.datasets.sequences import sequence_files
from calipers.errors import InputError, complain
from calipers.imaging.files import unique_names
from calipers.models.inputs import inputs_in
from calipers.models.model import Model
from calipers.models.output_folder import Origin, OutputFolder
from calipers.networks.hardware import keep_freed_memory
from calipers.report.cases import CaseCard
from calipers.report.tables import percent


def run(arguments: argparse.Namespace) -> int:
    keep_freed_memory()
    batch = _Batch(Model.load(arguments.model), arguments)
    paths = batch.find(arguments.inputs)
    names = unique_names(paths)
    reserved = set(names)
    try:
        # The bar shows on a terminal alone.
        for path, case in zip(tqdm(paths, unit="case", disable=None, leave=False), names, strict=True):
            batch.take(path, case, reserved)
    finally:
        if paths:
            batch.out.publish(batch.problems)
    if paths:
        flagged = sum(bool(card.reason) for card in batch.cards)
        print(f"{len(batch.cards)} measured, {flagged} to review. See {batch.out.table} and {batch.out.report}")
    return 1 if batch.problems else 0


class _Batch:
    def __init__(self, model: Model, arguments: argparse.Namespace) -> None:
        self.model, self.missed_share = model, arguments.missed_share
        self.confidence = model.check_confidence(arguments.confidence)
        self.maker = f"{model.fingerprint} {self.confidence} {model.outer_threshold(self.missed_share)}"
        self.out = OutputFolder(arguments.out)
        self.cards: list[CaseCard] = []
        self.problems: list[str] = []

    def find(self, inputs: list[Path]) -> list[Path]:
        files: dict[Path, Path] = {}
        for given in inputs:
            try:
                found = inputs_in(given, self.model.card.task, self.model.card.prediction.sequences[0])
                files |= {path.resolve(): path for path in found}
            except InputError as error:
                self._fail(error)
        return list(files.values())

    def take(self, path: Path, case: str, reserved: set[str]) -> None:
        try:
            origin = Origin.of(sequence_files(path, self.model.card.prediction.sequences), self.maker)
            case = self.out.name_for(case, path, origin, reserved)
            done = self.out.done(case, origin)
            card = done or self._measure(path, case, origin)
        except InputError as error:
            self._fail(error)
            return
        self.cards.append(card)
        interval = f"{percent(card.confidence)} interval {card.lower:.1f} to {card.upper:.1f}"
        notes = " - review" * bool(card.reason) + " - done before" * bool(done)
        tqdm.write(f"{case}: {card.estimate:.1f} {card.unit} ({interval}){notes}")

    def _measure(self, path: Path, case: str, origin: Origin) -> CaseCard:
        self.out.claim(case, origin)
        return self.out.add(case, origin, self.model.predict(path, self.confidence, self.missed_share))

    def _fail(self, error: InputError) -> None:
        self.problems.append(str(error))
        with tqdm.external_write_mode(sys.stderr):
            complain(error)
